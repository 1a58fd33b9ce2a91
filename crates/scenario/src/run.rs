//! Ticks a scenario's tree to its end, as `tickwood run --fast` does.

use std::time::Duration;

use serde_saphyr::Spanned;
use tickwood::{
    Blueprint, Diagnostic, Error, Json, ObserverId, Pacer, ScopeId, Status, Tree, World,
};

use crate::always::Always;
use crate::fixture::Fixture;
use crate::format::{Millis, Write};
use crate::recorder::{Event, MAX_EVENTS, MAX_INPUT_BYTES, Recorder};
use crate::{Robot, Scenario};

const PERIOD: Duration = Duration::from_millis(10);

/// What happened in a scenario.
pub(crate) struct Run<'s> {
    pub(crate) blueprint: Blueprint,
    pub(crate) events: Vec<Event>,
    /// The writes that were made, each with the number of events before it.
    pub(crate) writes: Vec<(usize, &'s Write)>,
    /// What the last tick gave.
    pub(crate) result: Result<Status, Error>,
    pub(crate) time: Millis,
    /// The main tree's entries after the last tick.
    pub(crate) entries: Json,
    /// The robot's pose and whether it is at rest, once the tree is halted and it has braked.
    pub(crate) robot: Option<([f64; 3], bool)>,
    /// What was found wrong while it ran.
    pub(crate) faults: Vec<Diagnostic>,
    /// Whether one of those ended it early, so that its other expectations say nothing.
    pub(crate) was_cut_short: bool,
}

/// The world of a scenario: its writes, its robot and what must always hold.
struct Playing<'s> {
    scenario: Scenario<'s>,
    robot: Option<Box<dyn Robot>>,
    limit: Millis,
    always: Option<Always>,
    recorder: ObserverId<Recorder>,
    /// The latest first.
    pending: Vec<&'s Write>,
    writes: Vec<(usize, &'s Write)>,
    time: Millis,
    faults: Vec<Diagnostic>,
}

impl<'s> Fixture<'s> {
    pub(crate) fn run(self) -> Run<'s> {
        let Self { scenario, mut tree, robot, limit, always, at_end, .. } = self;
        let recorder = tree.observe(Recorder::default());
        let mut pending: Vec<_> = scenario.case.writes.iter().rev().collect();
        pending.sort_by_key(|write| std::cmp::Reverse(write.at.value));
        let (writes, time, faults) = (Vec::new(), Millis(0), Vec::new());
        let mut world =
            Playing { scenario, robot, limit, always, recorder, pending, writes, time, faults };
        let result = tree.run_in(&mut world, PERIOD);

        let Playing { mut robot, always, mut pending, writes, time, mut faults, .. } = world;
        let was_cut_short = !faults.is_empty();
        if !was_cut_short {
            let late = pending.pop().map(|write| &write.at);
            faults.extend(late.map(|at| {
                scenario.unmet(at, format!("the run ended at {time}, before this write"))
            }));
            faults.extend(always.and_then(|always| scenario.unchecked(&always, &tree)));
            let holds = at_end.map(|it| it.script().holds(tree.blackboard_mut()));
            faults.extend(scenario.fault_of(holds, &scenario.case.expect.script, time));
        }
        let entries = tree.blackboard().to_json(ScopeId::ROOT);
        let events = tree.remove_observer(recorder).unwrap_or_default().events;
        let halted = tree.halt_in(&mut Braking(&mut robot), PERIOD);
        faults.extend(halted.err().map(|error| error.to_diagnostic()));
        let (robot, blueprint) = (robot.map(|mut robot| robot.settle()), tree.blueprint().clone());
        Run { blueprint, events, writes, result, time, entries, robot, faults, was_cut_short }
    }
}

impl World for Playing<'_> {
    /// A write, and the limit, get a tick of their own.
    fn wait(&mut self, tree: &Tree, pacer: &mut Pacer) {
        let latest = self.pending.last().map_or(self.limit, |it| it.at.value.min(self.limit));
        if tree.clock().now() < latest.into() && Duration::from(latest) < pacer.due(tree) {
            tree.clock().approach(latest.into());
        } else {
            pacer.wait(tree);
        }
    }

    fn before_tick(&mut self, tree: &mut Tree) -> Result<(), Error> {
        let now = tree.clock().now();
        self.time = now.into();
        self.robot.iter_mut().for_each(|robot| robot.advance_to(now));
        let recorded = tree.observer_mut(self.recorder).map_or(0, |it| it.events.len());
        while let Some(write) = self.pending.pop_if(|write| write.at.value <= self.time) {
            self.faults.extend(self.scenario.write(&write.set, tree.blackboard_mut()).err());
            self.writes.push((recorded, write));
        }
        Ok(())
    }

    fn after_tick(&mut self, tree: &mut Tree, result: &Result<Status, Error>) -> bool {
        let Self { scenario, time, .. } = *self;
        let survives = self.always.as_mut().map(|it| it.survives(tree.blackboard_mut()));
        self.faults.extend(scenario.fault_of(survives, &scenario.case.expect.always, time));
        if tree.observer_mut(self.recorder).is_some_and(|it| it.is_full()) {
            let message = format!(
                "at {time}, the run is past the limit of {MAX_EVENTS} events or {} MiB of inputs",
                MAX_INPUT_BYTES >> 20
            );
            self.faults.push(scenario.unmet(&scenario.case.name, message));
        }
        matches!(result, Ok(Status::Running)) && time < self.limit && self.faults.is_empty()
    }
}

/// The robot alone, for the clean-ups after the scenario's end.
struct Braking<'r>(&'r mut Option<Box<dyn Robot>>);

impl World for Braking<'_> {
    fn before_tick(&mut self, tree: &mut Tree) -> Result<(), Error> {
        self.0.iter_mut().for_each(|robot| robot.advance_to(tree.clock().now()));
        Ok(())
    }
}

impl Scenario<'_> {
    fn unchecked(self, always: &Always, tree: &Tree) -> Option<Diagnostic> {
        let key = tree.blackboard().entry(always.never_had()?)?.key();
        let message = format!("this could not be checked, as `{key}` had no value");
        Some(self.unmet(self.case.expect.always.as_ref()?, message))
    }

    fn fault_of(
        self,
        holds: Option<Result<bool, Error>>,
        written: &Option<Spanned<String>>,
        time: Millis,
    ) -> Option<Diagnostic> {
        let message = match holds? {
            Ok(true) => return None,
            Ok(false) => format!("this does not hold at {time}"),
            Err(why) => format!("at {time}: {why}"),
        };
        Some(self.unmet(written.as_ref()?, message))
    }
}
