//! What a verification found.

use std::time::Duration;

use tickwood::Diagnostic;

use crate::Counterexample;

/// The result of [`verify`](crate::verify).
#[derive(Debug)]
#[non_exhaustive]
pub struct Report {
    /// Whether the properties hold.
    pub verdict: Verdict,
    /// What the verdict takes for granted, one sentence each.
    pub assumptions: Vec<String>,
    /// The loader's warnings. After a complete exploration, also nodes that never run, states from
    /// which the tree cannot finish, and inputs that may have no value.
    pub warnings: Vec<Diagnostic>,
    /// How much was explored.
    pub explored: Progress,
}

/// Whether the properties hold.
#[derive(Debug)]
pub enum Verdict {
    /// Every state was explored, and none has an error or breaks a property.
    Holds,
    /// This run, of as few ticks as any, breaks one.
    Violated(Box<Counterexample>),
    /// Neither was shown.
    Inconclusive(Doubt),
}

/// How far an exploration has come.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Progress {
    /// Different states between ticks.
    pub states: usize,
    /// The most ticks that it took to reach one of them.
    pub depth: usize,
    /// The time spent.
    pub elapsed: Duration,
}

/// What went wrong in a run.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Violation {
    /// A run-time error, with its place.
    #[error("a run-time error: {0}")]
    Error(String),
    /// This invariant is false after a tick.
    #[error("the invariant `{0}` is false")]
    Invariant(String),
    /// A node started while one that excludes it was active.
    #[error("`{started}` starts while `{active}` is active")]
    #[non_exhaustive]
    Overlap {
        /// The path of the node that started.
        started: String,
        /// The path of the other.
        active: String,
    },
    /// A node started before the one that it needs had succeeded.
    #[error("`{started}` starts before `{needed}` has succeeded")]
    #[non_exhaustive]
    TooEarly {
        /// The path of the node that started.
        started: String,
        /// The name or ID of the other.
        needed: String,
    },
}

/// Why there is no verdict.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Doubt {
    /// The bound on states was reached.
    #[error("the bound on states was reached")]
    States,
    /// The bound on time was reached.
    #[error("the bound on time was reached")]
    Time,
    /// The bound on memory was reached.
    #[error("the bound on memory was reached")]
    Memory,
    /// The caller stopped it.
    #[error("it was stopped")]
    Stopped,
    /// Leaves write these entries and the tree reads them, but their values were not declared.
    #[error("only guesses were tried for what leaves write to `{}`", .0.join("`, `"))]
    GuessedValues(Vec<String>),
    /// More may happen than was explored, for each of these reasons.
    #[error("{}", .0.join("; "))]
    Unexplored(Vec<String>),
    /// The entries of this invariant never all have a value.
    #[error("the entries of `{0}` never all have a value")]
    NeverChecked(String),
    /// A run broke a property, but not when it was replayed.
    #[error("a violation did not replay; some node does not list all its state")]
    NoReplay,
}
