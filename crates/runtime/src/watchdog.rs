//! The thread that stops the robot when the tick thread cannot.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use tickwood_transport::Bus;
use tickwood_transport::commands::Owner;

use crate::{Cause, Stop};

const PERIOD: Duration = Duration::from_millis(20);
/// A tick that lasts this long is named.
const NOTICE: Duration = Duration::from_millis(500);
/// Once the robot is stopped, a stalled tick has this long to return.
const GRACE: Duration = Duration::from_secs(5);

/// Once a [`Stop`] is requested, cancels the goals and withdraws the velocities of a bus. Those of
/// clean-ups go on, unless the stop is [aborted](Stop::abort) or the tick has stalled.
///
/// It names the node in which a tick of a [watched](Stop::watch) tree has stalled, and requests the
/// stop itself if the stall goes on while the bus has a goal or a velocity in force. A Groot2
/// breakpoint is no stall.
#[derive(Debug)]
pub struct Watchdog {
    stop: Stop,
    bus: Bus,
    stall_limit: Option<Duration>,
    /// For how long each tick has been seen under way.
    ages: BTreeMap<(u64, u32), Duration>,
    named: BTreeSet<String>,
    /// Once it has cancelled goals, whether it spared those of clean-ups.
    spared: Option<bool>,
    /// For how long one tick has been seen under way since the request.
    overdue: Duration,
}

impl Watchdog {
    /// How long a tick may last while the robot moves, unless [set](Self::stall_limit).
    pub const DEFAULT_STALL_LIMIT: Duration = Duration::from_secs(2);

    /// A watchdog that has yet to be [started](Self::start).
    pub fn new(stop: &Stop, bus: &Bus) -> Self {
        Self {
            stop: stop.clone(),
            bus: bus.clone(),
            stall_limit: Some(Self::DEFAULT_STALL_LIMIT),
            ages: BTreeMap::new(),
            named: BTreeSet::new(),
            spared: None,
            overdue: Duration::ZERO,
        }
    }

    /// Sets how long a tick may last while the robot moves. `None` is for a virtual clock, on which
    /// a tick takes no time.
    #[must_use]
    pub fn stall_limit(self, stall_limit: Option<Duration>) -> Self {
        Self { stall_limit, ..self }
    }

    /// Watches on a thread of its own, until the guard is dropped. If a tick has not returned 5 s
    /// after the stop, it calls `give_up`, which should end the process.
    ///
    /// # Errors
    /// The system refuses the thread.
    pub fn start(mut self, give_up: impl FnOnce(Cause) + Send + 'static) -> io::Result<Watching> {
        let (alive, dropped) = mpsc::channel();
        let watch = move || {
            // Periods are counted instead of measured, so that Ctrl-Z and `fg` are no stall.
            while dropped.recv_timeout(PERIOD) == Err(RecvTimeoutError::Timeout) {
                if let Some(cause) = self.step(PERIOD) {
                    return give_up(cause);
                }
            }
            self.step(Duration::ZERO);
        };
        let thread = thread::Builder::new().name("watchdog".into()).spawn(watch)?;
        Ok(Watching(Some((alive, thread))))
    }

    /// Looks once, `elapsed` after the last look. It gives the cause when it is time to give up.
    pub fn step(&mut self, elapsed: Duration) -> Option<Cause> {
        let age_of = |id| self.ages.get(&id).map_or(Duration::ZERO, |age| *age + elapsed);
        let work: Vec<_> = self.stop.work().into_iter().map(|it| (age_of(it.id), it)).collect();
        self.ages = work.iter().map(|(age, work)| (work.id, *age)).collect();
        let oldest = work.iter().max_by_key(|(age, _)| *age);

        if let Some((age, work)) = oldest {
            let place = &work.place;
            if *age >= NOTICE && self.named.insert(place.clone()) {
                log::warn!("the tick has stalled in {place}: the tree cannot react");
            }
            if let Some(limit) = self.stall_limit.filter(|limit| age >= limit)
                && !self.stop.is_requested()
                && self.bus.is_driving()
            {
                log::error!("stopping the robot: the tick has stalled for {limit:?} in {place}");
                self.stop.request(Cause::Stall);
            }
        }

        let cause = self.stop.cause()?;
        let has_stalled =
            oldest.is_some_and(|(age, _)| *age >= self.stall_limit.unwrap_or(GRACE).min(GRACE));
        let spares = !has_stalled && !self.stop.is_aborted();
        // A command that the tick thread sent just as the request came is withdrawn the next time.
        self.bus.withdraw(|owner| !(spares && matches!(owner, Owner::CleanUp(_))));
        match (self.spared.replace(spares), spares) {
            (None, true) => self.bus.cancel_work(),
            (None | Some(true), false) => self.bus.cancel_goals(),
            _ => {}
        }
        self.overdue = oldest.map_or(Duration::ZERO, |(age, _)| (self.overdue + elapsed).min(*age));
        let (_, work) = oldest.filter(|_| self.overdue >= GRACE)?;
        log::error!("{} has not returned, so the tree was not halted", work.place);
        for goal in self.bus.unconfirmed() {
            log::warn!(
                "{goal} may still be running: its server did not confirm that it has stopped"
            );
        }
        Some(cause)
    }
}

/// A [`Watchdog`] at work. Dropping it ends the watch, after a last look.
#[derive(Debug)]
#[must_use = "dropping it ends the watch"]
pub struct Watching(Option<(Sender<()>, JoinHandle<()>)>);

impl Drop for Watching {
    fn drop(&mut self) {
        if let Some((alive, thread)) = self.0.take() {
            drop(alive);
            let _ = thread.join();
        }
    }
}
