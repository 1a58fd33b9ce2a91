//! What CI servers, editors and shells read.

use serde_json::{Value, json};

use crate::Sandbox;
use crate::run::tree;

/// The lines at which `check` finds something in a `Sequence` of `nodes`, which start on line 2.
fn findings(nodes: &str) -> Vec<(String, u64)> {
    let file = tree(&format!("<Sequence>\n{nodes}\n</Sequence>"));
    let run = Sandbox::with(&[("t.xml", &file)]).run("check t.xml --json");
    let all: Vec<Value> = serde_json::from_str(&run.stdout).unwrap();
    let place = |it: &Value| (it["code"].as_str().unwrap().into(), it["line"].as_u64().unwrap());
    all.iter().map(place).collect()
}

#[test]
fn a_comment_allows_one_warning_on_one_element() {
    let (a, b) = (r#"<Sleep msec="{a}"/>"#, r#"<Sleep msec="{b}"/>"#);
    let allow = "<!-- tickwood: allow(unreachable, never-written) The console writes it. -->";
    let only = |line| [("never-written".to_owned(), line)];
    assert_eq!(findings(&format!("{allow}\n{a}\n{b}")), only(4));
    assert_eq!(findings(&format!("{a} {allow}\r\n{b}")), only(3));
    assert_eq!(findings(&format!("{a}\n{allow} {b}")), only(2));
    assert_eq!(findings(&format!("{allow}\n<Inverter>{a}</Inverter>")), only(3));
    assert_eq!(findings(&format!("<!-- tickwood: allow(unreachable) -->\n{a}")), only(3));
}

#[test]
fn an_error_cannot_be_allowed_and_a_comment_without_effect_is_reported() {
    let error = "<!-- tickwood: allow(unknown-port) -->\n<AlwaysSuccess x=\"1\"/>";
    assert_eq!(findings(error), [("unknown-port".into(), 3)]);
    let misspelt = "<!-- tickwood: alow(unreachable) -->\n<AlwaysSuccess/>";
    assert_eq!(findings(misspelt), [("bad-allow".into(), 2)]);
    let last = "<AlwaysSuccess/>\n<!-- tickwood: allow(unreachable) -->";
    assert_eq!(findings(last), [("bad-allow".into(), 3)]);
}

#[test]
fn sarif_names_the_rule_and_the_place() {
    let file = "<root BTCPP_format=\"4\"><BehaviorTree>\n<Sleep name=\"é\" msec=\"1\" mesc=\"2\"/></BehaviorTree></root>";
    let run = Sandbox::with(&[("my trees/#1.xml", file)]).run("check . --format sarif");
    assert_eq!(run.code, 1);
    let log: Value = serde_json::from_str(&run.stdout).unwrap();
    assert_eq!(log["runs"][0]["tool"]["driver"]["rules"], json!([{"id": "unknown-port"}]));
    let place = json!({
        "artifactLocation": {"uri": "my%20trees/%231.xml"},
        "region": {"startLine": 2, "startColumn": 26, "endLine": 2, "endColumn": 30},
    });
    let result = json!({
        "ruleId": "unknown-port",
        "level": "error",
        "message": {"text": "`Sleep` has no port `mesc`\nhelp: did you mean `msec`?"},
        "locations": [{"physicalLocation": place}],
    });
    assert_eq!(log["runs"][0]["results"], json!([result]));
}

/// The exit status, and for each property whether it passed, failed or stayed undecided.
fn junit(nodes: &str, options: &str) -> (i32, Vec<&'static str>) {
    let sandbox = Sandbox::with(&[("t.xml", &tree(nodes))]);
    let run = sandbox.run(&format!("verify t.xml --junit out.xml {options}"));
    let xml = std::fs::read_to_string(sandbox.0.path().join("out.xml")).unwrap();
    let outcome = |case: &str| ["<failure", "<error"].into_iter().find(|tag| case.contains(tag));
    (run.code, xml.split("<testcase").skip(1).map(|case| outcome(case).unwrap_or("ok")).collect())
}

#[test]
fn junit_has_a_verdict_on_each_property() {
    let nodes = "<Sequence><A/><Parallel><B/><C/></Parallel></Sequence>";
    assert_eq!(junit(nodes, "--only-after B,A"), (0, vec!["ok", "ok"]));
    assert_eq!(
        junit(nodes, "--exclusive B,C --exclusive A,B --only-after A,B"),
        (1, vec!["ok", "<failure", "ok", "<failure"])
    );
    assert_eq!(junit(nodes, "--only-after B,A --max-states 1"), (4, vec!["<error", "<error"]));
    let faulty = r#"<Sequence><A/><Script code="x := unset"/><B/></Sequence>"#;
    assert_eq!(junit(faulty, "--only-after B,A"), (1, vec!["<failure", "<error"]));
}

#[test]
fn completions_list_the_commands_and_their_options() {
    for shell in ["bash", "zsh", "fish"] {
        let run = Sandbox::with(&[]).run(&format!("completions {shell}"));
        assert!(
            run.code == 0 && run.stdout.contains("verify") && run.stdout.contains("only-after")
        );
    }
}
