//! Copies the entries that have changed, so that other threads can show them.

use std::time::{Duration, Instant};

use tickwood::{Blackboard, Entry, Value};

/// Copying may take one part in this many of the time.
const SHARE: u32 = 20;
/// How much unused time may be saved up, so that a burst of ticks is still copied in full.
const SAVINGS: Duration = Duration::from_millis(500);

/// The entries of each scope.
#[cfg(all(feature = "groot2", feature = "web"))]
pub(crate) type Blackboards = Vec<serde_json::Map<String, serde_json::Value>>;

#[derive(Debug)]
pub(crate) struct Update {
    pub(crate) scope: usize,
    pub(crate) key: String,
    /// `None` if the entry was unset.
    pub(crate) value: Option<Value>,
}

/// The number and time of an entry's last write, if it has a value.
type Version = Option<(u64, Duration)>;

#[derive(Debug, Default)]
pub(crate) struct Sampler {
    seen: Vec<Version>,
    /// When the copying so far is paid for, with savings left aside.
    paid_until: Option<Instant>,
}

impl Sampler {
    /// The changes since the last copy; none while copying is over its share, unless `urgent`.
    pub(crate) fn sample(&mut self, blackboard: &Blackboard, urgent: bool) -> Vec<Update> {
        let now = Instant::now();
        let paid_until = self.paid_until.map_or(now, |paid| paid.max(now));
        if !urgent && paid_until > now + SAVINGS {
            return Vec::new();
        }
        let updates = blackboard.entries().filter_map(|entry| self.update(entry)).collect();
        self.paid_until = Some(paid_until + now.elapsed() * SHARE);
        updates
    }

    fn update(&mut self, entry: Entry) -> Option<Update> {
        let index = entry.id().index();
        self.seen.resize(self.seen.len().max(index + 1), None);
        let version = entry.value().map(|_| (entry.sequence(), entry.stamp()));
        (std::mem::replace(&mut self.seen[index], version) != version).then(|| Update {
            scope: entry.scope().index(),
            key: entry.key().to_owned(),
            value: entry.value().cloned(),
        })
    }
}
