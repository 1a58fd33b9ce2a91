//! Faults that users of Nav2, BehaviorTree.ROS2 and PlanSys2 have reported.

use tickwood::Status::{Failure, Idle, Running, Success};
use tickwood_transport::Bus;
use tickwood_transport::msgs::Int32;

use crate::Count;
use crate::rig::{GOOD, Rig, entry, tick};

#[test]
fn a_halt_before_the_acknowledgement_cancels_the_goal() {
    let rig = Rig::new();
    let xml = r#"<Parallel success_count="1" failure_count="1"><Act/><AlwaysSuccess/></Parallel>"#;
    assert_eq!(tick(&mut rig.tree(xml)), Success);
    rig.advance(200);
    let goal = rig.accept();
    assert!(goal.is_cancel_requested());
    goal.canceled(&GOOD);
    assert_eq!(rig.bus.unconfirmed(), []);
}

#[test]
fn a_goal_accepted_after_its_timeout_is_cancelled_and_no_other() {
    let rig = Rig::new();
    let stranger = Bus::new(rig.bus.transport().clone()).action_client::<Count>("count").unwrap();
    let (_held, theirs) = (stranger.send(&Int32 { data: 9 }), rig.accept());
    let mut tree = rig.started(r#"<Act server_timeout="20"/>"#);
    rig.advance(20);
    assert_eq!(tick(&mut tree), Failure);
    rig.advance(180);
    assert!(rig.accept().is_cancel_requested());
    assert!(!theirs.is_cancel_requested());
}

#[test]
fn halting_a_finished_goal_is_harmless() {
    let rig = Rig::new();
    let mut tree =
        rig.tree(r#"<ReactiveFallback><ScriptCondition code="done"/><Act/></ReactiveFallback>"#);
    for _ in 0..2 {
        tree.blackboard_mut().set("done", false).unwrap();
        assert_eq!(tick(&mut tree), Running);
        rig.accept().succeed(&GOOD);
        tree.blackboard_mut().set("done", true).unwrap();
        assert_eq!(tick(&mut tree), Success);
        assert_eq!(tree.statuses(), [Idle; 3]);
    }
    assert_eq!(rig.bus.unconfirmed(), []);
}

#[test]
fn a_late_result_does_not_reach_the_next_tree() {
    let rig = Rig::new();
    let (old_tree, old_goal) = (rig.started("<Act/>"), rig.accept());
    drop(old_tree);
    let mut tree = rig.started(r#"<Act progress="{p}"/>"#);
    rig.advance(3000);
    old_goal.publish_feedback(&Int32 { data: 1 }).unwrap();
    old_goal.canceled(&GOOD);
    assert_eq!(tick(&mut tree), Running);
    assert!(tree.blackboard().get::<i32>("p").is_err());
    rig.accept().succeed(&GOOD);
    assert_eq!(tick(&mut tree), Success);
}

#[test]
fn an_abort_is_a_failure_unless_the_goal_was_replaced() {
    let rig = Rig::new();
    let mut tree = rig.started(r#"<Sequence><Script code="n := 1"/><Act n="{n}"/></Sequence>"#);
    let old = rig.accept();
    tree.blackboard_mut().set("n", 2).unwrap();
    assert!(tick(&mut tree) == Running && !old.is_cancel_requested());
    let new = rig.accept();
    old.abort(&GOOD);
    assert!(tick(&mut tree) == Running && !new.is_cancel_requested());
    new.abort(&GOOD);
    assert_eq!(tick(&mut tree), Failure);
}

#[test]
fn feedback_arrives_while_a_sibling_is_ticked() {
    let rig = Rig::new();
    let sibling =
        r#"<KeepRunningUntilFailure><Script code="ticks += 1"/></KeepRunningUntilFailure>"#;
    let mut tree = rig.started(&format!(
        r#"<Sequence><Script code="ticks := -1"/><Parallel><Act progress="{{p}}"/>{sibling}</Parallel></Sequence>"#
    ));
    let goal = rig.accept();
    for data in 1..=200 {
        rig.advance(10);
        goal.publish_feedback(&Int32 { data }).unwrap();
        assert_eq!(
            (tick(&mut tree), entry(&tree, "p"), entry(&tree, "ticks")),
            (Running, data, data)
        );
    }
}
