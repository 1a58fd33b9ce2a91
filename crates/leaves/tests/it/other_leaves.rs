use std::sync::{Arc, Mutex};

use tickwood::Status::{Failure, Running, Success};
use tickwood::{Context, Input, Outcome, Output, Ports, Result};
use tickwood_leaves::{self as leaves, PublisherLeaf, ServiceLeaf, SubscriberLeaf};
use tickwood_transport::Qos;
use tickwood_transport::msgs::{Acknowledgement, Empty, Int32, Trigger};

use crate::rig::{Rig, entry, tick};

#[derive(Ports)]
struct Ask {}

impl ServiceLeaf for Ask {
    type Service = Trigger;

    fn request(&mut self, _: &mut Context) -> Result<Empty> {
        Ok(Empty {})
    }

    fn response(&mut self, response: Acknowledgement, _: &mut Context) -> Result<Outcome> {
        Ok(response.success.into())
    }
}

#[derive(Ports)]
struct Say {
    n: Input<i32>,
}

impl PublisherLeaf for Say {
    type Message = Int32;

    fn message(&mut self, cx: &mut Context) -> Result<Int32> {
        Ok(Int32 { data: *self.n.get(cx)? })
    }
}

#[derive(Ports)]
struct Hear {
    #[port(default = "{n}")]
    n: Output<i32>,
}

impl SubscriberLeaf for Hear {
    type Message = Int32;

    fn message(&mut self, message: &Int32, cx: &mut Context) -> Result<Outcome> {
        self.n.set(cx, message.data).map(|()| Outcome::Success)
    }
}

fn rig() -> Rig {
    let mut rig = Rig::without_server();
    rig.registry.add("Ask", leaves::service::<Ask>(&rig.bus, "ask"));
    rig.registry.add("Say", leaves::publisher::<Say>(&rig.bus, "n", Qos::LATCHED));
    rig.registry.add("Hear", leaves::subscriber::<Hear>(&rig.bus, "n", Qos::LATCHED));
    rig
}

fn say(rig: &Rig, n: i32) {
    assert_eq!(tick(&mut rig.tree(&format!(r#"<Say n="{n}"/>"#))), Success);
}

#[test]
fn a_service_leaf_takes_only_the_answer_to_its_own_run() {
    let (rig, replies) = (rig(), Arc::new(Mutex::new(Vec::new())));
    let mut tree = rig.started(r#"<Ask server_timeout="50" wait_for_service_timeout="10"/>"#);
    rig.advance(10);
    assert_eq!(tick(&mut tree), Failure);

    let kept = replies.clone();
    let _server =
        rig.bus.serve_later::<Trigger>("ask", move |_, reply| kept.lock().unwrap().push(reply));
    assert!(replies.lock().unwrap().is_empty());
    assert_eq!(tick(&mut tree), Running);
    rig.advance(50);
    assert_eq!(tick(&mut tree), Failure);

    for expected in [Running, Success] {
        assert_eq!(tick(&mut tree), Running);
        let reply = replies.lock().unwrap().remove(0);
        reply.send(&Acknowledgement { success: true, message: String::new() });
        assert_eq!(tick(&mut tree), expected);
    }
}

#[test]
fn a_subscriber_waits_for_its_first_message_and_then_keeps_the_newest() {
    let rig = rig();
    let mut tree = rig.started("<Hear/>");
    say(&rig, 1);
    assert!(tree.next_wakeup().is_some());
    say(&rig, 2);
    for _ in 0..2 {
        assert_eq!((tick(&mut tree), entry(&tree, "n")), (Success, 2));
    }
    say(&rig, 3);
    assert_eq!(tree.next_wakeup(), None);
    assert_eq!(tick(&mut rig.tree("<Hear/>")), Success, "a latched message reaches a later tree");
}

#[test]
fn a_subscriber_can_insist_on_a_fresh_or_a_young_message() {
    let rig = rig();
    say(&rig, 1);
    let mut fresh = rig.started(r#"<Hear fresh="true" message_timeout="500"/>"#);
    let mut young = rig.tree(r#"<Hear max_age="100" message_timeout="0"/>"#);
    rig.advance(100);
    assert_eq!(tick(&mut young), Success);
    rig.advance(1);
    assert_eq!([tick(&mut young), tick(&mut fresh)], [Failure, Running]);
    say(&rig, 2);
    assert_eq!([tick(&mut young), tick(&mut fresh), tick(&mut fresh)], [Success, Success, Running]);
    rig.advance(500);
    assert_eq!(tick(&mut fresh), Failure);
}

#[test]
fn a_queue_gives_each_message_once_and_in_order() {
    let rig = rig();
    let mut tree = rig.started(r#"<Hear queue_size="3" max_age="100"/>"#);
    say(&rig, 0);
    rig.advance(101);
    (1..=2).for_each(|n| say(&rig, n));
    tree.halt().unwrap();
    for n in 1..=2 {
        assert_eq!((tick(&mut tree), entry(&tree, "n")), (Success, n), "its publisher is gone");
    }
    assert_eq!(tick(&mut tree), Running);
    say(&rig, 3);
    assert!(tree.next_wakeup().is_some());
    assert_eq!((tick(&mut tree), entry(&tree, "n")), (Success, 3));
}

#[test]
fn an_overflow_is_an_error_unless_the_tree_counts_it() {
    let rig = rig();
    let mut strict = rig.tree(r#"<Hear queue_size="2"/>"#);
    let mut counting = rig.tree(r#"<Hear queue_size="2" lost_messages="{lost}"/>"#);
    let mut fresh = rig.tree(r#"<Hear queue_size="2" fresh="true"/>"#);
    (1..=5).for_each(|n| say(&rig, n));
    let error = strict.tick().unwrap_err().to_string();
    assert!(error.contains("the queue of 2 overflowed, and lost 3"), "{error}");
    for expected in [(4, 3), (5, 0)] {
        assert_eq!(tick(&mut counting), Success);
        assert_eq!((entry(&counting, "n"), entry(&counting, "lost")), expected);
    }
    assert_eq!(tick(&mut fresh), Running);
}

#[test]
fn a_queue_needs_a_literal_size_within_its_limit() {
    for size in ["0", "2.5", "100001"] {
        let hear = format!(r#"<Hear queue_size="{size}"/>"#);
        let xml = format!(r#"<root BTCPP_format="4"><BehaviorTree>{hear}</BehaviorTree></root>"#);
        assert!(rig().registry.load_text(&xml).unwrap_err().to_string().contains("1 to 100000"));
    }
    let error = rig().tree(r#"<Hear queue_size="{size}"/>"#).tick().unwrap_err().to_string();
    assert!(error.contains("write a number"), "{error}");
}

#[test]
fn a_publisher_with_an_unreadable_port_fails_and_sends_nothing() {
    let rig = rig();
    let inbox = rig.bus.inbox::<Int32>("n", Qos::DEFAULT).unwrap();
    assert_eq!((tick(&mut rig.tree(r#"<Say n="{unset}"/>"#)), inbox.take()), (Failure, None));
}
