//! How other threads reach a tree.

use std::{
    sync::{
        Arc, Condvar, Mutex, MutexGuard, PoisonError,
        atomic::{AtomicBool, AtomicU8, AtomicU32, Ordering},
    },
    task::{Wake, Waker},
    time::Duration,
};

use crate::{ErrorKind, PortValue, Result, Value};

const WAKE: u8 = 1;
const HALT: u8 = 2;
const WRITES: u8 = 4;
const INTERRUPT: u8 = 8;
const ABORT: u8 = 16;

/// The places of a tick thread that are no node's number.
const AT_REST: u32 = 0;
const OUTSIDE_NODES: u32 = u32::MAX;

/// A tick or a halt that is under way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Activity {
    /// Changes with each tick, halt and [heartbeat](Handle::heartbeat).
    pub beat: u32,
    /// The [number](crate::Blueprint::node) of the innermost node at work that is not
    /// [pure](crate::NodeInfo::is_pure).
    pub node: Option<u32>,
}

/// Lets any thread write an entry of a tree, wake it or halt it. It may outlive the tree.
#[derive(Clone, Debug)]
pub struct Handle(Arc<Mailbox>);

/// Handles are equal if they reach the same tree.
impl PartialEq for Handle {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

#[derive(Debug, Default)]
struct Mailbox {
    /// Lets a tick learn, without the lock, that nothing was posted.
    flags: AtomicU8,
    writes: Mutex<Vec<(String, Value)>>,
    posted: Condvar,
    /// Only the tick thread writes it.
    place: AtomicU32,
    beat: AtomicU32,
    is_tree_dropped: AtomicBool,
}

/// What was posted since the last tick.
pub(crate) struct Mail {
    pub(crate) halt: bool,
    pub(crate) abort: bool,
    pub(crate) writes: Vec<(String, Value)>,
}

impl Mailbox {
    fn writes(&self) -> MutexGuard<'_, Vec<(String, Value)>> {
        self.writes.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn post(&self, flag: u8) {
        if self.flags.fetch_or(flag, Ordering::AcqRel) == 0 {
            // A waiter holds the lock from its look at the flags until it sleeps.
            drop(self.writes());
            self.posted.notify_all();
        }
    }
}

impl Wake for Mailbox {
    fn wake(self: Arc<Self>) {
        self.post(WAKE);
    }

    fn wake_by_ref(self: &Arc<Self>) {
        self.post(WAKE);
    }
}

impl Handle {
    pub(crate) fn new() -> Self {
        Self(Arc::default())
    }

    /// Writes a root entry before the next tick, and wakes the tree. Of several writes to one key
    /// between two ticks, the last counts. A value of the wrong type is that tick's error.
    pub fn set(&self, key: impl Into<String>, value: impl PortValue) {
        let key = key.into();
        let mut writes = self.0.writes();
        writes.retain(|(earlier, _)| *earlier != key);
        writes.push((key, value.into_value()));
        drop(writes);
        self.0.post(WRITES);
    }

    /// Asks for a tick without waiting for the period.
    pub fn wake(&self) {
        self.0.post(WAKE);
    }

    /// Asks for a halt. The next tick halts the tree instead of ticking it, and returns IDLE.
    pub fn halt(&self) {
        self.0.post(HALT);
    }

    /// Asks for a halt, and cuts short a tick that is under way: a tree that
    /// [tracks its activity](crate::Tree::track_activity) ticks no further leaf that reaches
    /// outside it. That tick halts the tree and returns IDLE.
    pub fn interrupt(&self) {
        self.0.post(HALT | INTERRUPT);
    }

    /// As [`Handle::interrupt`], and [cuts the clean-ups short](crate::Tree::abort) too.
    pub fn abort(&self) {
        self.0.post(HALT | INTERRUPT | ABORT);
    }

    #[inline]
    pub(crate) fn refuse_if_interrupted(&self) -> Result<()> {
        match self.0.flags.load(Ordering::Acquire) & INTERRUPT {
            0 => Ok(()),
            _ => Err(ErrorKind::Interrupted.into()),
        }
    }

    /// Lets a halt tick the leaves that clean up.
    pub(crate) fn end_interrupt(&self) {
        self.0.flags.fetch_and(!INTERRUPT, Ordering::AcqRel);
    }

    /// Whether its tree no longer exists.
    pub fn is_tree_dropped(&self) -> bool {
        self.0.is_tree_dropped.load(Ordering::Relaxed)
    }

    pub(crate) fn note_tree_dropped(&self) {
        self.0.is_tree_dropped.store(true, Ordering::Relaxed);
    }

    /// Whether a halt was asked for and has not yet happened. Code that blocks a tick gives way to it.
    pub fn is_halt_requested(&self) -> bool {
        self.0.flags.load(Ordering::Acquire) & HALT != 0
    }

    /// A waker that calls [`Handle::wake`].
    pub fn waker(&self) -> Waker {
        Waker::from(Arc::clone(&self.0))
    }

    /// What a tree that [tracks its activity](crate::Tree::track_activity) is busy with, if anything.
    pub fn activity(&self) -> Option<Activity> {
        let place = self.0.place.load(Ordering::Relaxed);
        let (beat, node) = (self.0.beat.load(Ordering::Relaxed), Some(place));
        (place != AT_REST).then(|| Activity { beat, node: node.filter(|_| place != OUTSIDE_NODES) })
    }

    /// Says that the tick has not stalled. Code that holds it up on purpose, as a breakpoint does,
    /// calls this several times a second.
    pub fn heartbeat(&self) {
        self.0.beat.fetch_add(1, Ordering::Relaxed);
    }

    /// Gives the place to [enter](Self::enter) when the work is done.
    #[inline]
    pub(crate) fn begin_work(&self) -> u32 {
        // Only a change matters, so this need not be one atomic step.
        self.0.beat.store(self.0.beat.load(Ordering::Relaxed).wrapping_add(1), Ordering::Relaxed);
        self.enter(OUTSIDE_NODES)
    }

    /// Gives the place before.
    #[inline]
    pub(crate) fn enter(&self, place: u32) -> u32 {
        let before = self.0.place.load(Ordering::Relaxed);
        self.0.place.store(place, Ordering::Relaxed);
        before
    }

    #[inline]
    pub(crate) fn has_mail(&self) -> bool {
        self.0.flags.load(Ordering::Acquire) != 0
    }

    pub(crate) fn take_mail(&self) -> Mail {
        let flags = self.0.flags.swap(0, Ordering::AcqRel);
        let writes =
            if flags & WRITES == 0 { Vec::new() } else { std::mem::take(&mut *self.0.writes()) };
        Mail { halt: flags & HALT != 0, abort: flags & ABORT != 0, writes }
    }

    /// Sleeps until something is posted, or for `timeout`.
    pub(crate) fn wait(&self, timeout: Duration) {
        drop(self.0.posted.wait_timeout_while(self.0.writes(), timeout, |_| !self.has_mail()));
    }
}
