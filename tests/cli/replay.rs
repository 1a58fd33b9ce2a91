//! `tickwood run --record` and `tickwood replay`

use std::fs;

use crate::run::{example, mission, read, start};

#[test]
fn a_noisy_mission_replays_with_identical_transitions_and_an_edit_diverges() {
    let sandbox = example();
    let at = |file: &str| sandbox.0.path().join(file);
    let noise = "      slip: 0.1\n      position: 0.002\n      yaw_deg: 0.2";
    let config = read(&sandbox, "relay/simulation/config.yaml");
    assert!(config.contains("      slip: 0.05"));
    fs::write(at("relay/simulation/config.yaml"), config.replace("      slip: 0.05", noise))
        .unwrap();
    assert_eq!(sandbox.run("run relay --fast --record run.jsonl --log run.txt").code, 0);

    let tree = read(&sandbox, "relay/tree/main.xml");
    fs::write(at("relay/tree/main.xml"), tree.replace(r#"msec="3500""#, r#"msec="3000""#)).unwrap();
    let edited = sandbox.run("replay run.jsonl --against relay");
    assert_eq!(edited.code, 1);
    assert!(edited.stdout.contains("replayed: `through the gate` is halted"), "{}", edited.stdout);
    assert!(edited.stdout.contains("at relay/tree/main.xml:17:"), "{}", edited.stdout);
    assert!(sandbox.run("replay run.jsonl").stderr.contains("--against relay/tree/main.xml"));

    fs::remove_dir_all(at("relay")).unwrap();
    let replay = sandbox.run("replay run.jsonl --log replay.txt");
    assert_eq!((replay.code, replay.stderr.as_str()), (0, ""));
    assert!(replay.stdout.starts_with("identical: ") && replay.stdout.contains("\nSUCCESS at "));
    assert!(read(&sandbox, "run.txt").contains("back off"));
    assert_eq!(read(&sandbox, "replay.txt"), read(&sandbox, "run.txt"));
}

#[test]
fn the_recording_of_a_killed_run_replays_up_to_the_cut() {
    let sandbox = mission(r#"<FollowPath path_index="{move_index}"/>"#);
    let mut child =
        start(&sandbox, "run . --set move_index=1 --record run.jsonl", "run.jsonl", 3000);
    child.kill().unwrap();
    child.wait().unwrap();
    let replay = sandbox.run("replay run.jsonl");
    assert_eq!(replay.code, 0, "{replay:?}");
    assert!(replay.stdout.contains("\nRUNNING at ") && replay.stdout.contains("cut short"));
}

#[test]
fn other_files_and_broken_edits_are_refused() {
    let sandbox = mission("<AlwaysFailure/>");
    assert_eq!(sandbox.run("run . --record run.json").code, 1);
    assert_eq!(sandbox.run("replay run.json").code, 0);
    fs::write(sandbox.0.path().join("edit.xml"), crate::run::tree("<Sequnce/>")).unwrap();
    for (arguments, cause) in [
        ("tree/main.xml", "is not a recording"),
        ("absent", "cannot read absent"),
        ("run.json --against edit.xml", "edit.xml:1:"),
        ("run.json --log run.json", "would be overwritten"),
    ] {
        let replay = sandbox.run(&format!("replay {arguments}"));
        assert!(replay.code == 2 && replay.stderr.contains(cause), "{arguments}: {replay:?}");
    }
}

#[test]
fn declared_leaves_and_their_messages_replay_without_their_declarations() {
    let nodes = "Where: {subscribe: /distance_to_goal, type: std_msgs/msg/Float64}
Tell: {publish: /told, type: std_msgs/msg/Float64}";
    let sandbox = mission(
        r#"<Parallel><FollowPath path_index="0"/><Repeat num_cycles="50"><Sequence>
             <Where message="{whole}" data="{left}" fresh="true"/>
             <Tell message="{whole}"/><Tell data="{left}" _skipIf="left > 2.9"/>
           </Sequence></Repeat></Parallel>"#,
    );
    fs::write(sandbox.0.path().join("n.yaml"), nodes).unwrap();
    let run = sandbox.run("run . --fast --time-limit 20 --ros-nodes n.yaml --record run.jsonl");
    assert_eq!(run.code, 0, "{run:?}");
    assert!(read(&sandbox, "run.jsonl").contains(r#""value":{"object":{"data":"#));
    let replay = sandbox.run("replay run.jsonl");
    assert!(replay.stdout.starts_with("identical: "), "{replay:?}");
}
