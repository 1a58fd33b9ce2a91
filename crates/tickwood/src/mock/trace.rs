//! A dry run: ticks at regular virtual times, each with a record.

use std::{collections::VecDeque, time::Duration};

use serde::{Serialize, Serializer, ser::SerializeMap};

use super::{Call, Calls, Mocks, Moment};
use crate::{Clock, Json, Pacer, Result, ScopeId, Status, Tree, VirtualClock, World};

/// Ticks a tree on a virtual clock: first at zero and then every [`Trace::PERIOD`], unless the
/// mocks' timeline says otherwise. A finished tree starts again.
#[derive(Debug)]
pub struct Trace {
    tree: Tree,
    schedule: Schedule,
}

#[derive(Debug)]
struct Schedule {
    clock: VirtualClock,
    calls: Calls,
    timeline: VecDeque<Moment>,
    ticks: u64,
}

/// One tick of a [`Trace`], or its halt. As JSON it is a line of `tickwood trace`.
#[derive(Debug)]
#[non_exhaustive]
pub struct Record {
    /// The tick, from 1; `None` for the halt.
    pub tick: Option<u64>,
    /// Its virtual time.
    pub time: Duration,
    /// What the root returned; IDLE for the halt. After an error the tree has been halted.
    pub result: Result<Status>,
    /// What happened to mocks, in order.
    pub calls: Vec<Call>,
    /// The main tree's entries that have a value, afterwards.
    pub blackboard: Json,
}

impl Trace {
    /// The usual time between two ticks.
    pub const PERIOD: Duration = Duration::from_millis(10);

    /// A dry run of `tree`, for which `mocks` were registered and gave `calls`.
    pub fn new(tree: Tree, mocks: &Mocks, calls: Calls) -> Self {
        calls.record();
        let clock = VirtualClock::new();
        let mut timeline = mocks.timeline.clone();
        timeline.sort_by_key(|moment| moment.tick);
        let tree = tree.with_clock(clock.clone());
        Self { tree, schedule: Schedule { clock, calls, timeline: timeline.into(), ticks: 0 } }
    }

    /// The tree, to look at or to write to between ticks.
    pub fn tree_mut(&mut self) -> &mut Tree {
        &mut self.tree
    }

    /// The tree, for good.
    pub fn into_tree(self) -> Tree {
        self.tree
    }

    /// Makes the next tick.
    pub fn tick(&mut self) -> Record {
        let result = self.tree.run_in(&mut self.schedule, Self::PERIOD);
        self.record(Some(self.schedule.ticks), result)
    }

    /// Makes `ticks` ticks and the halt, and then the ticks of the clean-ups. An error takes the place
    /// of the halt, and a [`Handle`](crate::Handle)'s halt ends the ticks early.
    pub fn run(&mut self, ticks: u64) -> impl Iterator<Item = Record> {
        // `None` once the tree is halted.
        let mut left = Some(ticks);
        std::iter::from_fn(move || match left.take() {
            Some(0) => Some(self.halt()),
            Some(ticks) => {
                let record = self.tick();
                left = record
                    .result
                    .as_ref()
                    .ok()
                    .map(|it| if *it == Status::Idle { 0 } else { ticks - 1 });
                Some(record)
            }
            None => self.clean_up(),
        })
    }

    /// Halts the tree.
    pub fn halt(&mut self) -> Record {
        let result = self.tree.halt().map(|()| Status::Idle);
        self.record(None, result)
    }

    /// Makes the next tick of a halted tree that still cleans up. The last one's result is IDLE.
    fn clean_up(&mut self) -> Option<Record> {
        let mut record = self.tree.is_cleaning_up().then(|| self.tick())?;
        record.result = record.result.map(|_| self.tree.status());
        Some(record)
    }

    fn record(&self, tick: Option<u64>, result: Result<Status>) -> Record {
        let (time, calls) = (self.schedule.clock.now(), self.schedule.calls.take());
        Record {
            tick,
            time,
            result,
            calls,
            blackboard: self.tree.blackboard().to_json(ScopeId::ROOT),
        }
    }
}

/// Each run is of one tick, since each tick gives a record.
impl World for Schedule {
    /// Only the schedule moves the clock, whatever the nodes ask for.
    fn wait(&mut self, _: &Tree, _: &mut Pacer) {}

    fn before_tick(&mut self, tree: &mut Tree) -> Result<()> {
        let Schedule { clock, timeline, ticks, .. } = self;
        let mut time = if *ticks == 0 { Duration::ZERO } else { clock.now() + Trace::PERIOD };
        *ticks += 1;
        let (mut written, mut halts) = (Ok(()), false);
        while let Some(moment) = timeline.pop_front_if(|moment| moment.tick.get() <= *ticks) {
            time = moment.time.unwrap_or(time);
            halts |= moment.halt;
            let blackboard = tree.blackboard_mut();
            written =
                written.and_then(|()| blackboard.import_json(ScopeId::ROOT, &moment.set.into()));
        }
        clock.advance_to(time);
        written.and_then(|()| if halts { tree.halt() } else { Ok(()) })
    }

    fn awaits_clean_ups(&mut self) -> bool {
        false
    }

    fn after_tick(&mut self, _: &mut Tree, _: &Result<Status>) -> bool {
        false
    }
}

impl Serialize for Record {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let mut members = to.serialize_map(None)?;
        if let Some(tick) = self.tick {
            members.serialize_entry("tick", &tick)?;
            members.serialize_entry("time", &(self.time.as_nanos() as f64 / 1e6))?;
        }
        match &self.result {
            Ok(Status::Idle) => members.serialize_entry("status", "HALTED")?,
            Ok(status) => members.serialize_entry("status", status)?,
            Err(error) => {
                members.serialize_entry("status", "ERROR")?;
                members.serialize_entry("error", &error.to_string())?;
            }
        }
        members.serialize_entry("calls", &self.calls)?;
        members.serialize_entry("blackboard", &self.blackboard)?;
        members.end()
    }
}
