//! Which readers have samples waiting, so that a pass need not ask them all, and how many.

use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, Ordering};

/// So that a fast stream is not worked off in a pass so long that a cancel would wait for it.
const MAX_UNHURRIED: u32 = 16;

/// A set of readers. Past 64 they share their bits, which only costs a needless look.
#[derive(Clone, Copy)]
pub(super) struct Marks(u64);

impl Marks {
    pub(super) fn include(self, reader: Self) -> bool {
        self.0 & reader.0 != 0
    }
}

#[derive(Default)]
pub(super) struct Arrivals {
    marked: AtomicU64,
    readers: AtomicU32,
}

impl Arrivals {
    pub(super) fn new_reader(&self) -> Marks {
        Marks(1_u64.rotate_left(self.readers.fetch_add(1, Ordering::Relaxed)))
    }

    pub(super) fn mark(&self, reader: Marks) {
        self.marked.fetch_or(reader.0, Ordering::SeqCst);
    }

    /// The readers that were marked since the last call.
    pub(super) fn take(&self) -> Marks {
        Marks(self.marked.swap(0, Ordering::SeqCst))
    }
}

/// The samples that one reader has yet to fetch.
#[derive(Default)]
pub(super) struct Backlog {
    is_unhurried: AtomicBool,
    length: AtomicU32,
}

impl Backlog {
    pub(super) fn set_unhurried(&self, is_unhurried: bool) {
        self.is_unhurried.store(is_unhurried, Ordering::SeqCst);
    }

    /// Counts a sample, and says whether it is time for a pass.
    pub(super) fn add_is_due(&self) -> bool {
        self.length.fetch_add(1, Ordering::SeqCst) >= MAX_UNHURRIED
            || !self.is_unhurried.load(Ordering::SeqCst)
    }

    pub(super) fn clear(&self) {
        self.length.store(0, Ordering::SeqCst);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mark_is_taken_once_and_no_reader_is_missed() {
        let arrivals = Arrivals::default();
        let readers: Vec<_> = (0..200).map(|_| arrivals.new_reader()).collect();
        for pair in readers.windows(2) {
            arrivals.mark(pair[1]);
            let marked = arrivals.take();
            assert!(marked.include(pair[1]) && !marked.include(pair[0]));
            assert!(!arrivals.take().include(pair[1]));
        }
    }

    #[test]
    fn only_a_short_unhurried_backlog_waits() {
        let backlog = Backlog::default();
        assert!(backlog.add_is_due());
        backlog.clear();
        backlog.set_unhurried(true);
        assert_eq!((0..100).find(|_| backlog.add_is_due()), Some(MAX_UNHURRIED));
    }
}
