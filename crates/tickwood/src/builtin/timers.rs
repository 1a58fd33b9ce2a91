//! `Sleep` waits, `Delay` waits before it ticks its child, and `Timeout` halts a child that takes
//! too long. They follow the tree's clock, and ask for a tick at their deadline.

use std::{task::Poll, time::Duration};

use crate::{
    Child, Context, Decorator, Input, Outcome, Ports, Result, State, StatefulAction, Status,
};

#[inline]
fn after(millis: u32, cx: &Context) -> Duration {
    cx.now().saturating_add(Duration::from_millis(millis.into()))
}

#[derive(Ports)]
pub(super) struct Sleep {
    /// How long to wait, in milliseconds.
    msec: Input<u32>,
}

impl StatefulAction for Sleep {
    type Run = Duration;

    #[inline]
    fn start(&mut self, cx: &mut Context) -> Result<Duration> {
        Ok(after(*self.msec.get(cx)?, cx))
    }

    #[inline]
    fn poll(&mut self, deadline: &mut Duration, cx: &mut Context) -> Result<Poll<Outcome>> {
        Ok(cx.poll_until(*deadline).map(|()| Outcome::Success))
    }

    fn state(&mut self, deadline: &mut Option<Duration>, state: &mut State) {
        state.timer(deadline);
    }
}

#[derive(Ports)]
#[state(has_no_locals)]
pub(super) struct Delay {
    /// How long to wait before the child's first tick, in milliseconds.
    delay_msec: Input<u32>,
    #[state(timer)]
    deadline: Option<Duration>,
}

impl Decorator for Delay {
    #[inline(always)]
    fn tick(&mut self, child: &mut Child, cx: &mut Context) -> Result<Status> {
        let Some(deadline) = self.deadline else {
            let deadline = after(*self.delay_msec.get(cx)?, cx);
            self.deadline = Some(deadline);
            // Even a delay of zero lasts until the next tick.
            if cx.poll_until(deadline).is_ready() {
                cx.wake();
            }
            return Ok(Status::Running);
        };
        if cx.poll_until(deadline).is_pending() {
            return Ok(Status::Running);
        }
        let status = child.tick(cx)?;
        if status.is_finished() {
            self.deadline = None;
        }
        Ok(status)
    }

    fn halt(&mut self, _: &mut Child, _: &mut Context) -> Result<()> {
        self.deadline = None;
        Ok(())
    }
}

#[derive(Ports)]
#[state(has_no_locals)]
pub(super) struct Timeout {
    /// How long the child may run, in milliseconds; 0 is for ever.
    msec: Input<u32>,
    #[state(timer)]
    deadline: Option<Duration>,
}

impl Decorator for Timeout {
    #[inline(always)]
    fn tick(&mut self, child: &mut Child, cx: &mut Context) -> Result<Status> {
        if cx.status() != Status::Running {
            let millis = *self.msec.get(cx)?;
            self.deadline = (millis > 0).then(|| after(millis, cx));
            cx.mark_running();
        }
        // The timer fires once: a child that is not RUNNING then has no limit afterwards.
        let expired = self.deadline.take_if(|deadline| *deadline <= cx.now()).is_some();
        if expired && child.status() == Status::Running {
            cx.explain("its time was up");
            child.halt(cx)?;
            return Ok(Status::Failure);
        }
        let status = child.tick(cx)?;
        if status.is_finished() {
            self.deadline = None;
        } else if let Some(deadline) = self.deadline {
            let _ = cx.poll_until(deadline);
        }
        Ok(status)
    }

    fn halt(&mut self, _: &mut Child, _: &mut Context) -> Result<()> {
        self.deadline = None;
        Ok(())
    }
}
