//! Whatever carries out the steps of a plan.

use std::collections::{BTreeSet, HashMap};
use std::time::Duration;

use crate::plan::Step;

/// Identifies one step of the plan being executed. Displays as its number, counted from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct StepId(pub(crate) usize);

impl StepId {
    /// The step's index in [`ValidPlan::steps`](crate::ValidPlan::steps).
    pub fn index(self) -> usize {
        self.0
    }
}

impl std::fmt::Display for StepId {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        (self.0 + 1).fmt(f)
    }
}

/// News of a step.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Report {
    /// A performer of this name has taken the step on.
    Assigned(StepId, String),
    /// This fraction of the step, from 0 to 1, is done.
    Progress(StepId, f32),
    /// The step is done.
    Succeeded(StepId),
    /// The step failed, or nobody can perform it, for this reason.
    Failed(StepId, String),
}

/// Performs steps, any number at once. No method may block.
pub trait Performers {
    /// Asks whether a step that is due could start now; repeated until the answer is yes.
    /// [`start`](Self::start) or [`cancel`](Self::cancel) follows.
    fn claim(&mut self, _id: StepId, _step: &Step, _now: Duration) -> bool {
        true
    }

    /// Starts a step whose conditions have just been checked.
    fn start(&mut self, id: StepId, step: &Step, now: Duration);

    /// Stops a claimed or started step. If it succeeds all the same, that may be reported while
    /// [`is_stopping`](Self::is_stopping), but not later: the next plan uses the same IDs.
    fn cancel(&mut self, id: StepId, now: Duration);

    /// Does the work that is due, and adds its news to `reports`.
    fn poll(&mut self, now: Duration, reports: &mut Vec<Report>);

    /// When to poll next. With `None`, there will be no more news.
    fn next_poll(&self) -> Option<Duration>;

    /// Whether a cancelled step may still be moving. Polling goes on until none is.
    fn is_stopping(&self) -> bool {
        false
    }
}

/// Performers that only let each step's planned duration pass.
#[derive(Debug, Default)]
pub struct PlannedDurations {
    ends: BTreeSet<(Duration, StepId)>,
    end_of: HashMap<StepId, Duration>,
}

impl Performers for PlannedDurations {
    fn start(&mut self, id: StepId, step: &Step, now: Duration) {
        self.ends.insert((now + step.duration, id));
        self.end_of.insert(id, now + step.duration);
    }

    fn cancel(&mut self, id: StepId, _now: Duration) {
        if let Some(end) = self.end_of.remove(&id) {
            self.ends.remove(&(end, id));
        }
    }

    fn poll(&mut self, now: Duration, reports: &mut Vec<Report>) {
        while let Some(&(end, id)) = self.ends.first()
            && end <= now
        {
            self.cancel(id, now);
            reports.push(Report::Succeeded(id));
        }
    }

    fn next_poll(&self) -> Option<Duration> {
        self.ends.first().map(|&(end, _)| end)
    }
}
