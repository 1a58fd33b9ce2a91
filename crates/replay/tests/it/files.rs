//! Recordings that are cut, damaged or foreign.

use std::fs;

use tickwood::Registry;
use tickwood_replay::{Error, Recorder, Recording, Verdict};

use crate::{Run, document, registry};

const TREE: &str = r#"<Sequence><Act plan="RRRS"/><Act plan="RS" reading="{x}"/></Sequence>"#;

fn replay_of(run: &Run, contents: impl AsRef<[u8]>) -> Result<Verdict, Error> {
    fs::write(&run.file, contents).unwrap();
    Recording::open(&run.file)?.replay(Registry::new())?.run()
}

#[test]
fn a_recording_cut_at_any_byte_replays_up_to_the_cut() {
    let run = Run::to_its_end(TREE);
    let text = fs::read_to_string(&run.file).unwrap();
    let header = text.find('\n').unwrap();
    for cut in 0..text.len() - 1 {
        // A line counts once it is whole, with or without its line break.
        let whole_ticks = text[..=cut]
            .split_inclusive('\n')
            .filter(|l| l.starts_with(r#"{"tick"#) && l.ends_with('\n'));
        match replay_of(&run, &text[..cut]) {
            Err(Error::CutInHeader { .. }) => assert!(cut < header),
            Ok(Verdict::Same(same)) => {
                assert_eq!((same.ticks, same.is_cut), (whole_ticks.count() as u64, true))
            }
            other => panic!("cut at {cut}: {other:?}"),
        }
    }
}

#[test]
fn zeros_after_a_power_loss_are_a_cut() {
    let run = Run::to_its_end(TREE);
    let lines: String =
        fs::read_to_string(&run.file).unwrap().split_inclusive('\n').take(3).collect();
    let verdict = replay_of(&run, lines + &"\0".repeat(4096)).unwrap().to_string();
    assert!(verdict.ends_with("RUNNING at 0.010 s, where the recording is cut short"), "{verdict}");
}

#[test]
fn a_bom_crlf_and_blank_lines_make_no_difference() {
    let run = Run::to_its_end(TREE);
    let text = fs::read_to_string(&run.file).unwrap();
    fs::write(&run.file, format!("\u{FEFF}{}", text.replace('\n', "\r\n\r\n"))).unwrap();
    run.assert_replays("resaved");
}

#[test]
fn faults_name_the_file_and_the_line() {
    let run = Run::to_its_end(TREE);
    let text = fs::read_to_string(&run.file).unwrap();
    for (old, new, message) in [
        (
            r#""version":2"#,
            r#""version":3"#,
            "run.jsonl is of version 3; this tickwood reads versions 1 to 2",
        ),
        (r#"{"format":"#, "<root>", "run.jsonl is not a recording"),
        (r#""again":true"#, "again", "run.jsonl:4: the recording is damaged"),
        (r#""again":true"#, r#""other":1"#, "run.jsonl:4: the recording is damaged"),
        (r#""node":2"#, r#""node":0"#, "run.jsonl:2: the recording is damaged: there is no node 0"),
    ] {
        let error = replay_of(&run, text.replacen(old, new, 1)).unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
}

#[test]
fn no_damage_causes_a_panic_or_passes_for_more_than_was_recorded() {
    let (run, mut random) = (Run::to_its_end(TREE), fastrand::Rng::with_seed(3));
    let bytes = fs::read(&run.file).unwrap();
    for _ in 0..600 {
        let mut damaged = bytes.clone();
        damaged[random.usize(..bytes.len())] = *random.choice(b"09\"{}[],:\n\xffa").unwrap();
        if let Ok(Verdict::Same(same)) = replay_of(&run, damaged) {
            assert!(same.ticks <= 5);
        }
    }
}

#[test]
fn a_tree_that_never_ticks_leaves_the_file_alone_and_a_bad_file_stops_no_tree() {
    let (folder, document) = (tempfile::tempdir().unwrap(), document(TREE));
    let (file, blueprint) = (folder.path().join("old"), registry().load(&document, None).unwrap());
    fs::write(&file, "precious").unwrap();
    Recorder::start(&document, &blueprint, &file).unwrap().1.finish().unwrap();
    assert_eq!(fs::read_to_string(&file).unwrap(), "precious");

    let (mut tree, recorder) = Recorder::start(&document, &blueprint, file.join("below")).unwrap();
    assert!((0..20_000).all(|_| tree.tick().is_ok()));
    assert!(matches!(recorder.finish(), Err(Error::Write { .. })));
}

/// Users keep such files, so this one is never regenerated.
#[test]
fn a_stored_version_1_recording_replays_whole() {
    let file = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/stored/version-1.jsonl");
    let verdict = Recording::open(file).unwrap().replay(Registry::new()).unwrap().run().unwrap();
    let Verdict::Same(same) = verdict else { panic!("{verdict:?}") };
    assert_eq!((same.ticks, same.is_cut), (5, false));
}
