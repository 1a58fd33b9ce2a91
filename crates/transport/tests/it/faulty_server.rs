//! A server that is written in bytes, and so can break the protocol.

use std::sync::{Arc, Mutex};
use std::task::{Poll, Waker};

use tickwood_transport::action::{Goal, GoalError, GoalId};
use tickwood_transport::msgs::{Int32, Time};
use tickwood_transport::raw::{OnRequest, Responder};
use tickwood_transport::{Bus, Guard, Qos};

use crate::Count;

/// Its service, its goal and the way to answer.
type Request = (&'static str, GoalId, Responder);

struct Server {
    heard: Arc<Mutex<Vec<Request>>>,
    _services: [Guard; 3],
}

impl Server {
    fn new(bus: &Bus) -> Self {
        let heard = Arc::new(Mutex::new(Vec::new()));
        let services = [
            ("send_goal", "demo/action/Count_SendGoal"),
            ("get_result", "demo/action/Count_GetResult"),
            ("cancel_goal", "action_msgs/srv/CancelGoal"),
        ];
        let _services = services.map(|(name, ros_type)| {
            let heard = heard.clone();
            let hear: OnRequest = Arc::new(move |mut body, responder, _| {
                heard.lock().unwrap().push((name, body.read().unwrap(), responder));
            });
            bus.transport().serve(&format!("count/_action/{name}"), ros_type, hear).unwrap()
        });
        Self { heard, _services }
    }

    fn take(&self, service: &str, goal: GoalId) -> Responder {
        let mut heard = self.heard.lock().unwrap();
        let at = heard.iter().position(|request| (request.0, request.1) == (service, goal));
        heard.remove(at.unwrap_or_else(|| panic!("no {service} request came"))).2
    }
}

fn sent() -> (Bus, Server, Goal<Count>) {
    let bus = Bus::local();
    let server = Server::new(&bus);
    let goal = bus.action_client("count").unwrap().send(&Int32::default()).unwrap();
    (bus, server, goal)
}

#[test]
fn a_goal_whose_acceptance_went_astray_is_cancelled_when_it_is_listed() {
    let (bus, server, goal) = sent();
    let id = goal.id();
    drop(goal);
    let status =
        bus.publisher_as("count/_action/status", "action_msgs/msg/GoalStatusArray", Qos::LATCHED);
    status.unwrap().publish(&vec![(id, Time::default(), 2i8)]).unwrap();
    drop(server.take("cancel_goal", id));
}

#[test]
fn a_garbled_acceptance_fails_the_goal_and_cancels_it() {
    let (_bus, server, goal) = sent();
    server.take("send_goal", goal.id())(&[1]).unwrap();
    assert!(matches!(goal.poll(Waker::noop()), Poll::Ready(Err(GoalError::Malformed(_)))));
    drop(server.take("cancel_goal", goal.id()));
}

#[test]
fn a_garbled_or_unknown_result_is_no_success() {
    for (reply, cause) in
        [(&[4, 0][..], "malformed"), (&[], "malformed"), (&[0; 16], "no longer knows")]
    {
        let (_bus, server, goal) = sent();
        server.take("send_goal", goal.id())(&[1; 12]).unwrap();
        server.take("get_result", goal.id())(reply).unwrap();
        let Poll::Ready(Err(error)) = goal.poll(Waker::noop()) else { panic!("no error") };
        assert!(error.to_string().contains(cause), "{error}");
    }
}

#[test]
fn a_lost_server_that_comes_back_is_told_to_cancel() {
    let (bus, server, goal) = sent();
    let id = goal.id();
    drop((server, goal));
    let server = Server::new(&bus);
    drop(server.take("cancel_goal", id));
    assert!(server.heard.lock().unwrap().is_empty(), "the goal was sent twice");
}

#[test]
fn a_lost_goal_that_its_server_starts_late_is_cancelled_again() {
    let (bus, server, goal) = sent();
    let id = goal.id();
    drop((server, goal));
    let server = Server::new(&bus);
    drop(server.take("cancel_goal", id));
    let status =
        bus.publisher_as("count/_action/status", "action_msgs/msg/GoalStatusArray", Qos::LATCHED);
    let status = status.unwrap();
    status.publish(&vec![(id, Time::default(), 2i8)]).unwrap();
    drop(server.take("cancel_goal", id));
    status.publish(&vec![(id, Time::default(), 5i8)]).unwrap();
    assert!(server.heard.lock().unwrap().is_empty(), "a goal that had ended was cancelled");
}
