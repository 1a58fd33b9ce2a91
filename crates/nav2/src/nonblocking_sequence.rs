//! Ticks every child on each tick. Fails when one fails, and succeeds when none is RUNNING.

use tickwood::{Child, Context, Control, Ports, Result, Status};

#[derive(Ports)]
#[state(has_no_locals, ignores_statuses_of_children)]
pub(crate) struct NonblockingSequence {
    #[state(within_tick)]
    result: Status,
}

impl Control for NonblockingSequence {
    fn tick(&mut self, children: &mut [Child], cx: &mut Context) -> Result<Status> {
        self.result = Status::Skipped;
        for child in children.iter_mut() {
            self.result = match (self.result, child.tick(cx)?) {
                (_, Status::Failure) => {
                    return Child::halt_all(children, cx).map(|()| Status::Failure);
                }
                (Status::Running, _) | (_, Status::Skipped) => self.result,
                (_, status) => status,
            };
        }
        if self.result != Status::Running {
            Child::halt_all(children, cx)?;
        }
        Ok(self.result)
    }
}
