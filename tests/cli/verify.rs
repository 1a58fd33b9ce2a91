//! `tickwood verify`.

use crate::Sandbox;

fn sandbox() -> Sandbox {
    let counter = r#"<root BTCPP_format="4"><BehaviorTree>
        <Repeat num_cycles="-1"><Script code="n += step"/></Repeat>
      </BehaviorTree></root>"#;
    Sandbox::with(&[
        ("patrol.xml", include_str!("../../examples/verify/patrol.xml")),
        ("fixed.xml", include_str!("../../examples/verify/patrol_fixed.xml")),
        ("counter.xml", counter),
    ])
}

#[test]
fn the_guide_goes_from_a_bug_to_its_trace_to_a_proof() {
    let sandbox = sandbox();
    let options = "--exclusive Dock,Patrol --counterexample bug.json --max-time 600";
    let proof = sandbox.run(&format!("verify fixed.xml {options}"));
    assert!(proof.code == 0 && proof.stdout.starts_with("holds"), "{proof:?}");
    assert!(proof.stdout.contains("assuming that:"));
    assert!(!sandbox.0.path().join("bug.json").exists());

    let bug = sandbox.run(&format!("verify patrol.xml {options}"));
    assert_eq!(bug.code, 1, "{bug:?}");
    assert!(include_str!("../../docs/verify.md").contains(&bug.stdout), "{}", bug.stdout);

    let trace = sandbox.run("trace patrol.xml --mocks bug.json");
    let second = trace.stdout.lines().nth(1).unwrap();
    let start = second.find(r#""name":"Dock","call":"start""#).unwrap();
    assert!(start < second.find(r#""name":"Patrol","call":"halt""#).unwrap());
}

#[test]
fn a_bound_is_no_verdict() {
    let run = sandbox().run("verify counter.xml --set n=0 --set step=1 --max-states 100");
    assert!(run.code == 4 && run.stdout.starts_with("inconclusive"), "{run:?}");
}

#[test]
fn a_counterexample_carries_the_outside_writes() {
    let sandbox = sandbox();
    let run = sandbox.run("verify counter.xml --set n=0 --input step=2,3 --invariant n!=5 --counterexample c.json --max-time 600");
    assert_eq!(run.code, 1, "{run:?}");
    let trace = sandbox.run("trace counter.xml --mocks c.json");
    let last: serde_json::Value =
        serde_json::from_str(trace.stdout.lines().nth(1).unwrap()).unwrap();
    assert_eq!(last["blackboard"]["n"].as_f64(), Some(5.0));
}

#[test]
fn bad_usage_is_refused() {
    for arguments in
        ["--exclusive Dock", "--exclusive Dock,Patrl", "--input x", "--counterexample patrol.xml"]
    {
        let run = sandbox().run(&format!("verify patrol.xml {arguments}"));
        assert!(run.code == 2 && run.stdout.is_empty(), "{run:?}");
    }
}

#[test]
fn a_failure_reason_is_empty_from_the_start_and_set_by_a_failure() {
    let follow = r#"<FollowPath path_index="0" failure_reason="{why}"/>"#;
    let sandbox = Sandbox::with(&[("fail.json", r#"{"FollowPath": {"statuses": ["FAILURE"]}}"#)]);
    let (watch, reset) = (r#"<Script code="seen := why"/>"#, r#"<Script code="why := 'x'"/>"#);
    for (body, options, code) in [
        (format!("<Fallback>{follow}{watch}</Fallback>"), "seen=='aborted'", 0),
        (format!("<Fallback>{follow}{watch}</Fallback>"), "seen=='aborted' --mocks fail.json", 0),
        (format!("<Fallback>{follow}{watch}</Fallback>"), "seen==''", 1),
        (format!("<Sequence>{follow}{watch}</Sequence>"), "seen==''", 0),
        (format!("<Parallel>{follow}{watch}</Parallel>"), "why==''", 1),
        // A leaf that goes on to succeed does not empty the entry again.
        (
            format!("<Sequence><Parallel>{follow}{reset}</Parallel>{watch}</Sequence>"),
            "seen=='x'",
            0,
        ),
    ] {
        std::fs::write(sandbox.0.path().join("t.xml"), crate::run::tree(&body)).unwrap();
        let common = "verify t.xml --max-time 600 --output why=aborted --invariant";
        let run = sandbox.run(&format!("{common} {options}"));
        assert_eq!(run.code, code, "{body} {options}: {run:?}");
    }
}

#[test]
fn a_restart_empties_a_failure_reason() {
    // In a run that skips the leaf, `seen` must not get the reason of the run before.
    let body = r#"<IfThenElse><Condition ID="Ready"/><FollowPath path_index="0" failure_reason="{why}"/>
        <Script code="seen := why"/></IfThenElse>"#;
    let sandbox = Sandbox::with(&[("t.xml", &crate::run::tree(body))]);
    let common = "verify t.xml --max-time 600 --restart --output why=aborted --invariant";
    for (options, code) in [("seen=='' --set why=", 0), ("seen!='' --set why=none", 1)] {
        let run = sandbox.run(&format!("{common} {options}"));
        assert_eq!(run.code, code, "{options}: {run:?}");
    }
}

#[test]
fn a_mission_starts_with_its_move_index() {
    let sandbox = Sandbox::with(&[
        ("tree/main.xml", &crate::run::tree(r#"<Script code="next := move_index + 1"/>"#)),
        ("state/config.yaml", "state_node: {ros__parameters: {move_index: 4}}"),
    ]);
    for (arguments, code) in [(".", 0), ("tree/main.xml", 0), (". --input move_index=4,5", 1)] {
        let run = sandbox.run(&format!("verify {arguments} --max-time 600 --invariant next==5"));
        assert_eq!(run.code, code, "{run:?}");
    }
}
