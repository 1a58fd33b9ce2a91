use crate::Sandbox;

const TREE: &str = r#"<root BTCPP_format="4"><BehaviorTree><Fallback><Try/><Recover/></Fallback></BehaviorTree></root>"#;
const SCENARIOS: &str = "version: 1
tree: ../tree.xml
mocks: {Try: SUCCESS, Recover: SUCCESS}
scenarios:
  - name: first try
  - name: wrongly expected
    mocks: {Try: FAILURE}
    expect: {never: [start: Recover]}
";

fn sandbox() -> Sandbox {
    Sandbox::with(&[
        ("tree.xml", TREE),
        ("scenarios/a.yaml", SCENARIOS),
        ("config.yaml", "other: 1"),
    ])
}

#[test]
fn a_failure_shows_its_cause_and_its_timeline() {
    let sandbox = sandbox();
    let done = sandbox.run("test . --junit out.xml");
    assert_eq!(done.code, 1, "{done:?}");
    for part in [
        "running 2 scenarios\n",
        "a.yaml: first try ... ok\n",
        "a.yaml: wrongly expected ... FAILED\n",
        "a.yaml:8:22",
        "0 ms  failure  Try #2\n",
        "test result: FAILED. 1 passed; 1 failed; 0 filtered out;",
    ] {
        assert!(done.stdout.contains(part), "{part} is not in {}", done.stdout);
    }
    let junit = std::fs::read_to_string(sandbox.0.path().join("out.xml")).unwrap();
    assert!(junit.contains(r#"tests="2" failures="1""#), "{junit}");
}

#[test]
fn coverage_below_a_threshold_fails() {
    let run =
        |option: &str| sandbox().run(&format!("test scenarios/a.yaml --filter first {option}"));
    assert_eq!(run("--min-coverage 66").code, 0);
    assert_eq!(run("--min-outcome-coverage 66").code, 1);
    let done = run("--min-coverage 67%");
    assert_eq!(done.code, 1);
    assert!(done.stdout.contains("tree.xml:1:55: `Recover` never ran"), "{}", done.stdout);
}

#[test]
fn nothing_runs_unless_everything_can() {
    let sandbox = sandbox();
    for arguments in
        ["test . config.yaml", "test . --filter none", "test nowhere", "test . --junit tree.xml"]
    {
        let done = sandbox.run(arguments);
        assert_eq!((done.code, &*done.stdout), (2, ""), "{arguments}");
    }
    assert_eq!(std::fs::read_to_string(sandbox.0.path().join("tree.xml")).unwrap(), TREE);
}

#[test]
fn an_event_means_the_leaf_rather_than_a_control_named_after_it() {
    let tree = crate::run::tree(r#"<Repeat name="Scan" num_cycles="3"><Scan/></Repeat>"#);
    let scenario = "version: 1\ntree: t.xml\nmocks: {Scan: SUCCESS}
scenarios: [{name: a, expect: {count: [{start: Scan, times: 3}, {start: Repeat, times: 1}]}}]";
    let run = Sandbox::with(&[("t.xml", &tree), ("s.yaml", scenario)]).run("test s.yaml");
    assert_eq!(run.code, 0, "{run:?}");
}
