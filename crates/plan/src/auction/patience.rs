//! An auction's time limits.

use std::time::Duration;

/// How long an [`Auction`](crate::Auction) waits for performers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Patience {
    /// For a bid, not counting the time in which another step of the same action runs.
    pub bid: Duration,
    /// For feedback or a `RUNNING` status, and for a cancelled step to stop.
    pub silence: Duration,
}

impl Default for Patience {
    fn default() -> Self {
        Self { bid: Duration::from_secs(30), silence: Duration::from_secs(5) }
    }
}
