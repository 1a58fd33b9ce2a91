//! From a blueprint to a tree.

use std::sync::Arc;

use crate::{
    Blueprint, Child, Definition, Error, Leaf, NodeInfo, Result, Setup, Tree,
    definition::unbuilt,
    node::{LeafNode, Node, Runtime},
};

type Hook<'a> = dyn FnMut(&mut Setup, &Definition) -> Result<Option<Box<dyn Leaf>>> + 'a;

impl Blueprint {
    /// A new tree, on the real clock. If a node cannot be built, every tick gives that error.
    pub fn instantiate(&self) -> Tree {
        self.build_alone(&mut |_, _| Ok(None))
    }

    /// A new tree, on the real clock.
    ///
    /// # Errors
    /// That of the first node which cannot be built. No later one is built then.
    pub fn try_instantiate(&self) -> Result<Tree> {
        self.instantiate().whole()
    }

    /// A new tree in which `hook` may put a leaf of its own in the place of each leaf. It gets the
    /// usual leaf's definition, to [build](Definition::build_leaf) and wrap that if it wishes.
    ///
    /// # Errors
    /// As [`Blueprint::try_instantiate`], or the hook's.
    pub fn instantiate_with(
        &self,
        mut hook: impl FnMut(&mut Setup, &Definition) -> Result<Option<Box<dyn Leaf>>>,
    ) -> Result<Tree> {
        self.build_alone(&mut hook).whole()
    }

    fn build_alone(&self, hook: &mut Hook) -> Tree {
        let blueprint = Self { structure: Arc::clone(&self.loaded.structure), ..self.clone() };
        let runtime =
            Runtime::new(Arc::clone(&blueprint.structure), self.loaded.blackboard.clone());
        blueprint.build(runtime, hook)
    }

    fn build(self, runtime: Runtime, hook: &mut Hook) -> Tree {
        let mut builder =
            Builder { definitions: &self.loaded.definitions, runtime, hook, error: None };
        let root = builder.child(self.root());
        let Builder { runtime, error, .. } = builder;
        Tree::new(self, runtime, root, error)
    }
}

impl Tree {
    fn whole(mut self) -> Result<Self> {
        self.unbuilt.take().map_or(Ok(self), Err)
    }
}

struct Builder<'a, 'hook> {
    definitions: &'a [Arc<Definition>],
    runtime: Runtime,
    hook: &'a mut Hook<'hook>,
    error: Option<Error>,
}

impl Builder<'_, '_> {
    fn child(&mut self, info: NodeInfo<'_>) -> Child {
        let hooks_elsewhere = self.runtime.branch_hooks.len();
        let count = info.children().count();
        let mut node = self.node(info, count == 0);
        if count > 0 {
            let mut children = Vec::with_capacity(count);
            for child in info.children() {
                children.push(self.child(child));
            }
            node.adopt(children);
        }
        // Only a node with guards reports its failures and halts, so that the others pay nothing.
        let reporting = || (self.runtime.branch_hooks.len() > hooks_elsewhere).then(Arc::default);
        Child::new(info.uid, node, info.record().guards.clone().or_else(reporting))
    }

    fn node(&mut self, info: NodeInfo<'_>, is_leaf: bool) -> Box<dyn Node> {
        if self.error.is_some() {
            return unbuilt();
        }
        let definition = &self.definitions[info.record().template as usize];
        let mut setup = Setup { node: info, runtime: &mut self.runtime };
        let stand_in = if is_leaf { (self.hook)(&mut setup, definition) } else { Ok(None) };
        let built = stand_in.and_then(|stand_in| match stand_in {
            Some(leaf) => Ok(Box::new(LeafNode::new(leaf)) as _),
            None => (definition.build)(&mut setup),
        });
        built.unwrap_or_else(|error| {
            self.error = Some(self.runtime.place(error, info.uid));
            unbuilt()
        })
    }
}
