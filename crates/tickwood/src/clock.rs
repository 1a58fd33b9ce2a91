//! Time, as an argument: real, or moved by hand.

use std::{
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
    time::{Duration, Instant},
};

/// A source of time for a tree, which reads it once a tick.
pub trait Clock: Send + Sync + 'static {
    /// The time since this clock's own zero.
    fn now(&self) -> Duration;

    /// How long to sleep, in real time, before looking again whether `deadline` has come; zero
    /// once it has. A virtual clock jumps there instead.
    fn approach(&self, deadline: Duration) -> Duration {
        deadline.saturating_sub(self.now())
    }
}

impl<C: Clock + ?Sized> Clock for Arc<C> {
    fn now(&self) -> Duration {
        (**self).now()
    }

    fn approach(&self, deadline: Duration) -> Duration {
        (**self).approach(deadline)
    }
}

/// Monotonic time since the clock was made. Copies share its zero.
#[derive(Clone, Copy, Debug)]
pub struct RealClock(Instant);

impl RealClock {
    /// A clock whose zero is now.
    pub fn new() -> Self {
        Self(Instant::now())
    }
}

impl Default for RealClock {
    fn default() -> Self {
        Self::new()
    }
}

impl Clock for RealClock {
    fn now(&self) -> Duration {
        self.0.elapsed()
    }
}

/// Time that moves only when told to, or when a tree waits on it. Clones share the time.
#[derive(Clone, Debug, Default)]
pub struct VirtualClock(Arc<AtomicU64>);

impl VirtualClock {
    /// A clock at zero.
    pub fn new() -> Self {
        Self::default()
    }

    /// Moves the time forward by `step`.
    pub fn advance(&self, step: Duration) {
        self.advance_to(self.now().saturating_add(step));
    }

    /// Moves the time forward to `time`. It never goes back.
    pub fn advance_to(&self, time: Duration) {
        let nanos = u64::try_from(time.as_nanos()).unwrap_or(u64::MAX);
        self.0.fetch_max(nanos, Ordering::Relaxed);
    }
}

impl Clock for VirtualClock {
    fn now(&self) -> Duration {
        Duration::from_nanos(self.0.load(Ordering::Relaxed))
    }

    fn approach(&self, deadline: Duration) -> Duration {
        self.advance_to(deadline);
        Duration::ZERO
    }
}
