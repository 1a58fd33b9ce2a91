//! Checks and runs one scenario.

use tickwood::{Diagnostic, Diagnostics, Registry, TreeBuilder};

use crate::fixture::Fixture;
use crate::timeline::printable;
use crate::{Coverage, Report, Scenario};

impl Scenario<'_> {
    /// Finds out, without a tick, whether it can run with the nodes of `registry`. Gives warnings.
    ///
    /// # Errors
    /// The tree does not load, or the scenario speaks of something that the tree does not have.
    pub fn check(self, registry: &Registry) -> Result<Vec<Diagnostic>, Diagnostics> {
        Fixture::new(self, registry, None).map(|fixture| fixture.warnings)
    }

    /// Runs it on a new tree, and adds what ran to `coverage`.
    ///
    /// # Errors
    /// As [`Scenario::check`]. What goes wrong after that is in the report.
    pub fn run(self, registry: &Registry, coverage: &mut Coverage) -> Result<Report, Diagnostics> {
        self.run_with(registry, None, coverage)
    }

    /// The same, on a tree that `builder` makes, to record or log it.
    ///
    /// # Errors
    /// As [`Scenario::run`], or `builder` fails.
    pub fn run_with(
        self,
        registry: &Registry,
        builder: Option<&TreeBuilder>,
        coverage: &mut Coverage,
    ) -> Result<Report, Diagnostics> {
        let started = std::time::Instant::now();
        let run = Fixture::new(self, registry, builder)?.run();
        coverage.add(&self.suite.document, registry, &run);
        let (file, name) = (self.file().to_owned(), printable(self.name()));
        let (failures, timeline) = (self.judge(&run), run.timeline());
        Ok(Report { file, name, failures, timeline, elapsed: started.elapsed() })
    }
}
