use rustix::fs::{XattrFlags, setxattr};

use crate::Sandbox;
use crate::plan::{PLAN, rooms};

fn tree(body: &str) -> String {
    format!(r#"<root BTCPP_format="4"><BehaviorTree ID="T">{body}</BehaviorTree></root>"#)
}

fn moving(body: &str) -> Sandbox {
    rooms(&[("trees/Move.xml", &tree(body))])
}

fn resting_place(stdout: &str) -> (f64, f64) {
    let (_, pose) = stdout.split_once("; the simulated robot is at ").expect(stdout);
    let mut numbers = pose.split(", ").map(|number| number.parse().unwrap());
    (numbers.next().unwrap(), numbers.next().unwrap())
}

#[test]
fn trees_that_keep_to_the_plan_lose_no_time() {
    let run = moving(r#"<Sleep msec="5000"/>"#).run("plan d p --plan plan --trees trees --fast");
    assert!(run.code == 0 && run.stdout.starts_with(PLAN), "{run:?}");
}

#[test]
fn a_tree_gets_its_arguments_and_takes_its_own_time() {
    let body = r#"<Sequence><Script code="ms := arg1 == 'b' ? 7003 : 12"/>
        <Sleep msec="{ms}"/></Sequence>"#;
    let run = moving(body).run("plan d p --plan plan --trees trees --fast");
    let expected = "0.000: (move a b)  [7.003]\n7.004: (move b c)  [0.012]\n";
    assert!(run.code == 0 && run.stdout.starts_with(expected), "{run:?}");
}

#[test]
fn a_failing_tree_fails_its_step_and_is_replanned_as_often_as_allowed() {
    let sandbox = moving(r#"<ScriptCondition code="arg1 != 'c'"/>"#);
    let run = sandbox.run("plan d p --trees trees --fast --replan 2");
    assert_eq!((run.code, run.stdout.matches("; failed: ").count()), (1, 3), "{run:?}");
    assert!(run.stderr.contains("(move b c), failed: BTAction behavior tree returned FAILURE"));
    assert!(run.stdout.contains("; state:\n;   (at b)\n"), "{run:?}");
}

#[test]
fn a_missing_or_broken_tree_is_refused_before_anything_starts() {
    for (file, body, cause) in [
        ("trees/mvoe.xml", "<AlwaysSuccess/>", "trees/move.xml is missing"),
        ("trees/move.xml", "<Teleport/>", "Teleport"),
        ("other/move.xml", "<AlwaysSuccess/>", "cannot read the folder trees"),
    ] {
        let run = rooms(&[(file, &tree(body))]).run("plan d p --trees trees --fast");
        assert!(run.code == 2 && run.stderr.contains(cause), "{run:?}");
        assert!(!run.stderr.contains("started"), "{run:?}");
    }
}

#[test]
fn mocks_stand_in_for_a_teams_own_leaves() {
    let mocks = r#"{"Teleport": {"statuses": ["SUCCESS"], "delay": 250}}"#;
    let sandbox = rooms(&[("trees/move.xml", &tree("<Teleport/>")), ("mocks.json", mocks)]);
    let run = sandbox.run("plan d p --trees trees --mocks mocks.json --fast");
    assert!(run.code == 0 && run.stdout.contains("2 steps done in 0.501 s"), "{run:?}");
}

#[test]
fn declared_leaves_reach_the_simulator() {
    let nodes = "Drive: {action: follow_path, type: rogi_msgs/action/FollowPath}";
    let sandbox = rooms(&[
        ("trees/move.xml", &tree(r#"<Drive path_index="0"/>"#)),
        ("trees/path/trajectory/0.csv", "0,0,0\n1,0,0\n"),
        ("nodes.yaml", nodes),
    ]);
    let run = sandbox.run("plan d p --trees trees --ros-nodes nodes.yaml --fast");
    assert!(run.code == 0 && (resting_place(&run.stdout).0 - 1.0).abs() < 0.05, "{run:?}");
    assert_eq!(sandbox.run("plan d p --ros-nodes nodes.yaml --fast").code, 2);
}

#[test]
fn ros_and_simulation_are_never_mixed() {
    assert_eq!(rooms(&[]).run("plan d p --ros --fast").code, 2);
    assert_eq!(rooms(&[]).run("plan d p --fast --ros-args -r __ns:=/a").code, 2);
}

#[test]
#[cfg(unix)]
fn the_delivery_example_drives_the_robot_round_and_home() {
    let sandbox = Sandbox::with(&[]);
    let example = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/delivery");
    std::os::unix::fs::symlink(example, sandbox.0.path().join("d")).unwrap();
    let run = sandbox.run("plan d/domain.pddl d/problem.pddl --trees d/tree --fast");
    assert!(run.code == 0 && run.stdout.contains("; goal reached: 9 steps"), "{run:?}");
    let (x, y) = resting_place(&run.stdout);
    assert!(x.hypot(y) < 0.02, "{run:?}");
}

#[test]
fn a_cancelled_move_stops_the_robot_on_its_way() {
    let (xml, path) = (tree(r#"<FollowPath path_index="0"/>"#), "0,0,0\n20,0,0\n");
    let sandbox = rooms(&[("trees/move.xml", &xml), ("trees/path/trajectory/0.csv", path)]);
    let run = sandbox.run("plan d p --trees trees --fast --step-timeout 3");
    assert!(run.code == 1 && run.stderr.contains("still running after 3s"), "{run:?}");
    assert!((2.5..3.5).contains(&resting_place(&run.stdout).0), "{run:?}");
}

#[test]
fn a_tree_finds_its_subtrees_in_the_folder() {
    let skill = tree(r#"<Sleep msec="5000"/>"#).replace(r#"ID="T""#, r#"ID="Roll""#);
    let sandbox = rooms(&[
        ("trees/Move.xml", &tree(r#"<SubTree ID="Roll"/>"#)),
        ("trees/skills/roll.xml", &skill),
    ]);
    let run = sandbox.run("plan d p --plan plan --trees trees --fast");
    assert!(run.code == 0 && run.stdout.starts_with(PLAN), "{run:?}");
}

#[test]
fn only_a_schedule_replaces_a_plan_and_only_one_that_it_wrote() {
    let sandbox = rooms(&[("mine.txt", "; the short way\n(move a b)\n"), ("saved.txt", PLAN)]);
    let mark = setxattr(sandbox.0.path(), "user.test", b"", XattrFlags::empty());
    for (output, code) in [
        ("--executed saved.txt", if mark.is_ok() { 2 } else { 0 }),
        ("--executed mine.txt", 2),
        ("--executed ran.txt", 0),
        ("--executed ran.txt", 0),
        ("--gantt ran.txt", 2),
    ] {
        let run = sandbox.run(&format!("plan d p --plan plan --fast {output}"));
        assert_eq!(run.code, code, "{output}: {run:?}");
    }
}

#[test]
fn check_and_the_domain_find_the_faults_of_a_fact() {
    let sandbox = moving(r#"<AssertFact fact="(att {ag1})"/>"#);
    let run = sandbox.run("plan d p --trees trees --dry-run");
    assert!(run.code == 2 && run.stderr.contains("unknown predicate `att`"), "{run:?}");
    let run = sandbox.run("check trees/Move.xml --given arg1 --strict");
    assert!(run.code == 1 && format!("{run:?}").contains("`ag1` is read here"), "{run:?}");
}
