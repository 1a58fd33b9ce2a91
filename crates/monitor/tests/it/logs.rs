use std::fs;
use std::sync::mpsc;
use std::time::Duration;

use tempfile::tempdir;
use tickwood::Status::{Idle, Running, Success};
use tickwood_monitor::{Error, LogFile, Logger, Outline};

use crate::{HANG, READABLE, oversized, steps, tree, tree_with};

#[test]
fn three_hundred_logs_closed_right_after_a_halt_end_with_the_root_going_idle() {
    let folder = tempdir().unwrap();
    let runs = std::thread::spawn(move || {
        for (extension, run) in
            READABLE.iter().flat_map(|each| (0..300).map(move |run| (each, run)))
        {
            let path = folder.path().join("run").with_extension(extension);
            let (mut tree, _) = tree(HANG);
            let log = Logger::file(&path).unwrap().attach(&mut tree).unwrap();
            tree.tick().unwrap();
            if run % 2 == 0 {
                tree.halt().unwrap();
                log.detach(&mut tree);
            } else {
                drop(tree);
            }
            let logged = steps(&LogFile::read(&path).unwrap().transitions);
            assert_eq!(logged, [(1, Running), (1, Idle)], "{extension}, run {run}");
        }
    });
    // Competes with the writers for a core.
    while !runs.is_finished() {
        std::hint::spin_loop();
    }
    runs.join().unwrap();
}

#[test]
fn a_custom_log_such_as_a_topic_gets_the_final_status() {
    let (mut tree, _) = tree(HANG);
    let (topic, published) = mpsc::channel();
    let publish = move |outline: &Outline, batch: &[tickwood_monitor::Transition]| {
        for step in batch {
            topic.send((outline.node(step.uid).unwrap().name.clone(), step.to)).unwrap();
        }
        Ok(())
    };
    Logger::custom("topic", publish).attach(&mut tree).unwrap();
    assert_eq!(tree.run(Duration::from_millis(10)).unwrap(), Success);
    drop(tree);
    assert_eq!(
        Vec::from_iter(published),
        [Running, Success, Idle].map(|to| ("Sleep".to_owned(), to))
    );
}

#[test]
fn a_log_that_joins_a_running_tree_starts_from_its_statuses_and_its_time() {
    let folder = tempdir().unwrap();
    let path = folder.path().join("late.txt");
    let (mut tree, clock) =
        tree(&format!(r#"<Sequence name="all"><AlwaysSuccess/>{HANG}</Sequence>"#));
    tree.tick().unwrap();
    clock.advance(Duration::from_millis(300));
    let log = Logger::file(&path).unwrap().attach(&mut tree).unwrap();
    clock.advance(Duration::from_millis(25));
    tree.halt().unwrap();
    assert_eq!(log.detach(&mut tree).written, 6);
    tree.tick().unwrap();
    assert_eq!(
        fs::read_to_string(&path).unwrap(),
        "[   0.000] all              IDLE -> RUNNING\n\
         [   0.000] AlwaysSuccess::2 IDLE -> SUCCESS\n\
         [   0.000] Sleep::3         IDLE -> RUNNING\n\
         [   0.025] AlwaysSuccess::2 SUCCESS -> IDLE\n\
         [   0.025] Sleep::3         RUNNING -> IDLE\n\
         [   0.025] all              RUNNING -> IDLE\n"
    );
}

#[test]
fn the_outline_and_odd_text_survive_every_format() {
    let folder = tempdir().unwrap();
    let name = "a'); DROP TABLE Nodes; \"<&>\\ é";
    let written = name.replace('&', "&amp;").replace('<', "&lt;").replace('"', "&quot;");
    let (mut tree, _) = tree_with(
        r#"<Sequence><SubTree ID="Part" name="first" x="{y}"/><SubTree ID="Part"/></Sequence>"#,
        &format!(
            "<BehaviorTree ID=\"Part\"><Script name=\"{written}\" code=\"a:=1;\n b:=2\"/></BehaviorTree>"
        ),
    );
    let outline = Outline::from(tree.blueprint());
    let path = |extension: &str| folder.path().join("run").with_extension(extension);
    for extension in READABLE.iter().chain(&["JSON"]) {
        Logger::file(path(extension)).unwrap().attach(&mut tree).unwrap();
    }
    tree.tick().unwrap();
    drop(tree);
    assert_eq!(outline.nodes()[4].path, format!("Part::4/{name}"));
    for extension in READABLE {
        assert_eq!(LogFile::read(path(extension)).unwrap().outline, outline);
    }
    let trace: serde_json::Value =
        serde_json::from_slice(&fs::read(path("JSON")).unwrap()).unwrap();
    assert_eq!(trace["traceEvents"][2]["name"], name);
}

#[test]
fn branches_that_run_side_by_side_get_a_trace_thread_each() {
    let folder = tempdir().unwrap();
    let path = folder.path().join("run.json");
    let (mut tree, _) = tree(&format!("<Parallel>{HANG}{HANG}</Parallel>"));
    Logger::file(&path).unwrap().attach(&mut tree).unwrap();
    tree.tick().unwrap();
    drop(tree);
    let trace: serde_json::Value = serde_json::from_slice(&fs::read(path).unwrap()).unwrap();
    let events = trace["traceEvents"].as_array().unwrap().iter();
    let events: Vec<_> =
        events.map(|event| format!("{}{}", event["ph"].as_str().unwrap(), event["tid"])).collect();
    assert_eq!(events, ["B1", "B1", "B2", "E1", "E2", "E1"]);
}

#[test]
fn a_refusal_leaves_an_earlier_log_alone() {
    let folder = tempdir().unwrap();
    let path = folder.path().join("run.btlog");
    fs::write(&path, "earlier").unwrap();
    let error = Logger::file(&path).unwrap().attach(&mut oversized()).unwrap_err();
    assert!(error.to_string().starts_with("the tree has 65536 nodes, but a .btlog"), "{error}");
    let error = Logger::new_file(&path).unwrap().attach(&mut tree(HANG).0).unwrap_err();
    assert!(
        matches!(error, Error::File { cause, .. } if cause.kind() == std::io::ErrorKind::AlreadyExists)
    );
    assert_eq!(fs::read_to_string(&path).unwrap(), "earlier");
    assert!(matches!(Logger::file("tree.xml"), Err(Error::UnknownFormat { .. })));
}
