//! What stops the simulated robot, and what the user is told.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use crate::Sandbox;
use crate::run::{mission, read};

const LEAVES: &str = "
Drive: {publish: /cmd_vel, type: geometry_msgs/msg/Twist}
Siren: {subscribe: /sirne, type: std_msgs/msg/Bool}
Started: {subscribe: /start, type: std_msgs/msg/Bool}
";

fn with_leaves(body: &str) -> Sandbox {
    let sandbox = mission(body);
    fs::write(sandbox.0.path().join("leaves.yaml"), LEAVES).unwrap();
    sandbox
}

fn distance(body: &str) -> f64 {
    let sandbox = with_leaves(body);
    let run = sandbox.run("run . --fast --poses poses.csv --ros-nodes leaves.yaml");
    assert_eq!((run.code, run.stderr.as_str()), (0, ""));
    read(&sandbox, "poses.csv").lines().last().unwrap().split(',').nth(1).unwrap().parse().unwrap()
}

#[test]
fn the_robot_drives_only_for_as_long_as_the_branch_that_set_its_velocity() {
    for go in [r#"<PublishVelocity linear_x="0.2"/>"#, r#"<Drive linear.x="0.2"/>"#] {
        let second = format!(r#"{go}<Sleep msec="1000"/>"#);
        let then_wait = |branch: String| {
            format!(
                r#"<Sequence><ForceSuccess>{branch}</ForceSuccess><Sleep msec="20000"/></Sequence>"#
            )
        };
        for body in [
            then_wait(format!(
                r#"<Timeout msec="1000"><Sequence>{go}<Sleep msec="9000"/></Sequence></Timeout>"#
            )),
            then_wait(format!("<Sequence>{second}<AlwaysFailure/></Sequence>")),
            format!("<Sequence>{second}</Sequence>"),
        ] {
            let driven = distance(&body);
            assert!((driven - 0.2).abs() < 0.02, "{driven} m: {body}");
        }
    }
}

#[test]
fn a_subscriber_names_a_topic_that_nobody_publishes() {
    let warning = "warning: `alarm` is waiting on `/sirne`, which nobody publishes\n";
    for (body, expected) in [
        (r#"<Siren name="alarm"/>"#, warning),
        (r#"<Siren name="alarm" message_timeout="100"/>"#, warning),
        (
            r#"<RetryUntilSuccessful num_attempts="-1"><Delay delay_msec="10"><Siren name="alarm" message_timeout="0"/></Delay></RetryUntilSuccessful>"#,
            warning,
        ),
        (r#"<Repeat num_cycles="-1"><Started fresh="true"/></Repeat>"#, ""),
    ] {
        let run = with_leaves(body).run("run . --fast --time-limit 20 --ros-nodes leaves.yaml");
        assert_eq!(run.stderr, expected, "{body}");
    }
}

#[test]
fn check_warns_of_a_guard_whose_silence_halts_nothing() {
    for (condition, is_warned) in [
        (r#"<Inverter><Siren max_age="500"/></Inverter>"#, true),
        (r#"<Siren max_age="500" message_timeout="0"/>"#, false),
        (r#"<Timeout msec="50"><Siren max_age="500"/></Timeout>"#, false),
    ] {
        let sandbox = with_leaves(&format!("<WhileDoElse>{condition}<Started/></WhileDoElse>"));
        let run = sandbox.run("check tree/main.xml --ros-nodes leaves.yaml");
        assert_eq!(run.stderr.contains("guard-waits"), is_warned, "{condition}: {run:?}");
    }
}

#[test]
fn check_suggests_max_age_on_a_reactive_guard() {
    let work = r#"<Sleep msec="1"/>"#;
    let forced = |ports: &str| {
        format!(
            "<ReactiveSequence><ForceSuccess><Siren {ports}/></ForceSuccess>{work}</ReactiveSequence>"
        )
    };
    for (body, is_suggested) in [
        (forced(""), true),
        (forced(r#"message_timeout="0" message="{siren}""#), true),
        (forced(r#"message_timeout="0""#), false),
        (format!("<ReactiveSequence><Inverter><Siren/></Inverter>{work}</ReactiveSequence>"), true),
        (format!("<WhileDoElse><Siren/>{work}</WhileDoElse>"), true),
        (format!(r#"<ReactiveSequence><Siren max_age="500"/>{work}</ReactiveSequence>"#), false),
        ("<ReactiveSequence><AlwaysSuccess/><Siren/></ReactiveSequence>".into(), false),
        (format!("<Sequence><Siren/>{work}</Sequence>"), false),
    ] {
        let run = with_leaves(&body).run("check tree/main.xml --ros-nodes leaves.yaml");
        assert_eq!(run.stderr.contains("give it `max_age`"), is_suggested, "{body}: {run:?}");
    }
}

#[cfg(unix)]
#[test]
fn a_recording_to_a_stalled_disk_stops_and_the_tree_goes_on() {
    let busy = r#"<Repeat num_cycles="40000"><AlwaysSuccess/></Repeat>"#;
    let sandbox = mission(busy);
    let disk = sandbox.0.path().join("disk");
    assert!(Command::new("mkfifo").arg(&disk).status().unwrap().success());
    let _unread = File::options().read(true).write(true).open(&disk).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_tickwood"));
    command.args(["run", ".", "--record", "disk"]).current_dir(sandbox.0.path());
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut warnings = BufReader::new(child.stderr.take().unwrap()).lines().map(Result::unwrap);
    assert!(warnings.any(|line| line.ends_with("disk stopped: the disk fell 16384 ticks behind")));
    let output = child.wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(3));
    assert!(String::from_utf8_lossy(&output.stdout).starts_with("SUCCESS after "));
}
