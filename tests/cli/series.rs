//! Logs and recordings of the commands other than `run`.

use crate::Sandbox;
use crate::plan::rooms;

const NAP: &str = r#"<root BTCPP_format="4"><BehaviorTree ID="T"><Sequence>
    <Script code="next := move_index + 1"/><Sleep name="nap" msec="25"/>
</Sequence></BehaviorTree></root>"#;

fn assert_kept(sandbox: &Sandbox, log: &str, recording: &str) {
    let log = std::fs::read_to_string(sandbox.0.path().join(log)).expect(log);
    assert!(log.contains("nap"), "{log}");
    let replay = sandbox.run(&format!("replay {recording}"));
    assert!(replay.code == 0 && replay.stdout.contains("identical"), "{replay:?}");
}

#[test]
fn a_trace_is_logged_and_recorded_and_prints_the_same() {
    let (sandbox, trace) =
        (Sandbox::with(&[("t.xml", NAP)]), "trace t.xml --ticks 6 --set move_index=1");
    let run = sandbox.run(&format!("{trace} --log l.txt --record r.rec"));
    assert_eq!((run.code, run.stdout), (0, sandbox.run(trace).stdout));
    assert_kept(&sandbox, "l.txt", "r.rec");
    assert_eq!(sandbox.run(&format!("{trace} --record t.xml")).code, 2);
}

#[test]
fn each_scenario_gets_files_of_its_own_and_replaces_none() {
    let yaml = "{version: 1, tree: t.xml, entries: {move_index: 0}, scenarios: [{name: a/b c}, {name: d}]}";
    let sandbox = Sandbox::with(&[("t.xml", NAP), ("s.yaml", yaml)]);
    for (first, second) in [("001-a_b_c", "002-d"), ("002-a_b_c", "003-d")] {
        let run = sandbox.run("test s.yaml --log l.txt --record r.rec");
        assert_eq!(run.code, 0, "{run:?}");
        for name in [first, second] {
            assert_kept(&sandbox, &format!("l-{name}.txt"), &format!("r-{name}.rec"));
        }
    }
    let run = sandbox.run("test s.yaml --record nowhere/r.rec");
    assert!(run.code == 2 && run.stderr.contains("cannot write nowhere/r.rec"), "{run:?}");
}

#[test]
fn each_step_of_a_plan_has_move_index_and_files_of_its_own() {
    let sandbox = rooms(&[("trees/move.xml", NAP)]);
    let run = sandbox.run("plan d p --trees trees --fast --log l.txt --record r.rec");
    assert_eq!(run.code, 0, "{run:?}");
    for name in ["001-move", "002-move"] {
        assert_kept(&sandbox, &format!("l-{name}.txt"), &format!("r-{name}.rec"));
    }
    assert_eq!(sandbox.run("plan d p --fast --log l.txt").code, 2);
}

#[test]
fn a_python_plugin_points_to_the_wheel() {
    let run =
        Sandbox::with(&[("t.xml", NAP), ("leaves.py", "")]).run("run t.xml --plugin leaves.py");
    assert!(run.code == 2 && run.stderr.contains("pip install"), "{run:?}");
}
