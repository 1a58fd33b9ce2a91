//! All of a reload that needs no access to the running tree.

use std::sync::Arc;

use super::{
    Edit, Prepared, Reloader,
    matching::{Fate, Matching},
};
use crate::{
    Blackboard, Blueprint, Definition, EntryId, Error, Leaf, Result, ScopeId, Setup, Type,
    blackboard::Slot, blueprint::Loaded, link::link_keeping, node::Runtime, structure::Structure,
};

/// What an edit does to the entries.
pub(super) struct EntryChanges {
    /// Has the new names, and the first state of each new entry.
    pub(super) fresh: Blackboard,
    /// The old entries that the ports now declare otherwise.
    pub(super) retyped: Vec<(EntryId, Option<Type>)>,
    /// From the old scope of a subtree whose remapping has changed, to its new one.
    pub(super) moved: Vec<(EntryId, EntryId)>,
    /// Those of the scopes that are gone.
    pub(super) dropped: Vec<EntryId>,
}

impl Reloader {
    /// Compares `blueprint` with the tree, and builds the nodes that differ.
    ///
    /// # Errors
    /// A node cannot be built, or the tree is on a [shared blackboard](crate::SharedBlackboard).
    pub fn prepare(&self, blueprint: &Blueprint) -> Result<Edit> {
        self.prepare_with(blueprint, |_, _| Ok(None))
    }

    /// The same, with the hook of [`Blueprint::instantiate_with`].
    ///
    /// # Errors
    /// As [`Reloader::prepare`], or the hook's.
    pub fn prepare_with(
        &self,
        blueprint: &Blueprint,
        mut hook: impl FnMut(&mut Setup, &Definition) -> Result<Option<Box<dyn Leaf>>>,
    ) -> Result<Edit> {
        if self.is_shared {
            return Err(Error::other("a tree on a shared blackboard cannot be reloaded"));
        }
        let Matching { fates, origins, scopes, .. } = Matching::of(&self.blueprint, blueprint);
        let blueprint = self.relink(blueprint, &scopes);
        let mut runtime =
            Runtime::new(Arc::clone(&blueprint.structure), blueprint.blackboard().clone());
        runtime.handle = self.handle.clone();
        let is_kept = |index: usize| matches!(fates[index], Fate::Kept(_));
        let nodes =
            blueprint.build_each(&mut runtime, &mut hook, |node| !is_kept(node.uid.index()))?;

        let mut heirs = vec![None; self.blueprint.nodes().len()];
        for (node, fate) in blueprint.nodes().zip(&fates) {
            if let Fate::Kept(old) | Fate::Carried(old) = fate {
                heirs[old.index()] = Some(node.uid);
            }
        }
        let Runtime { blackboard, branch_hooks, is_wrapped, .. } = runtime;
        let entries = self.entry_changes(&blueprint, &scopes, blackboard);
        let (base, halted) = (self.clone(), None);
        let prepared = Prepared {
            base,
            blueprint,
            fates,
            origins,
            nodes,
            heirs,
            branch_hooks,
            is_wrapped,
            entries,
            halted,
        };
        Ok(Edit(Box::new(prepared)))
    }

    /// `edited`, with its names pointing at the entries that the running tree has.
    fn relink(&self, edited: &Blueprint, scopes: &[Option<(ScopeId, bool)>]) -> Blueprint {
        let loaded = &edited.loaded;
        let mut structure = Structure::unlinked(&loaded.structure);
        let mut blackboard = Blackboard::new(Arc::clone(&loaded.blackboard.enums));
        blackboard.layout = Arc::clone(&self.layout);
        blackboard.slots = vec![Slot::default(); self.entries];
        // The clashes among its ports were reported when it was loaded.
        link_keeping(&mut structure, &mut blackboard, ScopeId::ROOT, |scope| {
            scopes[scope].and_then(|(old, is_same)| is_same.then_some(old))
        });
        // A node that is gone may have left a command in force.
        let mut halt_hooks = self.blueprint.loaded.halt_hooks.clone();
        for hook in &loaded.halt_hooks {
            if !halt_hooks.iter().any(|known| Arc::ptr_eq(known, hook)) {
                halt_hooks.push(Arc::clone(hook));
            }
        }
        Blueprint::new(Loaded {
            structure: Arc::new(structure),
            blackboard,
            definitions: loaded.definitions.clone(),
            halt_hooks,
            tree_id: loaded.tree_id.clone(),
            warnings: loaded.warnings.clone(),
        })
    }

    fn entry_changes(
        &self,
        blueprint: &Blueprint,
        scopes: &[Option<(ScopeId, bool)>],
        mut fresh: Blackboard,
    ) -> EntryChanges {
        let (before, after) = (self.blueprint.blackboard(), blueprint.blackboard());
        let retyped = after.entries().take(self.entries).filter(|entry| entry.is_declared());
        let retyped = retyped.filter(|entry| {
            let old = before.entry(entry.id()).and_then(|old| old.value_type());
            old != entry.value_type()
                || before.entry(entry.id()).is_none_or(|old| !old.is_declared())
        });
        let retyped = retyped.map(|entry| (entry.id(), entry.value_type())).collect();

        let mut moved = Vec::new();
        for (new, old) in blueprint.scopes().zip(scopes) {
            let Some((old, false)) = *old else { continue };
            let mut owned: Vec<_> = self.layout.owned_by(old).collect();
            owned.sort_unstable();
            for entry in owned {
                let key = self.layout.owner(entry).1;
                let owner = fresh
                    .layout
                    .find(new, key)
                    .map_or_else(|(at, _)| at, |it| fresh.layout.owner(it.entry).0);
                let is_literal = before.value(entry).is_some()
                    || fresh.find(new, key).is_some_and(|it| it.value().is_some());
                if owner == new && !is_literal {
                    moved.push((entry, fresh.entry_id(new, key)));
                }
            }
        }
        let kept: foldhash::HashSet<_> = blueprint.scopes().collect();
        let gone = self.blueprint.scopes().filter(|scope| !kept.contains(scope));
        let dropped = gone.flat_map(|scope| self.layout.owned_by(scope)).collect();
        EntryChanges { fresh, retyped, moved, dropped }
    }
}
