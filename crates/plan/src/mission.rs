//! Pursues a goal: executes a plan to its end, and plans again after a failure.

use std::ops::ControlFlow;
use std::time::Duration;

use crate::executor::Executor;
use crate::knowledge::Knowledge;
use crate::pace::{Clock, Pace};
use crate::pddl::Task;
use crate::performer::Performers;
use crate::plan::SEPARATION;
use crate::planner::{Planner, PlannerError};
use crate::schedule::{Record, Schedule};
use crate::state::State;
use crate::status::{Failure, Status, StepEvent};
use crate::validate::{InvalidPlan, ValidPlan, Validator};

/// Follows a mission, and may interrupt it. `()` does neither.
pub trait Observer {
    /// A planner has been at work for this long.
    fn planning(&mut self, _elapsed: Duration) {}

    /// This plan is about to be executed.
    fn executing(&mut self, _plan: &ValidPlan) {}

    /// Something happened to a step.
    fn step(&mut self, _event: &StepEvent) {}

    /// The plan failed, and a new one will be sought.
    fn replanning(&mut self, _failure: &Failure) {}

    /// Asked many times a second. Answering yes cancels the running steps and ends the mission.
    fn interrupted(&mut self) -> bool {
        false
    }
}

impl Observer for () {}

/// Why a mission did not reach its goal.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum MissionError {
    /// The last plan failed.
    #[error(transparent)]
    Failed(#[from] Failure),
    /// There is no plan.
    #[error(transparent)]
    Planner(#[from] PlannerError),
    /// The planner's plan is wrong.
    #[error("the planner returned an invalid plan: {0}")]
    Invalid(InvalidPlan),
    /// The observer interrupted it.
    #[error("interrupted")]
    Interrupted,
}

/// The end of a mission.
#[derive(Debug)]
#[non_exhaustive]
pub struct Debrief {
    /// Whether the goal was reached.
    pub result: Result<(), MissionError>,
    /// What ran, over all plans.
    pub schedule: Schedule,
    /// The state at the end.
    pub state: State,
    /// How many times a new plan was sought.
    pub replans: usize,
}

/// A task, with the planner and the settings to pursue it by.
pub struct Mission<'a> {
    task: &'a Task,
    planner: &'a mut dyn Planner,
    pace: Pace,
    replans: usize,
    step_timeout: Option<Duration>,
    knowledge: Option<Knowledge>,
}

impl<'a> Mission<'a> {
    /// A mission that never plans again and lets steps take any time.
    pub fn new(task: &'a Task, planner: &'a mut dyn Planner, pace: Pace) -> Self {
        Self { task, planner, pace, replans: 0, step_timeout: None, knowledge: None }
    }

    /// Plans again after a failure, at most this many times.
    #[must_use]
    pub fn replans(self, replans: usize) -> Self {
        Self { replans, ..self }
    }

    /// Fails a step that runs for longer than this.
    #[must_use]
    pub fn step_timeout(self, step_timeout: Option<Duration>) -> Self {
        Self { step_timeout, ..self }
    }

    /// Takes the findings of `knowledge` into the state, so that the next plan starts from them.
    #[must_use]
    pub fn learning(self, knowledge: Knowledge) -> Self {
        Self { knowledge: Some(knowledge), ..self }
    }

    /// Finds and validates a plan from the state `from`.
    pub fn plan(
        &mut self,
        from: &State,
        observer: &mut dyn Observer,
    ) -> Result<ValidPlan, MissionError> {
        self.plan_while(from, observer, &mut || {})
    }

    fn plan_while(
        &mut self,
        from: &State,
        observer: &mut dyn Observer,
        chore: &mut dyn FnMut(),
    ) -> Result<ValidPlan, MissionError> {
        let found = self.planner.plan(self.task, from, &mut |elapsed| {
            chore();
            observer.planning(elapsed);
            if observer.interrupted() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
        let plan = match found {
            Err(PlannerError::Interrupted) => return Err(MissionError::Interrupted),
            found => found?,
        };
        Validator::new(self.task).starting_from(from).validate(&plan).map_err(MissionError::Invalid)
    }

    /// Executes `plan`, and its successors if it fails. Returns once nothing is running.
    pub fn execute(
        &mut self,
        mut plan: ValidPlan,
        performers: &mut dyn Performers,
        observer: &mut dyn Observer,
    ) -> Debrief {
        let mut clock = Clock::start(self.pace);
        let mut records = Vec::new();
        let mut replans = 0;
        loop {
            observer.executing(&plan);
            let mut executor = Executor::new(self.task, plan);
            (executor.step_timeout, executor.knowledge) =
                (self.step_timeout, self.knowledge.clone());
            let ending = drive(&mut executor, &mut clock, performers, observer, &mut records);
            settle(&mut clock, performers);
            executor.learn(clock.now());
            executor.take_events().iter().for_each(|event| observer.step(event));
            let state = executor.state().clone();
            let result = match ending {
                Ok(()) => Ok(()),
                Err(Failure::Cancelled) => Err(MissionError::Interrupted),
                Err(failure) if replans == self.replans => Err(failure.into()),
                Err(failure) => {
                    replans += 1;
                    observer.replanning(&failure);
                    let mut listen = || performers.poll(clock.now(), &mut Vec::new());
                    match self.plan_while(&state, observer, &mut listen) {
                        Ok(next) => {
                            plan = next;
                            clock.approach(clock.now() + SEPARATION);
                            continue;
                        }
                        Err(error) => Err(error),
                    }
                }
            };
            return Debrief { result, schedule: records.into_iter().collect(), state, replans };
        }
    }
}

fn drive(
    executor: &mut Executor,
    clock: &mut Clock,
    performers: &mut dyn Performers,
    observer: &mut dyn Observer,
    records: &mut Vec<Record>,
) -> Result<(), Failure> {
    loop {
        let status = match observer.interrupted() {
            true => executor.cancel(clock.now(), performers),
            false => executor.advance(clock.now(), performers),
        };
        for event in executor.take_events() {
            observer.step(&event);
            if let StepEvent::Ended(_, record) = event {
                records.push(record);
            }
        }
        match status {
            Status::Running(wake) => while !clock.approach(wake) && !observer.interrupted() {},
            Status::Succeeded => return Ok(()),
            Status::Failed(failure) => return Err(failure),
        }
    }
}

/// Even after a success, performers may have business to close.
fn settle(clock: &mut Clock, performers: &mut dyn Performers) {
    while performers.is_stopping()
        && let Some(wake) = performers.next_poll()
    {
        while !clock.approach(wake) {}
        performers.poll(clock.now(), &mut Vec::new());
    }
}
