//! `run --watch`

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use crate::run::{mission, read};

fn patrol(last: &str) -> String {
    format!(
        r#"<Sequence><Script code="starts += 1"/>
             <Parallel success_count="1"><FollowPath name="drive" path_index="1"/>{last}</Parallel>
           </Sequence>"#
    )
}

#[test]
fn an_edit_takes_over_and_a_broken_one_does_not() {
    let wait = |msec| patrol(&format!(r#"<Sleep name="wait" msec="{msec}"/>"#));
    let sandbox = mission(&wait(900_000));
    let edit = |body: &str| {
        let (draft, file) =
            (sandbox.0.path().join("draft"), sandbox.0.path().join("tree/main.xml"));
        fs::write(&draft, crate::run::tree(body)).and_then(|()| fs::rename(draft, file)).unwrap();
    };
    let mut command = Command::new(env!("CARGO_BIN_EXE_tickwood"));
    let options = "run . --watch --set starts=0 --time-limit 120 --stall-limit 60 --log - --log run.txt \
                   --record run.jsonl --checkpoint state.json --stats --web 0 --groot-port 0";
    command.args(options.split(' ')).current_dir(sandbox.0.path());
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut stdout = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
    let mut notes = BufReader::new(child.stderr.take().unwrap()).lines().map(Result::unwrap);
    assert!(stdout.any(|line| line.contains("wait")));

    edit(&patrol("<Slep/>"));
    assert!(notes.any(|line| line.contains("`Slep` is not a registered node")));
    edit(&wait(50));
    assert!(notes.any(|line| line == "reloaded `Main`: kept `drive`; halted `wait`"));
    let summary = stdout.collect::<Vec<_>>().join("\n");
    assert!(child.wait().unwrap().success() && summary.contains("starts = 1"), "{summary}");
    assert_eq!(notes.find(|line| line.starts_with("warning")), None);
    assert!(read(&sandbox, "run-2.txt").contains("SUCCESS"));
    let replay = sandbox.run("replay run.jsonl --log again.txt");
    assert!(
        replay.stdout.starts_with("identical") && replay.stdout.contains("SUCCESS"),
        "{replay:?}"
    );
    assert!(read(&sandbox, "again-2.txt").contains("SUCCESS"));
    let resumed = sandbox.run("run . --checkpoint state.json --resume");
    assert!(resumed.code == 0 && resumed.stderr.contains("finished already"), "{resumed:?}");
}
