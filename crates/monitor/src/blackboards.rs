//! Copies the entries that have changed, so that other threads can show them.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use tickwood::{Blackboard, Entry, JournalMark, ScopeId, Tree, Value};

/// Copying may take one part in this many of the time.
const SHARE: u32 = 20;
/// How much unused time may be saved up, so that a burst of ticks is still copied in full.
const SAVINGS: Duration = Duration::from_millis(500);

/// The entries of each scope.
#[cfg(all(feature = "groot2", feature = "web"))]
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
    /// When the copying so far is paid for, with savings left aside.
    paid_until: Option<Instant>,
}

impl Sampler {
    pub(crate) fn new(tree: &mut Tree) -> Self {
        tree.blackboard_mut().keep_journal();
        Self { scopes: tree.blueprint().scopes().zip(0..).collect(), seen: None, paid_until: None }
    }

    /// The changes since the last copy; none while copying is over its share, unless `urgent`.
    pub(crate) fn sample(&mut self, blackboard: &Blackboard, urgent: bool) -> Vec<Update> {
        let now = Instant::now();
        let paid_until = self.paid_until.map_or(now, |paid| paid.max(now));
        if !urgent && paid_until > now + SAVINGS {
            return Vec::new();
        }
        let update = |entry: Entry| {
            let scope = *self.scopes.get(&entry.scope())?;
            Some(Update { scope, key: entry.key().to_owned(), value: entry.value().cloned() })
        };
        let is_first = self.seen.is_none();
        let written = blackboard.written_since(self.seen.get_or_insert_default());
        let updates = match is_first {
            true => {
                blackboard.entries().filter(|it| it.value().is_some()).filter_map(update).collect()
            }
            false => written.filter_map(update).collect(),
        };
        self.paid_until = Some(paid_until + now.elapsed() * SHARE);
        updates
    }
}
