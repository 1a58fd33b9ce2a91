//! What other threads have for a performer, in the order of its arrival.

use std::collections::VecDeque;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError, Weak};
use std::time::Duration;

use tickwood_transport::Peer;
use tickwood_transport::lifecycle::Request;

use crate::Settings;
use crate::hub::{ActionExecution, DEPTH, Kind};

pub(crate) enum Event {
    Hub(ActionExecution, Peer),
    Lifecycle(Request),
    Change(Box<dyn FnOnce(&mut Settings) + Send>),
}

#[derive(Default)]
struct Queue {
    events: Mutex<VecDeque<Event>>,
    posted: Condvar,
}

impl Queue {
    fn events(&self) -> MutexGuard<'_, VecDeque<Event>> {
        self.events.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub(crate) struct Inbox(Arc<Queue>);

impl Inbox {
    pub(crate) fn new() -> Self {
        Self(Arc::default())
    }

    pub(crate) fn remote(&self) -> Remote {
        Remote(Arc::downgrade(&self.0))
    }

    pub(crate) fn take(&self) -> Option<Event> {
        self.0.events().pop_front()
    }

    /// Whether an event is there, or comes within `timeout`.
    pub(crate) fn wait(&self, timeout: Duration) -> bool {
        let waited =
            self.0.posted.wait_timeout_while(self.0.events(), timeout, |events| events.is_empty());
        !waited.unwrap_or_else(PoisonError::into_inner).0.is_empty()
    }
}

/// Lets any thread change a [`Performer`](crate::Performer)'s settings. It may outlive it.
#[derive(Clone, Debug)]
pub struct Remote(Weak<Queue>);

impl Remote {
    /// Has `change` made at the next poll, before any message or request that arrives later.
    pub fn change_settings(&self, change: impl FnOnce(&mut Settings) + Send + 'static) {
        self.post(Event::Change(Box::new(change)));
    }

    pub(crate) fn post(&self, event: Event) {
        let Some(queue) = self.0.upgrade() else { return };
        let mut events = queue.events();
        // Requests are repeated, so a performer that is held up need not hoard them.
        if events.len() < DEPTH
            || !matches!(&event, Event::Hub(message, _) if message.kind == Kind::Request)
        {
            events.push_back(event);
            queue.posted.notify_one();
        }
    }

    /// Whether something is waiting that may stop the action.
    pub(crate) fn has_urgent_mail(&self) -> bool {
        let is_urgent = |event: &Event| match event {
            Event::Hub(message, _) => message.kind == Kind::Cancel,
            Event::Lifecycle(_) => true,
            Event::Change(_) => false,
        };
        self.0.upgrade().is_some_and(|queue| queue.events().iter().any(is_urgent))
    }
}
