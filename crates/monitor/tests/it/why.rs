//! The chain of causes behind a run's end.

use std::time::Duration;

use tickwood::{Status, Tree};
use tickwood_monitor::Why;

use crate::tree_with;

const CHECK: &str = r#"<BehaviorTree ID="Check"><ScriptCondition code="n == 1"/></BehaviorTree>"#;

/// The lines of the chain, without the nodes' places.
fn why(body: &str, run: impl FnOnce(&mut Tree)) -> Vec<String> {
    let (mut tree, _) = tree_with(body, CHECK);
    let why = Why::new(&mut tree);
    let id = tree.observe(why);
    run(&mut tree);
    let text = tree.remove_observer(id).unwrap().to_string();
    let bare = |line: &str| line[5..].rsplit_once(" (").map_or(&line[5..], |it| it.0).to_owned();
    text.lines().map(bare).collect()
}

fn to_its_end(tree: &mut Tree) {
    let _ = tree.run(Duration::from_millis(10));
}

#[test]
fn a_success_needs_no_explanation() {
    assert!(why("<Fallback><AlwaysFailure/><AlwaysSuccess/></Fallback>", to_its_end).is_empty());
}

#[test]
fn a_guard_that_halts_a_branch_is_named_with_the_writer_of_its_entry() {
    let body = r#"<Sequence><Script code="ok := 1"/><Parallel name="both">
        <Sequence><Sleep msec="20"/><Script name="trip" code="ok := 0"/></Sequence>
        <ReactiveSequence name="guarded">
            <ScriptCondition name="safe" code="ok == 1"/><Sleep name="drive" msec="900"/>
        </ReactiveSequence></Parallel></Sequence>"#;
    let expected = [
        "`guarded` failed at 0.020 s",
        "  `safe` failed at 0.020 s: `ok == 1` is false",
        "    it read ok = 0, written by `trip` at 0.020 s",
        "  it halted `drive`",
    ];
    assert_eq!(why(body, to_its_end), expected);
}

#[test]
fn every_failed_alternative_is_a_cause_but_not_a_failure_that_was_forgiven() {
    let body = r#"<Sequence><ForceSuccess><AlwaysFailure name="forgiven"/></ForceSuccess>
        <Fallback name="any">
            <Timeout name="limit" msec="30"><Sleep name="slow" msec="900"/></Timeout>
            <AlwaysSuccess name="barred" _failureIf="true"/>
            <RetryUntilSuccessful name="retry" num_attempts="2">
                <Inverter name="not"><AlwaysSuccess name="yes"/></Inverter>
            </RetryUntilSuccessful>
        </Fallback></Sequence>"#;
    let expected = [
        "`any` failed at 0.030 s",
        "  `limit` failed at 0.030 s: its time was up",
        "    it halted `slow`",
        "  `barred` failed at 0.030 s: _failureIf=\"true\" is true",
        "  `retry` failed at 0.030 s: no attempt is left after 2",
        "    `not` failed at 0.030 s",
        "      `yes` succeeded at 0.030 s",
    ];
    assert_eq!(why(body, to_its_end), expected);
}

#[test]
fn an_error_is_the_cause_and_not_the_halt_that_follows_it() {
    let body = r#"<Parallel><Sleep msec="9"/><Script name="sum" code="a := b + 1"/></Parallel>"#;
    let expected = [
        "`sum` met an error at 0.000 s: entry `b` has no value, in the script `a := b + 1`",
        "  it read b, which nothing has written",
    ];
    assert_eq!(why(body, to_its_end), expected);
}

#[test]
fn a_subtree_is_the_writer_of_its_literals() {
    let lines = why(r#"<SubTree ID="Check" name="call" n="2"/>"#, to_its_end);
    assert_eq!(lines[1], "  it read n = 2, written by `call` at 0.000 s");
}

#[test]
fn a_halt_from_outside_names_the_leaf_that_was_running() {
    let lines =
        why(r#"<Sequence><AlwaysSuccess/><Sleep name="nap" msec="9"/></Sequence>"#, |tree| {
            assert_eq!(tree.tick().unwrap(), Status::Running);
            tree.halt().unwrap();
        });
    assert_eq!(lines, ["`nap` was halted at 0.000 s"]);
}

#[test]
fn a_writer_is_remembered_for_longer_than_the_transitions() {
    let body = r#"<Sequence><Script name="early" code="n := 4"/>
        <Repeat num_cycles="40000"><AlwaysSuccess/></Repeat>
        <ScriptCondition code="n == 5"/></Sequence>"#;
    assert_eq!(why(body, to_its_end)[1], "  it read n = 4, written by `early` at 0.000 s");
}

#[test]
fn a_node_is_not_said_to_have_read_what_it_wrote_afterwards() {
    for node in [
        r#"<ScriptCondition name="late" code="n == 2" _onFailure="n := 2"/>"#,
        r#"<AlwaysSuccess name="late" _failureIf="n == 1" _post="n := 2"/>"#,
        r#"<Precondition if="n == 1"><Inverter><Script name="late" code="n := 2"/></Inverter>
           </Precondition>"#,
    ] {
        let body = format!(r#"<Sequence><Script name="early" code="n := 1"/>{node}</Sequence>"#);
        let expected = [
            "  it started with n = 1, written by `early` at 0.000 s",
            "  by then it had n = 2, written by `late` at 0.000 s",
        ];
        assert_eq!(why(&body, to_its_end)[1..3], expected, "{node}");
    }
}

#[test]
fn an_entry_that_changed_while_a_node_ran_is_given_at_both_ends() {
    let body = r#"<Sequence><Script name="early" code="n := 30"/><Parallel>
        <Timeout name="limit" msec="{n}"><Sleep name="slow" msec="900"/></Timeout>
        <Sequence><Sleep msec="10"/><Script name="late" code="n := 9000"/></Sequence>
        </Parallel></Sequence>"#;
    let expected = [
        "`limit` failed at 0.030 s: its time was up",
        "  it started with n = 30, written by `early` at 0.000 s",
        "  by then it had n = 9000, written by `late` at 0.010 s",
        "  it halted `slow`",
    ];
    assert_eq!(why(body, to_its_end), expected);
}

#[test]
fn a_cause_that_is_forgotten_is_said_to_be() {
    let body = r#"<Fallback name="any"><AlwaysFailure/><Sequence>
        <Repeat num_cycles="40000"><AlwaysSuccess/></Repeat><AlwaysFailure name="late"/>
        </Sequence></Fallback>"#;
    assert_eq!(why(body, to_its_end)[1], "  an earlier cause is no longer remembered");
}
