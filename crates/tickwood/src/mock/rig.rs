//! A tree on a virtual clock, for tests.

use std::{fmt::Display, sync::Arc, time::Duration};

use super::{Call, CallKind, Calls, Mock, MockLeaf, Mocks};
use crate::{
    Definition, Document, Input, Port, PortValue, Registry, Result, Status, Tree, VirtualClock,
};

/// A tree whose time moves only when told to, and which remembers what happened to its mocks.
///
/// Two mocks are always there: `<Hang/>` is RUNNING for ever, and `<Leaf plan="RSF"/>` returns the
/// statuses with those initials, `K` for SKIPPED, in a cycle.
///
/// ```
/// use std::time::Duration;
/// use tickwood::{Status, mock::Rig};
///
/// let mut rig = Rig::new(r#"<Timeout msec="50"><Hang/></Timeout>"#);
/// assert_eq!(rig.tick(), Status::Running);
/// rig.advance(Duration::from_millis(50));
/// assert_eq!(rig.tick(), Status::Failure);
/// assert_eq!(rig.halted(), ["Hang"]);
/// ```
///
/// # Panics
/// It is meant for tests, so its methods panic on errors, with the error's message.
#[derive(Debug)]
pub struct Rig {
    tree: Tree,
    clock: VirtualClock,
    recent: Calls,
    calls: Vec<Call>,
}

#[track_caller]
fn expect<T>(result: Result<T, impl Display>) -> T {
    match result {
        Ok(value) => value,
        Err(error) => panic!("{error}"),
    }
}

fn planned(calls: Calls) -> Definition {
    Definition::leaf(vec![Port::of::<Input<String>>("plan")], move |setup| {
        let plan = setup.node().attributes().iter().find(|attribute| attribute.name == "plan");
        let statuses = plan.map_or("", |plan| &plan.value).chars().map(|initial| match initial {
            'S' => Status::Success,
            'F' => Status::Failure,
            'R' => Status::Running,
            'K' => Status::Skipped,
            other => panic!("`{other}` in a plan is not S, F, R or K"),
        });
        MockLeaf::new(Arc::new(Mock::returning(statuses)), 0, calls.clone(), setup)
    })
}

impl Rig {
    /// A rig for built-in nodes. `xml` is a whole file, or just the outermost node of a tree.
    #[track_caller]
    pub fn new(xml: &str) -> Self {
        Self::with(Registry::new(), &Mocks::new(), xml)
    }

    /// A rig for your own nodes and mocks.
    #[track_caller]
    pub fn with(mut registry: Registry, mocks: &Mocks, xml: &str) -> Self {
        let whole = format!(
            r#"<root BTCPP_format="4"><BehaviorTree ID="Main">{xml}</BehaviorTree></root>"#
        );
        let document =
            expect(Document::from_text(if xml.contains("<BehaviorTree") { xml } else { &whole }));
        let mut mocks = mocks.clone();
        if registry.get("Hang").is_none() && mocks.get("Hang").is_none() {
            mocks.insert("Hang", Mock::returning([Status::Running]));
        }
        let recent = expect(mocks.register(&mut registry, &document));
        recent.record();
        if registry.get("Leaf").is_none() {
            registry.add("Leaf", planned(recent.clone()));
        }
        let clock = VirtualClock::new();
        let tree = expect(registry.load(&document, None)).instantiate().with_clock(clock.clone());
        Self { tree, clock, recent, calls: Vec::new() }
    }

    /// Ticks the tree once, without moving the time.
    #[track_caller]
    pub fn tick(&mut self) -> Status {
        expect(self.tree.tick())
    }

    /// Halts the tree.
    #[track_caller]
    pub fn halt(&mut self) {
        expect(self.tree.halt());
    }

    /// Moves the time forward.
    pub fn advance(&mut self, step: Duration) {
        self.clock.advance(step);
    }

    /// Reads an entry of the main tree.
    #[track_caller]
    pub fn get<T: PortValue>(&self, key: &str) -> T {
        expect(self.tree.blackboard().get(key))
    }

    /// Writes an entry of the main tree.
    #[track_caller]
    pub fn set(&mut self, key: &str, value: impl PortValue) {
        expect(self.tree.blackboard_mut().set(key, value));
    }

    /// The tree, for all else, such as a tick that should give an error.
    pub fn tree_mut(&mut self) -> &mut Tree {
        &mut self.tree
    }

    /// Everything that has happened to mocks, in order.
    pub fn calls(&mut self) -> &[Call] {
        self.calls.append(&mut self.recent.take());
        &self.calls
    }

    /// The names of the mocks that were started, in order.
    pub fn started(&mut self) -> Vec<&str> {
        self.names(CallKind::Start)
    }

    /// The names of the mocks that were halted, in order.
    pub fn halted(&mut self) -> Vec<&str> {
        self.names(CallKind::Halt)
    }

    fn names(&mut self, kind: CallKind) -> Vec<&str> {
        self.calls().iter().filter(|call| call.call == kind).map(|call| &*call.name).collect()
    }
}
