//! `AtMostOnce` starts its child only when a checkpoint on the disk says so. After a resume from
//! that checkpoint the child may have run, so the node fails instead of running it again.

use crate::{Child, Context, Decorator, Ports, Result, State, Status};

#[derive(Ports)]
pub(super) struct AtMostOnce {
    is_announced: bool,
    has_started: bool,
    is_in_doubt: bool,
}

impl Decorator for AtMostOnce {
    fn tick(&mut self, child: &mut Child, cx: &mut Context) -> Result<Status> {
        cx.mark_running();
        if self.is_in_doubt {
            let (node, reason) = (cx.node(), "its child may have run before the resume");
            log::warn!("{}: `{}` fails: {reason}", node.span(), node.path());
            cx.explain(reason);
            return self.halt(child, cx).and(child.halt(cx)).map(|()| Status::Failure);
        }
        if let Some(is_saved) = cx.runtime.is_saved.filter(|_| !self.has_started) {
            let was_announced = std::mem::replace(&mut self.is_announced, true);
            cx.runtime.awaits_checkpoint |= !was_announced;
            // An edit may have put this node above a child that has started.
            if !(was_announced && is_saved) && child.status() != Status::Running {
                return Ok(Status::Running);
            }
        }
        self.has_started = true;
        let status = child.tick(cx)?;
        if status != Status::Running {
            self.halt(child, cx)?;
        }
        Ok(status)
    }

    fn halt(&mut self, _: &mut Child, _: &mut Context) -> Result<()> {
        (self.is_announced, self.has_started, self.is_in_doubt) = Default::default();
        Ok(())
    }

    fn state(&mut self, state: &mut State) {
        state.has_no_locals();
        state.field(&mut self.is_announced);
        state.field(&mut self.has_started);
        state.field(&mut self.is_in_doubt);
        if state.is_checkpoint && state.is_restoring() {
            self.is_in_doubt = self.is_announced || self.has_started;
        }
    }
}
