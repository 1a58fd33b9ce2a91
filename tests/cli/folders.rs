//! A folder of tree files is one project.

use crate::Sandbox;

fn file(id: &str, body: &str) -> String {
    format!(r#"<root BTCPP_format="4"><BehaviorTree ID="{id}">{body}</BehaviorTree></root>"#)
}

fn project(more: &[(&str, &str)]) -> Sandbox {
    let errand = file("Errand", r#"<SubTree ID="Fetch" count="2"/>"#);
    let fetch = file("Fetch", r#"<Repeat num_cycles="{count}"><SubTree ID="Grip"/></Repeat>"#);
    let grip = file("Grip", "<Script code='@held := 1'/>");
    let files = [
        ("bt/errand.xml", &*errand),
        ("bt/skills/fetch.XML", &fetch),
        ("bt/a_grip.xml", &grip),
        ("bt/package.xml", "<package><name>root</name></package>"),
        ("bt/install/COLCON_IGNORE", ""),
        ("bt/install/grip.xml", &file("Grip", "<AlwaysFailure/>")),
        ("s.yaml", "version: 1\ntree: bt\nscenarios: [{name: a, expect: {entries: {held: 1}}}]"),
    ];
    Sandbox::with(&[&files, more].concat())
}

#[test]
fn every_command_finds_subtrees_in_the_folder() {
    let sandbox = project(&[]);
    for (command, words) in [
        ("run bt --record r.jsonl", "held = 1"),
        ("run bt --tree Grip", "held = 1"),
        ("replay r.jsonl", "identical"),
        ("replay r.jsonl --against bt", "identical"),
        ("check bt --strict", "checked 3 files: 0 errors, 0 warnings"),
        ("trace bt --ticks 2", r#""held":1"#),
        ("verify bt --max-time 600", "holds"),
        ("bench bt --ticks 1", r#""nodes":4"#),
        ("show bt", "Script"),
        ("convert bt", "Errand"),
        ("test s.yaml", "1 passed"),
    ] {
        let run = sandbox.run(command);
        assert!(run.code == 0 && run.stdout.contains(words), "{command}: {run:?}");
        assert_eq!(run.stderr, "", "{command}");
    }
}

#[test]
fn a_choice_between_trees_is_never_guessed() {
    let run = project(&[("bt/rest.xml", &file("Rest", "<AlwaysSuccess/>"))]).run("run bt");
    assert!(run.code == 2 && run.stderr.contains("`Errand` in") && run.stderr.contains("--tree"));
    let twice = project(&[("bt/old.xml", &file("Grip", "<AlwaysFailure/>"))]);
    for (command, code) in [("run bt --tree Errand", 2), ("check bt", 1)] {
        let run = twice.run(command);
        assert!(run.code == code && run.stderr.contains("ambiguous-tree"), "{run:?}");
    }
}

#[test]
fn a_broken_file_stops_only_what_may_need_it() {
    let sandbox = project(&[("bt/draft.xml", "<root><BehaviorTree ID='Draft'>")]);
    assert_eq!(sandbox.run("run bt --tree Errand").code, 0);
    for (command, code) in [("run bt --tree Draft", 2), ("run bt", 2), ("check bt", 1)] {
        let run = sandbox.run(command);
        assert!(run.code == code && run.stderr.contains("draft.xml"), "{run:?}");
    }
}

#[test]
fn a_missions_main_file_comes_before_its_siblings() {
    let sandbox = Sandbox::with(&[
        ("tree/main.xml", &file("Main", r#"<SubTree ID="Nod"/>"#)),
        ("tree/nod.xml", &file("Nod", "<AlwaysSuccess/>")),
        ("tree/z_old.xml", &file("Main", "<AlwaysFailure/>")),
        ("scenarios/s.yaml", "version: 1\nmission: ..\nscenarios: [{name: a}]"),
    ]);
    for command in ["run .", "test .", "check . --strict"] {
        let run = sandbox.run(command);
        assert_eq!(run.code, 0, "{run:?}");
    }
}

#[test]
fn mocks_may_be_a_scenario_file_or_its_mocks() {
    let mocks = "mocks:\n  Lift: {delay: 300, script: 'heavy ? FAILURE : SUCCESS'}\n";
    let sandbox = Sandbox::with(&[
        ("t.xml", &file("Main", "<Lift/>")),
        (
            "s.yaml",
            &format!(
                "version: 1\ntree: t.xml\nentries: {{heavy: false}}\n{mocks}scenarios: [{{name: a}}]"
            ),
        ),
        ("m.yml", "Lift: [RUNNING, FAILURE]"),
        ("bad.yaml", "\nLift: DONE"),
    ]);
    for (options, code, words) in [
        ("s.yaml", 0, "SUCCESS after 0.30 s"),
        ("s.yaml --set heavy=true", 1, "FAILURE after 0.30 s"),
        ("m.yml", 1, "FAILURE after 0.01 s"),
        ("bad.yaml", 2, "bad.yaml:2"),
    ] {
        let run = sandbox.run(&format!("run t.xml --fast --mocks {options}"));
        assert!(run.code == code && (run.stdout.clone() + &run.stderr).contains(words), "{run:?}");
    }
    assert_eq!(sandbox.run("verify t.xml --mocks s.yaml --max-time 600").code, 0);
}

#[test]
fn a_finding_names_the_file_of_a_node_elsewhere() {
    let main = file(
        "Main",
        r#"<ReactiveFallback><SubTree ID="Nap"/><Sleep msec="1"/></ReactiveFallback>"#,
    );
    let nap = format!("\n\n{}", file("Nap", "<Sleep name='doze' msec='1'/>"));
    let run = Sandbox::with(&[("bt/m.xml", &main), ("bt/n.xml", &nap)]).run("check bt");
    assert!(run.stderr.contains("`doze` (bt/n.xml:3) before it halts `Sleep` (line 1)"), "{run:?}");
}

#[test]
fn one_file_never_replaces_the_helper_of_another() {
    let with_helper = |id, body| {
        let helper = format!(r#"<BehaviorTree ID="Helper">{body}</BehaviorTree></root>"#);
        file(id, r#"<SubTree ID="Helper"/>"#).replace("</root>", &helper)
    };
    let sandbox = Sandbox::with(&[
        ("m.xml", &file("Main", r#"<Sequence><SubTree ID="Up"/><SubTree ID="Down"/></Sequence>"#)),
        ("up.xml", &with_helper("Up", "<AlwaysSuccess/>")),
        ("down.xml", &with_helper("Down", "<AlwaysFailure/>")),
    ]);
    let run = sandbox.run("run .");
    assert!(run.code == 2 && run.stderr.contains("`Helper` in ./down.xml"), "{run:?}");
    assert_eq!(["Up", "Down"].map(|id| sandbox.run(&format!("run . --tree {id}")).code), [0, 1]);
}
