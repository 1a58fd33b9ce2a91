//! Goals, as their sender sees them.

use std::marker::PhantomData;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};

use super::{Ended, GoalError, GoalId, Stage, Tracker, reason, resumed};
use crate::cdr::{self, Decode};
use crate::{Action, Availability, Error};

/// Sends goals. All clients of one action on one [`Bus`](crate::Bus) share their endpoints.
pub struct ActionClient<A> {
    tracker: Arc<Tracker>,
    action: PhantomData<fn() -> A>,
}

impl<A: Action> ActionClient<A> {
    pub(crate) fn new(tracker: Arc<Tracker>) -> Self {
        Self { tracker, action: PhantomData }
    }

    /// The action's name.
    pub fn name(&self) -> &str {
        &self.tracker.name
    }

    /// Whether there is a server.
    pub fn availability(&self) -> Availability {
        self.tracker.availability()
    }

    /// Sends a goal, exactly once, as soon as there is a server and the goals that were cancelled
    /// earlier have ended, so that a server of one goal at a time does not refuse it as busy.
    pub fn send(&self, goal: &A::Goal) -> Result<Goal<A>, Error> {
        self.send_as(goal, false)
    }

    /// The same. If the goal `is_clean_up`, [`Bus::cancel_work`](crate::Bus::cancel_work) spares it.
    pub fn send_as(&self, goal: &A::Goal, is_clean_up: bool) -> Result<Goal<A>, Error> {
        let mut id = reason::asking(GoalId::random());
        if self.tracker.take_resumption() {
            resumed::mark(&mut id);
        }
        let key = self.tracker.add(id, cdr::after(&id.0, goal)?, is_clean_up);
        Ok(Goal { client: self.clone(), key, id })
    }
}

impl<A> Clone for ActionClient<A> {
    fn clone(&self) -> Self {
        Self { tracker: self.tracker.clone(), action: PhantomData }
    }
}

/// One goal. **Dropping it cancels it**, at any stage: an unsent goal is never sent, and one that
/// is accepted later is cancelled then. That needs no further polling.
#[must_use = "dropping a goal cancels it"]
pub struct Goal<A: Action> {
    client: ActionClient<A>,
    key: u64,
    id: GoalId,
}

impl<A: Action> Goal<A> {
    /// The goal's UUID.
    pub fn id(&self) -> GoalId {
        self.id
    }

    /// How far it has come.
    pub fn stage(&self) -> Stage {
        self.client.tracker.stage(self.key)
    }

    /// Asks the server to stop. The result still comes.
    pub fn cancel(&self) {
        self.client.tracker.cancel(self.key);
    }

    /// Gives up waiting for earlier goals to stop. Later goals do not wait for those either.
    pub fn skip_queue(&self) {
        self.client.tracker.skip_queue(self.key);
    }

    /// Takes the newest feedback, if there has been any since the last call.
    pub fn take_feedback(&self) -> Option<A::Feedback> {
        let tracker = &self.client.tracker;
        let body = tracker.take_feedback(self.key)?;
        A::Feedback::decode(body.reader()).map_err(|error| tracker.malformed(error)).ok()
    }

    /// Takes the result, or has `waker` woken by a new stage, feedback or the result.
    pub fn poll(&self, waker: &Waker) -> Poll<Result<Ended<A::Result>, GoalError>> {
        let tracker = &self.client.tracker;
        let Some(outcome) = tracker.take_outcome(self.key, waker) else { return Poll::Pending };
        Poll::Ready(outcome.and_then(|Ended { ending, result, reason }| {
            let result = A::Result::decode(result.reader()).map_err(|e| tracker.malformed(e))?;
            Ok(Ended { ending, result, reason })
        }))
    }
}

impl<A: Action> Future for Goal<A> {
    type Output = Result<Ended<A::Result>, GoalError>;

    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Self::Output> {
        Goal::poll(&self, cx.waker())
    }
}

impl<A: Action> Drop for Goal<A> {
    fn drop(&mut self) {
        self.client.tracker.abandon(self.key);
    }
}
