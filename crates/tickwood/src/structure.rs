//! The tables that describe a loaded tree. [`NodeInfo`](crate::NodeInfo) is the view of them.

use std::sync::Arc;

use tickwood_xml::{Attribute, Span};

use crate::{
    NodeId, NodeKind, Port, ScopeId, Script, Value, blackboard::Key, guards::Guards, script::Parsed,
};

pub(crate) struct Structure {
    /// In document order, and never empty.
    pub(crate) records: Vec<Record>,
    pub(crate) templates: Arc<Vec<Template>>,
    /// The ports of all nodes, one node after another.
    pub(crate) bounds: Vec<Bound>,
    /// In document order.
    pub(crate) scopes: Vec<Scope>,
}

impl Structure {
    /// A copy to link to another blackboard.
    pub(crate) fn unlinked(&self) -> Self {
        let (records, templates) = (self.records.clone(), Arc::clone(&self.templates));
        Self { records, templates, bounds: Vec::new(), scopes: self.scopes.clone() }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Scope {
    /// The node that opens it, unless it is the main tree's.
    pub(crate) subtree: Option<NodeId>,
    pub(crate) id: ScopeId,
}

/// One node of the expanded tree.
#[derive(Clone)]
pub(crate) struct Record {
    pub(crate) template: u32,
    pub(crate) parent: Option<NodeId>,
    /// The index after its last descendant.
    pub(crate) end: u32,
    /// An index of [`Structure::scopes`].
    pub(crate) scope: u32,
    pub(crate) first_bound: u32,
    pub(crate) is_in_clean_up: bool,
    pub(crate) guards: Option<Arc<Guards>>,
}

/// One XML element. Every instance of its subtree shares it.
pub(crate) struct Template {
    pub(crate) id: String,
    pub(crate) name: Option<String>,
    pub(crate) kind: NodeKind,
    pub(crate) span: Span,
    pub(crate) is_v3: bool,
    /// The ROS release that was set, if its rule depends on one.
    pub(crate) distro: Option<Arc<str>>,
    pub(crate) attributes: Box<[Attribute]>,
    pub(crate) properties: Properties,
    /// The definition's ports, and those that an open definition gains from the attributes.
    pub(crate) ports: Arc<[Port]>,
    /// One for each port.
    pub(crate) arguments: Box<[Argument]>,
    /// Indices of `Guard::NAMES`, with their scripts.
    pub(crate) guards: Box<[(usize, Arc<Parsed>)]>,
    pub(crate) remapping: Remapping,
}

/// What is known of a kind of node. [`NodeInfo`](crate::NodeInfo) explains each.
#[derive(Clone, Copy, Default)]
pub(crate) struct Properties {
    pub(crate) synchronous: bool,
    pub(crate) pure: bool,
    pub(crate) errors_as_failure: bool,
    pub(crate) known: bool,
    pub(crate) substitute: bool,
    pub(crate) is_finally: bool,
    pub(crate) rearranges: bool,
    /// A bit for each [`Promise`] that applies to the element.
    pub(crate) promises: u8,
    /// Empty for a node without a sensor.
    pub(crate) sensor_answers: &'static [crate::Status],
}

/// How the names inside a subtree relate to those outside.
#[derive(Default, PartialEq)]
pub(crate) struct Remapping {
    /// `_autoremap`
    pub(crate) inherits: bool,
    pub(crate) names: Box<[(Arc<str>, Remap)]>,
}

#[derive(PartialEq)]
pub(crate) enum Remap {
    Key(String),
    Literal(String),
}

/// What a port is given, before names mean entries.
pub(crate) enum Argument {
    Absent,
    Literal(Arc<Literal>),
    /// `declares` if the attribute is `{key}`, which creates the entry with the port's type.
    Key {
        name: String,
        declares: bool,
    },
    Indirect(String),
    Script(Arc<Parsed>),
}

#[derive(Debug)]
pub(crate) struct Literal {
    pub(crate) text: String,
    /// The text as the port's type.
    pub(crate) value: Value,
}

/// What a port of one node is given.
#[derive(Debug)]
pub(crate) enum Bound {
    Absent,
    Literal(Arc<Literal>),
    Entry(Key),
    /// The entry holds the key of the entry that is meant.
    Indirect(Key),
    Script(Script),
}

/// What a node never does, so that checks and verification leave out runs that cannot happen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Promise {
    /// It finishes in the tick that starts it.
    NeverRunning,
    /// It never returns FAILURE.
    NeverFails,
    /// Once it has succeeded, it succeeds on every later tick.
    KeepsSucceeding,
    /// It writes its outputs only in a tick in which it succeeds.
    WritesOnlyOnSuccess,
    /// It writes no output while it is RUNNING, but those that are
    /// [sometimes written](crate::Port::sometimes_written).
    WritesOnlyAtEnd,
    /// Its output `success` is true whenever it succeeds.
    ReportsSuccess,
    /// If a tick is [paused](crate::Context::pause) in one of its children, its next tick goes
    /// straight to that child, and then on as the paused one would have.
    ResumesAtChild,
}
