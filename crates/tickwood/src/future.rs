//! `async` actions, and time inside them.

use std::{
    cell::Cell,
    future::poll_fn,
    pin::Pin,
    task::{self, Poll},
    time::Duration,
};

use crate::{Context, Inputs, Leaf, Outputs, Result, Setup, Status};

#[derive(Clone, Copy)]
struct Timing {
    now: Duration,
    earliest_deadline: Option<Duration>,
}

thread_local! {
    /// Set while an action's future is polled. A future has no other way to the tree's clock.
    static TIMING: Cell<Option<Timing>> = const { Cell::new(None) };
}

/// Waits for `pause` on the tree's clock, real or virtual. Outside the future of an
/// [`async` action](crate::Registry::add_async) it never ends.
pub async fn sleep(pause: Duration) {
    let mut deadline = None;
    poll_fn(|_| {
        let Some(Timing { now, earliest_deadline }) = TIMING.get() else { return Poll::Pending };
        let deadline = *deadline.get_or_insert(now.saturating_add(pause));
        if deadline <= now {
            return Poll::Ready(());
        }
        let earliest = earliest_deadline.map_or(deadline, |earliest| earliest.min(deadline));
        TIMING.set(Some(Timing { now, earliest_deadline: Some(earliest) }));
        Poll::Pending
    })
    .await;
}

pub(crate) struct AsyncAction<I: Inputs, O: Outputs, S, F> {
    inputs: I::Bound,
    outputs: O::Bound,
    start: S,
    /// Allocated once; each run reuses the place.
    future: Pin<Box<Option<F>>>,
}

impl<I: Inputs, O: Outputs, S, F> AsyncAction<I, O, S, F> {
    pub(crate) fn new(setup: &mut Setup, start: S) -> Self {
        Self { inputs: I::bind(setup), outputs: O::bind(setup), start, future: Box::pin(None) }
    }
}

impl<I, O, S, F> Leaf for AsyncAction<I, O, S, F>
where
    I: Inputs,
    O: Outputs,
    S: FnMut(I) -> F + Send + 'static,
    F: Future<Output = Result<O>> + Send + 'static,
{
    fn tick(&mut self, cx: &mut Context) -> Result<Status> {
        if cx.status() == Status::Idle {
            let inputs = I::read(&mut self.inputs, cx)?;
            self.future.set(Some((self.start)(inputs)));
        }
        let Some(future) = self.future.as_mut().as_pin_mut() else { return Ok(cx.status()) };
        let outer = TIMING.replace(Some(Timing { now: cx.now(), earliest_deadline: None }));
        let polled = future.poll(&mut task::Context::from_waker(cx.waker()));
        if let Some(deadline) = TIMING.replace(outer).and_then(|timing| timing.earliest_deadline) {
            let _ = cx.poll_until(deadline);
        }
        let Poll::Ready(outputs) = polled else { return Ok(Status::Running) };
        self.future.set(None);
        Ok(outputs?.write(&self.outputs, cx)?.into())
    }

    fn halt(&mut self, _: &mut Context) -> Result<()> {
        self.future.set(None);
        Ok(())
    }
}
