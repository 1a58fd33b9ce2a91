//! Ticks every child on each tick. Fails when one fails, and succeeds when none is RUNNING.

use tickwood::{Child, Context, Control, Ports, Result, State, Status};

#[derive(Ports)]
pub(crate) struct NonblockingSequence {}

impl Control for NonblockingSequence {
    fn tick(&mut self, children: &mut [Child], cx: &mut Context) -> Result<Status> {
        let mut result = Status::Skipped;
        for child in children.iter_mut() {
            result = match (result, child.tick_holding([result as usize], cx)?) {
                (_, Status::Failure) => {
                    return Child::halt_all(children, cx).map(|()| Status::Failure);
                }
                (Status::Running, _) | (_, Status::Skipped) => result,
                (_, status) => status,
            };
        }
        if result != Status::Running {
            Child::halt_all(children, cx)?;
        }
        Ok(result)
    }

    fn state(&mut self, state: &mut State) {
        state.ignores_statuses_of_children();
    }
}
