use tickwood::{Inputs, Registry};

use crate::{HEAD, LOW, PATROL, folder, passes};

#[test]
fn outcomes_come_by_call() {
    passes(&format!(
        "{LOW}, mocks: {{Dock: {{statuses: [FAILURE, SUCCESS], delay: 100}}}},
         expect: {{order: [{{failure: Dock, from: 2105, to: 2105}}, {{success: Dock, from: 2205, to: 2205}}]}}"
    ));
    passes("mocks: {Drive: [RUNNING, RUNNING, SUCCESS]}, expect: {time: {from: 20, to: 20}}");
}

#[test]
fn outcomes_come_by_time() {
    passes(
        "mocks: {BatteryOk: {from: {0: SUCCESS, 777: FAILURE}}}, expect: {time: {from: 1777, to: 1777}}",
    );
}

#[test]
fn a_mock_writes_outputs_and_can_be_chosen_by_name() {
    passes(&format!(
        "{LOW}, mocks: {{Dock: {{outputs: {{bay: 8}}}}}}, expect: {{entries: {{bay: 8}}}}"
    ));
    passes("mocks: {'name:round': FAILURE}, expect: {order: [{start: Dock, to: 0}]}");
}

#[derive(Inputs)]
struct Battery {
    charge: f64,
}

fn run_with_threshold(least: f64) {
    let mut registry = Registry::new();
    registry.add_condition_fn("BatteryOk", move |Battery { charge }| Ok(charge > least));
    let head = HEAD.replace("  BatteryOk:", "  #");
    let yaml = format!("{head}- {{name: docks, {LOW}, expect: {{order: [halt: Drive]}}}}");
    let folder = folder(&[("tree.xml", PATROL), ("test.yaml", &yaml)]);
    let coverage = tickwood_scenario::assert_passes(folder.path().join("test.yaml"), &registry);
    assert_eq!(coverage.nodes().percent(), 100.0);
}

#[test]
fn a_rust_test_runs_scenarios_on_its_own_nodes() {
    run_with_threshold(0.2);
}

#[test]
#[should_panic(expected = "there was no `halt Drive`")]
fn a_rust_test_panics_with_the_failure() {
    run_with_threshold(0.05);
}
