//! Keeps a breakpoint from holding a tree past its time limit.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use tickwood::{Clock, Handle};

/// The run loop looks at the time between ticks, which a held tick never reaches.
#[derive(Clone, Default)]
pub(crate) struct HoldLimit(Arc<OnceLock<Deadline>>);

struct Deadline {
    time: Duration,
    clock: Box<dyn Clock>,
    tree: Handle,
    has_interrupted: AtomicBool,
}

impl HoldLimit {
    /// `time` is on `clock`, which is the tree's.
    pub(crate) fn set(&self, time: Duration, clock: impl Clock, tree: Handle) {
        let (clock, has_interrupted) = (Box::new(clock), AtomicBool::new(false));
        self.0.get_or_init(|| Deadline { time, clock, tree, has_interrupted });
    }

    /// For a breakpoint to poll: interrupts the tree once its time is up, and tells whether it is.
    pub(crate) fn enforce(&self) -> bool {
        let Some(passed) = self.0.get().filter(|it| it.clock.now() >= it.time) else {
            return false;
        };
        if !passed.has_interrupted.swap(true, Ordering::Relaxed) {
            passed.tree.interrupt();
        }
        true
    }

    pub(crate) fn has_interrupted(&self) -> bool {
        self.0.get().is_some_and(|it| it.has_interrupted.load(Ordering::Relaxed))
    }
}
