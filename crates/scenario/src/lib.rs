//! Tests behavior trees against scenarios, on the real engine and a virtual clock.
//!
//! A scenario file names a tree, mocks its leaves, and says what should happen. `tickwood test`
//! runs such files; so can a Rust test, with the nodes of its own [`Registry`]:
//!
//! ```no_run
//! let registry = tickwood::Registry::new();
//! tickwood_scenario::assert_passes("scenarios/patrol.yaml", &registry);
//! ```
//!
//! A file that names a `mission` needs the simulator, and so `tickwood_runtime::scenarios`.
//! To drive a tree tick by tick instead, use [`tickwood::mock::Rig`].

mod always;
mod coverage;
mod expectations;
mod fixture;
mod format;
mod junit;
mod recorder;
mod report;
mod run;
mod scenario;
mod simulator;
mod suite;
mod timeline;
mod yaml;

use std::path::Path;

pub use coverage::{Coverage, Share};
pub use junit::{Problem, TestCase, junit};
pub use report::Report;
pub use simulator::{ReadMission, Robot, Simulator};
pub use suite::{Scenario, Suite, is_yaml, read_mocks};
use tickwood::{Diagnostics, Registry};
pub use yaml::YamlFile;

/// Runs every scenario of the file at `path`, and gives their coverage.
///
/// # Panics
/// The file does not load, or a scenario fails. The message has each failure's timeline.
#[track_caller]
pub fn assert_passes(path: impl AsRef<Path>, registry: &Registry) -> Coverage {
    assert_suite_passes(Suite::from_file(path), registry)
}

/// Like [`assert_passes`], for a file that was read already.
#[track_caller]
pub fn assert_suite_passes(suite: Result<Suite, Diagnostics>, registry: &Registry) -> Coverage {
    let mut coverage = Coverage::default();
    let reports = suite.and_then(|suite| {
        let reports = suite.scenarios().map(|scenario| scenario.run(registry, &mut coverage));
        reports.collect::<Result<Vec<_>, Diagnostics>>()
    });
    let failed: Vec<_> = match reports {
        Ok(reports) => reports.iter().filter(|it| !it.passed()).map(Report::to_string).collect(),
        Err(faults) => vec![faults.to_string()],
    };
    assert!(failed.is_empty(), "\n{}", failed.join("\n"));
    coverage
}
