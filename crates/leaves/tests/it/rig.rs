//! A tree and a scripted action server on one virtual clock.

use std::sync::Arc;
use std::time::Duration;

use tickwood::*;
use tickwood_leaves::{self as leaves, ActionLeaf};
use tickwood_transport::action::{ActionServer, ActiveGoal, GoalRequest};
use tickwood_transport::msgs::{Float64, Int32};
use tickwood_transport::{Bus, Local};

use crate::Count;

pub(crate) const GOOD: Float64 = Float64 { data: 1.0 };

/// Succeeds on a positive result, and sends a new goal when `n` changes.
#[derive(Ports)]
struct Act {
    #[port(default = 1)]
    n: Input<i32>,
    progress: Output<i32>,
    code: Output<f64>,
    sent: i32,
}

impl ActionLeaf for Act {
    type Action = Count;

    fn goal(&mut self, cx: &mut Context) -> Result<Int32> {
        self.sent = *self.n.get(cx)?;
        Ok(Int32 { data: self.sent })
    }

    fn is_outdated(&mut self, cx: &mut Context) -> Result<bool> {
        Ok(*self.n.get(cx)? != self.sent)
    }

    fn feedback(&mut self, feedback: Int32, cx: &mut Context) -> Result<()> {
        assert!(feedback.data >= 0, "negative progress");
        self.progress.set(cx, feedback.data)
    }

    fn result(&mut self, result: Float64, cx: &mut Context) -> Result<Outcome> {
        self.code.set(cx, result.data)?;
        Ok((result.data > 0.0).into())
    }
}

pub(crate) struct Rig {
    pub(crate) clock: VirtualClock,
    pub(crate) bus: Bus,
    pub(crate) registry: Registry,
    pub(crate) server: Option<ActionServer<Count>>,
}

impl Rig {
    pub(crate) fn without_server() -> Self {
        let clock = VirtualClock::new();
        let time = clock.clone();
        let bus = Bus::new(Arc::new(Local::with_clock(move || time.now())));
        let mut registry = Registry::new();
        registry.add("Act", leaves::action::<Act>(&bus, "count"));
        Self { clock, bus, registry, server: None }
    }

    pub(crate) fn new() -> Self {
        let mut rig = Self::without_server();
        rig.serve();
        rig
    }

    pub(crate) fn serve(&mut self) {
        self.server = Some(self.bus.action_server("count").unwrap());
    }

    pub(crate) fn tree(&self, body: &str) -> Tree {
        let xml = format!(r#"<root BTCPP_format="4"><BehaviorTree>{body}</BehaviorTree></root>"#);
        self.registry.load_text(&xml).unwrap().instantiate().with_clock(self.clock.clone())
    }

    /// A tree that has been ticked once, and is RUNNING.
    pub(crate) fn started(&self, body: &str) -> Tree {
        let mut tree = self.tree(body);
        assert_eq!(tick(&mut tree), Status::Running);
        tree
    }

    pub(crate) fn advance(&self, millis: u64) {
        self.clock.advance(Duration::from_millis(millis));
    }

    pub(crate) fn request(&self) -> Option<GoalRequest<Count>> {
        self.server.as_ref()?.next_request()
    }

    pub(crate) fn accept(&self) -> ActiveGoal<Count> {
        self.request().expect("a goal was sent").accept()
    }
}

pub(crate) fn tick(tree: &mut Tree) -> Status {
    tree.tick().unwrap()
}

pub(crate) fn entry<T: PortValue>(tree: &Tree, key: &str) -> T {
    tree.blackboard().get(key).unwrap()
}
