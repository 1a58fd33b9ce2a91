use crate::Sandbox;

#[test]
fn view_names_what_is_wrong_with_its_input() {
    let sandbox = Sandbox::with(&[
        ("empty.btlog", ""),
        ("tree.xml", "<root/>"),
        ("cut.btlog", "BTCPP4-FileLogger2\x01\x7f"),
    ]);
    for (arguments, reason) in [
        ("view absent.btlog", "absent.btlog: "),
        ("view empty.btlog", "empty.btlog: the file is empty"),
        ("view tree.xml", "tree.xml: not a .btlog or .db3 log"),
        ("view cut.btlog", "cut.btlog: the log ends inside its header"),
        ("view --connect localhost", "expected HOST:PORT"),
    ] {
        let finished = sandbox.run(arguments);
        assert!(finished.code == 2 && finished.stderr.contains(reason), "{finished:?}");
    }
}

const TREE: &str =
    r#"<root BTCPP_format="4"><BehaviorTree><Sleep name="nap" msec="20"/></BehaviorTree></root>"#;

#[test]
fn run_prints_transitions_and_then_statistics() {
    let finished = Sandbox::with(&[("nap.xml", TREE)]).run("run nap.xml --fast --log - --stats");
    let lines: Vec<_> = finished.stdout.lines().collect();
    let expected = [
        "[   0.000] nap IDLE -> RUNNING",
        "[   0.020] nap RUNNING -> SUCCESS",
        "[   0.020] nap SUCCESS -> IDLE",
    ];
    assert_eq!(lines[..3], expected, "{finished:?}");
    let counts: Vec<_> = lines[4].split_whitespace().take(5).collect();
    assert_eq!(counts, ["3", "1", "0", "0", "0"], "{finished:?}");
}

#[test]
fn a_log_that_cannot_be_kept_is_refused_before_the_run() {
    let sandbox = Sandbox::with(&[("nap.xml", TREE), ("mocks.json", "{}")]);
    for (options, reason) in [
        ("--log run.bag", "unknown log format; the name must end in .btlog"),
        ("--log absent/run.btlog", "cannot write absent/run.btlog"),
        ("--log run.db3 --log ./run.db3", "would be overwritten"),
        ("--mocks mocks.json --log mocks.json", "would be overwritten"),
    ] {
        let finished = sandbox.run(&format!("run nap.xml --fast {options}"));
        assert!(finished.code == 2 && finished.stderr.contains(reason), "{finished:?}");
    }
}

#[test]
fn bench_logs_every_transition_of_the_ticks_that_it_times() {
    let sandbox = Sandbox::with(&[("t.xml", &crate::run::tree("<AlwaysSuccess/>"))]);
    let finished = sandbox.run("bench t.xml --ticks 50000 --log t.btlog");
    let report: serde_json::Value = serde_json::from_str(&finished.stdout).unwrap();
    let log = tickwood_monitor::LogFile::read(sandbox.0.path().join("t.btlog")).unwrap();
    assert_eq!((report["transitions"].as_u64(), log.transitions.len()), (Some(100_000), 100_000));
    assert_eq!(sandbox.run("bench t.xml --log t.unknown").code, 2);
}
