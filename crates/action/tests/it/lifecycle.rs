//! The lifecycle's services, called with layouts of the tests' own.

use std::task::{Poll, Waker};

use tickwood_transport::cdr::{Decode, Encode};
use tickwood_transport::{Qos, Service};

use crate::rig::{Rig, ms};

type Labelled = (u8, String);
type Edge = (Labelled, Labelled, Labelled);

fn call<Q, A>(rig: &mut Rig, service: &str, kind: &str, request: Q) -> A
where
    Q: Encode + Decode + Send + 'static,
    A: Encode + Decode + Send + 'static,
{
    struct Any<Q, A>(Q, A);
    impl<Q: Encode + Decode + Send + 'static, A: Encode + Decode + Send + 'static> Service
        for Any<Q, A>
    {
        const TYPE: &str = "";
        type Request = Q;
        type Response = A;
    }
    let (service, kind) = (format!("/mover/{service}"), format!("lifecycle_msgs/srv/{kind}"));
    let mut call = rig.bus.client_as::<Any<Q, A>>(&service, &kind).unwrap().call(&request).unwrap();
    rig.advance(ms(0));
    let Poll::Ready(answer) = call.poll(Waker::noop()) else { panic!("{service} did not answer") };
    answer.unwrap()
}

fn change(rig: &mut Rig, id: u8, label: &str) -> bool {
    call(rig, "change_state", "ChangeState", (id, label.to_owned()))
}

fn state(rig: &mut Rig) -> String {
    let (id, label): Labelled = call(rig, "get_state", "GetState", ());
    format!("{id} {label}")
}

fn edges(rig: &mut Rig, service: &str) -> Vec<[u8; 3]> {
    let edges: Vec<Edge> = call(rig, service, "GetAvailableTransitions", ());
    edges.iter().map(|(transition, start, goal)| [transition.0, start.0, goal.0]).collect()
}

#[test]
fn transitions_go_by_label_or_else_by_id() {
    let mut rig = Rig::unconfigured(r#"<Drive to="hall"/>"#, |_, _| {});
    assert_eq!(state(&mut rig), "1 unconfigured");
    for (id, label) in [(3, ""), (6, ""), (10, ""), (0, ""), (1, "activate"), (1, "fly")] {
        assert!(!change(&mut rig, id, label), "{id} {label}");
    }
    assert!(change(&mut rig, 1, ""));
    assert_eq!(state(&mut rig), "2 inactive");
    assert!(change(&mut rig, 0, "activate"));
    assert_eq!(state(&mut rig), "3 active");
    rig.advance(ms(100));
    assert!(change(&mut rig, 7, ""));
    assert_eq!(state(&mut rig), "4 finalized");
    assert_eq!(rig.robot.moves(), ["drive to hall", "stop"]);
    assert_eq!(rig.heard(), []);
}

#[test]
fn the_graph_is_that_of_ros() {
    let mut rig = Rig::new("<AlwaysSuccess/>");
    assert_eq!(edges(&mut rig, "get_available_transitions"), [[2, 2, 11], [3, 2, 13], [6, 2, 12]]);
    let graph = edges(&mut rig, "get_transition_graph");
    assert_eq!(graph.len(), 25);
    for edge in [
        [5, 1, 12],
        [7, 3, 12],
        [11, 10, 1],
        [32, 13, 15],
        [41, 14, 3],
        [50, 12, 4],
        [60, 15, 1],
        [62, 15, 4],
    ] {
        assert!(graph.contains(&edge), "{edge:?}");
    }
    let states: Vec<Labelled> = call(&mut rig, "get_available_states", "GetAvailableStates", ());
    assert_eq!(
        states.iter().map(|state| state.0).collect::<Vec<_>>(),
        [0, 1, 2, 3, 4, 10, 11, 12, 13, 14, 15]
    );
}

#[test]
fn each_transition_is_announced_as_two_events() {
    let mut rig = Rig::new("<Drve/>");
    let (sender, events) = std::sync::mpsc::channel();
    let note = move |(_, (transition, start, goal)): (u64, Edge)| {
        sender.send([transition.0, start.0, goal.0]).unwrap()
    };
    let kind = "lifecycle_msgs/msg/TransitionEvent";
    let _subscription =
        rig.bus.subscribe_as("/mover/transition_event", kind, Qos::DEFAULT, note).unwrap();

    assert!(!change(&mut rig, 3, ""));
    assert_eq!(events.try_iter().collect::<Vec<_>>(), [[3, 2, 13], [31, 13, 2]]);
    rig.robot.write_tree("<AlwaysSuccess/>");
    rig.start("move r2d2 hall");
    rig.advance(ms(100));
    assert_eq!(
        events.try_iter().collect::<Vec<_>>(),
        [[3, 2, 13], [30, 13, 3], [4, 3, 14], [40, 14, 2]]
    );
    assert_eq!(state(&mut rig), "2 inactive");
}
