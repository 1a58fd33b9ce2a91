//! Scenarios that drive the simulated robot.

use std::fs;

use tickwood::Registry;
use tickwood_runtime::scenarios;
use tickwood_scenario::{Coverage, Suite};

fn failures(body: &str, keys: &str) -> Vec<String> {
    let tree = format!(r#"<root BTCPP_format="4"><BehaviorTree>{body}</BehaviorTree></root>"#);
    let files = [("tree/main.xml", &*tree), ("path/trajectory/0.csv", "0,0,0\n2,0,0\n")];
    let yaml = format!("{{version: 1, mission: ., scenarios: [{{name: a, {keys}}}]}}");
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files.into_iter().chain([("test.yaml", &*yaml)]) {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    let file = folder.path().join("test.yaml");
    let refusal = Suite::from_file(&file).unwrap_err().to_string();
    assert!(refusal.contains("tickwood_runtime::scenarios"), "{refusal}");

    let suite = scenarios::read(file).unwrap();
    let report = suite.scenarios().next().unwrap().run(&Registry::new(), &mut Coverage::default());
    report.unwrap().failures.into_iter().map(|failure| failure.message).collect()
}

const DRIVE: &str = r#"<FollowPath path_index="{move_index}"/>"#;

#[test]
fn the_robot_drives_to_the_end_of_its_path() {
    assert_eq!(failures(DRIVE, "expect: {pose: {x: 2, y: 0, theta: 0}, at_rest: true}"), [""; 0]);
    for elsewhere in ["{x: 1.9, y: 0}", "{x: 2, y: 0, theta: 1}"] {
        let failures = failures(DRIVE, &format!("expect: {{pose: {elsewhere}}}"));
        assert!(failures[0].starts_with("the robot is at x "), "{failures:?}");
    }
}

#[test]
fn a_scenario_can_put_an_obstacle_in_the_way() {
    let keys = "simulator: {obstacle.x: 1, obstacle.radius: 0.2}, expect: {status: FAILURE, pose: {x: 0.8, y: 0}}";
    assert_eq!(failures(DRIVE, keys), [""; 0]);
}

#[test]
fn a_robot_that_is_left_driving_is_not_at_rest() {
    let keys = "expect: {at_rest: true}";
    assert_eq!(
        failures(r#"<PublishVelocity linear_x="0.5" keep_command="true"/>"#, keys),
        ["the robot is still moving"]
    );
    let halted = format!(r#"<ForceSuccess><Timeout msec="800">{DRIVE}</Timeout></ForceSuccess>"#);
    assert_eq!(failures(&halted, keys), [""; 0]);
}
