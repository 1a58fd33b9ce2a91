//! Which entries were written since some moment.
//!
//! The entries form a list in the order of their last writes. So a write takes constant time, a
//! reader pays only for what has changed, and one that falls behind costs no memory.

use super::EntryId;

/// A moment in a blackboard's [journal](crate::Blackboard::keep_journal). The default is its start.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct JournalMark(u64);

#[derive(Clone, Copy, Debug, Default)]
struct Link {
    written: JournalMark,
    older: Option<EntryId>,
    newer: Option<EntryId>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Journal {
    /// By entry.
    links: Vec<Link>,
    newest: Option<EntryId>,
}

impl Journal {
    #[cold]
    #[inline(never)]
    pub(super) fn note(&mut self, entry: EntryId, now: &mut JournalMark) {
        if self.links.len() <= entry.index() {
            self.links.resize(entry.index() + 1, Link::default());
        }
        let Link { mut older, newer, .. } = self.links[entry.index()];
        if self.newest != Some(entry) {
            if let Some(older) = older {
                self.links[older.index()].newer = newer;
            }
            if let Some(newer) = newer {
                self.links[newer.index()].older = older;
            }
            older = self.newest.replace(entry);
            if let Some(older) = older {
                self.links[older.index()].newer = Some(entry);
            }
        }
        now.0 += 1;
        self.links[entry.index()] = Link { written: *now, older, newer: None };
    }

    /// In the order of their last writes.
    pub(super) fn since(&self, mark: JournalMark) -> impl Iterator<Item = EntryId> {
        let link = |entry: &EntryId| self.links[entry.index()];
        let back = std::iter::successors(self.newest, |entry| link(entry).older);
        let oldest = back.take_while(|entry| link(entry).written > mark).last();
        std::iter::successors(oldest, move |entry| link(entry).newer)
    }
}
