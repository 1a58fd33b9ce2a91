//! Tells the user on standard error how a mission is going, and passes on Ctrl-C.

use std::collections::HashMap;
use std::fmt::{Arguments, Display};
use std::time::Duration;

use tickwood_plan::{Failure, MissionError, Observer, Outcome, StepEvent, StepId, ValidPlan};

use crate::{Exit, Result, Stop, console};

const PLANNING_NOTE_PERIOD: Duration = Duration::from_secs(2);

pub(super) struct Progress {
    quiet: bool,
    stop: &'static Stop,
    next_planning_note: Duration,
    steps: usize,
    done: usize,
    /// How many quarters of each running step have been announced.
    quarters: HashMap<StepId, u8>,
}

impl Progress {
    pub(super) fn new(quiet: bool) -> Result<Self> {
        let (stop, next_planning_note) = (Stop::of_process()?, PLANNING_NOTE_PERIOD);
        Ok(Self { quiet, stop, next_planning_note, steps: 0, done: 0, quarters: HashMap::new() })
    }

    /// Explains why the goal was not reached, and picks the exit status.
    pub(super) fn give_up(&self, error: &MissionError) -> Exit {
        console::note(format_args!("error: {error}"));
        if matches!(error, MissionError::Interrupted) { self.stop.exit() } else { Exit::Failed }
    }

    fn event(&self, time: Duration, what: impl Display, subject: impl Display) {
        self.note(format_args!("{:9.3} s  {what:9} {subject}", time.as_secs_f64()));
    }

    fn note(&self, line: Arguments) {
        if !self.quiet {
            console::note(line);
        }
    }
}

impl Observer for Progress {
    fn planning(&mut self, elapsed: Duration) {
        if elapsed >= self.next_planning_note {
            self.next_planning_note += PLANNING_NOTE_PERIOD;
            self.note(format_args!("planning for {} s", elapsed.as_secs()));
        }
    }

    fn executing(&mut self, plan: &ValidPlan) {
        (self.steps, self.done) = (plan.steps().len(), 0);
        let makespan = plan.makespan().as_secs_f64();
        self.note(format_args!("the plan is valid: {} steps in {makespan:.3} s", self.steps));
    }

    fn step(&mut self, event: &StepEvent) {
        match event {
            StepEvent::Started(_, call, time) => self.event(*time, "started", call),
            StepEvent::Found(finding, time) => self.event(*time, "found", finding),
            StepEvent::Progress(id, call, fraction) => {
                let quarters = (fraction * 4.0) as u8;
                let announced = self.quarters.entry(*id).or_default();
                if quarters > *announced && quarters < 4 {
                    *announced = quarters;
                    let percent = format!("{}%", quarters * 25);
                    self.note(format_args!("{:11}  {percent:9} {call}", ""));
                }
            }
            StepEvent::Ended(id, record) => {
                self.quarters.remove(id);
                self.done += usize::from(record.outcome == Outcome::Succeeded);
                let by =
                    record.performer.as_ref().map(|name| format!(" by {}", name.escape_debug()));
                let (call, by) = (&record.step.call, by.unwrap_or_default());
                let subject = format!("{call}{by}  {}/{}", self.done, self.steps);
                self.event(record.step.end(), record.outcome, subject);
            }
            _ => {}
        }
    }

    fn replanning(&mut self, failure: &Failure) {
        self.next_planning_note = PLANNING_NOTE_PERIOD;
        console::note(format_args!("warning: {failure}; replanning from the state reached"));
    }

    fn interrupted(&mut self) -> bool {
        self.stop.is_requested()
    }
}
