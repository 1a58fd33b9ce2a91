use std::time::Duration;

use tickwood::Status::{Failure, Running, Success};
use tickwood_transport::action::ActiveGoal;
use tickwood_transport::msgs::{Float64, Int32};

use crate::Count;
use crate::rig::{GOOD, Rig, entry, tick};

const ACT: &str = r#"<Act failure_reason="{why}"/>"#;

#[test]
fn an_unreadable_port_fails_and_sends_nothing() {
    let rig = Rig::new();
    let mut tree = rig.tree(r#"<Act n="{unset}" failure_reason="{why}"/>"#);
    assert_eq!(tick(&mut tree), Failure);
    assert_eq!(entry::<String>(&tree, "why"), "port `n`: entry `unset` has no value");
    assert!(rig.request().is_none());
}

#[test]
fn it_waits_for_the_server_the_acceptance_and_the_result() {
    let mut rig = Rig::without_server();
    let mut tree = rig.started(ACT);
    rig.advance(3_600_000);
    assert_eq!((tick(&mut tree), tree.next_wakeup()), (Running, None));
    rig.serve();
    assert_eq!(tick(&mut tree), Running);
    let goal = rig.accept();
    assert_eq!((tick(&mut tree), tree.next_wakeup()), (Running, None));
    goal.succeed(&GOOD);
    assert!(tree.next_wakeup().is_some());
    assert_eq!((tick(&mut tree), entry(&tree, "why")), (Success, String::new()));
    assert!(rig.request().is_none());
}

#[test]
fn every_other_ending_fails_with_its_reason() {
    type End = fn(ActiveGoal<Count>);
    let endings: [(End, _); 3] = [
        (|goal| goal.succeed(&Float64 { data: 0.0 }), "the server reported a failure"),
        (|goal| goal.abort(&GOOD), "the server aborted the goal"),
        (|goal| goal.canceled(&GOOD), "the goal was cancelled"),
    ];
    let mut rig = Rig::new();
    let fails = |mut tree, reason: &str| {
        assert_eq!((tick(&mut tree), entry::<String>(&tree, "why").as_str()), (Failure, reason));
    };
    for (end, reason) in endings {
        let tree = rig.started(ACT);
        end(rig.accept());
        fails(tree, reason);
    }
    let tree = rig.started(ACT);
    rig.request().unwrap().reject();
    fails(tree, "the server rejected the goal");
    let (tree, _goal) = (rig.started(ACT), rig.accept());
    rig.server = None;
    fails(tree, "the server of `/count` was lost: it shut down");
}

#[test]
fn a_halt_in_any_state_leaves_no_goal() {
    let mut rig = Rig::without_server();
    let mut tree = rig.started(ACT);
    tree.halt().unwrap();
    rig.serve();
    assert!(rig.request().is_none());

    tick(&mut tree);
    tree.halt().unwrap();
    assert!(rig.accept().is_cancel_requested());

    tick(&mut tree);
    let goal = rig.accept();
    assert!(tick(&mut tree) == Running && !goal.is_cancel_requested());
    tree.halt().unwrap();
    assert!(goal.is_cancel_requested());
}

#[test]
fn an_error_or_a_panic_cancels_the_goal() {
    let rig = Rig::new();
    let mut tree = rig.tree(r#"<Parallel><Act/><Script code="a := missing"/></Parallel>"#);
    assert!(tree.tick().is_err());
    assert!(rig.accept().is_cancel_requested());

    let (mut tree, goal) = (rig.started(ACT), rig.accept());
    goal.publish_feedback(&Int32 { data: -1 }).unwrap();
    assert!(tree.tick().unwrap_err().to_string().contains("negative progress"));
    assert!(goal.is_cancel_requested());
}

#[test]
fn each_timeout_covers_its_own_state() {
    let xml = r#"<Act wait_for_service_timeout="100" server_timeout="200" result_timeout="300" failure_reason="{why}"/>"#;
    let reasons = [
        (100, "no server appeared within 100ms"),
        (200, "the goal was not acknowledged within 200ms"),
        (300, "the goal did not end within 300ms"),
    ];
    for (limit, reason) in reasons {
        let rig = if limit == 100 { Rig::without_server() } else { Rig::new() };
        let mut tree = rig.started(xml);
        let goal = (limit == 300).then(|| rig.accept());
        tick(&mut tree);
        assert_eq!(tree.next_wakeup(), Some(Duration::from_millis(limit)));
        rig.advance(limit - 1);
        assert_eq!(tick(&mut tree), Running);
        rig.advance(1);
        assert_eq!((tick(&mut tree), entry(&tree, "why")), (Failure, reason.to_owned()));
        assert!(goal.is_none_or(|goal| goal.is_cancel_requested()));
    }
}

#[test]
fn a_root_entry_stands_in_for_a_timeout_port() {
    let rig = Rig::new();
    let mut tree = rig.tree(ACT);
    tree.blackboard_mut().set("server_timeout", Duration::from_millis(20)).unwrap();
    tick(&mut tree);
    rig.advance(20);
    assert_eq!(tick(&mut tree), Failure);
}

#[test]
fn server_name_picks_another_server() {
    let rig = Rig::new();
    let other = rig.bus.action_server::<Count>("other").unwrap();
    let _trees = [
        rig.started(r#"<Act server_name="other"/>"#),
        rig.started(
            r#"<Sequence><Script code="s := 'other'"/><Act server_name="{s}"/></Sequence>"#,
        ),
    ];
    assert_eq!(std::iter::from_fn(|| other.next_request()).count(), 2);
    assert!(rig.request().is_none());
}

#[test]
fn a_goal_waits_for_the_cancelled_one_but_not_for_ever() {
    let rig = Rig::new();
    let mut tree = rig.started(r#"<Act wait_for_service_timeout="10"/>"#);
    let _never_stops = rig.accept();
    tree.halt().unwrap();
    tick(&mut tree);
    rig.advance(4999);
    assert!(tick(&mut tree) == Running && rig.request().is_none());
    rig.advance(1);
    assert!(tick(&mut tree) == Running && rig.request().is_some());
}

#[test]
fn a_busy_server_gets_the_new_goal_after_the_old_one_has_stopped() {
    let rig = Rig::new();
    let mut tree = rig.started(r#"<Sequence><Script code="n := 1"/><Act n="{n}"/></Sequence>"#);
    let old = rig.accept();
    tree.blackboard_mut().set("n", 2).unwrap();
    tick(&mut tree);
    rig.request().unwrap().reject();
    assert!(tick(&mut tree) == Running && old.is_cancel_requested() && rig.request().is_none());
    old.canceled(&GOOD);
    let request = rig.request().unwrap();
    assert_eq!(request.goal().data, 2);
    request.reject();
    assert_eq!(tick(&mut tree), Failure);
}
