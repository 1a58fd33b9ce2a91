//! Ticks its children from the first on every tick. A RUNNING child ends the tick only if no later
//! child has run yet, so earlier stages keep working while a later one runs.

use tickwood::{Child, Context, Control, Ports, Result, State, Status};

#[derive(Ports)]
pub(crate) struct PipelineSequence {
    furthest: usize,
}

impl Control for PipelineSequence {
    fn tick(&mut self, children: &mut [Child], cx: &mut Context) -> Result<Status> {
        let mut result = Status::Skipped;
        for (index, child) in children.iter_mut().enumerate() {
            match child.tick_holding([result as usize], cx)? {
                Status::Running if index >= self.furthest => {
                    self.furthest = index;
                    return Ok(Status::Running);
                }
                Status::Failure => {
                    result = Status::Failure;
                    break;
                }
                Status::Skipped => {}
                _ => result = Status::Success,
            }
        }
        self.furthest = 0;
        Child::halt_all(children, cx)?;
        Ok(result)
    }

    fn halt(&mut self, _: &mut [Child], _: &mut Context) -> Result<()> {
        self.furthest = 0;
        Ok(())
    }

    fn state(&mut self, state: &mut State) {
        state.ignores_statuses_of_children();
        state.field(&mut self.furthest);
    }
}
