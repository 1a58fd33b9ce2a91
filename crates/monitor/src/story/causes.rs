//! The rules that link a result or a halt to its causes.
//!
//! - A failure is caused by the children that failed in that run of the node, and brings with it
//!   the halt that the node ordered. Without either, and for any other result, the cause is the
//!   child that ended last.
//! - A halted node is caused by the order to halt, which the parent of the outermost one gives.
//! - That order is caused by the parent's other child that last changed, or by an error.

use std::sync::Arc;

use tickwood::Status;

use super::event::{ERROR, FAILURE, HALTED, OUTSIDE, RESET, RUNNING, SKIPPED, SUCCESS, What};
use super::history::History;
use crate::Outline;
use crate::transition::display_code;

#[derive(Debug)]
pub(super) struct Causes {
    nodes: Vec<Node>,
    halt: Option<Halt>,
    /// The error of this tick.
    error: Option<u64>,
}

/// `None` comes before every position, so these compare as moments do.
#[derive(Clone, Debug, Default)]
struct Node {
    /// The index after its last descendant.
    end: u32,
    code: u8,
    /// Its latest start or result, and the code of that.
    latest: Option<u64>,
    latest_code: u8,
    /// The end of its previous run.
    previous: Option<u64>,
    /// Its latest order to halt.
    order: Option<u64>,
    /// What it has said of its next ending.
    note: Option<What>,
    /// A node often fails in the same way, and then shares one text.
    last_reason: Option<Arc<String>>,
}

/// A halt that is under way.
#[derive(Clone, Copy, Debug)]
struct Halt {
    outermost: u32,
    of_all: bool,
    /// Recorded with the first node that it stops, as it may stop none.
    order: Option<u64>,
}

impl Causes {
    pub(super) fn new(outline: &Outline) -> Self {
        let mut nodes = vec![Node::default(); outline.nodes.len()];
        for (index, node) in outline.nodes.iter().enumerate().rev() {
            nodes[index].end = nodes[index].end.max(index as u32 + 1);
            if let Some(parent) = node.parent {
                nodes[parent].end = nodes[parent].end.max(nodes[index].end);
            }
        }
        Self { nodes, halt: None, error: None }
    }

    fn contains(&self, outer: u32, node: u32) -> bool {
        (outer..self.nodes[outer as usize].end).contains(&node)
    }

    fn children(&self, parent: u32) -> impl Iterator<Item = &Node> {
        let end = self.nodes[parent as usize].end;
        let at = move |index: u32| (index < end).then(|| &self.nodes[index as usize]);
        std::iter::successors(at(parent + 1), move |child| at(child.end))
    }

    pub(super) fn give_reason(&mut self, node: u32, text: String) {
        let Some(node) = self.nodes.get_mut(node as usize) else { return };
        let same = node.last_reason.take().filter(|last| **last == text);
        let reason = node.last_reason.insert(same.unwrap_or_else(|| Arc::new(text)));
        node.note = Some(What::Reason(Arc::clone(reason)));
    }

    pub(super) fn give_guard(&mut self, node: u32, guard: u8) {
        if let Some(node) = self.nodes.get_mut(node as usize) {
            node.note = Some(What::Guard(guard));
        }
    }

    pub(super) fn begin_halt(&mut self, node: u32) {
        if !self.is_halting(node) {
            self.halt = Some(Halt { outermost: node, of_all: false, order: None });
        }
    }

    pub(super) fn begin_halt_of_all(&mut self) {
        self.halt = Some(Halt { outermost: 0, of_all: true, order: None });
    }

    fn is_halting(&self, node: u32) -> bool {
        self.halt.is_some_and(|halt| self.contains(halt.outermost, node))
    }

    pub(super) fn rest(&mut self) {
        (self.halt, self.error) = (None, None);
    }
}

impl History {
    /// A node's display code now.
    pub(crate) fn code(&self, node: usize) -> u8 {
        self.causes.nodes[node].code
    }

    /// Whether `node` is `outer`, or lies below it.
    pub(crate) fn contains(&self, outer: u32, node: u32) -> bool {
        self.causes.contains(outer, node)
    }

    /// Whether `node` lies within a halt that has been announced.
    pub(crate) fn is_halting(&self, node: u32) -> bool {
        self.causes.is_halting(node)
    }

    pub(crate) fn record_change(&mut self, node: u32, from: Status, to: Status) {
        self.record_code(node, display_code(from, to));
    }

    pub(crate) fn record_code(&mut self, node: u32, code: u8) {
        let Some(state) = self.causes.nodes.get_mut(node as usize) else { return };
        // The halt that follows an error must not hide where it arose.
        if state.code == code || state.code == ERROR && code >= RESET {
            state.note = None;
            return;
        }
        state.code = code;
        match code {
            HALTED => self.record_halted(node),
            SUCCESS | FAILURE | SKIPPED => self.record_result(node, code),
            RUNNING => {
                self.note_latest(node, code);
                self.ending.take_if(|_| node == 0);
                self.push(node, What::Status { code, cause: 0 });
            }
            _ => self.push(node, What::Status { code, cause: 0 }),
        }
    }

    pub(super) fn record_error(&mut self, node: u32, text: String) {
        let position = self.end();
        let Some(state) = self.causes.nodes.get_mut(node as usize) else { return };
        (state.code, state.previous, state.note) = (ERROR, Some(position), None);
        self.ending = Some(*self.causes.error.get_or_insert(position));
        self.push(node, What::Status { code: ERROR, cause: 0 });
        self.push(node, What::Reason(Arc::new(text)));
    }

    fn note_latest(&mut self, node: u32, code: u8) {
        let position = self.end();
        let state = &mut self.causes.nodes[node as usize];
        (state.latest, state.latest_code) = (Some(position), code);
    }

    fn distance(&self, cause: Option<u64>) -> u32 {
        cause.and_then(|cause| u32::try_from(self.end() - cause).ok()).unwrap_or(0)
    }

    fn record_result(&mut self, node: u32, code: u8) {
        let position = self.end();
        let state = &mut self.causes.nodes[node as usize];
        let (since, note) = (state.previous.replace(position), state.note.take());
        let order = state.order.filter(|_| state.order > since);
        let ended = || {
            let children = self.causes.children(node);
            children.filter(|child| child.latest > since && child.latest_code != RUNNING)
        };
        let mut causes = Vec::new();
        if code == FAILURE {
            let failed = ended().filter(|child| child.latest_code == FAILURE);
            causes.extend(failed.filter_map(|child| child.latest).chain(order));
        }
        let first = causes.first().copied().or_else(|| ended().filter_map(|it| it.latest).max());
        self.note_latest(node, code);
        self.push(node, What::Status { code, cause: self.distance(first) });
        note.into_iter().for_each(|note| self.push(node, note));
        for &cause in causes.iter().skip(1) {
            self.push(node, What::Also { cause: self.distance(Some(cause)) });
        }
        // A clean-up that ends the tree does not undo an error.
        if node == 0 && self.causes.error.is_none() {
            self.ending = Some(position);
        }
    }

    fn record_halted(&mut self, node: u32) {
        let mut order = None;
        if let Some(halt) = self.causes.halt.filter(|_| self.causes.is_halting(node)) {
            order = halt.order.or_else(|| Some(self.record_order(halt)));
            if halt.order.is_none() && halt.outermost == 0 && self.causes.error.is_none() {
                self.ending = Some(self.end());
            }
            let goes_on = halt.of_all || node != halt.outermost;
            self.causes.halt = goes_on.then_some(Halt { order, ..halt });
        } else if node == 0 {
            self.ending = Some(self.end());
        }
        let position = self.end();
        let state = &mut self.causes.nodes[node as usize];
        state.previous = Some(position);
        // `_while` goes on to skip the node that it has halted.
        state.note.take_if(|note| !matches!(note, What::Guard(_)));
        self.push(node, What::Status { code: HALTED, cause: self.distance(order) });
    }

    fn record_order(&mut self, Halt { outermost: child, of_all, .. }: Halt) -> u64 {
        let (position, nodes) = (self.end(), &self.causes.nodes);
        let halted = &nodes[child as usize];
        let (halter, cause, note) = match self.outline.nodes[child as usize].parent {
            _ if !of_all && matches!(halted.note, Some(What::Guard(_))) => {
                (child, None, halted.note.clone())
            }
            None => (OUTSIDE, self.causes.error, None),
            Some(parent) => {
                let latest = self.causes.children(parent as u32).map(|it| it.latest).max();
                let cause = latest.filter(|&latest| latest > halted.latest).flatten();
                (parent as u32, cause, nodes[parent].note.clone())
            }
        };
        if halter != child
            && let Some(state) = self.causes.nodes.get_mut(halter as usize)
        {
            state.order = Some(position);
        }
        self.push(halter, What::Halt { child, cause: self.distance(cause) });
        note.into_iter().for_each(|note| self.push(halter, note));
        position
    }
}
