//! `run --checkpoint` and `--resume`.

use std::fs;

use crate::run::{example, mission, tree};

const RUN: &str = "run relay --fast --checkpoint state.json";

#[test]
fn a_halted_mission_goes_on_from_where_the_simulated_robot_was() {
    let sandbox = example();
    let first = sandbox.run(&format!("{RUN} --time-limit 12"));
    assert!(first.code == 1 && !first.stdout.contains("score = 3"), "{first:?}");
    let kept = fs::read(sandbox.0.path().join("state.json")).unwrap();
    let refused = sandbox.run(RUN);
    assert!(refused.code == 2 && refused.stderr.contains("--resume"), "{refused:?}");
    assert_eq!(fs::read(sandbox.0.path().join("state.json")).unwrap(), kept);

    let second = sandbox.run(&format!("{RUN} --resume --record run.jsonl"));
    assert!(second.code == 0 && second.stdout.contains("score = 3"), "{second:?}");
    assert!(
        second.stderr.contains("resumed from") && !second.stdout.contains("\n   0 "),
        "{second:?}"
    );
    assert!(sandbox.run("replay run.jsonl").stdout.starts_with("identical"));
    let third = sandbox.run(&format!("{RUN} --resume"));
    assert!(third.stdout.contains("score = 3\nSUCCESS after 0.00 s"), "{third:?}");
    assert_eq!(sandbox.run(RUN).code, 0);
}

#[test]
fn what_cannot_be_resumed_is_refused_and_left_as_it_is() {
    let sandbox = mission(r#"<Sleep name="nap" msec="9000"/>"#);
    sandbox.run("run . --fast --checkpoint state.json --time-limit 1");
    let state = fs::read_to_string(sandbox.0.path().join("state.json")).unwrap();
    fs::write(sandbox.0.path().join("cut.json"), &state[..state.len() / 2]).unwrap();
    fs::write(sandbox.0.path().join("tree/main.xml"), tree(r#"<Sleep name="nap" msec="1"/>"#))
        .unwrap();
    for (options, cause) in [
        ("state.json --resume", "the tree has changed since the checkpoint: `nap`"),
        ("cut.json --resume", "cut.json is damaged"),
        ("cut.json", "cut.json is damaged"),
        ("tree/main.xml", "is not a checkpoint"),
        ("tree", "is not a checkpoint"),
        ("no/such.json", "cannot write the checkpoint"),
        ("new.json --log new.json", "is also"),
        ("new.json --log tree/../new.json", "is also"),
        ("new.json --resume --plot new.json.part", "is also"),
        ("new.json --poses new.json.lock", "is also"),
    ] {
        let run = sandbox.run(&format!("run . --fast --checkpoint {options}"));
        assert!(run.code == 2 && run.stderr.contains(cause), "{options}: {run:?}");
    }
    let run = sandbox.run("run . --fast --log state.json");
    assert!(run.code == 2 && run.stderr.contains("is a checkpoint"), "{run:?}");
    assert_eq!(fs::read_to_string(sandbox.0.path().join("state.json")).unwrap(), state);
}

#[test]
fn a_gate_that_has_opened_stays_open() {
    let sandbox = example();
    sandbox.run(&format!("{RUN} --time-limit 29.3"));
    let run = sandbox.run(&format!("{RUN} --resume"));
    assert!(run.stderr.contains("running: `back off`"), "{run:?}");
    assert!(run.code == 0 && !run.stdout.contains("cancelled"), "{run:?}");
}

#[test]
fn a_resumed_path_is_not_driven_again() {
    let (straight, there_and_back) = ("0,0,0\n3,0,0\n", "0,0,0\n3,0,0\n0,0,0\n");
    let lap = "0,0,0\n2,0,0\n2,2,0\n0,2,0\n0,0,0\n";
    for path in [straight, there_and_back, lap] {
        let sandbox = mission(r#"<FollowPath path_index="0"/>"#);
        fs::write(sandbox.0.path().join("path/trajectory/0.csv"), path).unwrap();
        let seconds = |options: &str| -> f64 {
            let run = sandbox.run(&format!("run . --fast {options}"));
            assert_eq!(run.code, 0, "{run:?}");
            run.stdout.split_whitespace().nth_back(1).unwrap().parse().unwrap()
        };
        let whole = seconds("--time-limit 99");
        for share in [0.3, 0.6, 0.8, 0.95] {
            let (file, limit) = (format!("--checkpoint {share}.json"), whole * share);
            assert_eq!(sandbox.run(&format!("run . --fast {file} --time-limit {limit}")).code, 1);
            let rest = seconds(&format!("{file} --resume"));
            assert!(limit + rest < whole + 1.0, "{path}: {rest} s after {limit} of {whole}");
        }
    }
}
