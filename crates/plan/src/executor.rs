//! Executes one valid plan. Time is an argument, so nothing here waits or reads a clock.

use std::collections::BTreeSet;
use std::time::Duration;

use crate::event::EventKind;
use crate::knowledge::Knowledge;
use crate::order::Lead;
use crate::pddl::Task;
use crate::performer::{Performers, Report, StepId};
use crate::plan::{Call, SEPARATION, Step};
use crate::schedule::{Outcome, Record};
use crate::state::State;
use crate::status::{Failure, Status, StepEvent};
use crate::validate::ValidPlan;
use crate::world::{Violation, World};

/// Once a step has overrun, required overlaps get this much room, plus three times the overrun.
const JITTER: Duration = Duration::from_millis(50);

#[derive(Clone, Default)]
struct Run {
    claimed: bool,
    performer: Option<String>,
    started: Option<Duration>,
    /// When the performer finished. The step stays open while an at-end condition is awaited.
    finished: Option<Duration>,
    ended: Option<Duration>,
}

/// Starts each step of a plan as soon as the causal order allows, and keeps the live state.
pub struct Executor<'a> {
    task: &'a Task,
    plan: ValidPlan,
    /// The time of the latest call.
    now: Duration,
    world: World,
    runs: Vec<Run>,
    /// For each node: how many predecessors are to come, and the earliest time they allow.
    waits: Vec<(usize, Duration)>,
    /// Nodes that wait only for a time or for a performer.
    enabled: BTreeSet<usize>,
    nodes_left: usize,
    /// The open steps in the order of their starts: time, start node and step.
    open: BTreeSet<(Duration, usize, usize)>,
    worst_overrun: Duration,
    /// A step that runs for longer than this fails.
    pub step_timeout: Option<Duration>,
    /// Its findings enter the state whenever the performers have been polled.
    pub knowledge: Option<Knowledge>,
    events: Vec<StepEvent>,
    /// Why the running steps have been told to stop.
    stopping: Option<Failure>,
    conclusion: Option<Status>,
}

impl<'a> Executor<'a> {
    /// Prepares to execute a plan that was validated against `task`.
    pub fn new(task: &'a Task, plan: ValidPlan) -> Self {
        let nodes = &plan.order.nodes;
        Self {
            task,
            now: Duration::ZERO,
            world: World::new(plan.initial.clone()),
            runs: vec![Run::default(); plan.steps.len()],
            waits: nodes.iter().map(|node| (node.after.len(), Duration::ZERO)).collect(),
            enabled: (0..nodes.len()).filter(|&node| nodes[node].after.is_empty()).collect(),
            nodes_left: nodes.len(),
            open: BTreeSet::new(),
            worst_overrun: Duration::ZERO,
            step_timeout: None,
            knowledge: None,
            events: Vec::new(),
            stopping: None,
            conclusion: None,
            plan,
        }
    }

    /// Returns the steps whose invariants the findings may have broken.
    pub(crate) fn learn(&mut self, now: Duration) -> BTreeSet<usize> {
        let mut watchers = BTreeSet::new();
        for finding in self.knowledge.iter().flat_map(Knowledge::take) {
            watchers.extend(self.world.learn(&finding));
            self.events.push(StepEvent::Found(finding, now));
        }
        watchers
    }

    /// The live state.
    pub fn state(&self) -> &State {
        &self.world.state
    }

    /// Hands over what has happened since the last call.
    pub fn take_events(&mut self) -> Vec<StepEvent> {
        std::mem::take(&mut self.events)
    }

    /// Polls the performers, ends what has finished and starts what is due.
    /// `now` must not decrease from call to call.
    pub fn advance(&mut self, now: Duration, performers: &mut dyn Performers) -> Status {
        self.now = now;
        if let Some(conclusion) = &self.conclusion {
            return conclusion.clone();
        }
        if let Some(failure) = self.stopping.take() {
            // The first failure stands. Only the effects of late successes matter now.
            let _ = self.poll(performers);
            return self.wind_down(failure, performers);
        }
        match self.try_advance(performers) {
            Ok(Some(wake)) => Status::Running(wake.max(now)),
            Ok(None) => self.conclusion.insert(Status::Succeeded).clone(),
            Err(failure) => self.abort(failure, performers),
        }
    }

    /// Cancels the running steps. The status stays `Running` until they have stopped.
    pub fn cancel(&mut self, now: Duration, performers: &mut dyn Performers) -> Status {
        if self.conclusion.is_some() || self.stopping.is_some() {
            return self.advance(now, performers);
        }
        self.now = now;
        self.abort(Failure::Cancelled, performers)
    }

    fn try_advance(
        &mut self,
        performers: &mut dyn Performers,
    ) -> Result<Option<Duration>, Failure> {
        self.poll(performers)?;
        if let Some(((step, _), limit)) =
            self.timeout().filter(|it| it.1 <= self.now).zip(self.step_timeout)
        {
            return Err(self.performer_failure(step, format!("still running after {limit:?}")));
        }
        let held_until = self.pass_nodes(performers)?;
        if self.nodes_left == 0 {
            return self.task.goal().check(self.state(), 0.0).map(|()| None).map_err(Failure::Goal);
        }
        let timeout = self.timeout().map(|(_, deadline)| deadline);
        let wake = [held_until, performers.next_poll(), timeout].into_iter().flatten().min();
        wake.map(Some).ok_or_else(|| {
            let awaited = |run: &Run| run.claimed && run.finished.is_none();
            let step = self.runs.iter().position(awaited).unwrap_or_default();
            self.performer_failure(step, "its performer will never report".into())
        })
    }

    /// Effects apply when a step really finishes, even out of order: the state stays truthful.
    fn poll(&mut self, performers: &mut dyn Performers) -> Result<(), Failure> {
        let (mut reports, mut finished, mut failure) = (Vec::new(), Vec::new(), None);
        performers.poll(self.now, &mut reports);
        for report in reports {
            let (Report::Assigned(id, _)
            | Report::Progress(id, _)
            | Report::Succeeded(id)
            | Report::Failed(id, _)) = report;
            let live = |run: &&mut Run| run.claimed && run.finished.is_none();
            let Some(run) = self.runs.get_mut(id.0).filter(live) else { continue };
            match (report, run.started) {
                (Report::Assigned(_, name), _) => run.performer = Some(name),
                (Report::Progress(_, done), _) => {
                    self.events.push(StepEvent::Progress(id, self.call(id.0), done));
                }
                (Report::Succeeded(_), Some(started)) => {
                    run.finished = Some(self.now);
                    let overrun = self.now.saturating_sub(started + self.plan.steps[id.0].duration);
                    self.worst_overrun = self.worst_overrun.max(overrun);
                    finished.push(id.0);
                }
                (Report::Succeeded(_), None) => {}
                (Report::Failed(_, reason), _) => {
                    run.finished = Some(self.now);
                    failure.get_or_insert(self.performer_failure(id.0, reason));
                }
            }
        }
        finished.sort_by_key(|&step| self.plan.order.spans[step].1);
        let mut watchers = self.learn(self.now);
        for step in finished {
            match self.end(step) {
                Ok(watching) => watchers.extend(watching),
                // The end's node tries again, after everything planned before it.
                Err(Violation::AtEnd(_)) => {}
                Err(violation) => drop(failure.get_or_insert(self.violation((step, violation)))),
            }
        }
        failure.map_or(Ok(()), Err)?;
        self.world.check_invariants(watchers).map_err(|fault| self.violation(fault))
    }

    /// The longest-running step, and when it times out.
    fn timeout(&self) -> Option<(usize, Duration)> {
        let limit = self.step_timeout?;
        let &(started, _, step) =
            self.open.iter().find(|(.., step)| self.runs[*step].finished.is_none())?;
        Some((step, started.checked_add(limit)?))
    }

    /// Passes every node that can pass now, and returns when the next one can.
    fn pass_nodes(&mut self, performers: &mut dyn Performers) -> Result<Option<Duration>, Failure> {
        let mut held_until = None;
        let mut due = std::mem::take(&mut self.enabled);
        while let Some(node) = due.pop_first() {
            let release = self.release(node);
            let passed = match (release, self.plan.order.nodes[node].kind.clone()) {
                (Some(time), None) => Some(time),
                (Some(time), Some(EventKind::End(step))) if self.runs[step].ended.is_some() => {
                    // Successors keep their gap from the end itself and from all before it.
                    self.runs[step].ended.max(Some(time))
                }
                (Some(time), _) if time > self.now => {
                    held_until = Some(held_until.map_or(time, |other: Duration| other.min(time)));
                    None
                }
                (Some(_), Some(EventKind::End(step))) => {
                    let watchers = self.end(step).map_err(|v| self.violation((step, v)))?;
                    self.world.check_invariants(watchers).map_err(|fault| self.violation(fault))?;
                    Some(self.now)
                }
                (Some(_), Some(EventKind::Start(steps))) => {
                    self.start(&steps, performers)?.then_some(self.now)
                }
                (None, _) => None,
            };
            let Some(time) = passed else {
                self.enabled.insert(node);
                continue;
            };
            self.nodes_left -= 1;
            for &next in &self.plan.order.nodes[node].before {
                let (pending, earliest) = &mut self.waits[next];
                *earliest = (time + self.plan.order.nodes[next].after[&node]).max(*earliest);
                *pending -= 1;
                if *pending == 0 {
                    due.insert(next);
                }
            }
        }
        Ok(held_until)
    }

    /// When a node whose predecessors have passed may pass too; `None` awaits a performer.
    fn release(&self, node: usize) -> Option<Duration> {
        let details = &self.plan.order.nodes[node];
        if let Some(EventKind::End(step)) = details.kind {
            self.runs[step].finished?;
        }
        let mut leads = details.leads.iter();
        leads.try_fold(self.waits[node].1, |time, lead| Some(time.max(self.lead_over(lead)?)))
    }

    fn lead_over(&self, &Lead { step, mut lead, can_wait }: &Lead) -> Option<Duration> {
        let run = &self.runs[step];
        let cautious = can_wait && !self.worst_overrun.is_zero();
        if cautious {
            lead += JITTER + 3 * self.worst_overrun;
        }
        let outlasts = cautious && lead >= self.plan.steps[step].duration;
        let by_clock = run.started.filter(|_| !outlasts).map(|started| started + lead);
        // Even a step that takes no time ends one separation after its start.
        let end = run.finished.map(|end| run.started.map_or(end, |at| end.max(at + SEPARATION)));
        by_clock.into_iter().chain(end.map(|end| end + SEPARATION)).min()
    }

    /// Starts steps if all have performers. Nothing moves unless every condition holds.
    fn start(&mut self, steps: &[usize], performers: &mut dyn Performers) -> Result<bool, Failure> {
        let mut staffed = true;
        for &step in steps {
            self.runs[step].claimed = true;
            staffed &= performers.claim(StepId(step), &self.plan.steps[step], self.now);
        }
        if !staffed {
            return Ok(false);
        }
        let mut watchers = BTreeSet::from_iter(steps.iter().copied());
        let started = steps.iter().try_for_each(|&step| {
            let (action, duration) = (&self.plan.actions[step], self.plan.durations[step]);
            let writes = self.world.start(step, action, duration).map_err(|v| (step, v))?;
            watchers.extend(self.world.watching(&writes));
            Ok(())
        });
        if let Err(fault) = started.and_then(|()| self.world.check_invariants(watchers)) {
            steps.iter().rev().for_each(|&step| self.world.abandon(step));
            return Err(self.violation(fault));
        }
        for &step in steps {
            self.runs[step].started = Some(self.now);
            self.open.insert((self.now, self.plan.order.spans[step].0, step));
            self.events.push(StepEvent::Started(StepId(step), self.call(step), self.now));
            performers.start(StepId(step), &self.plan.steps[step], self.now);
        }
        Ok(true)
    }

    /// Returns the steps whose invariants the end may have broken.
    fn end(&mut self, step: usize) -> Result<BTreeSet<usize>, Violation> {
        let writes = self.world.end(step)?;
        self.world.close(step);
        self.record(step, self.now, Outcome::Succeeded);
        Ok(self.world.watching(&writes))
    }

    fn record(&mut self, step: usize, end: Duration, outcome: Outcome) {
        let call = self.call(step);
        let run = &mut self.runs[step];
        run.ended = Some(end);
        let start = run.started.unwrap_or(end);
        self.open.remove(&(start, self.plan.order.spans[step].0, step));
        let record = Record {
            step: Step { call, start, duration: end.saturating_sub(start) },
            planned_duration: self.plan.steps[step].duration,
            performer: run.performer.take(),
            outcome,
        };
        self.events.push(StepEvent::Ended(StepId(step), record));
    }

    fn abort(&mut self, failure: Failure, performers: &mut dyn Performers) -> Status {
        for (step, run) in self.runs.iter().enumerate() {
            if run.claimed && run.finished.is_none() {
                performers.cancel(StepId(step), self.now);
            }
        }
        self.wind_down(failure, performers)
    }

    /// A step may finish before it hears of its cancellation. Taking that step back would
    /// misreport the state, and the next plan would do it again.
    fn wind_down(&mut self, failure: Failure, performers: &dyn Performers) -> Status {
        if let Some(wake) = performers.next_poll().filter(|_| performers.is_stopping()) {
            self.stopping = Some(failure);
            return Status::Running(wake.max(self.now));
        }
        let culprit = match failure {
            Failure::Performer(id, ..) | Failure::Violation(id, ..) => Some(id.0),
            _ => None,
        };
        // Latest first, so that each start is taken back from the state that it left.
        for (.., step) in std::mem::take(&mut self.open).into_iter().rev() {
            self.world.abandon(step);
            let outcome = if Some(step) == culprit { Outcome::Failed } else { Outcome::Cancelled };
            self.record(step, self.runs[step].finished.unwrap_or(self.now), outcome);
        }
        self.conclusion.insert(Status::Failed(failure)).clone()
    }

    fn call(&self, step: usize) -> Call {
        self.plan.steps[step].call.clone()
    }

    fn performer_failure(&self, step: usize, reason: String) -> Failure {
        Failure::Performer(StepId(step), self.call(step), reason)
    }

    fn violation(&self, (step, violation): (usize, Violation)) -> Failure {
        Failure::Violation(StepId(step), self.call(step), violation)
    }
}
