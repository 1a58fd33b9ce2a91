//! `TryCatch` ticks all children but the last as a sequence. If one fails, it runs the last child,
//! and then fails whatever that returns.

use super::sequence::{Cursor, Stop};
use crate::{Child, Context, Control, Input, Ports, Result, Status};

#[derive(Ports)]
#[state(has_no_locals)]
pub(super) struct TryCatch {
    /// Whether a halt before any failure also gives the last child one tick.
    #[port(default = false)]
    catch_on_halt: Input<bool>,
    #[state(nested)]
    cursor: Cursor,
    catching: bool,
}

impl Control for TryCatch {
    fn tick(&mut self, children: &mut [Child], cx: &mut Context) -> Result<Status> {
        let Some((handler, body)) = children.split_last_mut() else { return Ok(Status::Skipped) };
        if !self.catching {
            let stop = self.cursor.advance(body, Status::Success, false, cx)?;
            if matches!(stop, Stop::Running) {
                return Ok(Status::Running);
            }
            self.cursor.index = 0;
            Child::halt_all(body, cx)?;
            if let Stop::End { all_skipped } = stop {
                return Ok(if all_skipped { Status::Skipped } else { Status::Success });
            }
            body.iter().for_each(|child| cx.runtime.stop_branch(child.header.uid));
            self.catching = true;
        }
        if handler.tick(cx)? == Status::Running {
            return Ok(Status::Running);
        }
        self.catching = false;
        handler.halt(cx)?;
        Ok(Status::Failure)
    }

    fn halt(&mut self, children: &mut [Child], cx: &mut Context) -> Result<()> {
        self.cursor = Cursor::default();
        let was_trying = !std::mem::take(&mut self.catching) && cx.status() == Status::Running;
        if was_trying
            && self.catch_on_halt.try_get(cx)? == Some(&true)
            && let Some((handler, body)) = children.split_last_mut()
        {
            Child::halt_all(body, cx)?;
            handler.tick(cx)?;
        }
        Ok(())
    }
}
