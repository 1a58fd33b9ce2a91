//! Each row of `FollowPath`'s state table, and a halt in each state, against a server run by hand.

use std::time::Duration;

use tickwood::Status::{Failure, Running, Success};
use tickwood::mock::Rig;
use tickwood_motion::{FollowPathAction, FollowPathResult};
use tickwood_transport::Bus;
use tickwood_transport::action::{ActionServer, ActiveGoal};

use crate::rig;

const NODE: &str = r#"<FollowPath path_index="3"/>"#;
const ARRIVED: FollowPathResult = FollowPathResult { success: true };
const NOT_ARRIVED: FollowPathResult = FollowPathResult { success: false };

type Server = ActionServer<FollowPathAction>;
type Goal = ActiveGoal<FollowPathAction>;
type End = fn(Goal, &FollowPathResult);

fn serve(bus: &Bus) -> Server {
    bus.action_server(FollowPathAction::NAME).unwrap()
}

fn awaiting_acceptance(xml: &str) -> (Rig, Server) {
    let bus = Bus::local();
    let (server, mut rig) = (serve(&bus), rig(&bus, xml));
    assert_eq!(rig.tick(), Running);
    (rig, server)
}

fn awaiting_result(xml: &str) -> (Rig, Server, Goal) {
    let (mut rig, server) = awaiting_acceptance(xml);
    let goal = server.next_request().unwrap().accept();
    assert_eq!(rig.tick(), Running);
    (rig, server, goal)
}

#[test]
fn an_unreadable_port_fails_and_sends_nothing() {
    let bus = Bus::local();
    let server = serve(&bus);
    assert_eq!(rig(&bus, r#"<FollowPath path_index="{unset}"/>"#).tick(), Failure);
    let mut rig = rig(&bus, r#"<FollowPath path_index="{text}"/>"#);
    assert!(rig.tree_mut().blackboard_mut().set_text("text", "three").is_err());
    assert_eq!(rig.tick(), Failure);
    assert!(server.next_request().is_none());
}

#[test]
fn it_waits_for_an_absent_server_and_then_sends_one_goal() {
    let bus = Bus::local();
    let mut rig = rig(&bus, NODE);
    for _ in 0..3 {
        assert_eq!(rig.tick(), Running);
        rig.advance(Duration::from_secs(3600));
    }
    let server = serve(&bus);
    assert_eq!([rig.tick(), rig.tick()], [Running; 2]);
    let request = server.next_request().unwrap();
    assert_eq!(request.goal().path_index, 3);
    assert!(server.next_request().is_none());
}

#[test]
fn a_rejected_goal_fails() {
    let (mut rig, server) = awaiting_acceptance(NODE);
    assert_eq!(rig.tick(), Running);
    server.next_request().unwrap().reject();
    assert_eq!(rig.tick(), Failure);
}

#[test]
fn only_succeeded_with_success_true_is_success() {
    let endings: [(End, _, _); 6] = [
        (Goal::succeed, ARRIVED, Success),
        (Goal::succeed, NOT_ARRIVED, Failure),
        (Goal::abort, ARRIVED, Failure),
        (Goal::abort, NOT_ARRIVED, Failure),
        (Goal::canceled, ARRIVED, Failure),
        (Goal::canceled, NOT_ARRIVED, Failure),
    ];
    for xml in [NODE, r#"<Action ID="FollowPathAction" path_index="3"/>"#] {
        for (end, result, expected) in endings {
            let (mut rig, _server, goal) = awaiting_result(xml);
            end(goal, &result);
            assert_eq!(rig.tick(), expected);
        }
    }
}

#[test]
fn a_halt_before_the_start_or_before_a_server_sends_nothing() {
    let bus = Bus::local();
    let mut rig = rig(&bus, NODE);
    rig.halt();
    assert_eq!(rig.tick(), Running);
    rig.halt();
    assert!(serve(&bus).next_request().is_none());
}

#[test]
fn a_halt_before_acceptance_cancels_the_goal_once_it_is_accepted() {
    let (mut rig, server) = awaiting_acceptance(NODE);
    rig.halt();
    assert!(server.next_request().unwrap().accept().is_cancel_requested());
}

#[test]
fn a_halt_or_a_drop_while_driving_cancels_the_goal() {
    let (mut rig, _server, goal) = awaiting_result(NODE);
    assert!(!goal.is_cancel_requested());
    rig.halt();
    assert!(goal.is_cancel_requested());

    let (rig, _server, goal) = awaiting_result(NODE);
    drop(rig);
    assert!(goal.is_cancel_requested());
}

#[test]
fn a_halt_after_the_result_is_harmless() {
    for is_seen in [false, true] {
        let (mut rig, server, goal) = awaiting_result(NODE);
        goal.succeed(&ARRIVED);
        if is_seen {
            assert_eq!(rig.tick(), Success);
        }
        rig.halt();
        assert_eq!(rig.tick(), Running);
        assert!(!server.next_request().unwrap().accept().is_cancel_requested());
    }
}

#[test]
fn a_halted_goals_result_is_not_taken_for_the_next() {
    let (mut rig, server, old) = awaiting_result(NODE);
    rig.halt();
    assert_eq!(rig.tick(), Running);
    assert!(server.next_request().is_none(), "the new goal would be rejected as busy");
    old.succeed(&ARRIVED);
    assert_eq!(rig.tick(), Running);
    server.next_request().unwrap().accept().abort(&NOT_ARRIVED);
    assert_eq!(rig.tick(), Failure);
}

#[test]
fn a_result_timeout_fails_and_cancels() {
    let xml = r#"<FollowPath path_index="3" result_timeout="500"/>"#;
    let (mut rig, _server, goal) = awaiting_result(xml);
    rig.advance(Duration::from_millis(499));
    assert_eq!(rig.tick(), Running);
    rig.advance(Duration::from_millis(1));
    assert_eq!(rig.tick(), Failure);
    assert!(goal.is_cancel_requested());
}
