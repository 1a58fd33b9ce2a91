//! What other threads have for a performer, in the order of its arrival.

use std::collections::VecDeque;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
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

/// Lets any thread change a [`Performer`](crate::Performer)'s settings.
#[derive(Default)]
pub struct Inbox {
    events: Mutex<VecDeque<Event>>,
    posted: Condvar,
}

impl Inbox {
    /// Has `change` made at the next poll, before any message or request that arrives later.
    pub fn change_settings(&self, change: impl FnOnce(&mut Settings) + Send + 'static) {
        self.post(Event::Change(Box::new(change)));
    }

    pub(crate) fn post(&self, event: Event) {
        let mut events = self.events();
        // Requests are repeated, so a performer that is held up need not hoard them.
        let is_request = matches!(&event, Event::Hub(message, _) if message.kind == Kind::Request);
        if events.len() < DEPTH || !is_request {
            events.push_back(event);
            self.posted.notify_one();
        }
    }

    pub(crate) fn take(&self) -> Option<Event> {
        self.events().pop_front()
    }

    /// Whether an event is there, or comes within `timeout`.
    pub(crate) fn wait(&self, timeout: Duration) -> bool {
        let waited = self.posted.wait_timeout_while(self.events(), timeout, |it| it.is_empty());
        !waited.unwrap_or_else(PoisonError::into_inner).0.is_empty()
    }

    /// Whether something is waiting that may stop the action.
    pub(crate) fn has_urgent_mail(&self) -> bool {
        self.events().iter().any(|event| match event {
            Event::Hub(message, _) => message.kind == Kind::Cancel,
            Event::Lifecycle(_) => true,
            Event::Change(_) => false,
        })
    }

    fn events(&self) -> MutexGuard<'_, VecDeque<Event>> {
        self.events.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
