//! Tests of the public interface.

mod coverage;
mod expectations;
mod mocks;
mod refusals;
mod reports;

use tempfile::TempDir;
use tickwood::{Diagnostics, Registry};
use tickwood_scenario::{Coverage, Report, Suite};

/// Drives until the battery is low, then docks, with one retry.
const PATROL: &str = r#"<root BTCPP_format="4"><BehaviorTree ID="Patrol">
<Fallback>
  <ReactiveSequence>
    <BatteryOk charge="{charge}"/>
    <Drive name="round" speed="0.5"/>
  </ReactiveSequence>
  <RetryUntilSuccessful num_attempts="2">
    <Dock bay="{bay}" _onSuccess="docked := true"/>
  </RetryUntilSuccessful>
</Fallback>
</BehaviorTree></root>"#;

const HEAD: &str = "version: 1
tree: tree.xml
entries: {charge: 0.9, bay: 3}
mocks:
  BatteryOk: {script: 'charge > 0.2 ? SUCCESS : FAILURE'}
  Drive: {delay: 5000}
  Dock: {delay: 1000}
scenarios:
";

/// The battery runs low at 2,005 ms, so the robot has docked at 3,005 ms.
const LOW: &str = "writes: [{at: 2005, set: {charge: 0.1}}]";

fn folder(files: &[(&str, &str)]) -> TempDir {
    let folder = TempDir::new().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
    folder
}

fn run_file(files: &[(&str, &str)], yaml: &str) -> Result<(Vec<Report>, Coverage), Diagnostics> {
    let (folder, mut coverage) = (folder(files), Coverage::default());
    let suite = Suite::from_text(folder.path().join("test.yaml"), yaml)?;
    let reports = suite.scenarios().map(|it| it.run(&Registry::new(), &mut coverage));
    Ok((reports.collect::<Result<_, _>>()?, coverage))
}

/// Runs one scenario of the patrol, whose keys are given in flow style.
fn try_patrol(keys: &str) -> Result<Report, Diagnostics> {
    let yaml = format!("{HEAD}- {{name: it, {keys}}}");
    run_file(&[("tree.xml", PATROL)], &yaml).map(|(mut reports, _)| reports.remove(0))
}

fn messages(report: &Report) -> Vec<&str> {
    report.failures.iter().map(|failure| failure.message.as_str()).collect()
}

#[track_caller]
fn passes(keys: &str) {
    let report = try_patrol(keys).unwrap();
    assert!(report.passed(), "{report}");
}

#[track_caller]
fn fails(keys: &str, message: &str) {
    assert_eq!(messages(&try_patrol(keys).unwrap()), [message]);
}
