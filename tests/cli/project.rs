//! `tickwood new`, and the project file.

use std::os::unix::fs::PermissionsExt;

use crate::run::tree;
use crate::{Finished, Sandbox};

const TWO_TREES: &str = r#"<root BTCPP_format="4">
  <BehaviorTree ID="Guarded"><Sequence><ScriptCondition code="charge > 0.5"/><Drive speed="1"/></Sequence></BehaviorTree>
  <BehaviorTree ID="Other"><AlwaysSuccess/></BehaviorTree>
</root>"#;
const DRIVE: &str = "Drive: {publish: /speed, type: robot_msgs/msg/Speed}";

/// A project in `robot/` that needs its file's every key, with these lines added.
fn project(more: &str) -> Sandbox {
    let file = format!(
        "version: 1\ntrees: bt\nmain: Guarded\nros_nodes: nodes.yaml\ninterfaces: [types]\n\
         entries: {{charge: 0.9}}\n{more}"
    );
    Sandbox::with(&[
        ("robot/tickwood.yaml", &file),
        ("robot/bt/all.xml", TWO_TREES),
        ("robot/nodes.yaml", DRIVE),
        ("robot/types/robot_msgs/msg/Speed.msg", "float64 speed"),
        ("elsewhere/t.xml", &tree("<Drive/>")),
    ])
}

#[track_caller]
fn assert_says(run: &Finished, code: i32, text: &str) {
    assert!(
        run.code == code && (run.stdout.contains(text) || run.stderr.contains(text)),
        "{run:?}"
    );
}

#[test]
fn a_new_project_passes_every_command_without_arguments() {
    let sandbox = Sandbox::with(&[]);
    assert_eq!(sandbox.run("new fetch").code, 0);
    for folder in ["fetch", "fetch/path/trajectory"] {
        for (command, result) in [
            ("check --strict", "1 file: 0 errors, 0 warnings"),
            ("test --min-coverage 100", "1 passed"),
            ("verify", "`to_home` starts only after `to_shelf`"),
            ("run --fast", "SUCCESS after"),
            ("show", "to_shelf"),
        ] {
            let run = sandbox.run_from(folder, command);
            assert_says(&run, 0, result);
            assert_eq!(run.stderr, "", "{command}");
        }
    }
}

#[test]
fn new_replaces_no_file_and_writes_none_if_one_is_taken() {
    let sandbox = Sandbox::with(&[("mine/tree/main.xml", "mine")]);
    assert_says(&sandbox.run("new mine"), 2, "exists already");
    let folder = sandbox.0.path().join("mine");
    assert_eq!(std::fs::read_to_string(folder.join("tree/main.xml")).unwrap(), "mine");
    assert_eq!(folder.read_dir().unwrap().count(), 1);
}

#[test]
fn without_a_project_a_command_needs_a_path() {
    let sandbox = Sandbox::with(&[("t.xml", &tree("<AlwaysSuccess/>"))]);
    for command in ["check", "test", "verify", "run", "show", "bench", "trace --ticks 1"] {
        assert_says(&sandbox.run(command), 2, "tickwood new NAME");
    }
}

#[test]
fn every_command_takes_the_nodes_of_the_file() {
    let sandbox = project("");
    for (command, result) in [
        ("check --strict", "0 warnings"),
        ("run --fast", "SUCCESS after"),
        ("trace --ticks 1", r#""status":"SUCCESS""#),
        ("bench --ticks 1", r#""charge":0.9"#),
        ("verify", "holds"),
        ("models --no-builtin", r#"ID="Drive""#),
        ("schema", r#"name="Drive""#),
        ("interface robot_msgs/msg/Speed", "speed"),
    ] {
        assert_says(&sandbox.run_from("robot", command), 0, result);
        assert_says(&sandbox.run(&format!("{command} --project robot")), 0, result);
    }
}

#[test]
fn the_project_is_that_of_the_path_and_not_of_the_current_folder() {
    let sandbox = project("");
    for path in ["robot", "robot/tickwood.yaml", "robot/bt", "robot/bt/all.xml --tree Guarded"] {
        assert_says(&sandbox.run(&format!("run --fast {path}")), 0, "charge = 0.9");
    }
    assert_says(&sandbox.run_from("robot", "check ../elsewhere"), 0, "unknown-node");
    assert_says(&sandbox.run("check robot --no-project"), 0, "unknown-node");
    assert_says(&sandbox.run("check robot elsewhere"), 2, "not in the same project");
    assert_says(&sandbox.run("check robot elsewhere --project robot"), 0, "0 warnings");
}

#[test]
fn a_file_in_a_folder_that_all_users_share_is_not_read() {
    let sandbox = Sandbox::with(&[
        ("tmp/tickwood.yaml", "version: 1\nplugins: [./planted.so]"),
        ("tmp/mine/t.xml", &tree("<AlwaysSuccess/>")),
    ]);
    assert_says(&sandbox.run("check tmp/mine"), 2, "planted.so");
    let shared = std::fs::Permissions::from_mode(0o1777);
    std::fs::set_permissions(sandbox.0.path().join("tmp"), shared).unwrap();
    assert_says(&sandbox.run("check tmp/mine"), 0, "0 errors");
}

#[test]
fn an_option_wins_over_the_file_and_the_file_over_the_environment() {
    let sandbox = project("distro: lyrical");
    assert_says(&sandbox.run("run robot --fast --set charge=0.1"), 1, "charge = 0.1");
    assert_says(&sandbox.run("run robot --fast --ros-nodes robot/nodes.yaml"), 0, "SUCCESS");
    std::fs::write(
        sandbox.0.path().join("m.yaml"),
        "entries: {charge: 0.2}\nmocks: {Drive: SUCCESS}",
    )
    .unwrap();
    assert_says(&sandbox.run("run robot --fast --mocks m.yaml"), 1, "charge = 0.2");
    let is_lyrical = |options: &str| {
        let run = sandbox.run_in("humble", &format!("models --project robot{options}"));
        run.stdout.contains("PersistentSequence")
    };
    assert!(is_lyrical("") && !is_lyrical(" --distro jazzy"));
}

#[test]
fn a_goal_on_the_command_line_replaces_the_files() {
    let sandbox = Sandbox::with(&[
        ("tickwood.yml", "version: 1\ndistro: jazzy\nentries: {goal: 9;9;0}"),
        ("t.xml", &tree(r#"<NavigateToPose goal="{goal}"/>"#)),
    ]);
    assert_eq!(sandbox.run("run --fast --goal 1;0;0 --poses p.csv").code, 0);
    let poses = std::fs::read_to_string(sandbox.0.path().join("p.csv")).unwrap();
    let x: f64 = poses.lines().last().unwrap().split(',').nth(1).unwrap().parse().unwrap();
    assert!((x - 1.0).abs() < 0.1, "{x}");
}

#[test]
fn properties_add_up_and_belong_to_the_main_tree() {
    let sandbox = project("verify:\n  invariant: charge > 0.3\n  input: {charge: [0.4, 0.9]}");
    let both = sandbox.run("verify robot --invariant charge<1");
    assert_says(&both, 0, "`charge > 0.3` is true after every tick\n  - `charge<1`");
    assert_says(&sandbox.run("verify robot --input charge=0.1"), 1, "`charge > 0.3` is false");
    assert_says(&sandbox.run("verify robot/bt/all.xml --tree Guarded"), 0, "charge > 0.3");
    let other = sandbox.run("verify robot --tree Other");
    assert_says(&other, 0, "is about another tree");
    assert!(!other.stdout.contains("charge"), "{other:?}");
}

#[test]
fn scenarios_and_check_know_the_projects_models_and_given_entries() {
    let sandbox = Sandbox::with(&[
        ("tickwood.yaml", "version: 1\ntrees: t.xml\nscenarios: .\nmodels: m.xml\ngiven: [bay]"),
        ("t.xml", &tree(r#"<Dock bay="{bay}" sped="1"/>"#)),
        (
            "m.xml",
            r#"<root><TreeNodesModel><Action ID="Dock"><input_port name="bay"/><input_port name="speed"/></Action></TreeNodesModel></root>"#,
        ),
        (
            "s.yaml",
            "version: 1\ntree: t.xml\nentries: {bay: 1}\nmocks: {Dock: SUCCESS}\nscenarios: [{name: a}]",
        ),
    ]);
    assert_says(&sandbox.run("test"), 0, "did you mean `speed`");
    let check = sandbox.run("check");
    assert_says(&check, 0, "did you mean `speed`");
    assert_says(&check, 0, "1 warning\n");
}

#[test]
fn a_faulty_file_is_refused_with_its_line() {
    for (text, line, cause) in [
        ("", 1, "version"),
        ("trees: .", 1, "needs `version: 1`"),
        ("version: 2\nlater: key", 1, "project files of version 1"),
        ("version: 1\nplugin: a", 2, "`plugin`"),
        ("version: 1\ndistro: jazy", 2, "expected humble"),
        ("version: 1\nros_nodes: [gone.yaml]", 2, "gone.yaml"),
        ("version: 1\nentries: {a:1}", 2, "space after the colon"),
        ("version: 1\nverify:\n  exclusive: [A, B]", 3, "[[Dock, Patrol]]"),
        ("version: 1\nverify:\n  only_after: [[A, B, C]]", 3, "two names"),
        ("version: 1\nverify:\n  input:\n    a: 1, 2", 4, "a list of values"),
        ("version: 1\nverify:\n  max_time: 0", 3, "positive"),
    ] {
        let run = Sandbox::with(&[("tickwood.yaml", text)]).run("check");
        assert_says(&run, 2, cause);
        assert_says(&run, 2, &format!("tickwood.yaml:{line}:"));
    }
}

#[test]
fn a_key_without_a_value_counts_as_left_out() {
    let file = "version: 1\ntrees:\nplugins:\nmodels:\nentries:\ndistro:\nverify:\n  exclusive:\n  mocks:\n";
    let sandbox = Sandbox::with(&[("tickwood.yaml", file), ("t.xml", &tree("<AlwaysSuccess/>"))]);
    assert_says(&sandbox.run("verify"), 0, "holds");
}
