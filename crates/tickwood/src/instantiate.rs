//! From a blueprint to a tree.

use std::sync::Arc;

use crate::{
    Blueprint, Child, Leaf, NodeInfo, Setup, Tree,
    node::{LeafNode, Runtime, Wrapped},
};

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
        let mut runtime = Runtime::new(self.structure.clone(), self.loaded.blackboard.clone());
        let root = build(self, self.root(), &mut runtime, &mut substitute);
        Tree::new(self.clone(), runtime, root)
    }

    /// A new tree in which each leaf that is [substituted](NodeInfo::is_substituted) or is not
    /// [pure](NodeInfo::is_pure) is built as usual, and then handed to `wrap`, whose leaf takes its
    /// place.
    pub fn instantiate_around(&self, mut wrap: impl FnMut(Box<dyn Leaf>) -> Box<dyn Leaf>) -> Tree {
        let mut tree = self.instantiate_with(|setup| {
            let definition = Some(&self.loaded.definitions[setup.node.record().template as usize])
                .filter(|it| !it.properties.pure || it.properties.substitute)?;
            Some(wrap(Box::new(Wrapped((definition.build)(setup, Vec::new())))))
        });
        tree.is_wrapped = true;
        tree
    }
}

fn build(
    blueprint: &Blueprint,
    node: NodeInfo<'_>,
    runtime: &mut Runtime,
    substitute: &mut dyn FnMut(&mut Setup) -> Option<Box<dyn Leaf>>,
) -> Child {
    let hooks_elsewhere = runtime.branch_hooks.len();
    let mut children = Vec::with_capacity(node.children().count());
    for child in node.children() {
        children.push(build(blueprint, child, runtime, substitute));
    }
    let mut setup = Setup { node, runtime };
    let built = match children.is_empty().then(|| substitute(&mut setup)).flatten() {
        Some(leaf) => Box::new(LeafNode::new(leaf)),
        None => (blueprint.loaded.definitions[node.record().template as usize].build)(
            &mut setup, children,
        ),
    };
    // Only a node with guards reports its failures and halts, so that the others pay nothing.
    let reporting = || (runtime.branch_hooks.len() > hooks_elsewhere).then(Arc::default);
    Child::new(node.uid, built, node.record().guards.clone().or_else(reporting))
}
