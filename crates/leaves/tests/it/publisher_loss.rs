//! Which messages count once their publisher is gone.

use tickwood::Status::{Failure, Running, Success};
use tickwood::{Context, Outcome, Ports, Result};
use tickwood_leaves::{self as leaves, SubscriberLeaf};
use tickwood_transport::msgs::Bool;
use tickwood_transport::{Publisher, Qos};

use crate::rig::{Rig, tick};

#[derive(Ports)]
struct IsTrue {}

impl SubscriberLeaf for IsTrue {
    type Message = Bool;

    fn message(&mut self, message: &Bool, _: &mut Context) -> Result<Outcome> {
        Ok(message.data.into())
    }
}

fn rig(qos: Qos) -> Rig {
    let mut rig = Rig::new();
    rig.registry.add("Clear", leaves::subscriber::<IsTrue>(&rig.bus, "clear", qos));
    rig
}

/// A publisher that has said `true` so many times.
fn says(rig: &Rig, times: usize) -> Publisher<Bool> {
    let publisher = rig.bus.publisher("clear", Qos::LATCHED).unwrap();
    (0..times).for_each(|_| publisher.publish(&Bool { data: true }).unwrap());
    publisher
}

#[test]
fn a_guard_halts_its_action_when_the_publisher_is_gone_until_another_speaks() {
    for (qos, times) in [(Qos::DEFAULT, 1), (Qos::DEFAULT, 3), (Qos::LATCHED, 1)] {
        let rig = rig(qos);
        let mut tree = rig.tree(r#"<ReactiveSequence><Clear/><Act n="1"/></ReactiveSequence>"#);
        let publisher = says(&rig, times);
        tick(&mut tree);
        let goal = rig.accept();
        tick(&mut tree);
        assert!(!goal.is_cancel_requested());

        let restarted = says(&rig, 0);
        drop(publisher);
        assert_eq!((tick(&mut tree), goal.is_cancel_requested()), (Running, true));
        drop(goal);
        tick(&mut tree);
        assert!(rig.request().is_none());
        restarted.publish(&Bool { data: true }).unwrap();
        tick(&mut tree);
        assert!(rig.request().is_some());
    }
}

#[test]
fn only_a_one_shot_message_counts_after_its_publisher_and_only_once() {
    for (qos, times, first) in
        [(Qos::DEFAULT, 1, Success), (Qos::DEFAULT, 2, Failure), (Qos::LATCHED, 1, Failure)]
    {
        let rig = rig(qos);
        let mut tree = rig.tree(r#"<Clear message_timeout="0"/>"#);
        drop(says(&rig, times));
        assert_eq!([tick(&mut tree), tick(&mut tree)], [first, Failure]);
    }
}

#[test]
fn a_node_that_is_waiting_takes_what_came_between_two_ticks() {
    let rig = rig(Qos::LATCHED);
    let mut tree = rig.started("<Clear/>");
    drop(says(&rig, 2));
    assert_eq!([tick(&mut tree), tick(&mut tree)], [Success, Running]);
}

#[test]
fn a_port_keeps_a_message_for_as_long_as_its_age_allows() {
    let rig = rig(Qos::LATCHED);
    let mut tree = rig.tree(r#"<Clear keep_message="true" max_age="100"/>"#);
    drop(says(&rig, 2));
    assert_eq!([tick(&mut tree), tick(&mut tree)], [Success; 2]);
    rig.advance(101);
    assert_eq!(tick(&mut tree), Running);
}
