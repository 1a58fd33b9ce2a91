//! `Finally`, in each command that runs a tree.

use std::io::{BufRead, BufReader, Read};
use std::process::{Command, Stdio};
use std::time::Duration;

use crate::plan::rooms;
use crate::run::{mission, tree};

const BACK_UP: &str =
    r#"<Sequence><FollowPath path_index="0"/><Script code="parked := 1"/></Sequence>"#;

#[test]
fn a_run_ends_only_after_its_clean_up_and_replays() {
    for (work, code) in [(r#"<Sleep msec="9000"/>"#, 1), (r#"<Script code="a = b"/>"#, 3)] {
        let sandbox = mission(&format!(r#"<Finally timeout="60s">{work}{BACK_UP}</Finally>"#));
        let run = sandbox.run("run . --fast --time-limit 1 --record run.jsonl");
        assert!(run.code == code && run.stdout.contains("parked = 1"), "{run:?}");
        let replay = sandbox.run("replay run.jsonl");
        assert!(
            replay.stdout.starts_with("identical") && replay.stdout.contains("halted"),
            "{replay:?}"
        );
    }
}

#[test]
fn a_trace_shows_the_ticks_of_a_clean_up_after_its_halt() {
    let sandbox = mission(r#"<Finally><Sleep msec="900"/><Sleep msec="10"/></Finally>"#);
    let run = sandbox.run("trace tree/main.xml --ticks 1");
    let status = |line| serde_json::from_str::<serde_json::Value>(line).unwrap()["status"].clone();
    let statuses: Vec<_> = run.stdout.lines().map(status).collect();
    assert_eq!(statuses, ["RUNNING", "HALTED", "RUNNING", "HALTED"], "{run:?}");
}

#[test]
fn a_plan_waits_for_the_clean_up_of_a_cancelled_step() {
    let body = r#"<Finally timeout="4s"><Sleep msec="9000"/><Sleep msec="5000"/></Finally>"#;
    let run = rooms(&[("trees/move.xml", &tree(body))])
        .run("plan d p --plan plan --trees trees --fast --step-timeout 1");
    assert!(run.code == 1 && run.stderr.contains("timed out after 4s"), "{run:?}");
}

#[cfg(unix)]
#[test]
fn a_signal_lets_the_clean_up_drive_and_a_second_one_cuts_it_short() {
    for (path, signals) in [(2, 1), (1, 2)] {
        let sandbox = mission(&format!(
            r#"<Finally timeout="900s"><Sleep name="work" msec="900000"/>
                 <FollowPath name="park" path_index="{path}" _onSuccess="parked := 1"/></Finally>"#
        ));
        std::fs::write(sandbox.0.path().join("path/trajectory/2.csv"), "0,0,0\n0.1,0,0\n").unwrap();
        let mut command = Command::new(env!("CARGO_BIN_EXE_tickwood"));
        command.args(["run", ".", "--log", "-"]).current_dir(sandbox.0.path());
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let mut stdout = BufReader::new(child.stdout.take().unwrap());
        for (node, pause) in [("work", 0), ("park", 300)].into_iter().take(signals) {
            assert!(stdout.by_ref().lines().any(|line| line.unwrap().contains(node)));
            std::thread::sleep(Duration::from_millis(pause));
            assert!(Command::new("kill").arg(child.id().to_string()).status().unwrap().success());
        }
        let rest = std::io::read_to_string(stdout).unwrap();
        let ending = (child.wait().unwrap().code(), rest.contains("parked = 1"));
        assert_eq!(ending, (Some(130), signals == 1), "{rest}");
    }
}
