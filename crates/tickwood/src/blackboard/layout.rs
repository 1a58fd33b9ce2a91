//! Which name, in which subtree, means which entry. Ports and scripts resolve here once, at load.

use std::sync::Arc;

use foldhash::HashMap;
use slab::Slab;

/// One blackboard entry, whichever names lead to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct EntryId(pub(crate) u32);

impl EntryId {
    /// Past the last entry of every blackboard.
    pub(crate) const NONE: Self = Self(u32::MAX);

    /// Its number, from 0. A shared blackboard reuses those of trees that were dropped.
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// The names of the main tree, or of one instance of a subtree.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ScopeId(pub(crate) u32);

impl ScopeId {
    /// The outermost scope, which `@key` reaches from anywhere. It is the main tree's, unless that
    /// runs on a [child](crate::SharedBlackboard::child) of a shared blackboard.
    pub const ROOT: Self = Self(0);

    /// Its number, from 0: in document order, unless the blackboard is shared.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// An entry as one scope sees it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Key {
    pub(crate) entry: EntryId,
    /// Whether the entry was reached without remapping.
    pub(crate) direct: bool,
}

#[derive(Clone, Debug, Default)]
struct Scope {
    /// Where names that are not listed here lead, under `_autoremap`.
    inherits: Option<ScopeId>,
    names: HashMap<Arc<str>, EntryId>,
}

#[derive(Clone, Debug)]
pub(crate) struct Layout {
    scopes: Slab<Scope>,
    owners: Slab<(ScopeId, Arc<str>)>,
}

impl Layout {
    pub(crate) fn new() -> Self {
        Self { scopes: Slab::from_iter([(0, Scope::default())]), owners: Slab::new() }
    }

    pub(crate) fn add_scope(&mut self, inherits: Option<ScopeId>) -> ScopeId {
        ScopeId(self.scopes.insert(Scope { inherits, names: HashMap::default() }) as u32)
    }

    pub(crate) fn inherit(&mut self, scope: ScopeId, outer: Option<ScopeId>) {
        if let Some(scope) = self.scopes.get_mut(scope.index()) {
            scope.inherits = outer;
        }
    }

    /// Gives the entries that went with it.
    pub(crate) fn remove_scope(&mut self, scope: ScopeId) -> Vec<EntryId> {
        let mut owned: Vec<_> = self.owned_by(scope).collect();
        // The order of a hash map differs from run to run, and later IDs must not.
        owned.sort_unstable();
        owned.iter().for_each(|entry| _ = self.owners.try_remove(entry.index()));
        self.scopes.try_remove(scope.index());
        owned
    }

    pub(crate) fn has_scope(&self, scope: ScopeId) -> bool {
        self.scopes.contains(scope.index())
    }

    pub(crate) fn has_entry(&self, entry: EntryId) -> bool {
        self.owners.contains(entry.index())
    }

    pub(crate) fn add_entry(&mut self, scope: ScopeId, name: &str) -> EntryId {
        let name = Arc::<str>::from(name);
        let entry = EntryId(self.owners.insert((scope, Arc::clone(&name))) as u32);
        self.remap(scope, name, entry);
        entry
    }

    pub(crate) fn remap(&mut self, scope: ScopeId, name: Arc<str>, entry: EntryId) {
        if let Some(scope) = self.scopes.get_mut(scope.index()) {
            scope.names.insert(name, entry);
        }
    }

    /// The entry that `name` means in `scope`, or else where it would be created.
    pub(crate) fn find<'a>(
        &self,
        scope: ScopeId,
        name: &'a str,
    ) -> Result<Key, (ScopeId, &'a str)> {
        let (start, name) =
            name.strip_prefix('@').map_or((scope, name), |global| (ScopeId::ROOT, global));
        let mut at = start;
        while let Some(scope) = self.scopes.get(at.index()) {
            if let Some(&entry) = scope.names.get(name) {
                return Ok(Key { entry, direct: self.owner(entry).0 == start });
            }
            match scope.inherits {
                Some(parent) if !name.starts_with('_') => at = parent,
                _ => break,
            }
        }
        Err((at, name))
    }

    pub(crate) fn owner(&self, entry: EntryId) -> (ScopeId, &str) {
        self.owners.get(entry.index()).map_or((ScopeId::ROOT, ""), |(scope, name)| (*scope, name))
    }

    /// The entries that `scope` itself holds, in no order.
    pub(crate) fn owned_by(&self, scope: ScopeId) -> impl Iterator<Item = EntryId> {
        let names =
            self.scopes.get(scope.index()).into_iter().flat_map(|scope| scope.names.values());
        names.copied().filter(move |&entry| self.owner(entry).0 == scope)
    }
}
