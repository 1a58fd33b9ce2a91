//! The verdict on one scenario.

use std::fmt;
use std::time::Duration;

use tickwood::Diagnostic;

/// How a scenario went. It displays as its failures and its timeline.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Report {
    /// The name of the scenario's file.
    pub file: String,
    /// The scenario's name.
    pub name: String,
    /// Each expectation that was not met, and any error of the tree.
    pub failures: Vec<Diagnostic>,
    /// What the leaves did, a line each. The middle of a long run is left out.
    pub timeline: String,
    /// How long it took, in real time.
    pub elapsed: Duration,
}

impl Report {
    /// Whether nothing failed.
    pub fn passed(&self) -> bool {
        self.failures.is_empty()
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "---- {}: {} ----", self.file, self.name)?;
        self.failures.iter().try_for_each(|failure| writeln!(f, "{failure}\n"))?;
        write!(f, "timeline:\n{}", self.timeline)
    }
}
