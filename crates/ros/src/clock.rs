//! ROS time: the system's, or a simulator's on `/clock`.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant, SystemTime};

use tickwood::Clock;

use crate::lock;

/// How often a sleeper looks at simulated time, which may run at any speed.
const SIMULATED_POLL: Duration = Duration::from_millis(1);

/// A node's clock, which follows `/clock` if `use_sim_time` is set. Clones share it.
#[derive(Clone, Debug)]
pub struct RosClock(Source);

#[derive(Clone, Debug)]
enum Source {
    Real(Instant),
    Simulated(Arc<Mutex<Simulated>>),
}

#[derive(Debug, Default)]
struct Simulated {
    stamp: Option<Duration>,
    elapsed: Duration,
}

impl RosClock {
    pub(crate) fn new(is_simulated: bool) -> Self {
        Self(if is_simulated {
            Source::Simulated(Arc::default())
        } else {
            Source::Real(Instant::now())
        })
    }

    /// Whether the clock follows `/clock`, and so stands still while nobody publishes it.
    pub fn is_simulated(&self) -> bool {
        matches!(self.0, Source::Simulated(_))
    }

    /// The time for a message's stamp. It may jump in either direction.
    pub fn stamp(&self) -> Duration {
        match &self.0 {
            Source::Real(_) => SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default(),
            Source::Simulated(time) => lock(time).stamp.unwrap_or_default(),
        }
    }

    /// Takes a message from `/clock`. Neither the first one nor a reset counts as time passing, so
    /// that joining a simulation that has long been running fires no timer.
    pub(crate) fn hear(&self, stamp: Duration) {
        if let Source::Simulated(time) = &self.0 {
            let mut time = lock(time);
            let passed = time.stamp.replace(stamp).map(|last| stamp.saturating_sub(last));
            time.elapsed = time.elapsed.saturating_add(passed.unwrap_or_default());
        }
    }
}

/// Its zero is the start of the node.
impl Clock for RosClock {
    fn now(&self) -> Duration {
        match &self.0 {
            Source::Real(started) => started.elapsed(),
            Source::Simulated(time) => lock(time).elapsed,
        }
    }

    fn approach(&self, deadline: Duration) -> Duration {
        let left = deadline.saturating_sub(self.now());
        if self.is_simulated() { left.min(SIMULATED_POLL) } else { left }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn joining_a_simulation_or_resetting_it_takes_no_time() {
        let clock = RosClock::new(true);
        let seen = [1000, 1002, 0, 3].map(|seconds| {
            clock.hear(Duration::from_secs(seconds));
            (clock.stamp().as_secs(), clock.now().as_secs())
        });
        assert_eq!(seen, [(1000, 0), (1002, 2), (0, 2), (3, 5)]);
        assert_eq!(clock.approach(Duration::from_secs(5)), Duration::ZERO);
        assert_eq!(clock.approach(Duration::from_secs(6)), SIMULATED_POLL);
    }
}
