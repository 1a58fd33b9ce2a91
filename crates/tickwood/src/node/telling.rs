//! Tells observers what happens, in order. An unobserved tree never gets past the first test.

use super::Runtime;
use crate::{Blackboard, Change, NodeId, Note, Observer, Status, Transition};

/// The most changes that wait for their observers.
const BATCH_LEN: usize = 4096;

impl Runtime {
    /// Calls `hook` of every observer, after they have got the changes that wait.
    #[inline]
    pub(crate) fn tell(&mut self, mut hook: impl FnMut(&mut dyn Observer, &Blackboard)) {
        self.hand_over();
        self.observers.each(|observer| hook(observer, &self.blackboard));
    }

    #[inline]
    pub(crate) fn hand_over(&mut self) {
        if !self.observers.batch.is_empty() {
            self.observers.hand_over(self.blackboard.writes.now);
        }
    }

    /// `to` may be SKIPPED, which only batches carry.
    #[inline]
    pub(super) fn announce(&mut self, node: NodeId, from: Status, to: Status) {
        self.observers.batch.push(Change { node, from, to });
        if self.observers.batch.len() == BATCH_LEN {
            self.hand_over();
        }
        if self.observers.want_transitions() && to != Status::Skipped {
            self.announce_at_once(node, from, to);
        }
    }

    #[inline(never)]
    fn announce_at_once(&mut self, node: NodeId, from: Status, to: Status) {
        let node = self.structure.info(node);
        self.observers.transition(&Transition { node, from, to, time: self.blackboard.writes.now });
    }

    #[inline]
    pub(crate) fn note(&mut self, node: NodeId, note: Note<'_>) {
        if self.watched {
            self.tell_note(node, note);
        }
    }

    #[inline(never)]
    fn tell_note(&mut self, node: NodeId, note: Note<'_>) {
        self.hand_over();
        let node = self.structure.info(node);
        self.observers.each(|observer| observer.note(node, note));
    }

    /// A user's node may hang, and the logs must then show the way to it.
    #[inline]
    pub(super) fn enter(&mut self, node: NodeId) {
        self.note_writes(node, true);
        if !self.observers.batch.is_empty() && !self.structure.info(node).is_pure() {
            self.hand_over();
        }
    }

    /// Tells of what `node` has written, or its parent just before it is entered.
    #[inline]
    pub(super) fn note_writes(&mut self, node: NodeId, by_parent: bool) {
        if self.watched && self.blackboard.journal_mark().is_some_and(|now| now != self.told) {
            self.tell_writes(node, by_parent);
        }
    }

    #[inline(never)]
    fn tell_writes(&mut self, node: NodeId, by_parent: bool) {
        self.hand_over();
        self.told = self.blackboard.journal_mark().unwrap_or_default();
        let node = self.structure.info(node);
        let writer = if by_parent { node.parent() } else { Some(node) };
        self.observers.each(|observer| observer.written(writer, &self.blackboard));
    }
}
