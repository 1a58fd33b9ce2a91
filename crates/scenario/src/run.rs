//! Ticks a scenario's tree to its end, as `tickwood run --fast` does.

use std::time::Duration;

use serde_saphyr::Spanned;
use tickwood::{Blueprint, Clock, Diagnostic, Error, Json, Pacer, ScopeId, Status};
use tickwood_motion::Pose;

use crate::fixture::Fixture;
use crate::format::{Millis, Write};
use crate::recorder::{Event, MAX_EVENTS, MAX_INPUT_BYTES, Recorder};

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
    pub(crate) robot: Option<(Pose, bool)>,
    /// What was found wrong while it ran.
    pub(crate) faults: Vec<Diagnostic>,
    /// Whether one of those ended it early, so that its other expectations say nothing.
    pub(crate) was_cut_short: bool,
}

impl<'s> Fixture<'s> {
    pub(crate) fn run(mut self) -> Run<'s> {
        let (scenario, case) = (self.scenario, self.scenario.case);
        let recorder = self.tree.observe(Recorder::default());
        let mut pending: Vec<_> = case.writes.iter().rev().collect();
        pending.sort_by_key(|write| std::cmp::Reverse(write.at.value));
        let (mut pacer, mut writes, mut faults) = (Pacer::new(PERIOD), Vec::new(), Vec::new());
        let (result, time) = loop {
            let next_write = pending.last().map(|write| write.at.value);
            let time =
                self.wait(&mut pacer, next_write.map_or(self.limit, |at| at.min(self.limit)));
            let recorded = self.tree.observer_mut(recorder).map_or(0, |it| it.events.len());
            while let Some(write) = pending.pop_if(|write| write.at.value <= time) {
                faults.extend(scenario.write(&write.set, self.tree.blackboard_mut()).err());
                writes.push((recorded, write));
            }
            let result = self.tree.tick();
            let survives = self.always.as_mut().map(|it| it.survives(self.tree.blackboard_mut()));
            faults.extend(self.fault_of(survives, &case.expect.always, time));
            if self.tree.observer_mut(recorder).is_some_and(|it| it.is_full()) {
                let message = format!(
                    "at {time}, the run is past the limit of {MAX_EVENTS} events or {} MiB of inputs",
                    MAX_INPUT_BYTES >> 20
                );
                faults.push(scenario.unmet(&case.name, message));
            }
            if !matches!(result, Ok(Status::Running)) || time >= self.limit || !faults.is_empty() {
                break (result, time);
            }
        };
        let was_cut_short = !faults.is_empty();
        if !was_cut_short {
            let late = pending.pop().map(|write| &write.at);
            faults.extend(late.map(|at| {
                scenario.unmet(at, format!("the run ended at {time}, before this write"))
            }));
            faults.extend(self.unchecked_always());
            let holds =
                self.at_end.as_ref().map(|it| it.script().holds(self.tree.blackboard_mut()));
            faults.extend(self.fault_of(holds, &case.expect.script, time));
        }
        let entries = self.tree.blackboard().to_json(ScopeId::ROOT);
        let events = self.tree.remove_observer(recorder).unwrap_or_default().events;
        faults.extend(self.tree.halt().err().map(|error| error.to_diagnostic()));
        let robot = self.robot.as_mut().map(|robot| {
            robot.settle(drop);
            (robot.pose(), robot.is_at_rest())
        });
        let blueprint = self.tree.blueprint().clone();
        Run { blueprint, events, writes, result, time, entries, robot, faults, was_cut_short }
    }

    /// Moves the clock and the robot to the next tick, which comes by `latest`.
    fn wait(&mut self, pacer: &mut Pacer, latest: Millis) -> Millis {
        if Duration::from(latest) < pacer.due(&self.tree) {
            self.clock.advance_to(latest.into());
        } else {
            pacer.wait(&self.tree);
        }
        if let Some(robot) = &mut self.robot {
            robot.advance_to(self.clock.now());
        }
        self.clock.now().into()
    }

    fn unchecked_always(&self) -> Option<Diagnostic> {
        let key = self.tree.blackboard().entry(self.always.as_ref()?.never_had()?)?.key();
        let message = format!("this could not be checked, as `{key}` had no value");
        Some(self.scenario.unmet(self.scenario.case.expect.always.as_ref()?, message))
    }

    fn fault_of(
        &self,
        holds: Option<Result<bool, Error>>,
        written: &Option<Spanned<String>>,
        time: Millis,
    ) -> Option<Diagnostic> {
        let message = match holds? {
            Ok(true) => return None,
            Ok(false) => format!("this does not hold at {time}"),
            Err(why) => format!("at {time}: {why}"),
        };
        Some(self.scenario.unmet(written.as_ref()?, message))
    }
}
