//! Limits the time that the tick thread spends on copying entries.

use std::time::{Duration, Instant};

/// Copying may take one part in this many of the time.
const SHARE: u32 = 20;
/// How much unused time may be saved up, so that a burst of ticks is still copied in full.
const SAVINGS: Duration = Duration::from_millis(500);

#[derive(Debug, Default)]
pub(crate) struct Allowance {
    /// When the copying so far is paid for, with savings left aside.
    paid_until: Option<Instant>,
}

impl Allowance {
    pub(crate) fn has_time(&self) -> bool {
        self.paid_until.is_none_or(|paid| paid <= Instant::now() + SAVINGS)
    }

    pub(crate) fn spend<T>(&mut self, copy: impl FnOnce() -> T) -> T {
        let now = Instant::now();
        let copied = copy();
        let paid_until = self.paid_until.map_or(now, |paid| paid.max(now));
        self.paid_until = Some(paid_until + now.elapsed() * SHARE);
        copied
    }
}
