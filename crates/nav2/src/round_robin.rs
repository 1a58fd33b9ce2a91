//! Ticks children until one succeeds, and starts its next run at the child after that one.
//!
//! Without `wrap_around`, the end of the last child fails the node, even if that child succeeded.

use tickwood::{Child, Context, Control, Input, Ports, Result, State, Status};

#[derive(Ports)]
pub(crate) struct RoundRobin {
    /// Whether the first child follows the last.
    #[port(default = false)]
    wrap_around: Input<bool>,
    current: usize,
    failures: usize,
}

impl Control for RoundRobin {
    fn tick(&mut self, children: &mut [Child], cx: &mut Context) -> Result<Status> {
        let wraps = self.wrap_around.try_get(cx)? == Some(&true);
        cx.mark_running();
        let mut skipped = 0;
        while self.failures + skipped < children.len() {
            let status = children[self.current].tick_holding([wraps.into(), skipped], cx)?;
            match status {
                Status::Running => return Ok(status),
                Status::Failure => self.failures += 1,
                Status::Skipped => skipped += 1,
                _ => {}
            }
            self.current = (self.current + 1) % children.len();
            if self.current == 0 && !wraps {
                break;
            }
            if status == Status::Success {
                self.failures = 0;
                return Child::halt_all(children, cx).map(|()| status);
            }
        }
        self.halt(children, cx)?;
        Child::halt_all(children, cx)?;
        Ok(if skipped == children.len() { Status::Skipped } else { Status::Failure })
    }

    fn halt(&mut self, _: &mut [Child], _: &mut Context) -> Result<()> {
        (self.current, self.failures) = (0, 0);
        Ok(())
    }

    fn state(&mut self, state: &mut State) {
        state.field(&mut self.current);
        state.field(&mut self.failures);
    }
}
