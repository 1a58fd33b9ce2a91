//! A loaded, checked tree, from which running trees are made.

use std::{fmt, sync::Arc};

use crate::{
    Blackboard, Definition, Diagnostic, NodeId, NodeInfo, ScopeId, definition::HaltHook,
    structure::Structure,
};

/// A tree whose subtrees are expanded, names resolved and literals parsed. It is cheap to clone,
/// and makes any number of independent [`Tree`](crate::Tree)s.
#[derive(Clone)]
pub struct Blueprint {
    /// That of `loaded`, or a copy that is linked to a shared blackboard.
    pub(crate) structure: Arc<Structure>,
    pub(crate) loaded: Arc<Loaded>,
}

pub(crate) struct Loaded {
    /// Its names point at the entries of `blackboard`.
    pub(crate) structure: Arc<Structure>,
    pub(crate) blackboard: Blackboard,
    /// One for each template.
    pub(crate) definitions: Vec<Arc<Definition>>,
    pub(crate) halt_hooks: Vec<HaltHook>,
    pub(crate) tree_id: String,
    pub(crate) warnings: Vec<Diagnostic>,
}

impl Blueprint {
    pub(crate) fn new(loaded: Loaded) -> Self {
        Self { structure: Arc::clone(&loaded.structure), loaded: Arc::new(loaded) }
    }

    /// The ID of the main tree.
    pub fn tree_id(&self) -> &str {
        &self.loaded.tree_id
    }

    /// The outermost node.
    pub fn root(&self) -> NodeInfo<'_> {
        self.structure.info(NodeId::ROOT)
    }

    /// Every node, in document order, through subtrees.
    pub fn nodes(&self) -> impl ExactSizeIterator<Item = NodeInfo<'_>> + DoubleEndedIterator {
        (0..self.structure.records.len()).map(|index| self.structure.info(NodeId::at(index)))
    }

    /// The node numbered `uid`, from 1.
    pub fn node(&self, uid: u32) -> Option<NodeInfo<'_>> {
        let index =
            (uid as usize).checked_sub(1).filter(|&index| index < self.structure.records.len())?;
        Some(self.structure.info(NodeId::at(index)))
    }

    /// The main tree's scope, and then that of each subtree, in document order.
    pub fn scopes(&self) -> impl ExactSizeIterator<Item = ScopeId> {
        self.structure.scopes.iter().map(|scope| scope.id)
    }

    /// The entries as a new tree has them on its own: typed by ports, and holding subtrees' literals.
    pub fn blackboard(&self) -> &Blackboard {
        &self.loaded.blackboard
    }

    /// The [enums](crate::Registry::add_enum) that it was loaded with, in no order.
    pub fn enums(&self) -> impl Iterator<Item = (&str, i64)> {
        self.loaded.blackboard.enums.iter().map(|(name, &value)| (name.as_str(), value))
    }

    /// What loaded, but may not do what was meant.
    pub fn warnings(&self) -> &[Diagnostic] {
        &self.loaded.warnings
    }
}

impl fmt::Debug for Blueprint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Blueprint({}, {} nodes)", self.tree_id(), self.structure.records.len())
    }
}
