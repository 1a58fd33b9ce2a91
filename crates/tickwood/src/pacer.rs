//! When to tick.

use std::time::Duration;

use crate::Tree;

/// A tree that keeps waking itself would stop a virtual clock for ever.
const MAX_TICKS_PER_INSTANT: u32 = 1_000;

/// Times a tree's ticks: on a fixed grid of periods, so that they do not drift, and between them
/// when a node or a [`Handle`](crate::Handle) asks. Periods that were missed are not made up for.
///
/// [`Tree::run`] is a loop of [`Pacer::wait`] and [`Runner::step`](crate::Runner::step).
#[derive(Clone, Debug)]
pub struct Pacer {
    period: Duration,
    /// The first point of the grid after the last wait.
    next_beat: Option<Duration>,
    last_wait_ended: Duration,
    ticks_at_that_instant: u32,
}

impl Pacer {
    /// A pacer whose grid starts at its first wait, which ends at once.
    pub fn new(period: Duration) -> Self {
        let period = period.max(Duration::from_nanos(1));
        Self { period, next_beat: None, last_wait_ended: Duration::ZERO, ticks_at_that_instant: 0 }
    }

    /// When the next tick is due, on the tree's clock.
    pub fn due(&self, tree: &Tree) -> Duration {
        let Some(beat) = self.next_beat else { return tree.clock().now() };
        match tree.next_wakeup() {
            Some(wakeup) if self.ticks_at_that_instant < MAX_TICKS_PER_INSTANT => wakeup.min(beat),
            _ => beat,
        }
    }

    /// Sleeps until the next tick is due. A virtual clock jumps there.
    pub fn wait(&mut self, tree: &Tree) {
        let due = self.due(tree);
        if self.ticks_at_that_instant >= MAX_TICKS_PER_INSTANT {
            tree.clock().approach(due);
        }
        tree.sleep_until(due);
        let now = tree.clock().now();
        self.ticks_at_that_instant = if now == self.last_wait_ended {
            self.ticks_at_that_instant.saturating_add(1)
        } else {
            0
        };
        // A simulator's clock may start over.
        let beat = self.next_beat.filter(|_| now >= self.last_wait_ended).unwrap_or(now);
        self.last_wait_ended = now;
        self.next_beat = Some(match now.checked_sub(beat) {
            Some(late) => {
                let into_period =
                    Duration::from_nanos_u128(late.as_nanos() % self.period.as_nanos());
                (now - into_period).saturating_add(self.period)
            }
            None => beat,
        });
    }
}
