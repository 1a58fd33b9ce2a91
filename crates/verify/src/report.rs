//! What a verification found.

use std::{fmt, time::Duration};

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
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Violation {
    /// A run-time error, with its place.
    Error(String),
    /// This invariant is false after a tick.
    Invariant(String),
    /// A node started while one that excludes it was active.
    #[non_exhaustive]
    Overlap {
        /// The path of the node that started.
        started: String,
        /// The path of the other.
        active: String,
    },
    /// A node started before the one that it needs had succeeded.
    #[non_exhaustive]
    TooEarly {
        /// The path of the node that started.
        started: String,
        /// The name or ID of the other.
        needed: String,
    },
}

impl fmt::Display for Violation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Error(error) => write!(f, "a run-time error: {error}"),
            Self::Invariant(script) => write!(f, "the invariant `{script}` is false"),
            Self::Overlap { started, active } => {
                write!(f, "`{started}` starts while `{active}` is active")
            }
            Self::TooEarly { started, needed } => {
                write!(f, "`{started}` starts before `{needed}` has succeeded")
            }
        }
    }
}

/// Why there is no verdict.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Doubt {
    /// The bound on states was reached.
    States,
    /// The bound on time was reached.
    Time,
    /// The bound on memory was reached.
    Memory,
    /// The caller stopped it.
    Stopped,
    /// Leaves write these entries and the tree reads them, but their values were not declared.
    GuessedValues(Vec<String>),
    /// More may happen than was explored, for each of these reasons.
    Unexplored(Vec<String>),
    /// The entries of this invariant never all have a value.
    NeverChecked(String),
    /// A run broke a property, but not when it was replayed.
    NoReplay,
}

impl fmt::Display for Doubt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::States => f.write_str("the bound on states was reached"),
            Self::Time => f.write_str("the bound on time was reached"),
            Self::Memory => f.write_str("the bound on memory was reached"),
            Self::Stopped => f.write_str("it was stopped"),
            Self::GuessedValues(keys) => {
                write!(
                    f,
                    "only guesses were tried for what leaves write to `{}`",
                    keys.join("`, `")
                )
            }
            Self::Unexplored(reasons) => f.write_str(&reasons.join("; ")),
            Self::NeverChecked(script) => {
                write!(f, "the entries of `{script}` never all have a value")
            }
            Self::NoReplay => {
                f.write_str("a violation did not replay; some node does not list all its state")
            }
        }
    }
}
