//! Ports: how nodes declare them, and the typed fields through which they use them.

mod by_value;
mod code;
mod dynamic;
mod entry;
mod fields;

use std::{fmt, sync::Arc};

pub use by_value::{Inputs, Outputs};
pub use code::Code;
pub use dynamic::DynamicPort;
pub use entry::{EntryName, EntryRef};
pub use fields::{InOut, Input, Output};
use tickwood_xml::PortModel;

use crate::{Blackboard, Direction, NodeInfo, PortValue, Value, blueprint::Bound, value::Type};

/// A struct whose fields are a node's ports. Derive it: see [`Ports`](derive@crate::Ports).
pub trait Ports: Sized {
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

impl<F: PortField> PortField for Option<F> {
    fn port(name: &str) -> Port {
        Port { required: false, ..F::port(name) }
    }

    fn bind(setup: &mut Setup, name: &str) -> Self {
        (!matches!(setup.bound(name).1, Bound::Absent)).then(|| F::bind(setup, name))
    }
}

/// What a port's attribute holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    /// A literal, or `{key}`.
    Value,
    /// A script, or the `{key}` of an entry that holds one.
    Code,
    /// A key, or the `{key}` of an entry that holds one.
    EntryName,
    /// A key, with or without braces.
    EntryRef,
}

type Parser = Arc<dyn Fn(&str) -> Result<Value, String> + Send + Sync>;

/// The declaration of a port.
#[derive(Clone)]
pub struct Port {
    pub(crate) model: PortModel,
    pub(crate) role: Role,
    pub(crate) fixed: Option<Type>,
    pub(crate) parser: Option<Parser>,
    /// Leaving it out, without a default, earns a warning.
    pub(crate) required: bool,
    /// Known only from a `TreeNodesModel`, which may be stale: its faults are warnings.
    pub(crate) advisory: bool,
    pub(crate) is_failure_reason: bool,
    pub(crate) written_keys: Option<fn(&str) -> Vec<String>>,
    pub(crate) reserved_name: Option<String>,
}

impl Port {
    /// A port for a field of type `F`, such as `Input<f64>` or `Option<Input<Value>>`.
    pub fn of<F: PortField>(name: &str) -> Self {
        F::port(name)
    }

    pub(crate) fn typed<T: PortValue>(name: &str, direction: Direction) -> Self {
        let mut model = PortModel::new(name, direction);
        let fixed = Type::fixed::<T>();
        model.type_name = fixed.map(Type::name);
        let required = direction != Direction::Output;
        Self {
            model,
            role: Role::Value,
            fixed,
            parser: None,
            required,
            advisory: false,
            is_failure_reason: false,
            written_keys: None,
            reserved_name: None,
        }
    }

    /// A port as a `TreeNodesModel` describes it. Types other than C++'s numbers, `bool` and
    /// `std::string` are not checked, and what is checked gives only warnings.
    pub fn from_model(model: &PortModel) -> Self {
        let fixed = model.type_name.as_deref().and_then(Type::named);
        Self {
            model: model.clone(),
            role: Role::Value,
            fixed,
            parser: None,
            required: false,
            advisory: true,
            is_failure_reason: false,
            written_keys: None,
            reserved_name: None,
        }
    }

    /// Sets what stands in for a missing attribute: a literal, or `{key}`.
    #[must_use]
    pub fn with_default(mut self, text: impl Into<String>) -> Self {
        self.model.default = Some(text.into());
        self
    }

    /// Sets what Groot2 and `tickwood models` say of it.
    #[must_use]
    pub fn with_description(mut self, text: impl Into<String>) -> Self {
        self.model.description = text.into();
        self
    }

    /// Sets whether the node reads the entry, writes it or both, as checks and models see it.
    #[must_use]
    pub fn with_direction(mut self, direction: Direction) -> Self {
        self.model.direction = direction;
        self
    }

    /// Gives a [`DynamicPort`] its type, which its literals and its entry must then have.
    #[must_use]
    pub fn with_type(mut self, value_type: Type) -> Self {
        (self.model.type_name, self.fixed) = (Some(value_type.name()), Some(value_type));
        self
    }

    /// Checks the literals of a port of [`Value`]s, and leaves the type of its entry open. `parse`
    /// reads them at load, or says what it expected.
    #[must_use]
    pub fn parsed_by(
        mut self,
        type_name: impl Into<String>,
        parse: impl Fn(&str) -> Result<Value, String> + Send + Sync + 'static,
    ) -> Self {
        self.model.type_name = Some(type_name.into());
        self.parser = Some(Arc::new(parse));
        self
    }

    /// Tells verification that the leaf writes an empty text to this output whenever it starts, a
    /// text whenever it fails, and nothing else.
    #[must_use]
    pub fn as_failure_reason(mut self) -> Self {
        self.is_failure_reason = true;
        self
    }

    /// Tells checks that the node writes the entries whose keys `keys` finds in this port's text.
    #[must_use]
    pub fn writing_keys(mut self, keys: fn(&str) -> Vec<String>) -> Self {
        self.written_keys = Some(keys);
        self
    }

    /// Says that users would call the port `name`, but that this attribute is reserved. Where a
    /// tree leaves the port out, the node's own `name` then gives it, and any other such attribute
    /// earns a warning.
    #[must_use]
    pub fn in_place_of(mut self, name: impl Into<String>) -> Self {
        self.reserved_name = Some(name.into());
        self
    }

    /// Its name, direction, type, default and description.
    pub fn model(&self) -> &PortModel {
        &self.model
    }
}

impl fmt::Debug for Port {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.model.fmt(f)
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

/// What a node is built from, once for each place in each tree.
pub struct Setup<'a> {
    pub(crate) node: NodeInfo<'a>,
    pub(crate) blackboard: &'a mut Blackboard,
    pub(crate) branch_hooks: &'a mut crate::node::BranchHooks,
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
        self.blackboard
    }

    /// Runs `hook` whenever this node's branch stops: when the node or one above it fails or is
    /// halted, and when the tree ends in any way. A synchronous action that leaves a command in
    /// force, such as a velocity, withdraws it there. The hook runs whether or not the node was
    /// ticked, and often more than once, so it must know whether there is anything to undo.
    pub fn on_branch_stop(&mut self, hook: impl FnMut() + Send + 'static) {
        self.branch_hooks.add(self.node.uid(), Box::new(hook));
    }

    pub(crate) fn bound(&self, name: &str) -> (PortIndex, &'a Bound) {
        let found = self.node.ports().zip(0..).find(|(port, _)| port.name() == name);
        found.map_or((PortIndex(u32::MAX), &Bound::Absent), |(port, index)| {
            (PortIndex(index), port.bound)
        })
    }
}
