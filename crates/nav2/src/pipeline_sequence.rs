//! Ticks its children from the first on every tick. A RUNNING child ends the tick only if no later
//! child has run yet, so earlier stages keep working while a later one runs.

use tickwood::{Child, Context, Control, Ports, Result, Status};

#[derive(Ports)]
#[state(has_no_locals, ignores_statuses_of_children)]
pub(crate) struct PipelineSequence {
    furthest: usize,
    #[state(within_tick)]
    result: Status,
}

impl Control for PipelineSequence {
    fn tick(&mut self, children: &mut [Child], cx: &mut Context) -> Result<Status> {
        self.result = Status::Skipped;
        for (index, child) in children.iter_mut().enumerate() {
            match child.tick(cx)? {
                Status::Running if index >= self.furthest => {
                    self.furthest = index;
                    return Ok(Status::Running);
                }
                Status::Failure => {
                    self.result = Status::Failure;
                    break;
                }
                Status::Skipped => {}
                _ => self.result = Status::Success,
            }
        }
        self.furthest = 0;
        Child::halt_all(children, cx)?;
        Ok(self.result)
    }

    fn rearrange(&mut self, moves: &[Option<usize>], _: &mut [Child]) {
        let reached = moves.iter().take(self.furthest + 1).flatten().max();
        self.furthest = reached.copied().filter(|_| self.furthest > 0).unwrap_or(0);
    }

    fn halt(&mut self, _: &mut [Child], _: &mut Context) -> Result<()> {
        self.furthest = 0;
        Ok(())
    }
}
