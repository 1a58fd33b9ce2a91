//! What users stored with version 0.1.0 still opens. That version wrote the `run.*` files of
//! `stored/`, so never make them anew.

use std::path::Path;

use tickwood::Status;
use tickwood_monitor::LogFile;

use crate::{Finished, Sandbox};

const STORED: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cli/stored");

/// A copy, since SQLite may write beside a file that it reads.
fn copy() -> Sandbox {
    let sandbox = Sandbox::with(&[("tree/main.xml", ""), ("path/trajectory/0.csv", "")]);
    let files =
        "tree/main.xml path/trajectory/0.csv mocks.json scenarios.yaml run.rec run.btlog run.db3";
    for file in files.split(' ') {
        std::fs::copy(Path::new(STORED).join(file), sandbox.0.path().join(file)).unwrap();
    }
    sandbox
}

#[track_caller]
fn assert_prints(run: Finished, text: &str) {
    assert!(run.code == 0 && run.stdout.contains(text), "{run:?}");
}

#[test]
fn the_recording_replays() {
    assert_prints(copy().run("replay run.rec"), "identical: 14 ticks, 27 transitions");
}

#[test]
fn the_scenarios_pass() {
    assert_prints(copy().run("test scenarios.yaml"), "2 passed; 0 failed");
}

#[test]
fn the_mission_and_its_mocks_run() {
    let run = copy().run("run . --fast --mocks mocks.json --set item=cup");
    assert_prints(run, "SUCCESS after 0.12 s");
}

#[test]
fn the_logs_open_whole() {
    let sandbox = copy();
    for file in ["run.btlog", "run.db3"] {
        let log = LogFile::read(sandbox.0.path().join(file)).unwrap();
        assert_eq!((log.transitions.len(), log.truncated), (27, false), "{file}");
        let end = log.transitions.iter().find(|it| it.uid == 1 && it.to == Status::Success);
        assert_eq!(end.unwrap().time.as_millis(), 120, "{file}");
    }
}

#[test]
fn the_checkpoint_of_format_1_resumes() {
    let sandbox = copy();
    let file = "checkpoint.json";
    std::fs::copy(Path::new(STORED).join(file), sandbox.0.path().join(file)).unwrap();
    let run = sandbox.run("run . --fast --mocks mocks.json --checkpoint checkpoint.json --resume");
    assert_prints(run, "item = \"cup\"\nmove_index = 0\nSUCCESS after 0.06 s");
}
