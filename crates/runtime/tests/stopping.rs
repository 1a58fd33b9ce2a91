//! A tick blocks on a thread of its own, while the test steps the watchdog through virtual time.

use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;
use std::time::Duration;

use tickwood::{Context, Handle, Input, Outcome, Ports, Registry, Result, Status};
use tickwood_leaves::{self as leaves, ActionLeaf, PublisherLeaf};
use tickwood_runtime::{Cause, Stop, Watchdog};
use tickwood_transport::action::ActionServer;
use tickwood_transport::msgs::{Empty, Twist, Vector3};
use tickwood_transport::{Action, Bus, Inbox, Qos};

const MOVING: &str =
    r#"<Parallel><Patrol/><Sequence><Go x="1"/><Block/><Go x="2"/></Sequence></Parallel>"#;

#[derive(Ports)]
struct Go {
    x: Input<f64>,
}

impl PublisherLeaf for Go {
    type Message = Twist;

    fn message(&mut self, cx: &mut Context) -> Result<Twist> {
        let linear = Vector3 { x: *self.x.get(cx)?, ..Vector3::default() };
        Ok(Twist { linear, ..Twist::default() })
    }
}

#[derive(Ports)]
struct Patrol {}

impl Action for Patrol {
    const TYPE: &'static str = "demo/action/Patrol";
    type Goal = Empty;
    type Result = Empty;
    type Feedback = Empty;
}

impl ActionLeaf for Patrol {
    type Action = Self;

    fn goal(&mut self, _: &mut Context) -> Result<Empty> {
        Ok(Empty {})
    }
}

/// A tree whose first tick is stuck in `Block`.
struct Stuck {
    stop: Stop,
    watchdog: Watchdog,
    server: ActionServer<Patrol>,
    base: Inbox<Twist>,
    handle: Handle,
    unblock: Sender<()>,
    tick: JoinHandle<Status>,
}

impl Stuck {
    fn new(body: &str) -> Self {
        let (bus, stop, mut registry) = (Bus::local(), Stop::new(), Registry::new());
        let (server, base) = (bus.action_server("patrol"), bus.inbox("cmd_vel", Qos::DEFAULT));
        let ((blocks, blocked), (unblock, unblocked)) = (channel(), channel());
        let unblocked: Arc<Mutex<Receiver<()>>> = Arc::new(Mutex::new(unblocked));
        registry.add("Go", leaves::velocity::<Go>(&bus, "cmd_vel"));
        registry.add("Patrol", leaves::action::<Patrol>(&bus, "patrol"));
        registry.add_fn("Block", move |()| {
            blocks.send(()).unwrap();
            let _ = unblocked.lock().unwrap().recv();
            Ok(Outcome::Success)
        });
        let xml = format!(r#"<root BTCPP_format="4"><BehaviorTree>{body}</BehaviorTree></root>"#);
        let mut tree = registry.load_text(&xml).unwrap().instantiate();
        stop.watch(&mut tree);
        let (handle, mut watchdog) = (tree.handle(), Watchdog::new(&stop, &bus));
        let tick = std::thread::spawn(move || tree.tick().unwrap());
        blocked.recv().unwrap();
        watchdog.step(Duration::ZERO);
        Self { stop, watchdog, server: server.unwrap(), base: base.unwrap(), handle, unblock, tick }
    }

    fn pass(&mut self, millis: u64) -> Option<Cause> {
        self.watchdog.step(Duration::from_millis(millis))
    }

    fn speeds(&self) -> Vec<f64> {
        std::iter::from_fn(|| self.base.take()).map(|twist| twist.linear.x).collect()
    }

    /// The result of the tick, and the last speed that it sent.
    fn release(self) -> (Status, Option<f64>) {
        drop(self.unblock);
        (self.tick.join().unwrap(), self.base.take_latest().map(|twist| twist.linear.x))
    }
}

#[test]
fn a_signal_stops_the_robot_during_a_tick_and_nothing_starts_after_it() {
    let mut stuck = Stuck::new(MOVING);
    let goal = stuck.server.next_request().unwrap().accept();
    stuck.stop.request(Cause::Signal);
    assert_eq!(stuck.pass(0), None);
    assert_eq!((stuck.speeds(), goal.is_cancel_requested()), (vec![1.0, 0.0], true));
    assert_eq!(stuck.release(), (Status::Idle, None));
}

#[test]
fn a_stall_stops_a_moving_robot_at_the_limit_and_is_given_up_later() {
    let mut stuck = Stuck::new(MOVING);
    let goal = stuck.server.next_request().unwrap().accept();
    stuck.pass(1999);
    assert_eq!((stuck.speeds(), goal.is_cancel_requested()), (vec![1.0], false));
    stuck.pass(1);
    assert_eq!((stuck.speeds(), goal.is_cancel_requested()), (vec![0.0], true));
    assert_eq!([stuck.pass(4900), stuck.pass(100)], [None, Some(Cause::Stall)]);
    assert_eq!(stuck.release(), (Status::Idle, None));
}

#[test]
fn a_stall_while_nothing_moves_stops_nothing() {
    let mut stuck = Stuck::new(r#"<Sequence><Go x="1"/><Go x="0"/><Block/></Sequence>"#);
    assert_eq!((stuck.pass(60_000), stuck.stop.cause()), (None, None));
    assert_eq!(stuck.release().0, Status::Success);
}

#[test]
fn a_tick_that_is_held_on_purpose_is_no_stall() {
    let mut stuck = Stuck::new(MOVING);
    for _ in 0..10 {
        stuck.handle.heartbeat();
        stuck.pass(1000);
    }
    assert_eq!((stuck.speeds(), stuck.stop.cause()), (vec![1.0], None));
}

#[test]
fn a_tree_that_is_made_after_the_request_does_not_start() {
    let stop = Stop::new();
    stop.request(Cause::Signal);
    let xml = r#"<root BTCPP_format="4"><BehaviorTree><AlwaysSuccess/></BehaviorTree></root>"#;
    let mut tree = Registry::new().load_text(xml).unwrap().instantiate();
    stop.watch(&mut tree);
    assert_eq!(tree.tick().unwrap(), Status::Idle);
}

#[test]
fn a_signal_spares_a_clean_up_and_a_second_one_or_a_stall_does_not() {
    for stalls in [false, true] {
        let mut stuck = Stuck::new(&format!("<Finally><AlwaysSuccess/>{MOVING}</Finally>"));
        let goal = stuck.server.next_request().unwrap().accept();
        stuck.stop.request(Cause::Signal);
        stuck.pass(20);
        assert_eq!((stuck.speeds(), goal.is_cancel_requested()), (vec![1.0], false));
        if !stalls {
            stuck.stop.abort(Cause::Signal);
        }
        stuck.pass(if stalls { 2000 } else { 20 });
        assert_eq!((stuck.speeds(), goal.is_cancel_requested()), (vec![0.0], true));
    }
}
