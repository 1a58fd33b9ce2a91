use crate::Sandbox;

fn tree(id: &str, body: &str) -> String {
    format!(
        "<root BTCPP_format=\"4\">\n<BehaviorTree ID=\"{id}\">\n{body}\n</BehaviorTree>\n</root>\n"
    )
}

#[test]
fn an_error_shows_its_line_and_a_suggestion() {
    let done =
        Sandbox::with(&[("t.xml", &tree("T", r#"<Sleep msec="1" mesc="2"/>"#))]).run("check t.xml");
    assert_eq!((done.code, &*done.stdout), (1, "checked 1 file: 1 error, 0 warnings\n"));
    for part in ["error[unknown-port]", "t.xml:3:17", r#"<Sleep msec="1" mesc="2"/>"#, "`msec`?"] {
        assert!(done.stderr.contains(part), "{part} is not in {}", done.stderr);
    }
}

#[test]
fn warnings_fail_only_when_strict_and_options_settle_them() {
    let models = r#"<root><TreeNodesModel><Action ID="Dock"><input_port name="bay"/></Action></TreeNodesModel></root>"#;
    let sandbox = Sandbox::with(&[
        ("a.xml", &tree("A", r#"<SubTree ID="B" bay="{free}"/>"#)),
        ("b.xml", &tree("B", r#"<Dock bay="{bay}"/>"#)),
        ("m.xml", models),
    ]);
    assert_eq!(sandbox.run("check a.xml b.xml").code, 0);
    let options = ["--together", "--models=m.xml", "--given=free"];
    let strictly = |options: &[&str]| {
        sandbox.run(&format!("check a.xml b.xml --strict {}", options.join(" ")))
    };
    assert_eq!(strictly(&options).code, 0);
    for left_out in 0..options.len() {
        assert_eq!(strictly(&[&options[..left_out], &options[left_out + 1..]].concat()).code, 1);
    }
}

#[test]
fn json_lists_the_findings_of_every_file() {
    let sandbox = Sandbox::with(&[
        ("a.xml", "<root><BehaviorTree></root>"),
        ("b.xml", &tree("B", "<Dock/>")),
    ]);
    let done = sandbox.run("check a.xml b.xml --format json");
    assert_eq!((done.code, &*done.stderr), (1, ""));
    let json: Vec<serde_json::Value> = serde_json::from_str(&done.stdout).unwrap();
    let brief =
        |it: &serde_json::Value| format!("{} {}:{}", it["severity"], it["file"], it["line"]);
    assert_eq!(
        json.iter().map(brief).collect::<Vec<_>>(),
        [r#""error" "a.xml":1"#, r#""warning" "b.xml":3"#]
    );
}

#[test]
fn a_missing_file_is_bad_usage() {
    let done = Sandbox::with(&[]).run("check nowhere.xml");
    assert_eq!(done.code, 2);
    assert!(done.stderr.contains("cannot read `nowhere.xml`"), "{}", done.stderr);
}

#[test]
fn the_keys_in_a_selections_plan_count_as_written() {
    let selection = |plan: &str| {
        crate::run::tree(&format!(
            r#"<ActionSelection plan="{plan}"><FollowPath name="go" path_index="{{i}}"/><Sleep name="w" msec="{{time}}"/></ActionSelection>"#
        ))
    };
    let sandbox = Sandbox::with(&[
        ("whole.xml", &selection("go:i=0; w:time=1")),
        ("given.xml", &selection("{plan}")),
        ("part.xml", &selection("go:i=0; w:tmie=1")),
    ]);
    assert_eq!(sandbox.run("check whole.xml given.xml --given plan --strict").code, 0);
    assert_eq!(sandbox.run("verify whole.xml --max-time 600").stderr, "");
    let part = sandbox.run("check part.xml");
    assert!(part.stderr.contains("`time`") && part.stdout.contains("1 warning"), "{part:?}");
}
