//! The typed fields through which nodes use their ports.

mod by_value;
mod code;
mod dynamic;
mod entry;
mod fields;

pub use by_value::{Inputs, Outputs};
pub use code::Code;
pub use dynamic::DynamicPort;
pub use entry::{EntryName, EntryRef};
pub use fields::{InOut, Input, Output};

use crate::{
    Blackboard, Handle, NodeInfo, Port, SharedBlackboard, State,
    declaration::Role,
    node::{Runtime, lend},
    structure::Bound,
};

/// A struct whose fields are a node's ports. Derive it: see [`Ports`](derive@crate::Ports).
pub trait Ports: Sized {
    /// What `#[state]` lists, in the place of a control's or a decorator's `state` hook.
    const STATE: Option<fn(&mut Self, &mut State)> = None;

    /// The declarations.
    fn ports() -> Vec<Port>;

    /// The fields of one node.
    fn bind(setup: &mut Setup) -> Self;
}

/// A type that stands for one port: [`Input`], [`Output`], [`InOut`], [`Code`], [`EntryName`] or
/// [`EntryRef`]. An `Option` of one is a port that may be left out.
pub trait PortField: Sized {
    /// Declares a port of this type.
    fn port(name: &str) -> Port;

    /// The field for the port called `name`. Without such a port, it is as if none was given.
    fn bind(setup: &mut Setup, name: &str) -> Self;
}

impl Port {
    /// A port for a field of type `F`, such as `Input<f64>` or `Option<Input<Value>>`.
    pub fn of<F: PortField>(name: &str) -> Self {
        F::port(name)
    }
}

impl<F: PortField> PortField for Option<F> {
    fn port(name: &str) -> Port {
        Port { required: false, ..F::port(name) }
    }

    fn bind(setup: &mut Setup, name: &str) -> Self {
        (!matches!(setup.bound(name).1, Bound::Absent)).then(|| F::bind(setup, name))
    }
}

/// A port's place among its node's. Fields keep it to name the port in an error.
#[derive(Clone, Copy, Debug)]
pub(crate) struct PortIndex(u32);

impl PortIndex {
    #[cold]
    pub(crate) fn name(self, node: NodeInfo<'_>) -> &str {
        node.ports().nth(self.0 as usize).map_or("(undeclared)", |port| port.name())
    }
}

/// What a node is built from, once for each place in each tree. Parents are built before their
/// children, in document order.
pub struct Setup<'a> {
    pub(crate) node: NodeInfo<'a>,
    pub(crate) runtime: &'a mut Runtime,
}

impl<'a> Setup<'a> {
    /// The node's name, place and ports.
    pub fn node(&self) -> NodeInfo<'a> {
        self.node
    }

    /// The field for the port called `name`.
    pub fn port<F: PortField>(&mut self, name: &str) -> F {
        F::bind(self, name)
    }

    /// The new tree's entries, for a node that compiles [scripts](crate::Script) of its own.
    pub fn blackboard_mut(&mut self) -> &mut Blackboard {
        &mut self.runtime.blackboard
    }

    /// This node's scope, if the tree is built on a shared blackboard.
    pub fn shared_blackboard(&self) -> Option<SharedBlackboard> {
        self.runtime.share.as_ref().map(|share| share.shared.at(self.node.scope()))
    }

    /// As [`Context::lend`](crate::Context::lend), for a foreign constructor.
    pub fn lend<R>(&mut self, work: impl FnOnce() -> R) -> R {
        lend(self.runtime, |runtime| runtime, |_| work())
    }

    /// The new tree's handle, for a node that has threads of its own.
    pub fn handle(&self) -> Handle {
        self.runtime.handle.clone()
    }

    /// Runs `hook` whenever this node's branch stops: when the node or one above it fails or is
    /// halted, and when the tree ends in any way. A synchronous action that leaves a command in
    /// force, such as a velocity, withdraws it there. The hook runs whether or not the node was
    /// ticked, and often more than once, so it must know whether there is anything to undo.
    pub fn on_branch_stop(&mut self, hook: impl FnMut() + Send + 'static) {
        self.runtime.branch_hooks.add(self.node.uid(), Box::new(hook));
    }

    pub(crate) fn bound(&self, name: &str) -> (PortIndex, &'a Bound) {
        let found = self.node.ports().zip(0..).find(|(port, _)| port.name() == name);
        found.map_or((PortIndex(u32::MAX), &Bound::Absent), |(port, index)| {
            (PortIndex(index), port.bound)
        })
    }
}
