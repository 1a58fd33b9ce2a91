//! One pass of the network thread over all endpoints.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::task::Waker;
use std::time::Instant;

use super::channel::Channel;
use super::guid::Prefix;

/// Counts the messages that were dropped as malformed or undeliverable.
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
    /// Those of our own nodes that were heard of late.
    pub(super) alive: BTreeSet<Prefix>,
    /// Whether matches were read in this pass, so that what follows from them may have changed.
    pub(super) has_refreshed: bool,
    pub(super) drops: Arc<Drops>,
    deadline: Option<Instant>,
    sendings: Vec<Box<dyn FnOnce()>>,
    callbacks: Vec<Box<dyn FnOnce()>>,
}

impl Turn {
    pub(super) fn new(waker: Waker, drops: Arc<Drops>) -> Self {
        let (alive, has_refreshed, deadline, sendings, callbacks) = Default::default();
        Self {
            now: Instant::now(),
            waker,
            alive,
            has_refreshed,
            drops,
            deadline,
            sendings,
            callbacks,
        }
    }

    /// Whether it is one of our own nodes, and its heartbeat has stopped or has yet to reach us.
    pub(super) fn is_silent(&self, node: Prefix) -> bool {
        node.is_tickwood() && !self.alive.contains(&node)
    }

    /// Whether `due` has come. If not, another pass is scheduled for then.
    pub(super) fn has_passed(&mut self, due: Instant) -> bool {
        if due > self.now {
            self.deadline = Some(self.deadline.map_or(due, |deadline| deadline.min(due)));
        }
        due <= self.now
    }

    /// For users' callbacks and for the log, both of which may call back into the node.
    pub(super) fn defer(&mut self, callback: impl FnOnce() + 'static) {
        self.callbacks.push(Box::new(callback));
    }

    pub(super) fn defer_sending(&mut self, send: impl FnOnce() + 'static) {
        self.sendings.push(Box::new(send));
    }

    pub(super) fn drop_message(&mut self, channel: &Channel, why: &'static str) {
        let (drops, name) = (self.drops.clone(), channel.name.clone());
        self.defer(move || drops.add(&name, why));
    }

    /// Does what had to wait until the endpoints were unlocked, and says when the next pass is due.
    pub(super) fn finish(self) -> Option<Instant> {
        self.sendings.into_iter().for_each(|send| send());
        for callback in self.callbacks {
            // The panic has been reported, and goals must still be cancelled.
            drop(catch_unwind(AssertUnwindSafe(callback)));
        }
        self.deadline
    }
}
