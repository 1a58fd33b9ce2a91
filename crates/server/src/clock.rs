//! Ticks in real time for a tree whose timers follow a simulator.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use tickwood::Clock;

use crate::lock;

/// A clock that ends every wait within a period of real time, even while it stands still. A
/// simulator may be paused, or publish its time seldom, and Nav2 ticks on regardless.
pub(crate) struct Impatient {
    clock: Arc<dyn Clock>,
    period: Duration,
    last_wait_ended: Mutex<Instant>,
}

impl Impatient {
    pub(crate) fn new(clock: Arc<dyn Clock>, period: Duration) -> Self {
        Self { clock, period, last_wait_ended: Mutex::new(Instant::now()) }
    }
}

impl Clock for Impatient {
    fn now(&self) -> Duration {
        self.clock.now()
    }

    fn approach(&self, deadline: Duration) -> Duration {
        let mut ended = lock(&self.last_wait_ended);
        let left = match self.clock.approach(deadline) {
            Duration::ZERO => Duration::ZERO,
            _ => {
                deadline.saturating_sub(self.now()).min(self.period.saturating_sub(ended.elapsed()))
            }
        };
        if left.is_zero() {
            *ended = Instant::now();
        }
        left
    }
}
