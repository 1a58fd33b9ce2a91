//! What really ran, and when.

use std::fmt;
use std::time::Duration;

use crate::plan::Step;

/// How a step ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Outcome {
    /// Its effects were applied.
    Succeeded,
    /// It stopped the plan.
    Failed,
    /// It was stopped because the plan was.
    Cancelled,
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Succeeded => "done",
            Self::Failed => "failed",
            Self::Cancelled => "cancelled",
        })
    }
}

/// One step as it ran.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Record {
    /// The call, with its measured start and duration.
    pub step: Step,
    /// How long the plan expected it to take.
    pub planned_duration: Duration,
    /// Who performed it, if performers have names.
    pub performer: Option<String>,
    /// How it ended.
    pub outcome: Outcome,
}

/// The steps that ran, in the order of their starts.
///
/// Displays as plan text, in which steps that did not succeed are comments.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Schedule {
    records: Vec<Record>,
}

impl Schedule {
    /// The steps that ran.
    pub fn records(&self) -> &[Record] {
        &self.records
    }

    /// When the last step ended.
    pub fn makespan(&self) -> Duration {
        self.records.iter().map(|record| record.step.end()).max().unwrap_or_default()
    }
}

impl FromIterator<Record> for Schedule {
    fn from_iter<I: IntoIterator<Item = Record>>(records: I) -> Self {
        let mut records = Vec::from_iter(records);
        records.sort_by_key(|record| record.step.start);
        Self { records }
    }
}

impl fmt::Display for Schedule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.records.iter().try_for_each(|Record { step, outcome, .. }| match outcome {
            Outcome::Succeeded => writeln!(f, "{step}"),
            _ => writeln!(f, "; {outcome}: {step}"),
        })
    }
}
