//! A script that must hold after every tick, once the entries that it needs have values.

use std::collections::BTreeSet;

use tickwood::{Assertion, Blackboard, EntryId, Result, Truth};

pub(crate) struct Always {
    assertion: Assertion,
    /// The entries that it reads, and that have had no value after any tick.
    unseen: BTreeSet<EntryId>,
    /// The entries for want of which it was passed over.
    lacked: BTreeSet<EntryId>,
    was_checked: bool,
}

impl Always {
    pub(crate) fn new(assertion: Assertion) -> Self {
        let unseen = assertion.script().reads().into_iter().map(|(entry, _)| entry).collect();
        Self { assertion, unseen, lacked: BTreeSet::new(), was_checked: false }
    }

    /// Whether the tick that has just ended leaves it unbroken.
    pub(crate) fn survives(&mut self, blackboard: &mut Blackboard) -> Result<bool> {
        self.unseen.retain(|&entry| blackboard.entry(entry).is_none_or(|it| it.value().is_none()));
        let truth = self.assertion.test(blackboard)?;
        match truth {
            Truth::Lacks(entry) => drop(self.lacked.insert(entry)),
            Truth::True | Truth::False => self.was_checked = true,
        }
        Ok(truth != Truth::False)
    }

    /// An entry that it waited for in vain, as it would for a misspelt one.
    pub(crate) fn never_had(&self) -> Option<EntryId> {
        let never_set = self.lacked.intersection(&self.unseen).next();
        never_set.or(self.lacked.first().filter(|_| !self.was_checked)).copied()
    }
}
