//! Copies the entries that have changed, so that other threads can show them.

use std::collections::HashMap;

use tickwood::{Blackboard, Entry, JournalMark, ScopeId, Tree, Value};

use crate::allowance::Allowance;

/// The entries of each scope.
#[cfg(feature = "web")]
pub(crate) type Blackboards = Vec<serde_json::Map<String, serde_json::Value>>;

#[derive(Debug)]
pub(crate) struct Update {
    pub(crate) scope: usize,
    pub(crate) key: String,
    /// `None` if the entry was unset.
    pub(crate) value: Option<Value>,
}

#[derive(Debug)]
pub(crate) struct Sampler {
    /// The place of each of the tree's scopes. A shared blackboard has others too.
    scopes: HashMap<ScopeId, usize>,
    /// `None` before the first copy.
    seen: Option<JournalMark>,
    allowance: Allowance,
}

impl Sampler {
    pub(crate) fn new(tree: &mut Tree) -> Self {
        tree.blackboard_mut().keep_journal();
        Self {
            scopes: tree.blueprint().scopes().zip(0..).collect(),
            seen: None,
            allowance: Allowance::default(),
        }
    }

    /// The changes since the last copy; none while copying is over its share, unless `urgent`.
    pub(crate) fn sample(&mut self, blackboard: &Blackboard, urgent: bool) -> Vec<Update> {
        if !urgent && !self.allowance.has_time() {
            return Vec::new();
        }
        let update = |entry: Entry| {
            let scope = *self.scopes.get(&entry.scope())?;
            Some(Update { scope, key: entry.key().to_owned(), value: entry.value().cloned() })
        };
        let is_first = self.seen.is_none();
        let written = blackboard.written_since(self.seen.get_or_insert_default());
        self.allowance.spend(|| match is_first {
            true => {
                blackboard.entries().filter(|it| it.value().is_some()).filter_map(update).collect()
            }
            false => written.filter_map(update).collect(),
        })
    }
}
