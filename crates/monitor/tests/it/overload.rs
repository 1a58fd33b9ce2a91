//! Disks that are slow or full.

use std::io;
use std::sync::mpsc;

use tickwood::Status::{Idle, Running, Success};
use tickwood_monitor::Logger;

use crate::{HANG, steps, tree};

const PAIR: &str = "<Sequence><AlwaysSuccess/><AlwaysSuccess/></Sequence>";
const TRANSITIONS_OF_PAIR: u64 = 7;

#[test]
fn a_stalled_disk_costs_counted_transitions_but_not_the_final_statuses() {
    let (mut tree, _) = tree(&format!("<ReactiveSequence>{PAIR}{HANG}</ReactiveSequence>"));
    let (stall, stalled) = mpsc::channel::<()>();
    let (disk, stored) = mpsc::channel();
    let slow = Logger::custom("slow", move |_, batch| {
        let _ = stalled.recv();
        disk.send(steps(batch)).map_err(io::Error::other)
    });
    let slow = slow.capacity(8).attach(&mut tree).unwrap();
    let whole = Logger::custom("whole", |_, _| Ok(())).attach(&mut tree).unwrap();
    for _ in 0..1000 {
        assert_eq!(tree.tick().unwrap(), Running);
    }
    tree.halt().unwrap();
    drop(stall);
    let (slow, whole) = (slow.detach(&mut tree), whole.detach(&mut tree));

    let stored: Vec<_> = stored.into_iter().flatten().collect();
    assert!(slow.dropped > 6000 && whole.dropped == 0, "{slow:?} {whole:?}");
    assert_eq!((slow.written, slow.written + slow.dropped), (stored.len() as u64, whole.written));
    assert_eq!(stored.last(), Some(&(1, Idle)));
    for node in 1..=5 {
        assert_eq!(stored.iter().rfind(|(uid, _)| *uid == node), Some(&(node, Idle)));
    }
}

#[test]
fn a_tree_that_waits_for_its_log_loses_nothing() {
    let (mut tree, _) = tree(PAIR);
    let log = Logger::custom("tiny", |_, _| Ok(())).capacity(4).wait_when_full(true);
    let log = log.attach(&mut tree).unwrap();
    (0..50).for_each(|_| assert_eq!(tree.tick().unwrap(), Success));
    let report = log.detach(&mut tree);
    assert_eq!((report.written, report.dropped), (50 * TRANSITIONS_OF_PAIR, 0));
}

#[test]
fn a_full_disk_is_reported_and_holds_up_no_tick() {
    let (mut tree, _) = tree(PAIR);
    let log = Logger::custom("full", |_, _| Err(io::Error::other("no space left")));
    let log = log.capacity(4).wait_when_full(true).attach(&mut tree).unwrap();
    (0..50).for_each(|_| assert_eq!(tree.tick().unwrap(), Success));
    let report = log.detach(&mut tree);
    assert_eq!((report.written, report.dropped), (0, 50 * TRANSITIONS_OF_PAIR));
    assert_eq!(report.error.as_deref(), Some("no space left"));
}

#[test]
fn a_writer_that_panics_does_not_reach_the_tree() {
    let (mut tree, _) = tree(PAIR);
    let log = Logger::custom("broken", |_, _| panic!("a bug in the writer"));
    let log = log.capacity(4).wait_when_full(true).attach(&mut tree).unwrap();
    (0..50).for_each(|_| assert_eq!(tree.tick().unwrap(), Success));
    assert_eq!(log.detach(&mut tree).error.as_deref(), Some("the writer panicked"));
}
