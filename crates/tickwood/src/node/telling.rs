//! Tells observers what happens, in order. An unobserved tree never gets past the first test.

use super::Runtime;
use crate::{Blackboard, JournalMark, NodeId, Note, Observer, Status, Transition};

impl Runtime {
    /// Calls `hook` of every observer, after they have got the changes that wait.
    #[inline]
    pub(crate) fn tell(&mut self, mut hook: impl FnMut(&mut dyn Observer, &Blackboard)) {
        self.hand_over();
        self.observers.each(|observer| hook(observer, &self.blackboard));
    }

    #[inline]
    pub(crate) fn hand_over(&mut self) {
        if self.observers.have_changes() {
            self.observers.hand_over(self.blackboard.writes.now);
        }
    }

    /// `to` may be SKIPPED, which only batches carry.
    #[inline(always)]
    pub(super) fn announce(&mut self, node: NodeId, from: Status, to: Status) {
        if !self.observers.collect(node, from, to) {
            self.announce_now(node, from, to);
        }
    }

    #[cold]
    #[inline(never)]
    fn announce_now(&mut self, node: NodeId, from: Status, to: Status) {
        self.hand_over();
        if !self.observers.collect(node, from, to) {
            let (node, time) = (self.structure.info(node), self.blackboard.writes.now);
            self.observers.transition(&Transition { node, from, to, time });
        }
    }

    #[inline]
    pub(crate) fn note(&mut self, node: NodeId, note: Note<'_>) {
        if self.watched {
            self.tell_note(node, note);
        }
    }

    #[cold]
    #[inline(never)]
    fn tell_note(&mut self, node: NodeId, note: Note<'_>) {
        self.hand_over();
        let node = self.structure.info(node);
        self.observers.each(|observer| observer.note(node, note));
    }

    /// A user's node may hang, and the logs must then show the way to it. Tells whether it is pure.
    #[cold]
    #[inline(never)]
    pub(super) fn hand_over_before(&mut self, node: NodeId) -> bool {
        let is_pure = self.structure.info(node).is_pure();
        if !is_pure {
            self.hand_over();
        }
        is_pure
    }

    /// Tells of what `node` has written, or its parent just before it is entered.
    #[inline]
    pub(super) fn note_writes(&mut self, node: NodeId, by_parent: bool) {
        self.note_writes_as(self.watched, node, by_parent);
    }

    #[inline(always)]
    pub(super) fn note_writes_as(&mut self, watched: bool, node: NodeId, by_parent: bool) {
        if watched && self.blackboard.writes.mark != self.told {
            self.tell_writes(node, by_parent);
        }
    }

    #[cold]
    #[inline(never)]
    fn tell_writes(&mut self, node: NodeId, by_parent: bool) {
        self.told = self.blackboard.writes.mark;
        if self.told == JournalMark::default() {
            return;
        }
        self.hand_over();
        let node = self.structure.info(node);
        let writer = if by_parent { node.parent() } else { Some(node) };
        self.observers.each(|observer| observer.written(writer, &self.blackboard));
    }
}
