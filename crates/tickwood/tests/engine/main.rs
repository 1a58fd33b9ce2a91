//! The engine, as a user of the library meets it.

mod blackboard;
mod branches;
mod builtin;
mod checkpoints;
mod clean_ups;
mod conformance;
mod construction;
mod data;
mod errors;
mod foreign_types;
mod leaves;
mod limits;
mod mocks;
mod observers;
mod pacing;
mod ports;
mod properties;
mod random_tree;
mod reloading;
mod sharing;
mod snapshots;
mod user_reports;

use std::{
    sync::{Arc, Mutex},
    task::Poll,
    time::Duration,
};

use tickwood::{
    Blueprint, Context, Definition, Outcome, Registry, Result, StatefulAction, Tree, VirtualClock,
};

fn ms(millis: u64) -> Duration {
    Duration::from_millis(millis)
}

fn xml(body: &str, subtrees: &str) -> String {
    format!(
        r#"<root BTCPP_format="4" main_tree_to_execute="Main"><BehaviorTree ID="Main">{body}</BehaviorTree>{subtrees}</root>"#
    )
}

/// What the nodes did, in order.
#[derive(Clone, Default)]
struct Journal(Arc<Mutex<Vec<String>>>);

impl Journal {
    fn note(&self, event: impl Into<String>) {
        self.0.lock().unwrap().push(event.into());
    }

    fn take(&self) -> Vec<String> {
        std::mem::take(&mut self.0.lock().unwrap())
    }
}

/// Runs until it is halted. Its name says where it goes wrong, if anywhere.
struct Drive(Journal);

impl Drive {
    fn step(&self, hook: &str, cx: &Context) -> Result<()> {
        let name = cx.node().name();
        if hook != "poll" {
            self.0.note(format!("{hook} {name}"));
        }
        assert_ne!(name, format!("panics-in-{hook}"), "wheel fell off");
        if name == format!("fails-in-{hook}") {
            return Err(tickwood::Error::other("motor fault"));
        }
        Ok(())
    }
}

impl StatefulAction for Drive {
    type Run = ();

    fn start(&mut self, cx: &mut Context) -> Result<()> {
        self.step("start", cx)
    }

    fn poll(&mut self, (): &mut (), cx: &mut Context) -> Result<Poll<Outcome>> {
        self.step("poll", cx).map(|()| Poll::Pending)
    }

    fn halt(&mut self, (): (), cx: &mut Context) -> Result<()> {
        self.step("halt", cx)
    }
}

/// A registry that knows `Drive`, with its journal and a virtual clock.
struct Bench {
    registry: Registry,
    journal: Journal,
    clock: VirtualClock,
}

impl Bench {
    fn new() -> Self {
        let mut bench = Self {
            registry: Registry::new(),
            journal: Journal::default(),
            clock: VirtualClock::new(),
        };
        bench.registry.add("Drive", bench.drive());
        bench
    }

    fn drive(&self) -> Definition {
        let journal = self.journal.clone();
        Definition::stateful(Vec::new(), move |_| Drive(journal.clone()))
    }

    fn blueprint(&self, body: &str, subtrees: &str) -> Blueprint {
        self.registry.load_text(&xml(body, subtrees)).unwrap()
    }

    fn tree(&self, body: &str) -> Tree {
        self.blueprint(body, "").instantiate().with_clock(self.clock.clone())
    }
}
