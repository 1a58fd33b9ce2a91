//! Runs the DDS library's timers only as often as they are needed. See `Network::saves_cpu`.
//!
//! A run visits every endpoint. It asks readers for acknowledgements, sends again what they have
//! lost, carries discovery on and ends leases.

use std::collections::BTreeSet;
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::{Duration, Instant};

use zerodds_dcps::runtime::DcpsRuntime;
use zerodds_rtps::wire_types::EntityId;

use crate::lock;

const BUSY_PERIOD: Duration = Duration::from_millis(25);
const QUIET_PERIOD: Duration = Duration::from_millis(100);
/// How long discovery counts as under way after its last sign.
pub(super) const DISCOVERY_SETTLES: Duration = Duration::from_secs(1);

#[derive(Default)]
struct Needs {
    /// The writers that may have a loss to repair.
    unacknowledged: BTreeSet<EntityId>,
    discovery_ends: Option<Instant>,
    is_stopped: bool,
}

impl Needs {
    fn are_urgent(&self, now: Instant) -> bool {
        !self.unacknowledged.is_empty()
            || self.discovery_ends.is_some_and(|end| now < end)
            || self.is_stopped
    }
}

#[derive(Default)]
pub(super) struct Timers {
    needs: Mutex<Needs>,
    changed: Condvar,
}

impl Timers {
    /// Stays busy until all readers of `writer` have acknowledged what it has written.
    pub(super) fn see_through(&self, writer: EntityId) {
        self.change(|needs| _ = needs.unacknowledged.insert(writer));
    }

    /// Stays busy for a while, because endpoints are coming or going.
    pub(super) fn follow_discovery(&self) {
        self.change(|needs| needs.discovery_ends = Some(Instant::now() + DISCOVERY_SETTLES));
    }

    pub(super) fn stop(&self) {
        lock(&self.needs).is_stopped = true;
        self.changed.notify_one();
    }

    fn change(&self, change: impl FnOnce(&mut Needs)) {
        let mut needs = lock(&self.needs);
        let was_urgent = needs.are_urgent(Instant::now());
        change(&mut needs);
        drop(needs);
        if !was_urgent {
            self.changed.notify_one();
        }
    }

    /// Runs the timers until they, or the runtime, are stopped.
    pub(super) fn run(&self, runtime: Arc<DcpsRuntime>) {
        let mut driver = runtime.tick_driver();
        // `Participant::is_intact` counts one holder of the runtime for each thread.
        let weak = Arc::downgrade(&runtime);
        drop(runtime);
        let mut known = (0, 0);
        while !driver.is_stopped() {
            driver.tick();
            let ran = Instant::now();
            if let Some(runtime) = weak.upgrade() {
                self.review(&runtime, &mut known);
            }
            self.wait_until(ran + QUIET_PERIOD, |needs| needs.are_urgent(ran));
            if self.wait_until(ran + BUSY_PERIOD, |needs| needs.is_stopped) {
                return;
            }
        }
    }

    fn review(&self, runtime: &DcpsRuntime, known: &mut (usize, u64)) {
        // The library calls no hook for a new participant, nor for an endpoint that we ignore.
        let peers = (runtime.discovered_participants().len(), runtime.discovery_generation());
        if std::mem::replace(known, peers) != peers {
            self.follow_discovery();
        }
        // The library is not called under our lock, which its hooks take under its own.
        let mut writers = std::mem::take(&mut lock(&self.needs).unacknowledged);
        writers.retain(|writer| !runtime.user_writer_all_acknowledged(*writer));
        lock(&self.needs).unacknowledged.append(&mut writers);
    }

    /// Returns whether the wait has ended by `is_over`.
    fn wait_until(&self, deadline: Instant, is_over: impl Fn(&Needs) -> bool) -> bool {
        let timeout = deadline.saturating_duration_since(Instant::now());
        let waited = self.changed.wait_timeout_while(lock(&self.needs), timeout, |it| !is_over(it));
        is_over(&waited.unwrap_or_else(PoisonError::into_inner).0)
    }
}
