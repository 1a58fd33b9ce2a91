//! No output replaces a file of a kind that commands read.

use crate::Sandbox;
use crate::run::tree;

#[test]
fn a_forgotten_output_name_costs_no_file() {
    let (t, scenario) =
        (tree("<AlwaysSuccess/>"), "version: 1\ntree: t.xml\nscenarios: [{name: a}]");
    let files = [
        ("t.xml", &*t),
        ("other.xml", &t),
        ("a.yaml", scenario),
        ("b.YML", scenario),
        ("m.json", r#"{"Go": {"statuses": ["SUCCESS"]}}"#),
        ("lap.csv", "0,0,0\n1,0,0\n"),
        ("leaves.py", "import tickwood"),
    ];
    let sandbox = Sandbox::with(&files);
    for name in ["r.json", "s.json"] {
        assert_eq!(sandbox.run(&format!("run t.xml --record {name}")).code, 0);
    }
    for command in [
        "test --junit b.YML a.yaml",
        "test --junit other.xml a.yaml",
        "test --junit r.json a.yaml",
        "verify --counterexample other.xml t.xml",
        "verify --counterexample m.json t.xml",
        "run --record other.xml t.xml",
        "run --log m.json t.xml",
        "bench --log m.json t.xml",
        "run --poses lap.csv t.xml",
        "run --plot leaves.py t.xml",
        "replay --log r.json s.json",
    ] {
        let run = sandbox.run(command);
        assert!(run.code == 2 && run.stderr.contains("would be overwritten"), "{command}: {run:?}");
    }
    for (name, text) in files {
        assert_eq!(std::fs::read_to_string(sandbox.0.path().join(name)).unwrap(), text);
    }
}

#[test]
fn a_command_replaces_its_own_results() {
    let scenario =
        "version: 1\ntree: t.xml\nmocks: {A: SUCCESS, B: SUCCESS}\nscenarios: [{name: a}]";
    let sandbox =
        Sandbox::with(&[("t.xml", &tree("<Parallel><A/><B/></Parallel>")), ("a.yaml", scenario)]);
    for (command, code) in [
        ("test a.yaml --junit out.xml", 0),
        ("verify t.xml --exclusive A,B --counterexample bug.json", 1),
        (
            "run t.xml --mocks a.yaml --fast --record r.jsonl --poses p.csv --plot p.svg --log l.btlog --log l.json",
            0,
        ),
    ] {
        for _ in 0..2 {
            let run = sandbox.run(command);
            assert_eq!(run.code, code, "{run:?}");
        }
    }
}
