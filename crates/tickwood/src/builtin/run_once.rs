//! `RunOnce` ticks its child until it has finished once, and never again, not even after a halt.

use crate::{Child, Context, Decorator, Input, Ports, Result, Status};

#[derive(Ports)]
#[state(has_no_locals)]
pub(super) struct RunOnce {
    /// Whether later ticks return SKIPPED, instead of the child's result.
    #[port(default = true)]
    then_skip: Input<bool>,
    result: Option<Status>,
}

impl Decorator for RunOnce {
    #[inline(always)]
    fn tick(&mut self, child: &mut Child, cx: &mut Context) -> Result<Status> {
        if let Some(result) = self.result {
            let repeats = self.then_skip.try_get(cx)? == Some(&false);
            return Ok(if repeats { result } else { Status::Skipped });
        }
        cx.mark_running();
        let status = child.tick(cx)?;
        self.result = Some(status).filter(|status| status.is_finished());
        Ok(status)
    }
}
