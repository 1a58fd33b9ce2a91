//! `tickwood trace`.

use serde_json::{Value, json};

use crate::Sandbox;

const TREE: &str = r#"<root BTCPP_format="4"><BehaviorTree>
    <Sequence><Drive speed="{speed}"/><Script code="n := missing"/></Sequence>
  </BehaviorTree></root>"#;
const MODELS: &str = r#"<root><TreeNodesModel>
    <Action ID="Drive"><input_port name="speed" type="double"/></Action>
  </TreeNodesModel></root>"#;

fn sandbox() -> Sandbox {
    let mocks = r#"{"Drive": {"statuses": ["RUNNING", "SUCCESS"]}}"#;
    Sandbox::with(&[
        ("t.xml", TREE),
        ("models.xml", MODELS),
        ("m.json", mocks),
        ("bad.json", "{\n,"),
    ])
}

fn lines(stdout: &str) -> Vec<Value> {
    stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn it_prints_each_tick_and_the_halt() {
    let run =
        sandbox().run("trace t.xml --mocks m.json --models models.xml --set speed=2 --ticks 1");
    assert_eq!(run.code, 0, "{run:?}");
    let lines = lines(&run.stdout);
    assert_eq!(lines[0]["calls"][0]["inputs"], json!({"speed": 2.0}));
    assert_eq!(
        (&lines[1]["status"], &lines[1]["calls"][0]["call"]),
        (&json!("HALTED"), &json!("halt"))
    );
}

#[test]
fn an_error_ends_the_trace_with_its_tick() {
    let run = sandbox().run("trace t.xml --mocks m.json --ticks 5");
    assert!(run.code == 3 && run.stderr.contains("t.xml:2"), "{run:?}");
    let statuses: Vec<_> = lines(&run.stdout).iter().map(|line| line["status"].clone()).collect();
    assert_eq!(statuses, ["RUNNING", "ERROR"]);
}

#[test]
fn bad_input_is_refused_before_any_tick() {
    let cases = [
        ("--ticks 1", "`Drive` is not a registered node"),
        ("--ticks 1 --mocks bad.json", "line 2"),
        ("--ticks 1 --mocks absent.json", "absent.json"),
        ("--mocks m.json", "--ticks"),
    ];
    for (arguments, words) in cases {
        let run = sandbox().run(&format!("trace t.xml {arguments}"));
        assert!(run.code == 2 && run.stdout.is_empty() && run.stderr.contains(words), "{run:?}");
    }
}
