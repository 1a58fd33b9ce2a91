//! The shape of a tree as plain data, whether it runs here, ran before, or runs in C++.

mod capture;
mod read;
mod write;

use std::collections::HashMap;

use tickwood_xml::{NodeKind, NodeModel};

use crate::Error;

/// The nodes of a tree, with every subtree expanded.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Outline {
    /// In preorder.
    pub(crate) nodes: Vec<OutlineNode>,
    /// The main tree, then each subtree instance in preorder.
    pub(crate) scopes: Vec<Scope>,
    /// Sorted by ID.
    pub(crate) models: Vec<NodeModel>,
    index_of_uid: HashMap<u32, usize>,
}

/// One node of an [`Outline`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct OutlineNode {
    /// The number by which transitions name it.
    pub uid: u32,
    /// Its type, such as `Sequence`; for a subtree, the ID of the tree that it calls.
    pub id: String,
    /// Its name, which defaults to its ID.
    pub name: String,
    /// Its name behind those of the subtrees around it, such as `dock/Sleep::7`.
    pub path: String,
    pub(crate) kind: NodeKind,
    /// Ports and conditions as written, then the defaults of the other ports.
    pub(crate) attributes: Vec<(String, String)>,
    /// An index into `nodes`.
    pub(crate) parent: Option<usize>,
    /// An index into `scopes`.
    pub(crate) scope: usize,
}

/// The main tree or one instance of a subtree: what has a blackboard.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Scope {
    pub(crate) id: String,
    /// Empty for the main tree.
    pub(crate) path: String,
}

#[cfg(feature = "groot2")]
impl Scope {
    /// The name by which Groot2 asks for its blackboard.
    pub(crate) fn blackboard_name(&self) -> &str {
        if self.path.is_empty() { &self.id } else { &self.path }
    }
}

impl Outline {
    fn new(nodes: Vec<OutlineNode>, scopes: Vec<Scope>, mut models: Vec<NodeModel>) -> Self {
        models.sort_by(|a, b| a.id.cmp(&b.id));
        let index_of_uid = nodes.iter().enumerate().map(|(at, node)| (node.uid, at)).collect();
        Self { nodes, scopes, models, index_of_uid }
    }

    /// Every node, each before its children.
    pub fn nodes(&self) -> &[OutlineNode] {
        &self.nodes
    }

    /// The node that a transition names.
    pub fn node(&self, uid: u32) -> Option<&OutlineNode> {
        self.nodes.get(self.index_of(uid)?)
    }

    pub(crate) fn index_of(&self, uid: u32) -> Option<usize> {
        // Uids nearly always count the nodes in preorder, which saves hashing.
        let likely = (uid as usize).wrapping_sub(1);
        if self.nodes.get(likely).is_some_and(|node| node.uid == uid) {
            return Some(likely);
        }
        self.index_of_uid.get(&uid).copied()
    }

    /// Indices of the nodes in the order of BehaviorTree.CPP's tables: one subtree after another.
    pub(crate) fn by_scope(&self) -> Vec<usize> {
        let mut order: Vec<usize> = (0..self.nodes.len()).collect();
        order.sort_by_key(|&index| self.nodes[index].scope);
        order
    }

    pub(crate) fn require_16_bit_uids(&self, format: &'static str) -> Result<(), Error> {
        match self.nodes.len() {
            nodes if nodes > usize::from(u16::MAX) => Err(Error::TooManyNodes { format, nodes }),
            _ => Ok(()),
        }
    }
}
