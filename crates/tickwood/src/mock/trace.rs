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
        self.run(1, |_| true)
    }

    /// Makes `ticks` ticks, at least one, and gives the last one's record. The earlier records go to
    /// `each`, which says whether to go on. An error, or a [`Handle`](crate::Handle)'s halt, ends it.
    pub fn run(&mut self, ticks: u64, each: impl FnMut(Record) -> bool) -> Record {
        let last = self.schedule.ticks.saturating_add(ticks);
        let mut world = Traced { schedule: &mut self.schedule, last, each };
        let result = self.tree.run_in(&mut world, Self::PERIOD);
        self.schedule.record(&self.tree, Some(self.schedule.ticks), result)
    }

    /// Halts the tree.
    pub fn halt(&mut self) -> Record {
        let result = self.tree.halt().map(|()| Status::Idle);
        self.schedule.record(&self.tree, None, result)
    }

    /// Makes the next tick of a halted tree that still cleans up. The last one's result is IDLE.
    pub fn clean_up(&mut self) -> Option<Record> {
        let mut record = self.tree.is_cleaning_up().then(|| self.tick())?;
        record.result = record.result.map(|_| self.tree.status());
        Some(record)
    }
}

impl Schedule {
    fn record(&self, tree: &Tree, tick: Option<u64>, result: Result<Status>) -> Record {
        let blackboard = tree.blackboard().to_json(ScopeId::ROOT);
        Record { tick, time: self.clock.now(), result, calls: self.calls.take(), blackboard }
    }
}

struct Traced<'a, F> {
    schedule: &'a mut Schedule,
    last: u64,
    each: F,
}

impl<F: FnMut(Record) -> bool> World for Traced<'_, F> {
    /// Only the schedule moves the clock, whatever the nodes ask for.
    fn wait(&mut self, _: &Tree, _: &mut Pacer) {}

    fn before_tick(&mut self, tree: &mut Tree) -> Result<()> {
        let Schedule { clock, timeline, ticks, .. } = self.schedule;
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

    fn after_tick(&mut self, tree: &mut Tree, result: &Result<Status>) -> bool {
        let tick = self.schedule.ticks;
        match *result {
            Ok(status) if status != Status::Idle && tick < self.last => {
                (self.each)(self.schedule.record(tree, Some(tick), Ok(status)))
            }
            _ => false,
        }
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
