//! Checks a plan by simulating it, and so finds the order of its events.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use crate::event::{Event, EventKind};
use crate::formula::GroundAction;
use crate::order::Order;
use crate::pddl::{EXPANSION_LIMIT, Task};
use crate::plan::{Call, Plan, SEPARATION, Step, seconds};
use crate::state::State;
use crate::world::{Violation, World};

/// Events closer together than this are simultaneous.
const INSTANT: Duration = Duration::from_micros(100);

/// Why a plan does not solve its task. Steps are numbered from 1, as they are listed.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum InvalidPlan {
    /// A step does not fit the domain's actions or the problem's objects.
    #[error("step {number}, {call}: {cause}")]
    Unknown {
        /// The step's number.
        number: usize,
        /// The step.
        call: Call,
        /// What is wrong with it.
        cause: String,
    },
    /// A step cannot be carried out.
    #[error("step {number}, {call}, at {:.3} s: {violation}", time.as_secs_f64())]
    Step {
        /// The step's number.
        number: usize,
        /// The step.
        call: Call,
        /// When it goes wrong.
        time: Duration,
        /// What goes wrong.
        violation: Violation,
    },
    /// Every step applies, but the goal is false afterwards.
    #[error("the plan does not reach the goal: {0}")]
    Goal(String),
}

/// A plan that reaches its goal. Only such a plan can be executed. Displays as plan text.
#[derive(Clone, Debug)]
pub struct ValidPlan {
    pub(crate) initial: State,
    pub(crate) steps: Vec<Step>,
    pub(crate) actions: Vec<Arc<GroundAction>>,
    /// What `?duration` means in each step's formulas.
    pub(crate) durations: Vec<f64>,
    pub(crate) order: Order,
}

impl ValidPlan {
    /// The steps as they were listed, with every time filled in.
    pub fn steps(&self) -> &[Step] {
        &self.steps
    }

    /// When the last step is planned to end.
    pub fn makespan(&self) -> Duration {
        self.steps.iter().map(Step::end).max().unwrap_or_default()
    }
}

impl fmt::Display for ValidPlan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.steps.iter().try_for_each(|step| writeln!(f, "{step}"))
    }
}

/// Checks plans against a task, by the rules of PDDL 2.1.
///
/// It is more lenient in one way: simultaneous events may depend on each other, as when a step
/// starts at the very time at which the step that it needs ends. Execution follows the order of
/// events, not their times, so such a plan is safe.
#[derive(Clone, Copy, Debug)]
pub struct Validator<'a> {
    task: &'a Task,
    from: &'a State,
    check_durations: bool,
}

impl<'a> Validator<'a> {
    /// Validates from the problem's initial state.
    pub fn new(task: &'a Task) -> Self {
        Self { task, from: task.initial_state(), check_durations: true }
    }

    /// Validates from another state.
    #[must_use]
    pub fn starting_from(self, from: &'a State) -> Self {
        Self { from, ..self }
    }

    /// Whether durations must keep to the domain's bounds, which measured ones seldom do.
    #[must_use]
    pub fn check_durations(self, check_durations: bool) -> Self {
        Self { check_durations, ..self }
    }

    /// Finds the earliest fault of `plan`.
    pub fn validate(&self, plan: &Plan) -> Result<ValidPlan, InvalidPlan> {
        let mut simulation = Simulation::new(self, plan)?;
        while let Some(&Reverse((now, _))) = simulation.agenda.peek() {
            simulation.happen(now).map_err(|(step, violation)| InvalidPlan::Step {
                number: step + 1,
                call: plan.entries[step].call.clone(),
                time: now,
                violation,
            })?;
        }
        let Simulation { world, steps, actions, durations, trace, .. } = simulation;
        self.task.goal().check(&world.state, 0.0).map_err(InvalidPlan::Goal)?;
        let order = Order::new(&trace, &actions);
        Ok(ValidPlan { initial: self.from.clone(), steps, actions, durations, order })
    }
}

/// The start or the end of a step. At one time, ends go first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Side {
    End(usize),
    Start(usize),
}

type Fault = (usize, Violation);

struct Simulation<'a> {
    plan: &'a Plan,
    check_durations: bool,
    world: World,
    steps: Vec<Step>,
    actions: Vec<Arc<GroundAction>>,
    durations: Vec<f64>,
    agenda: BinaryHeap<Reverse<(Duration, Side)>>,
    trace: Vec<Event>,
}

impl<'a> Simulation<'a> {
    fn new(validator: &Validator, plan: &'a Plan) -> Result<Self, InvalidPlan> {
        let (mut steps, mut actions, mut agenda) = (Vec::new(), Vec::new(), BinaryHeap::new());
        let mut budget = EXPANSION_LIMIT;
        for (index, entry) in plan.entries.iter().enumerate() {
            let call = entry.call.clone();
            let refuse =
                |cause| InvalidPlan::Unknown { number: index + 1, call: call.clone(), cause };
            actions.push(Arc::new(validator.task.ground(&call, &mut budget).map_err(refuse)?));
            if entry.start.is_some_and(|start| seconds(start.as_secs_f64()).is_none()) {
                return Err(refuse("it starts too late".into()));
            }
            if let Some(start) = entry.start.or((index == 0).then_some(Duration::ZERO)) {
                agenda.push(Reverse((start, Side::Start(index))));
            }
            steps.push(Step { call, start: Duration::ZERO, duration: Duration::ZERO });
        }
        Ok(Self {
            plan,
            check_durations: validator.check_durations,
            world: World::new(validator.from.clone()),
            durations: vec![0.0; steps.len()],
            steps,
            actions,
            agenda,
            trace: Vec::new(),
        })
    }

    /// Applies everything that is due at `now`, in an order that breaks no invariant if there
    /// is one. Invariants hold on open intervals, so only their truth afterwards is required.
    fn happen(&mut self, now: Duration) -> Result<(), Fault> {
        let first_event = self.trace.len();
        let mut due = VecDeque::new();
        let mut refusals = 0;
        loop {
            while let Some(&Reverse((time, side))) = self.agenda.peek()
                && time < now + INSTANT
            {
                self.agenda.pop();
                due.push_back(side);
            }
            if due.is_empty() {
                break;
            }
            if refusals == due.len() {
                self.force(&mut due, now)?;
                refusals = 0;
            } else if self.apply(due[0], now, true).is_ok() {
                due.pop_front();
                refusals = 0;
            } else {
                due.rotate_left(1);
                refusals += 1;
            }
        }
        self.trace[first_event..].iter().try_for_each(|event| {
            let started = if let EventKind::Start(steps) = &event.kind { &steps[..] } else { &[] };
            self.world.check_invariants(started.iter().chain(&event.watchers).copied())
        })
    }

    /// Resolves events of which none can go first without breaking an invariant.
    fn force(&mut self, due: &mut VecDeque<Side>, now: Duration) -> Result<(), Fault> {
        due.make_contiguous().sort();
        let mut first_fault = None;
        let first_event = self.trace.len();
        due.retain(|&side| {
            self.apply(side, now, false).map_err(|fault| first_fault.get_or_insert(fault)).is_err()
        });
        if self.trace.len() == first_event {
            return first_fault.map_or(Ok(()), Err);
        }
        for event in self.trace.split_off(first_event) {
            let is_durative = |steps: &[usize]| self.actions[steps[0]].durative;
            match (self.trace[first_event..].last_mut(), &event.kind) {
                (
                    Some(Event { kind: EventKind::Start(group), writes, watchers, .. }),
                    EventKind::Start(steps),
                ) if is_durative(steps) => {
                    group.extend(steps);
                    writes.extend(event.writes);
                    watchers.extend(event.watchers);
                }
                _ => self.trace.push(event),
            }
        }
        Ok(())
    }

    /// Changes nothing if it fails. If `careful`, it fails rather than break an invariant.
    fn apply(&mut self, side: Side, now: Duration, careful: bool) -> Result<(), Fault> {
        let step = match side {
            Side::End(step) => return self.end(step, now, careful),
            Side::Start(step) => step,
        };
        let action = self.actions[step].clone();
        let duration = self.duration(step).map_err(|violation| (step, violation))?;
        let writes = self
            .world
            .start(step, &action, duration.as_secs_f64())
            .map_err(|violation| (step, violation))?;
        let watchers = self.world.watching(&writes);
        let mut outcome = match careful {
            true => self.world.check_invariants(watchers.iter().copied().chain([step])),
            false => Ok(()),
        };
        self.trace.push(Event { kind: EventKind::Start(vec![step]), time: now, writes, watchers });
        self.steps[step].start = now;
        self.durations[step] = duration.as_secs_f64();
        if !action.durative {
            outcome = outcome.and_then(|()| self.end(step, now, careful));
        }
        if outcome.is_err() {
            self.trace.pop();
            self.world.abandon(step);
        } else if action.durative {
            self.agenda.push(Reverse((now + duration, Side::End(step))));
        }
        outcome
    }

    fn end(&mut self, step: usize, now: Duration, careful: bool) -> Result<(), Fault> {
        let writes = self.world.end(step).map_err(|violation| (step, violation))?;
        let mut watchers = self.world.watching(&writes);
        watchers.remove(&step);
        if careful && let Err(fault) = self.world.check_invariants(watchers.iter().copied()) {
            self.world.state.revert(&writes);
            return Err(fault);
        }
        self.world.close(step);
        self.trace.push(Event { kind: EventKind::End(step), time: now, writes, watchers });
        self.steps[step].duration = now - self.steps[step].start;
        if self.plan.entries.get(step + 1).is_some_and(|next| next.start.is_none()) {
            self.agenda.push(Reverse((now + SEPARATION, Side::Start(step + 1))));
        }
        Ok(())
    }

    fn duration(&self, step: usize) -> Result<Duration, Violation> {
        let (action, state) = (&self.actions[step], &self.world.state);
        if !action.durative {
            return Ok(Duration::ZERO);
        }
        let given = self.plan.entries[step].duration.map(|duration| duration.as_secs_f64());
        let length = given.map_or_else(|| action.default_duration(state), Ok);
        let checked = length.and_then(|length| {
            if self.check_durations {
                action.duration.check(state, length)?;
            }
            seconds(length).ok_or_else(|| format!("{length} is out of range"))
        });
        checked.or_else(|cause| {
            // A false condition often explains a missing duration, so it is named first.
            action
                .start
                .condition
                .check(state, given.unwrap_or(0.0))
                .map_err(Violation::AtStart)?;
            Err(Violation::Duration(cause))
        })
    }
}
