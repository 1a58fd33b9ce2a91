//! Which name, in which subtree, means which entry. Ports and scripts resolve here once, at load.

use std::sync::Arc;

use foldhash::HashMap;

/// One blackboard entry, whichever names lead to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct EntryId(pub(crate) u32);

impl EntryId {
    /// Its number: entries count from 0, without gaps.
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// The names of the main tree, or of one instance of a subtree.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ScopeId(pub(crate) u32);

impl ScopeId {
    /// The main tree's scope, which `@key` reaches from anywhere.
    pub const ROOT: Self = Self(0);

    /// Its number: scopes count from 0, in document order.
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
    scopes: Vec<Scope>,
    owners: Vec<(ScopeId, Arc<str>)>,
}

impl Layout {
    pub(crate) fn new() -> Self {
        Self { scopes: vec![Scope::default()], owners: Vec::new() }
    }

    pub(crate) fn add_scope(&mut self, inherits: Option<ScopeId>) -> ScopeId {
        self.scopes.push(Scope { inherits, names: HashMap::default() });
        ScopeId(self.scopes.len() as u32 - 1)
    }

    pub(crate) fn add_entry(&mut self, scope: ScopeId, name: &str) -> EntryId {
        let (entry, name) = (EntryId(self.owners.len() as u32), Arc::<str>::from(name));
        self.owners.push((scope, Arc::clone(&name)));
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
