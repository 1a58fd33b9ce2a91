//! `tickwood run`

use std::fs;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use tickwood_motion::{Mission, Pose};

use crate::Sandbox;

pub(crate) fn tree(body: &str) -> String {
    format!(r#"<root BTCPP_format="4"><BehaviorTree ID="Main">{body}</BehaviorTree></root>"#)
}

/// A sandbox that is a mission's folder, in which path 0 is 3 m long and path 1 is a kilometre.
pub(crate) fn mission(body: &str) -> Sandbox {
    Sandbox::with(&[
        ("tree/main.xml", &tree(body)),
        ("path/trajectory/0.csv", "0,0,0\n3,0,0\n"),
        ("path/trajectory/1.csv", "0,0,0\n1000,0,0\n"),
    ])
}

/// A sandbox with a copy of the example in `relay`.
pub(crate) fn example() -> Sandbox {
    fn copy(from: &Path, to: &Path) {
        if from.is_file() {
            fs::copy(from, to).unwrap();
            return;
        }
        fs::create_dir(to).unwrap();
        for name in from.read_dir().unwrap().map(|entry| entry.unwrap().file_name()) {
            copy(&from.join(&name), &to.join(&name));
        }
    }
    let sandbox = Sandbox::with(&[]);
    copy(
        &Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/relay"),
        &sandbox.0.path().join("relay"),
    );
    sandbox
}

pub(crate) fn read(sandbox: &Sandbox, file: &str) -> String {
    fs::read_to_string(sandbox.0.path().join(file)).unwrap()
}

/// Starts `tickwood`, and returns once `file` has grown past `size` bytes.
pub(crate) fn start(sandbox: &Sandbox, arguments: &str, file: &str, size: u64) -> Child {
    let mut command = Command::new(env!("CARGO_BIN_EXE_tickwood"));
    command.args(arguments.split(' ')).current_dir(sandbox.0.path()).stdout(Stdio::piped());
    let (mut child, started) = (command.spawn().unwrap(), Instant::now());
    while !sandbox.0.path().join(file).metadata().is_ok_and(|file| file.len() > size) {
        if started.elapsed() > Duration::from_secs(120) {
            child.kill().unwrap();
        }
        assert_eq!(child.try_wait().unwrap(), None, "{file} stayed short");
        std::thread::sleep(Duration::from_millis(10));
    }
    child
}

fn track(sandbox: &Sandbox) -> Vec<Pose> {
    let text = read(sandbox, "poses.csv");
    let rows = text.strip_prefix("t,x,y,theta\n").unwrap().lines();
    let pose = |(step, row): (usize, &str)| {
        let (time, pose) = row.split_once(',').unwrap();
        assert!((time.parse::<f64>().unwrap() - step as f64 * 0.01).abs() < 1e-9);
        pose.replace(',', ";").parse().unwrap()
    };
    rows.enumerate().map(pose).collect()
}

/// The robot had got up to speed, and has braked.
#[track_caller]
fn assert_has_stopped(sandbox: &Sandbox) {
    let track = track(sandbox);
    let speeds: Vec<f64> =
        track.windows(2).map(|pair| pair[0].distance_to(pair[1]) * 100.0).collect();
    assert!(speeds.iter().any(|&speed| speed > 0.4) && speeds[speeds.len() - 1] < 0.03);
}

#[test]
fn the_example_ends_every_path_within_a_centimetre_and_a_degree() {
    let sandbox = example();
    let run = sandbox.run("run relay --fast --poses poses.csv --plot plot.svg");
    assert_eq!((run.code, run.stderr.as_str()), (0, ""));
    assert_eq!(run.stdout.matches("arrived").count(), 12, "{}", run.stdout);
    assert!(run.stdout.contains("cancelled") && run.stdout.contains("score = 3\nSUCCESS after "));

    // The poses are judged on their own: the robot all but stands at each end, in order.
    let mission = Mission::load(&sandbox.0.path().join("relay"), None).unwrap();
    let track = track(&sandbox);
    let mut stops = track.windows(2).filter(|pair| pair[0].distance_to(pair[1]) < 0.0005);
    for index in [0, 1, 2, 3, 4, 5, 6, 8, 7, 9, 10, 11] {
        let end = *mission.paths.get(index).unwrap().last().unwrap();
        let is_there = |pose: Pose| {
            pose.distance_to(end) < 0.01 && pose.turn_to(end).abs() < 1f64.to_radians()
        };
        assert!(stops.any(|pair| is_there(pair[1])), "path {index}");
    }

    let again = sandbox.run("run relay --fast --poses again.csv --plot again.svg");
    assert_eq!(again.stdout, run.stdout);
    assert!(read(&sandbox, "again.csv") == read(&sandbox, "poses.csv"));
    assert!(read(&sandbox, "again.svg") == read(&sandbox, "plot.svg"));
    assert!(read(&sandbox, "plot.svg").contains("Final approach"));
}

#[test]
fn a_lone_tree_runs_on_the_real_clock_and_shows_its_entries() {
    let body = r#"<Sequence><Sleep msec="30"/><ComputeDistance pose_a="0;0" pose_b="{goal}" distance="{d}"/></Sequence>"#;
    let run = Sandbox::with(&[("t.xml", &tree(body))]).run("run t.xml --set goal=3;4");
    assert_eq!((run.code, run.stderr.as_str()), (0, ""));
    assert!(run.stdout.starts_with("d = 5.0\ngoal = \"3;4;0\"\nSUCCESS after "), "{}", run.stdout);
}

#[test]
fn a_file_in_the_tree_folder_has_the_missions_paths_and_move_index() {
    let sandbox = mission(r#"<FollowPath path_index="{move_index}"/>"#);
    assert_eq!(sandbox.run("run tree/main.xml --fast").code, 0);
    let run = sandbox.run("run . --fast --set move_index=5");
    assert_eq!(run.code, 1);
    for text in [&run.stdout, &run.stderr] {
        assert!(
            text.contains("rejected: there is no path 5; the paths are numbered 0-1"),
            "{text}"
        );
    }
    assert!(run.stdout.ends_with("FAILURE after 0.01 s\n"), "{}", run.stdout);
}

#[test]
fn a_subtrees_index_of_no_path_is_reported_unless_it_is_overwritten() {
    for (first, is_reported) in [
        ("", true),
        (r#"<Script code="leg := 0"/>"#, false),
        (r#"<SetBlackboard output_key="leg" value="0"/>"#, false),
    ] {
        let sandbox = mission(r#"<SubTree ID="Go" leg="4"/>"#);
        let go =
            tree(&format!(r#"<Sequence>{first}<FollowPath path_index="{{leg}}"/></Sequence>"#));
        fs::write(sandbox.0.path().join("tree/go.xml"), go.replace("Main", "Go")).unwrap();
        let run = sandbox.run("run . --fast");
        assert_eq!(run.stderr.contains("will fail: there is no path 4"), is_reported, "{run:?}");
        assert_eq!(run.code, i32::from(is_reported), "{run:?}");
    }
}

#[test]
fn a_literal_index_of_no_path_is_reported_before_anything_moves() {
    let sandbox =
        mission(r#"<Sequence><FollowPath path_index="0"/><FollowPath path_index="4"/></Sequence>"#);
    let early = sandbox.run("run . --fast --time-limit 0.01");
    assert!(early.stderr.contains("`FollowPath` will fail: there is no path 4"), "{early:?}");
    fs::write(sandbox.0.path().join("path/trajectory/4.csv"), "x,y,theta\n").unwrap();
    let run = sandbox.run("run . --fast");
    assert!(run.stderr.contains("will fail: path 4 has no points"), "{run:?}");
    assert!(run.code == 1 && run.stdout.contains("rejected"), "{run:?}");
}

#[test]
fn an_error_names_its_node_and_stops_the_robot() {
    for driver in [r#"<FollowPath path_index="1"/>"#, r#"<PublishVelocity linear_x="0.5"/>"#] {
        let fault = r#"<Delay delay_msec="1000"><Script name="oops" code="a = b"/></Delay>"#;
        let sandbox = mission(&format!("<Parallel>{driver}{fault}</Parallel>"));
        let run = sandbox.run("run . --fast --poses poses.csv");
        assert_eq!(run.code, 3);
        assert!(
            run.stderr.contains("main.xml:1:") && run.stderr.contains("oops"),
            "{}",
            run.stderr
        );
        assert!(run.stdout.ends_with("halted by an error after 1.00 s\n"), "{}", run.stdout);
        assert_has_stopped(&sandbox);
    }
}

#[test]
fn the_time_limit_halts_the_tree_and_stops_the_robot() {
    let sandbox = mission(r#"<FollowPath path_index="1"/>"#);
    let run = sandbox.run("run . --fast --poses poses.csv --time-limit 2");
    assert_eq!(run.code, 1);
    assert!(
        run.stdout.contains("cancelled\nwhy: `")
            && run.stdout.contains("` was halted at 2.000 s (")
            && run.stdout.ends_with("halted at the time limit after 2.00 s\n"),
        "{}",
        run.stdout
    );
    assert_has_stopped(&sandbox);
}

#[test]
fn a_tree_that_leaves_the_robot_driving_ends_with_a_warning() {
    let run =
        mission(r#"<PublishVelocity linear_x="0.5" keep_command="true"/>"#).run("run . --fast");
    assert_eq!(run.code, 0);
    assert_eq!(run.stderr, "warning: the robot is left driving, at 0.5 m/s and 0 rad/s\n");
}

#[cfg(unix)]
#[test]
fn a_signal_halts_the_tree_and_stops_the_robot() {
    let publish =
        r#"<Sequence><PublishVelocity linear_x="0.5"/><Sleep msec="1000000000"/></Sequence>"#;
    let follow = r#"<FollowPath path_index="1"/>"#;
    let mut cases = vec![("INT", follow, ""), ("TERM", publish, " --fast")];
    // Under `nohup` every child ignores a hangup, and so must tickwood.
    let hung_up = Command::new("sh").args(["-c", "kill -s HUP $$"]).status().unwrap();
    if cfg!(target_os = "linux") && !hung_up.success() {
        cases.push(("HUP", follow, ""));
    }
    for (signal, body, pace) in cases {
        let sandbox = mission(body);
        let child = start(&sandbox, &format!("run . --poses poses.csv{pace}"), "poses.csv", 4000);
        let kill = format!("kill -s {signal} {}", child.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
        let output = child.wait_with_output().unwrap();
        assert_eq!(output.status.code(), Some(130));
        assert!(String::from_utf8_lossy(&output.stdout).contains("interrupted after "));
        assert_has_stopped(&sandbox);
    }
}

#[test]
fn bad_input_is_refused_and_replaces_no_file() {
    let sandbox = mission(r#"<FollowPath path_index="{move_index}"/>"#);
    fs::write(sandbox.0.path().join("kept"), "precious").unwrap();
    for (arguments, cause) in [
        (". --fast --ros", "cannot be used with"),
        (". --cancel-timeout 1", "--ros"),
        ("absent.xml", "absent.xml"),
        ("path", "main.xml"),
        (". --profile moon", "no profile `moon`"),
        (". --set move_index=two --poses kept", "move_index=two"),
        (". --set move_index=two --record kept", "move_index=two"),
        (". --poses kept --plot kept", "would be overwritten"),
        (". --poses path/trajectory/0.csv", "would be overwritten"),
        (". --record tree/main.xml", "would be overwritten"),
        (". --poses kept --plot no/such/folder.svg", "cannot write"),
    ] {
        let run = sandbox.run(&format!("run {arguments}"));
        assert_eq!((run.code, run.stdout.as_str()), (2, ""), "{arguments}");
        assert!(run.stderr.contains(cause), "{arguments}: {}", run.stderr);
    }
    fs::write(sandbox.0.path().join("path/trajectory/2.csv"), "0,0,0\n1,NaN,0\n2,0,0\n").unwrap();
    let run = sandbox.run("run . --poses kept");
    assert!(run.code == 2 && run.stderr.contains("2.csv:2: y is `NaN`"), "{run:?}");
    assert_eq!(read(&sandbox, "kept"), "precious");
}

#[test]
fn leaving_out_a_part_of_a_path_is_a_warning_unless_it_resumes() {
    let follow = r#"<FollowPath path_index="0"/>"#;
    let resume = format!(r#"<Fallback><Timeout msec="2000">{follow}</Timeout>{follow}</Fallback>"#);
    let resumed = mission(&resume).run("run . --fast");
    assert_eq!((resumed.code, resumed.stderr.as_str()), (0, ""));

    let twice = mission(&format!("<Sequence>{follow}{follow}</Sequence>")).run("run . --fast");
    assert!(twice.stderr.contains("already driven path 0, and stays at its end"), "{twice:?}");

    let misplaced = mission(follow);
    fs::write(misplaced.0.path().join("initial_pose.yaml"), "initial_pose: {x: 3}").unwrap();
    let returned = misplaced.run("run . --fast");
    assert!(returned.stderr.contains("end of path 0, and first drives 3.00 m"), "{returned:?}");

    let onward = mission(&format!(r#"<Sequence>{follow}<FollowPath path_index="1"/></Sequence>"#));
    let joined = onward.run("run . --fast --time-limit 5");
    assert!(joined.stderr.contains("start of path 1, and skips its first 3.00 m"), "{joined:?}");
}
