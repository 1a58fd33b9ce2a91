//! Sets of timer readings, so that one state stands for every timing that leads to it.
//!
//! A timer reads how far the time is past its deadline: below zero while it runs. A zone bounds
//! each reading and each difference of two. This is the difference-bound matrix of timed automata.

use std::time::Duration;

/// An upper bound in nanoseconds, doubled, plus one if the bound itself is allowed.
type Bound = i128;

const UNBOUNDED: Bound = Bound::MAX;

const fn at_most(nanos: i128) -> Bound {
    nanos * 2 + 1
}

const fn below(nanos: i128) -> Bound {
    nanos * 2
}

fn sum(a: Bound, b: Bound) -> Bound {
    if a == UNBOUNDED || b == UNBOUNDED { UNBOUNDED } else { a + b - ((a | b) & 1) }
}

pub(crate) fn nanos(time: Duration) -> i128 {
    time.as_nanos() as i128
}

/// The readings that the running timers can have together. Never empty, and every bound is tight.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Zone {
    /// The number of timers, plus one: row and column 0 stand for a reading of zero.
    size: usize,
    /// Row `i`, column `j` bounds reading `i` minus reading `j`.
    bounds: Box<[Bound]>,
}

/// Where a timer of the next state comes from.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Origin {
    /// It is this timer of the zone.
    Kept(usize),
    /// It has just started, with this long to run.
    Started(Duration),
}

impl Zone {
    /// The zone in which no timer runs.
    pub(crate) fn without_timers() -> Self {
        Self { size: 1, bounds: Box::new([at_most(0)]) }
    }

    pub(crate) fn timers(&self) -> usize {
        self.size - 1
    }

    /// The memory that a zone of so many timers takes.
    pub(crate) fn bytes(timers: usize) -> usize {
        (timers + 1).saturating_pow(2).saturating_mul(size_of::<Bound>())
    }

    fn get(&self, row: usize, column: usize) -> Bound {
        self.bounds[row * self.size + column]
    }

    /// Whether every reading of `other`, a zone of the same timers, is one of this zone.
    pub(crate) fn includes(&self, other: &Self) -> bool {
        self.bounds.iter().zip(&other.bounds).all(|(own, other)| own >= other)
    }

    fn bounded(&self, from: usize, to: usize, bound: Bound) -> Option<Self> {
        if sum(self.get(to, from), bound) < at_most(0) {
            return None;
        }
        let tightest = |index| {
            let (row, column) = (index / self.size, index % self.size);
            self.get(row, column).min(sum(sum(self.get(row, from), bound), self.get(to, column)))
        };
        Some(Self { size: self.size, bounds: (0..self.bounds.len()).map(tightest).collect() })
    }

    /// The readings at the next tick, which comes at most `lateness` after the first deadline.
    pub(crate) fn later(&self, lateness: Duration) -> Self {
        let latest = at_most(nanos(lateness));
        let mut zone = self.clone();
        for row in 1..self.size {
            let through = (1..self.size).map(|other| sum(self.get(row, other), latest));
            zone.bounds[row * self.size] = through.min().unwrap_or(latest);
        }
        zone
    }

    /// The part in which `timer` has, or has not, reached its deadline.
    pub(crate) fn where_expired(&self, timer: usize, expired: bool) -> Option<Self> {
        match expired {
            true => self.bounded(0, timer + 1, at_most(0)),
            false => self.bounded(timer + 1, 0, below(0)),
        }
    }

    /// The zone of the timers that run after a tick.
    pub(crate) fn carried_over(&self, timers: &[Origin]) -> Self {
        // Each new reading is an old one plus an offset.
        let source = |index: usize| match index.checked_sub(1).map(|timer| timers[timer]) {
            None => (0, 0),
            Some(Origin::Kept(timer)) => (timer + 1, 0),
            Some(Origin::Started(length)) => (0, -nanos(length)),
        };
        let size = timers.len() + 1;
        let bound = |index| {
            let ((row, plus), (column, minus)) = (source(index / size), source(index % size));
            sum(self.get(row, column), at_most(plus - minus))
        };
        Self { size, bounds: (0..size * size).map(bound).collect() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ms(millis: u64) -> Duration {
        Duration::from_millis(millis)
    }

    fn started(lengths: [u64; 2]) -> Zone {
        Zone::without_timers().carried_over(&lengths.map(|length| Origin::Started(ms(length))))
    }

    #[test]
    fn a_long_timer_cannot_expire_before_a_short_one() {
        let zone = started([50, 100]).later(ms(1000));
        assert!(zone.where_expired(1, true).unwrap().where_expired(0, false).is_none());
        assert!(zone.where_expired(0, true).unwrap().where_expired(1, false).is_some());
    }

    #[test]
    fn two_timers_expire_in_one_tick_only_if_it_may_be_that_late() {
        assert!(started([50, 60]).later(ms(9)).where_expired(1, true).is_none());
        assert!(started([50, 60]).later(ms(10)).where_expired(1, true).is_some());
    }

    #[test]
    fn a_timer_started_later_may_expire_first_or_last() {
        let first = Zone::without_timers().carried_over(&[Origin::Started(ms(100))]);
        let running = first.later(ms(0)).where_expired(0, false).unwrap();
        let both = running.carried_over(&[Origin::Kept(0), Origin::Started(ms(50))]).later(ms(0));
        for (early, late) in [(0, 1), (1, 0)] {
            assert!(both.where_expired(early, true).unwrap().where_expired(late, false).is_some());
        }
        assert!(both.includes(&started([100, 50])));
        assert!(!started([100, 50]).includes(&both));
    }
}
