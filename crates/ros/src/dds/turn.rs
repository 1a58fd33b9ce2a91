//! One pass of the network thread over all endpoints.

use std::fmt::Display;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::task::{Context, Waker};
use std::time::Instant;

use super::channel::Channel;

/// Counts the messages that were dropped as malformed, oversized or undeliverable.
#[derive(Default)]
pub(crate) struct Drops(AtomicU64);

impl Drops {
    pub(crate) fn add(&self, name: &str, why: impl Display) {
        let count = self.0.fetch_add(1, Ordering::Relaxed) + 1;
        // A broken peer at 100 Hz must not flood the log.
        if count.is_power_of_two() {
            log::warn!("dropped a message on `{name}` ({count} so far): {why}");
        }
    }

    pub(crate) fn count(&self) -> u64 {
        self.0.load(Ordering::Relaxed)
    }
}

pub(super) struct Turn {
    pub(super) now: Instant,
    pub(super) waker: Waker,
    /// When the next pass is due, if nothing wakes the thread earlier.
    pub(super) deadline: Option<Instant>,
    /// Users' callbacks, which run once the endpoints are unlocked.
    pub(super) callbacks: Vec<Box<dyn FnOnce()>>,
    drops: Arc<Drops>,
}

impl Turn {
    pub(super) fn new(waker: Waker, drops: Arc<Drops>) -> Self {
        Self { now: Instant::now(), waker, deadline: None, callbacks: Vec::new(), drops }
    }

    pub(super) fn context(&self) -> Context<'_> {
        Context::from_waker(&self.waker)
    }

    /// Whether `due` has come. If not, another pass is scheduled for then.
    pub(super) fn has_passed(&mut self, due: Instant) -> bool {
        if due > self.now {
            self.deadline = Some(self.deadline.map_or(due, |deadline| deadline.min(due)));
        }
        due <= self.now
    }

    pub(super) fn defer(&mut self, callback: impl FnOnce() + 'static) {
        self.callbacks.push(Box::new(callback));
    }

    pub(super) fn drop_message(&self, channel: &Channel, why: impl Display) {
        self.drops.add(&channel.name, why);
    }
}
