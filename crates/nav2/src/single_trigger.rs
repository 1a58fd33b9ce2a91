//! Runs its child once, and then fails until its parent resets it.

use tickwood::{Child, Context, Decorator, Ports, Result, State, Status};

#[derive(Ports)]
pub(crate) struct SingleTrigger {
    spent: bool,
}

impl Decorator for SingleTrigger {
    fn tick(&mut self, child: &mut Child, cx: &mut Context) -> Result<Status> {
        self.spent &= cx.status() != Status::Idle;
        cx.mark_running();
        if self.spent {
            return Ok(Status::Failure);
        }
        let status = child.tick_holding([], cx)?;
        self.spent = status.is_finished();
        Ok(status)
    }

    fn state(&mut self, state: &mut State) {
        self.spent &= state.status() != Status::Idle;
        state.field(&mut self.spent);
    }
}
