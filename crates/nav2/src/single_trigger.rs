//! Runs its child once, and then fails until its parent resets it.

use tickwood::{Child, Context, Decorator, Ports, Result, Status};

#[derive(Ports)]
#[state(has_no_locals)]
pub(crate) struct SingleTrigger {
    #[state(until_idle)]
    spent: bool,
}

impl Decorator for SingleTrigger {
    fn tick(&mut self, child: &mut Child, cx: &mut Context) -> Result<Status> {
        self.spent &= cx.status() != Status::Idle;
        cx.mark_running();
        if self.spent {
            return Ok(Status::Failure);
        }
        let status = child.tick(cx)?;
        self.spent = status.is_finished();
        Ok(status)
    }
}
