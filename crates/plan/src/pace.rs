//! How time passes during a mission.

use std::time::{Duration, Instant};

/// The longest sleep, and so the longest that an interrupt goes unnoticed.
const LONGEST_SLEEP: Duration = Duration::from_millis(20);

/// The clock of a [`Mission`](crate::Mission). It reads zero when execution begins.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Pace {
    /// The wall clock.
    Real,
    /// A virtual clock that jumps to whatever is due next. Runs are repeatable.
    Fast,
    /// The virtual clock, held back to the wall clock: repeatable, and slow enough to watch.
    Watched,
}

pub(crate) struct Clock {
    pace: Pace,
    origin: Instant,
    virtual_now: Duration,
}

impl Clock {
    pub(crate) fn start(pace: Pace) -> Self {
        Self { pace, origin: Instant::now(), virtual_now: Duration::ZERO }
    }

    pub(crate) fn now(&self) -> Duration {
        match self.pace {
            Pace::Real => self.origin.elapsed(),
            Pace::Fast | Pace::Watched => self.virtual_now,
        }
    }

    /// Moves on towards `deadline`, and says whether it has come.
    pub(crate) fn approach(&mut self, deadline: Duration) -> bool {
        if self.pace != Pace::Fast {
            let left = deadline.saturating_sub(self.origin.elapsed());
            std::thread::sleep(left.min(LONGEST_SLEEP));
            if left > LONGEST_SLEEP {
                self.virtual_now = self.origin.elapsed().min(deadline).max(self.virtual_now);
                return false;
            }
        }
        self.virtual_now = self.virtual_now.max(deadline);
        true
    }
}
