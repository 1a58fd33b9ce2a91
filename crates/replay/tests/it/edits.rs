//! Replays against edited trees.

use tickwood::Registry;
use tickwood_replay::Recording;

use crate::{Run, document};

const TREE: &str = r#"<Sequence>
  <Act name="look" plan="RS" reading="{x}"/>
  <ScriptCondition name="is sane" code="x >= 0"/>
  <Timeout name="patience" msec="100"><Act name="drive" plan="RRRS" target="2"/></Timeout>
</Sequence>"#;

fn verdict_after(edits: &[(&str, &str)]) -> String {
    let edited = edits.iter().fold(TREE.to_owned(), |tree, (old, new)| tree.replace(old, new));
    let run = Run::to_its_end(TREE);
    let replay = Recording::open(&run.file).unwrap().replay_against(
        Registry::new(),
        document(&edited),
        None,
    );
    replay.unwrap().run().unwrap().to_string()
}

#[test]
fn another_input_diverges_though_the_transitions_would_not() {
    assert_eq!(
        verdict_after(&[(r#"target="2""#, r#"target="3""#)]),
        "diverged in tick 2, at 0.010 s
  recorded: `drive` starts, with plan=\"RRRS\" target=\"2\"
  replayed: `drive` starts, with plan=\"RRRS\" target=\"3\"
  at <text>:4:40"
    );
}

#[test]
fn a_shorter_timeout_diverges_where_it_first_expires() {
    let verdict = verdict_after(&[("100", "20")]);
    assert!(verdict.starts_with("diverged in tick 4, at 0.030 s"), "{verdict}");
    assert!(verdict.contains("recorded: `drive` keeps running"), "{verdict}");
    assert!(verdict.contains("replayed: `drive` is halted"), "{verdict}");
}

#[test]
fn a_changed_script_diverges_at_its_transition() {
    let verdict = verdict_after(&[("x >= 0", "x > 1")]);
    assert!(verdict.contains("replayed: `is sane` goes from IDLE to FAILURE"), "{verdict}");
}

#[test]
fn an_added_node_diverges_only_if_the_outside_could_tell() {
    let appended = |node: &str| verdict_after(&[("</Sequence>", &format!("{node}</Sequence>"))]);
    assert!(appended("<AlwaysSuccess/>").starts_with("no divergence: 5 ticks"));
    assert!(appended("<AlwaysFailure/>").contains("replayed: the tick ends with FAILURE"));
    assert!(appended(r#"<Script code="y = z"/>"#).contains("replayed: the tick ends in an error"));
    let verdict = appended(r#"<Act name="beep" plan="S"/>"#);
    assert!(verdict.contains("recorded: the tick ends with SUCCESS\n  replayed: `beep` starts"));
}

#[test]
fn outputs_follow_their_ports_when_nodes_shift_and_entries_are_renamed() {
    let edits =
        [("{x}", "{range}"), ("x >=", "range >="), ("<Sequence>", "<Sequence><AlwaysSuccess/>")];
    assert!(verdict_after(&edits).ends_with("SUCCESS at 0.040 s"));
}

#[test]
fn only_the_recorded_tree_is_identical() {
    assert!(verdict_after(&[]).starts_with("identical: 5 ticks"));
    let agreement = "no divergence: 5 ticks, with the same calls, transitions and results";
    assert!(verdict_after(&[("100", "90")]).starts_with(agreement));
}
