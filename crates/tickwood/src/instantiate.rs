//! From a blueprint to a tree.

use std::sync::Arc;

use crate::{
    Blackboard, Blueprint, Child, Definition, Error, Leaf, NodeInfo, Result, Setup,
    SharedBlackboard, SharedTree, Tree,
    definition::unbuilt,
    link::link,
    node::{Held, LeafNode, Node, Runtime},
    shared::Share,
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

    /// A new tree in which `hook` may put a leaf of its own in the place of each leaf and each
    /// [`Sensor`](crate::Sensor). It gets the usual leaf's definition, to [build](Definition::build_leaf) and wrap that if it wishes.
    ///
    /// # Errors
    /// As [`Blueprint::try_instantiate`], or the hook's.
    pub fn instantiate_with(
        &self,
        mut hook: impl FnMut(&mut Setup, &Definition) -> Result<Option<Box<dyn Leaf>>>,
    ) -> Result<Tree> {
        self.build_alone(&mut hook).whole()
    }

    /// A new tree whose main scope is that of `shared`. Its subtrees get scopes of their own.
    ///
    /// An entry that exists keeps its type, and ports of other types convert what they read and write.
    ///
    /// # Errors
    /// As [`SharedBlackboard::lock`] and [`Blueprint::try_instantiate`].
    pub fn instantiate_on(&self, shared: &SharedBlackboard) -> Result<SharedTree> {
        self.instantiate_on_with(shared, |_, _| Ok(None))
    }

    /// As [`Blueprint::instantiate_on`], with the hook of [`Blueprint::instantiate_with`].
    ///
    /// # Errors
    /// As both.
    pub fn instantiate_on_with(
        &self,
        shared: &SharedBlackboard,
        mut hook: impl FnMut(&mut Setup, &Definition) -> Result<Option<Box<dyn Leaf>>>,
    ) -> Result<SharedTree> {
        let mut structure = self.structure.unlinked();
        // The clashes among its own ports were reported when it was loaded.
        link(&mut structure, &mut *shared.lock()?, shared.scope());
        let blueprint = Self { structure: Arc::new(structure), ..self.clone() };

        let empty = Blackboard::new(Arc::clone(&self.loaded.blackboard.enums));
        let mut runtime = Runtime::new(Arc::clone(&blueprint.structure), empty);
        runtime.share = Some(Share::new(shared.owning(blueprint.scopes().skip(1).collect())));
        let (root, error) = {
            let mut held = Held::new(&mut runtime, |runtime| runtime, true)?;
            blueprint.build(&mut held, &mut hook)
        };
        Tree::new(blueprint, runtime, root, error).whole().map(SharedTree)
    }

    fn build_alone(&self, hook: &mut Hook) -> Tree {
        let blueprint = Self { structure: Arc::clone(&self.loaded.structure), ..self.clone() };
        let mut runtime =
            Runtime::new(Arc::clone(&blueprint.structure), self.loaded.blackboard.clone());
        let (root, error) = blueprint.build(&mut runtime, hook);
        Tree::new(blueprint, runtime, root, error)
    }

    /// After an error, the nodes are only placeholders.
    fn build(&self, runtime: &mut Runtime, hook: &mut Hook) -> (Child, Option<Error>) {
        let mut builder =
            Builder { definitions: &self.loaded.definitions, runtime, hook, error: None };
        (builder.child(self.root()), builder.error)
    }

    /// Builds the nodes that are `wanted`, without their children.
    pub(crate) fn build_each(
        &self,
        runtime: &mut Runtime,
        hook: &mut Hook,
        wanted: impl Fn(NodeInfo<'_>) -> bool,
    ) -> Result<Vec<Option<Box<dyn Node>>>> {
        let mut builder =
            Builder { definitions: &self.loaded.definitions, runtime, hook, error: None };
        let nodes =
            self.nodes().map(|node| wanted(node).then(|| builder.node(node, node.is_leaf())));
        let nodes = nodes.collect();
        builder.error.map_or(Ok(nodes), Err)
    }
}

impl Tree {
    fn whole(mut self) -> Result<Self> {
        self.unbuilt.take().map_or(Ok(self), Err)
    }
}

struct Builder<'a, 'hook> {
    definitions: &'a [Arc<Definition>],
    runtime: &'a mut Runtime,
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
        let mut setup = Setup { node: info, runtime: self.runtime };
        let stand_in = if is_leaf { (self.hook)(&mut setup, definition) } else { Ok(None) };
        let built = stand_in.and_then(|stand_in| match stand_in {
            Some(leaf) => Ok(Box::new(LeafNode::new(leaf)) as _),
            None if let Some(it) = &definition.sensing => it.build(&mut setup, &mut *self.hook),
            None => (definition.build)(&mut setup),
        });
        built.unwrap_or_else(|error| {
            self.error = Some(self.runtime.place(error, info.uid));
            unbuilt()
        })
    }
}
