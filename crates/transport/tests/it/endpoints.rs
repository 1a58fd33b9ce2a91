use std::sync::Arc;
use std::task::{Poll, Waker};

use tickwood_transport::msgs::*;
use tickwood_transport::{Bus, CallError, Local, Message, Qos};

use crate::Wakes;

#[test]
fn an_inbox_keeps_its_depth_and_wakes() {
    let (bus, (wakes, waker)) = (Bus::local(), Wakes::new());
    let inbox = bus.inbox::<Int32>("/n", Qos::DEFAULT.with_depth(2)).unwrap();
    inbox.set_waker(&waker);
    let publisher = bus.publisher("n", Qos::DEFAULT).unwrap();
    (1..=3).for_each(|data| publisher.publish(&Int32 { data }).unwrap());
    assert_eq!(wakes.take(), 3);
    assert_eq!(Vec::from_iter(std::iter::from_fn(|| inbox.take()).map(|m| m.data)), [2, 3]);
}

#[test]
fn only_a_latched_subscriber_gets_an_earlier_message() {
    let bus = Bus::local();
    let publisher = bus.publisher("n", Qos::LATCHED).unwrap();
    (1..=2).for_each(|data| publisher.publish(&Int32 { data }).unwrap());
    assert_eq!(bus.inbox("n", Qos::LATCHED.with_depth(5)).unwrap().take(), Some(Int32 { data: 2 }));
    assert_eq!(bus.inbox::<Int32>("n", Qos::DEFAULT).unwrap().take(), None);
}

#[test]
fn a_malformed_message_is_dropped_and_counted() {
    let local = Local::new();
    let bus = Bus::new(Arc::new(local.clone()));
    let inbox = bus.inbox::<Twist>("v", Qos::DEFAULT).unwrap();
    bus.publisher_as("v", Twist::TYPE, Qos::DEFAULT).unwrap().publish(&1u8).unwrap();
    assert_eq!((inbox.take(), local.dropped_count()), (None, 1));
}

#[test]
fn a_call_waits_for_its_server() {
    let (bus, (wakes, waker)) = (Bus::local(), Wakes::new());
    let mut call = bus.client::<SetBool>("set").unwrap().call(&Bool { data: true }).unwrap();
    assert!(call.poll(&waker).is_pending());
    let answer = |request: Bool| Acknowledgement { success: request.data, message: "ok".into() };
    let _server = bus.serve::<SetBool>("set", answer).unwrap();
    assert_eq!(wakes.take(), 1);
    assert_eq!(call.poll(&waker), Poll::Ready(Ok(answer(Bool { data: true }))));
}

#[test]
fn a_call_fails_when_its_server_goes_or_has_another_type() {
    let bus = Bus::local();
    let server = bus.serve_later::<SetBool>("set", |_, _| ()).unwrap();
    let mut wrong = bus.client::<Trigger>("set").unwrap().call(&Empty {}).unwrap();
    assert!(matches!(wrong.poll(Waker::noop()), Poll::Ready(Err(CallError::Mismatch(_)))));
    let mut call = bus.client::<SetBool>("set").unwrap().call(&Bool::default()).unwrap();
    drop(server);
    assert!(matches!(call.poll(Waker::noop()), Poll::Ready(Err(CallError::Lost(_)))));
}
