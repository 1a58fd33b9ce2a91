use std::sync::Arc;
use std::task::{Poll, Waker};
use std::time::Duration;

use tickwood_transport::action::*;
use tickwood_transport::cdr::Body;
use tickwood_transport::msgs::{Float64, Int32};
use tickwood_transport::{Action, Bus, Untyped};

use crate::{Count, Wakes};

const ONE: Int32 = Int32 { data: 1 };
const HALF: Float64 = Float64 { data: 0.5 };

fn pair() -> (Bus, ActionClient<Count>, ActionServer<Count>) {
    let bus = Bus::local();
    (bus.clone(), bus.action_client("count").unwrap(), bus.action_server("count").unwrap())
}

fn outcome(goal: &Goal<Count>) -> Result<(Ending, f64), GoalError> {
    let Poll::Ready(outcome) = goal.poll(Waker::noop()) else { panic!("the goal has not ended") };
    outcome.map(|ended| (ended.ending, ended.result.data))
}

#[test]
fn a_goal_goes_through_its_stages() {
    let (bus, (wakes, waker)) = (Bus::local(), Wakes::new());
    let goal = bus.action_client::<Count>("count").unwrap().send(&ONE).unwrap();
    assert!(goal.poll(&waker).is_pending());
    assert_eq!(goal.stage(), Stage::WaitServer);
    let server = bus.action_server::<Count>("count").unwrap();
    assert_eq!((goal.stage(), wakes.take()), (Stage::WaitGoal, 1));
    let request = server.next_request().unwrap();
    assert_eq!((request.id(), request.goal()), (goal.id(), &ONE));
    let active = request.accept();
    assert_eq!((goal.stage(), wakes.take()), (Stage::WaitResult, 1));
    active.publish_feedback(&ONE).unwrap();
    assert_eq!((goal.take_feedback(), goal.take_feedback(), wakes.take()), (Some(ONE), None, 1));
    active.succeed(&HALF);
    assert_eq!((outcome(&goal), wakes.take()), (Ok((Ending::Succeeded, 0.5)), 1));
    assert!(server.next_request().is_none() && bus.unconfirmed().is_empty());
}

#[test]
fn feedback_wakes_nobody_until_a_client_reads_it() {
    let (bus, (wakes, waker)) = (Bus::local(), Wakes::new());
    let server = bus.action_server::<Count>("count").unwrap();
    let client = bus.action_client_without_feedback::<Count>("count", Count::TYPE).unwrap();
    let goal = client.send(&ONE).unwrap();
    let active = server.next_request().unwrap().accept();
    assert!(goal.poll(&waker).is_pending());
    active.publish_feedback(&ONE).unwrap();
    assert_eq!((goal.take_feedback(), wakes.take()), (None, 0));

    let _reader = bus.action_client::<Count>("count").unwrap();
    active.publish_feedback(&ONE).unwrap();
    assert_eq!((goal.take_feedback(), wakes.take()), (Some(ONE), 1));
}

#[test]
fn a_dropped_request_is_rejected_and_a_dropped_goal_aborted() {
    let (_bus, client, server) = pair();
    let [first, second] = [(); 2].map(|()| client.send(&ONE).unwrap());
    drop(server.next_request());
    drop(server.next_request().unwrap().accept());
    assert_eq!(outcome(&first), Err(GoalError::Rejected(None)));
    assert_eq!(outcome(&second), Ok((Ending::Aborted, 0.0)));
}

#[test]
fn a_servers_reason_reaches_our_client_and_no_other() {
    let (bus, client, server) = pair();
    let [rejected, aborted] = [(); 2].map(|()| client.send(&ONE).unwrap());
    server.next_request().unwrap().reject_because("the tür is shut");
    server.next_request().unwrap().accept().abort_because(&HALF, &"ü".repeat(600));
    assert_eq!(outcome(&rejected).unwrap_err().to_string(), "the tür is shut");
    let Poll::Ready(Ok(ended)) = aborted.poll(Waker::noop()) else { panic!("it has no result") };
    assert_eq!((ended.result, ended.reason), (HALF, Some("ü".repeat(500))));

    let send_goal = format!("{}_SendGoal", Count::TYPE);
    let other = bus.client_as::<Untyped>("count/_action/send_goal", &send_goal).unwrap();
    let mut call = other.call(&Body::of(&(GoalId([7; 16]), ONE)).unwrap()).unwrap();
    server.next_request().unwrap().reject_because("the door is shut");
    let plain = Body::of(&(false, 0_i32, 0_u32)).unwrap();
    assert_eq!(call.poll(Waker::noop()), Poll::Ready(Ok(plain)));
}

#[test]
fn a_goal_dropped_before_there_is_a_server_is_never_sent() {
    let bus = Bus::local();
    drop(bus.action_client::<Count>("count").unwrap().send(&ONE));
    assert!(bus.action_server::<Count>("count").unwrap().next_request().is_none());
}

#[test]
fn a_late_acceptance_is_cancelled_even_when_the_bus_is_gone() {
    let (bus, _, server) = pair();
    let other = Bus::new(bus.transport().clone());
    drop(other.action_client::<Count>("count").unwrap().send(&ONE));
    drop(other);
    assert!(server.next_request().unwrap().accept().is_cancel_requested());
}

#[test]
fn the_next_goal_waits_until_the_cancelled_one_has_ended() {
    let (_bus, client, server) = pair();
    drop(client.send(&ONE));
    let next = client.send(&ONE).unwrap();
    let stopping = server.next_request().unwrap().accept();
    assert!(server.next_request().is_none());
    stopping.canceled(&HALF);
    assert_eq!(server.next_request().unwrap().id(), next.id());
}

#[test]
fn a_refused_cancel_holds_nothing_up_and_is_repeated_by_drain() {
    let (bus, client, server) = pair();
    let goal = client.send(&ONE).unwrap();
    let stubborn = server.next_request().unwrap().accept();
    stubborn.set_cancelable(false);
    drop(goal);
    let next = client.send(&ONE).unwrap();
    server.next_request().unwrap().reject();
    assert_eq!(outcome(&next), Err(GoalError::Rejected(None)));
    stubborn.set_cancelable(true);
    assert_eq!(bus.drain(Duration::ZERO)[0].id, stubborn.id());
    assert!(stubborn.is_cancel_requested());
}

#[test]
fn drain_waits_for_a_server_on_another_thread() {
    let (bus, client, server) = pair();
    let goal = client.send(&ONE).unwrap();
    let serving = std::thread::spawn(move || {
        let active = server.next_request().unwrap().accept();
        while !active.is_cancel_requested() {
            std::thread::yield_now();
        }
        active.canceled(&HALF);
        server
    });
    assert_eq!(bus.drain(Duration::from_secs(60)), []);
    assert_eq!(outcome(&goal), Ok((Ending::Canceled, 0.5)));
    serving.join().unwrap();
}

#[test]
fn a_lost_server_ends_the_goal_with_the_reason() {
    let (_bus, client, server) = pair();
    let goal = client.send(&ONE).unwrap();
    let _active = server.next_request().unwrap().accept();
    drop(server);
    let reason = outcome(&goal).unwrap_err().to_string();
    assert_eq!(reason, "the server of `/count` was lost: it shut down");
}

#[test]
fn a_server_of_another_type_is_named() {
    let (bus, _, _server) = pair();
    let goal = bus.action_client_as::<Count>("count", "demo/action/Other").unwrap().send(&ONE);
    let reason = outcome(&goal.unwrap()).unwrap_err().to_string();
    assert!(reason.contains("`demo/action/Other`") && reason.contains("`demo/action/Count`"));
}

#[test]
fn a_goal_whose_client_is_gone_is_stopped_unless_it_may_outlive_it() {
    for outlives_client in [false, true] {
        let (bus, (wakes, waker)) = (Bus::local(), Wakes::new());
        let server = bus.action_server::<Count>("count").unwrap();
        server.set_outlives_client(outlives_client);
        server.set_waker(&waker);
        let (service, ros_type) = ("count/_action/send_goal", "demo/action/Count_SendGoal");
        let client = bus.transport().connect(service, ros_type, Arc::new(|| ())).unwrap();
        let _call = client.call(&[7; 20], Arc::new(|_| ())).unwrap();
        let active = server.next_request().unwrap().accept();
        assert!(!active.is_cancel_requested());
        wakes.take();
        drop(client);
        assert_eq!((active.is_cancel_requested(), wakes.take()), (!outlives_client, 1));
    }
}

#[test]
fn a_result_waits_for_a_client_that_asks_a_thousand_goals_later() {
    let (bus, _client, server) = pair();
    let first = server.accept_own();
    let id = first.id();
    first.succeed(&HALF);
    (0..1000).for_each(|_| drop(server.accept_own()));
    let results =
        bus.client_as::<Untyped>("count/_action/get_result", "demo/action/Count_GetResult");
    let mut call = results.unwrap().call(&Body::of(&id).unwrap()).unwrap();
    let Poll::Ready(Ok(reply)) = call.poll(Waker::noop()) else { panic!("no reply") };
    assert_eq!(reply.reader().read::<(i8, f64)>().unwrap(), (4, 0.5));
}
