//! A dry run: ticks at regular virtual times, each with a record.

use std::{collections::VecDeque, time::Duration};

use serde::{Serialize, Serializer, ser::SerializeMap};

use super::{Call, Calls, Mocks, Moment};
use crate::{Clock, Json, Result, ScopeId, Status, Tree, VirtualClock};

/// Ticks a tree on a virtual clock: first at zero and then every [`Trace::PERIOD`], unless the
/// mocks' timeline says otherwise. A finished tree starts again.
#[derive(Debug)]
pub struct Trace {
    tree: Tree,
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
        Self {
            tree: tree.with_clock(clock.clone()),
            clock,
            calls,
            timeline: timeline.into(),
            ticks: 0,
        }
    }

    /// The tree, to look at or to write to between ticks.
    pub fn tree_mut(&mut self) -> &mut Tree {
        &mut self.tree
    }

    /// Makes the next tick.
    pub fn tick(&mut self) -> Record {
        let mut time =
            if self.ticks == 0 { Duration::ZERO } else { self.clock.now() + Self::PERIOD };
        self.ticks += 1;
        let mut written = Ok(());
        while let Some(moment) =
            self.timeline.pop_front_if(|moment| moment.tick.get() <= self.ticks)
        {
            time = moment.time.unwrap_or(time);
            let blackboard = self.tree.blackboard_mut();
            written =
                written.and_then(|()| blackboard.import_json(ScopeId::ROOT, &moment.set.into()));
        }
        self.clock.advance_to(time);
        let result = match written {
            Ok(()) => self.tree.tick(),
            Err(error) => self.tree.halt().and(Err(error)),
        };
        self.record(Some(self.ticks), result)
    }

    /// Halts the tree.
    pub fn halt(&mut self) -> Record {
        let result = self.tree.halt().map(|()| Status::Idle);
        self.record(None, result)
    }

    fn record(&self, tick: Option<u64>, result: Result<Status>) -> Record {
        let blackboard = self.tree.blackboard().to_json(ScopeId::ROOT);
        Record { tick, time: self.clock.now(), result, calls: self.calls.take(), blackboard }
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
