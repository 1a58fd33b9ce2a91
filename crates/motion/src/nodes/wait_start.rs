//! Runs until `true` arrives on `/start`.

use std::task::{Poll, Waker};

use tickwood::{Context, Definition, Error, Outcome, Result, StatefulAction};
use tickwood_transport::msgs::Bool;
use tickwood_transport::{Bus, Inbox, Qos};

use crate::wire::START_TOPIC;

/// It subscribes when the tree is made, so that the publisher is known by the time it starts.
struct WaitStart(Result<Inbox<Bool>, tickwood_transport::Error>);

pub(super) fn definition(bus: Bus) -> Definition {
    // Deep enough that a burst of `false` between two ticks does not push out a `true`.
    let qos = Qos::DEFAULT.with_depth(256);
    Definition::stateful(Vec::new(), move |_| WaitStart(bus.inbox(START_TOPIC, qos)))
}

impl WaitStart {
    fn inbox(&self) -> Result<&Inbox<Bool>> {
        self.0.as_ref().map_err(|error| Error::other(error.clone()))
    }
}

impl StatefulAction for WaitStart {
    type Run = ();

    fn start(&mut self, cx: &mut Context) -> Result<()> {
        let inbox = self.inbox()?;
        inbox.set_waker(cx.waker());
        inbox.take_latest();
        Ok(())
    }

    fn poll(&mut self, (): &mut (), cx: &mut Context) -> Result<Poll<Outcome>> {
        let inbox = self.inbox()?;
        if !std::iter::from_fn(|| inbox.take()).any(|signal| signal.data) {
            return Ok(Poll::Pending);
        }
        self.halt((), cx).map(|()| Poll::Ready(Outcome::Success))
    }

    fn halt(&mut self, (): (), _: &mut Context) -> Result<()> {
        self.inbox().map(|inbox| inbox.set_waker(Waker::noop()))
    }
}
