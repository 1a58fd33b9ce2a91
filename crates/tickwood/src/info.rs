//! What is known of a node without ticking it.

use std::fmt;

use tickwood_xml::{Attribute, PortModel, Span};

use crate::{
    Direction, EntryId, NodeId, NodeKind, Port, Promise, ScopeId, Script,
    guards::Guard,
    structure::{Bound, Record, Structure, Template},
};

/// A node of a [`Blueprint`](crate::Blueprint).
#[derive(Clone, Copy)]
pub struct NodeInfo<'a> {
    pub(crate) structure: &'a Structure,
    pub(crate) uid: NodeId,
}

impl<'a> NodeInfo<'a> {
    pub(crate) fn record(self) -> &'a Record {
        &self.structure.records[self.uid.index()]
    }

    pub(crate) fn template(self) -> &'a Template {
        &self.structure.templates[self.record().template as usize]
    }

    /// Its number.
    #[inline]
    pub fn uid(self) -> NodeId {
        self.uid
    }

    /// The ID under which it is registered; for a subtree, the tree's ID.
    pub fn id(self) -> &'a str {
        &self.template().id
    }

    /// Its `name`, or else its ID.
    pub fn name(self) -> &'a str {
        self.template().name.as_deref().unwrap_or(self.id())
    }

    /// Its path as BehaviorTree.CPP spells it, such as `docking/Sequence::7`.
    pub fn path(self) -> String {
        let name = Some(self.name()).filter(|&name| name != self.id());
        self.structure.path(self.record().scope, self.id(), name, self.uid)
    }

    /// Its kind. That of an unknown node comes from its model, its tag or its number of children.
    pub fn kind(self) -> NodeKind {
        self.template().kind
    }

    /// Where its tag is written.
    pub fn span(self) -> &'a Span {
        &self.template().span
    }

    /// Its attributes, as written.
    pub fn attributes(self) -> &'a [Attribute] {
        &self.template().attributes
    }

    /// The scope in which its ports and scripts look up keys.
    pub fn scope(self) -> ScopeId {
        self.structure.scopes[self.scope_number()].id
    }

    /// The place of that scope in [`Blueprint::scopes`](crate::Blueprint::scopes).
    pub fn scope_number(self) -> usize {
        self.record().scope as usize
    }

    /// For a subtree, the scope that it opens.
    pub fn inner_scope(self) -> Option<ScopeId> {
        self.children().next().filter(|_| self.kind() == NodeKind::SubTree).map(Self::scope)
    }

    /// The node above it.
    pub fn parent(self) -> Option<Self> {
        self.record().parent.map(|uid| Self { uid, ..self })
    }

    /// The nodes right below it. A subtree's child is the root of its tree.
    pub fn children(self) -> impl Iterator<Item = Self> {
        let end = self.record().end as usize;
        let within = move |index| (index < end).then(|| Self { uid: NodeId::at(index), ..self });
        std::iter::successors(within(self.uid.index() + 1), move |child| {
            within(child.record().end as usize)
        })
    }

    /// Whether `other` is this node or lies below it.
    pub fn contains(self, other: NodeId) -> bool {
        (self.uid.index()..self.record().end as usize).contains(&other.index())
    }

    /// Its ports, given or not. A subtree has none: its attributes only remap keys.
    pub fn ports(self) -> impl Iterator<Item = PortInfo<'a>> {
        let bounds = &self.structure.bounds[self.record().first_bound as usize..];
        self.template().ports.iter().zip(bounds).map(|(port, bound)| PortInfo { port, bound })
    }

    /// Its pre- and post-conditions, each with its attribute's name, in the order in which they run.
    pub fn conditions(self) -> impl Iterator<Item = (&'static str, &'a Script)> {
        let scripts = self.record().guards.iter().flat_map(|guards| &guards.scripts);
        Guard::NAMES
            .into_iter()
            .zip(scripts)
            .filter_map(|(name, script)| Some((name, script.as_ref()?)))
    }

    /// Whether it is registered, or is a subtree that was found.
    pub fn is_known(self) -> bool {
        self.template().properties.known
    }

    /// Whether it is built in, or [promises](crate::Definition::pure) to reach nothing outside the tree.
    pub fn is_pure(self) -> bool {
        self.template().properties.pure
    }

    /// Whether a [substitution](crate::Registry::substitute) has put another leaf in its place.
    pub fn is_substituted(self) -> bool {
        self.template().properties.substitute
    }

    /// Whether its [errors become FAILURE](crate::Definition::errors_as_failure).
    pub fn has_errors_as_failure(self) -> bool {
        self.template().properties.errors_as_failure
    }

    /// Whether it is a leaf that cannot return RUNNING by its type.
    pub fn is_synchronous(self) -> bool {
        self.template().properties.synchronous
    }

    /// Whether it is the built-in `Finally`.
    pub fn is_finally(self) -> bool {
        self.template().properties.is_finally
    }

    /// Whether it is the clean-up of a `Finally`, or lies below one. A halt does not stop it.
    pub fn is_in_clean_up(self) -> bool {
        self.record().is_in_clean_up
    }

    /// Whether it makes this [promise](crate::Definition::promise), or keeps it by its type.
    pub fn promises(self, promise: Promise) -> bool {
        promise == Promise::NeverRunning && self.is_synchronous()
            || self.template().properties.promises & 1 << promise as u8 != 0
    }

    /// The [ROS release](crate::Registry::set_distro), if one was set and its rule depends on it.
    pub fn distro(self) -> Option<&'a str> {
        self.template().distro.as_deref()
    }

    /// Whether its file is in the v3 format.
    pub fn is_v3(self) -> bool {
        self.template().is_v3
    }

    /// Whether `word` is its ID, name or path. Navigation2's trees name a control after the action
    /// that it wraps; the word then means only the action.
    pub fn is_called(self, word: &str) -> bool {
        let below = self.uid.index() + 1..self.record().end as usize;
        let mut below = below.map(|index| Self { uid: NodeId::at(index), ..self });
        self.id() == word
            || self.name() == word && below.all(|node| node.id() != word)
            || word.contains(['/', ':']) && self.path() == word
    }
}

impl fmt::Debug for NodeInfo<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.path())
    }
}

impl Structure {
    #[inline]
    pub(crate) fn info(&self, uid: NodeId) -> NodeInfo<'_> {
        NodeInfo { structure: self, uid }
    }

    pub(crate) fn path(&self, mut scope: u32, id: &str, name: Option<&str>, uid: NodeId) -> String {
        let part = |id: &str, name: Option<&str>, uid| {
            name.map_or_else(|| format!("{id}::{uid}"), str::to_owned)
        };
        let mut parts = vec![part(id, name, uid)];
        while let Some(uid) = self.scopes[scope as usize].subtree {
            let subtree = self.info(uid);
            parts.push(part(subtree.id(), subtree.template().name.as_deref(), uid));
            scope = subtree.record().scope;
        }
        parts.reverse();
        parts.join("/")
    }
}

/// A port of one node.
#[derive(Clone, Copy, Debug)]
pub struct PortInfo<'a> {
    pub(crate) port: &'a Port,
    pub(crate) bound: &'a Bound,
}

impl<'a> PortInfo<'a> {
    /// Its name.
    pub fn name(self) -> &'a str {
        &self.port.model.name
    }

    /// Whether the node reads it, writes it or both.
    pub fn direction(self) -> Direction {
        self.port.model.direction
    }

    /// Whether its node needs it to be given.
    pub fn is_required(self) -> bool {
        self.port.required
    }

    /// Its declaration.
    pub fn model(self) -> &'a PortModel {
        &self.port.model
    }

    /// Whether it is [written at each start and on each failure](Port::as_failure_reason).
    pub fn is_failure_reason(self) -> bool {
        self.port.is_failure_reason
    }

    /// What it is [cleared to](Port::cleared_to).
    pub fn cleared_value(self) -> Option<&'a crate::Json> {
        self.port.cleared.as_ref()
    }

    /// Whether its node [may succeed without writing it](Port::sometimes_written).
    pub fn is_sometimes_written(self) -> bool {
        self.port.is_sometimes_written
    }

    /// The keys that the node writes [because its text names them](Port::writing_keys). `None` if
    /// that text comes from an entry, and so may name any.
    pub fn written_keys(self) -> Option<Vec<String>> {
        match (self.port.written_keys, self.bound) {
            (Some(keys), Bound::Literal(literal)) => Some(keys(&literal.text)),
            (Some(_), Bound::Entry(_)) => None,
            _ => Some(Vec::new()),
        }
    }

    /// The keys that its literal names [for reading](crate::Port::reading_keys).
    pub fn read_keys(self) -> Vec<String> {
        match (self.port.read_keys, self.bound) {
            (Some(keys), Bound::Literal(literal)) => keys(&literal.text),
            _ => Vec::new(),
        }
    }

    /// What its attribute, or else its default, gives it.
    pub fn binding(self) -> Binding<'a> {
        match self.bound {
            Bound::Absent => Binding::Absent,
            Bound::Literal(literal) => Binding::Literal(&literal.text),
            Bound::Entry(key) => Binding::Entry(key.entry),
            Bound::Indirect(key) => Binding::Indirect(key.entry),
            Bound::Script(script) => Binding::Script(script),
        }
    }
}

/// What a port is given.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Binding<'a> {
    /// Nothing.
    Absent,
    /// A literal, as written.
    Literal(&'a str),
    /// An entry.
    Entry(EntryId),
    /// An entry that is read for a key or a script, which may then touch any other entry.
    Indirect(EntryId),
    /// A script.
    Script(&'a Script),
}
