//! A loaded, checked tree, from which running trees are made.

use std::{fmt, sync::Arc};

use tickwood_xml::{Attribute, Span};

use crate::{
    Blackboard, Child, Definition, Diagnostic, Leaf, NodeId, NodeInfo, NodeKind, Port, ScopeId,
    Script, Setup, Tree, Value,
    blackboard::Key,
    definition::HaltHook,
    node::{BranchHooks, Guards, LeafNode, Wrapped},
    script::Parsed,
};

/// A tree whose subtrees are expanded, names resolved and literals parsed. It is cheap to clone,
/// and makes any number of independent [`Tree`]s.
#[derive(Clone)]
pub struct Blueprint(pub(crate) Arc<Plan>);

pub(crate) struct Plan {
    /// In document order, and never empty.
    pub(crate) records: Vec<Record>,
    pub(crate) templates: Vec<Template>,
    /// The ports of all nodes, one node after another.
    pub(crate) bounds: Vec<Bound>,
    /// For each scope, the subtree node that opens it.
    pub(crate) scopes: Vec<Option<NodeId>>,
    pub(crate) blackboard: Blackboard,
    pub(crate) halt_hooks: Vec<HaltHook>,
    pub(crate) tree_id: String,
    pub(crate) warnings: Vec<Diagnostic>,
}

/// One node of the expanded tree.
pub(crate) struct Record {
    pub(crate) template: u32,
    pub(crate) parent: Option<NodeId>,
    /// The index after its last descendant.
    pub(crate) end: u32,
    pub(crate) scope: ScopeId,
    pub(crate) first_bound: u32,
    pub(crate) guards: Option<Arc<Guards>>,
}

/// One XML element. Every instance of its subtree shares it.
pub(crate) struct Template {
    pub(crate) id: String,
    pub(crate) name: Option<String>,
    pub(crate) kind: NodeKind,
    pub(crate) span: Span,
    pub(crate) attributes: Box<[Attribute]>,
    pub(crate) definition: Arc<Definition>,
    /// The definition's ports, and those that an open definition gains from the attributes.
    pub(crate) ports: Arc<[Port]>,
    /// One for each port.
    pub(crate) arguments: Box<[Argument]>,
    /// Indices of `Guard::NAMES`, with their scripts.
    pub(crate) guards: Box<[(usize, Arc<Parsed>)]>,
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

impl Blueprint {
    /// A new tree, on the real clock.
    pub fn instantiate(&self) -> Tree {
        self.instantiate_with(|_| None)
    }

    /// A new tree in which `substitute` may put a leaf of its own in the place of each leaf. It is
    /// asked in document order, and the leaf that it replaces is never built.
    pub fn instantiate_with(
        &self,
        mut substitute: impl FnMut(&mut Setup) -> Option<Box<dyn Leaf>>,
    ) -> Tree {
        let mut blackboard = self.0.blackboard.clone();
        let mut branch_hooks = BranchHooks::default();
        let root = build(self.root(), &mut blackboard, &mut branch_hooks, &mut substitute);
        let mut tree = Tree::new(self.clone(), blackboard, root);
        tree.runtime.branch_hooks = branch_hooks;
        tree
    }

    /// A new tree in which each leaf that is [substituted](NodeInfo::is_substituted) or is not
    /// [pure](NodeInfo::is_pure) is built as usual, and then handed to `wrap`, whose leaf takes its
    /// place.
    pub fn instantiate_around(&self, mut wrap: impl FnMut(Box<dyn Leaf>) -> Box<dyn Leaf>) -> Tree {
        let mut tree = self.instantiate_with(|setup| {
            let definition =
                Some(&setup.node.template().definition).filter(|it| !it.pure || it.substitute)?;
            Some(wrap(Box::new(Wrapped((definition.build)(setup, Vec::new())))))
        });
        tree.is_wrapped = true;
        tree
    }

    /// The ID of the main tree.
    pub fn tree_id(&self) -> &str {
        &self.0.tree_id
    }

    /// The outermost node.
    pub fn root(&self) -> NodeInfo<'_> {
        self.info(NodeId::ROOT)
    }

    /// Every node, in document order, through subtrees.
    pub fn nodes(&self) -> impl ExactSizeIterator<Item = NodeInfo<'_>> + DoubleEndedIterator {
        (0..self.0.records.len()).map(|index| self.info(NodeId::at(index)))
    }

    /// The node numbered `uid`, from 1.
    pub fn node(&self, uid: u32) -> Option<NodeInfo<'_>> {
        let index = (uid as usize).checked_sub(1).filter(|&index| index < self.0.records.len())?;
        Some(self.info(NodeId::at(index)))
    }

    /// The entries as a new tree has them: typed by ports, and holding subtrees' literals.
    pub fn blackboard(&self) -> &Blackboard {
        &self.0.blackboard
    }

    /// The [enums](crate::Registry::add_enum) that it was loaded with, in no order.
    pub fn enums(&self) -> impl Iterator<Item = (&str, i64)> {
        self.0.blackboard.layout.enums.iter().map(|(name, &value)| (name.as_str(), value))
    }

    /// What loaded, but may not do what was meant.
    pub fn warnings(&self) -> &[Diagnostic] {
        &self.0.warnings
    }

    #[inline]
    pub(crate) fn info(&self, uid: NodeId) -> NodeInfo<'_> {
        NodeInfo { plan: &self.0, uid }
    }
}

fn build(
    node: NodeInfo<'_>,
    blackboard: &mut Blackboard,
    branch_hooks: &mut BranchHooks,
    substitute: &mut dyn FnMut(&mut Setup) -> Option<Box<dyn Leaf>>,
) -> Child {
    let hooks_elsewhere = branch_hooks.len();
    let mut children = Vec::with_capacity(node.children().count());
    for child in node.children() {
        children.push(build(child, blackboard, branch_hooks, substitute));
    }
    let mut setup = Setup { node, blackboard, branch_hooks };
    let built = match children.is_empty().then(|| substitute(&mut setup)).flatten() {
        Some(leaf) => Box::new(LeafNode::new(leaf)),
        None => (node.template().definition.build)(&mut setup, children),
    };
    // Only a node with guards reports its failures and halts, so that the others pay nothing.
    let reporting = || (branch_hooks.len() > hooks_elsewhere).then(Arc::default);
    Child::new(node.uid, built, node.record().guards.clone().or_else(reporting))
}

impl fmt::Debug for Blueprint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Blueprint({}, {} nodes)", self.tree_id(), self.0.records.len())
    }
}
