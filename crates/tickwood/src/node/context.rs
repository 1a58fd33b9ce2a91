//! What a node can reach while it is ticked or halted.

use std::{
    fmt::Display,
    sync::Arc,
    task::{Poll, Waker},
    time::Duration,
};

use super::branch::BranchHooks;
use crate::{
    Blackboard, Error, ErrorKind, Handle, JournalMark, NodeId, NodeInfo, Note, Outcome, Status,
    clean_up::CleanUps, observer::Observers, shared::Share, state::Pause, structure::Structure,
};

/// What the nodes of one tree share.
pub(crate) struct Runtime {
    /// Empty while a shared blackboard's entries are elsewhere.
    pub(crate) blackboard: Blackboard,
    pub(crate) share: Option<Share>,
    /// Whether any observer is attached. Without one, a status changes by a plain store.
    pub(crate) watched: bool,
    /// The earliest time for which a node has asked to be ticked again.
    pub(crate) wake_at: Option<Duration>,
    /// Where an error waits while IDLE carries the news of it out of a node.
    error: Option<Error>,
    /// The deepest node that a panic has unwound through.
    pub(crate) panicked_in: Option<NodeId>,
    pub(crate) pause: Pause,
    /// Whether it [allows pauses](crate::Tree::allowing_pauses), and so is no real run.
    pub(crate) is_explored: bool,
    /// The writes with which the next run begins.
    pub(crate) resets: Vec<(crate::EntryId, crate::Value)>,
    pub(crate) branch_hooks: BranchHooks,
    pub(crate) clean_ups: CleanUps,
    /// In a tree with checkpoints, whether the disk has every one that a node has waited for.
    pub(crate) is_saved: Option<bool>,
    /// Whether a node waits for the checkpoint of this tick.
    pub(crate) awaits_checkpoint: bool,
    /// Its leaves heed an interrupt inside their wrappers, which see that as the leaf's error.
    pub(crate) is_wrapped: bool,
    pub(crate) observers: Observers,
    /// How far observers have been told of writes.
    pub(super) told: JournalMark,
    pub(crate) structure: Arc<Structure>,
    pub(crate) handle: Handle,
    waker: Waker,
}

impl Runtime {
    pub(crate) fn new(structure: Arc<Structure>, blackboard: Blackboard) -> Self {
        let handle = Handle::new();
        Self {
            blackboard,
            share: None,
            watched: false,
            wake_at: None,
            error: None,
            panicked_in: None,
            pause: Pause::None,
            is_explored: false,
            resets: Vec::new(),
            branch_hooks: BranchHooks::default(),
            clean_ups: CleanUps::default(),
            is_saved: None,
            awaits_checkpoint: false,
            is_wrapped: false,
            observers: Observers::default(),
            told: JournalMark::default(),
            structure,
            waker: handle.waker(),
            handle,
        }
    }

    /// Keeps `error` for [`Self::take_error`]. A status returns in a register; a `Result` does not.
    #[cold]
    pub(crate) fn park(&mut self, error: Error) -> Status {
        self.error = Some(error);
        Status::Idle
    }

    /// The error for which `node` returned IDLE.
    #[cold]
    pub(crate) fn take_error(&mut self, node: NodeId) -> Error {
        let error = self.error.take().unwrap_or_else(|| ErrorKind::ReturnedIdle.into());
        self.place(error, node)
    }

    #[cold]
    pub(crate) fn reset_entries(&mut self) -> crate::Result<()> {
        self.resets.drain(..).try_for_each(|(entry, value)| self.blackboard.set_entry(entry, value))
    }

    /// Runs the [hooks](crate::Setup::on_branch_stop) of `node` and of the nodes below it.
    #[inline]
    pub(crate) fn stop_branch(&mut self, node: NodeId) {
        if self.branch_hooks.len() > 0 {
            self.branch_hooks.run(self.structure.info(node), &self.clean_ups.pending);
        }
    }

    /// As [`Self::place`], for an error in the halt of `node`.
    #[cold]
    pub(crate) fn place_in_halt(&mut self, error: Error, node: NodeId) -> Error {
        if let Pause::At(_) = self.pause {
            self.pause = Pause::Lost;
        }
        self.place(error, node)
    }

    #[cold]
    pub(crate) fn place(&self, error: Error, node: NodeId) -> Error {
        let info = self.structure.info(node);
        match error.kind() {
            ErrorKind::Paused => error,
            _ => error.at(node, info.span(), || info.path()),
        }
    }

    #[inline]
    pub(crate) fn set_status(&mut self, header: &mut Header, to: Status) {
        self.set_status_as(self.watched, header, to);
    }

    #[inline(always)]
    pub(super) fn set_status_as(&mut self, watched: bool, header: &mut Header, to: Status) {
        let from = std::mem::replace(&mut header.status, to);
        if watched && from != to {
            self.announce(header.uid, from, to);
        }
    }
}

/// Whether a node's tick is a plain call.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Call {
    No,
    Yes,
    /// It is known to be pure too, which spares an observed tick the look at its definition.
    Pure,
}

/// What the engine keeps of each node. It lies in the parent, beside the siblings'.
#[derive(Debug)]
pub(crate) struct Header {
    pub(crate) uid: NodeId,
    pub(crate) status: Status,
    /// These two repeat its [route](super::Route) in the form that is quickest to test.
    pub(super) constant: Option<Outcome>,
    pub(super) call: Call,
    /// Whether it is a leaf of which a snapshot needs nothing but the status.
    pub(crate) is_stateless: bool,
}

/// A node's view of its tree.
pub struct Context<'a> {
    pub(crate) runtime: &'a mut Runtime,
    pub(crate) header: &'a mut Header,
    /// A copy of the runtime's. Where it is a constant, the tests for observers are compiled away.
    pub(super) watched: bool,
}

impl<'a> Context<'a> {
    #[inline]
    pub(crate) fn new(runtime: &'a mut Runtime, header: &'a mut Header) -> Self {
        Self { watched: runtime.watched, runtime, header }
    }
}

impl Context<'_> {
    /// The time of this tick. The clock is read once, before the root is ticked.
    #[inline]
    pub fn now(&self) -> Duration {
        self.runtime.blackboard.writes.now
    }

    /// This node's status: IDLE when it starts, and RUNNING when it continues.
    #[inline]
    pub fn status(&self) -> Status {
        self.header.status
    }

    /// Makes this node RUNNING now, so that logs show it start before its children do.
    #[inline(always)]
    pub fn mark_running(&mut self) {
        self.runtime.set_status_as(self.watched, self.header, Status::Running);
    }

    /// Gives this node any status now, for a bridge to a node that keeps its own. Nothing is halted.
    pub fn set_status(&mut self, status: Status) {
        if status != Status::Skipped {
            self.runtime.set_status(self.header, status);
        }
    }

    /// Says why this node is about to fail, or to halt a child: the viewer and `run`'s summary show
    /// it. `reason` is formatted only if someone listens, so pass `format_args!`.
    #[inline]
    pub fn explain(&mut self, reason: impl Display) {
        if self.watched {
            self.runtime.note(self.header.uid, Note::Reason(&reason));
        }
    }

    /// Asks for the next tick at once, without waiting for the period.
    #[inline]
    pub fn wake(&mut self) {
        self.runtime.wake_at = Some(self.now());
    }

    /// Ready once `deadline` has come. Until then it asks for a tick at that time; the request
    /// lasts until the next tick.
    #[inline]
    pub fn poll_until(&mut self, deadline: Duration) -> Poll<()> {
        if deadline <= self.now() {
            return Poll::Ready(());
        }
        let earliest = &mut self.runtime.wake_at;
        *earliest = Some(earliest.map_or(deadline, |earliest| earliest.min(deadline)));
        Poll::Pending
    }

    /// Lets another thread ask for a tick.
    #[inline]
    pub fn waker(&self) -> &Waker {
        &self.runtime.waker
    }

    /// This node's name, place and ports.
    #[inline]
    pub fn node(&self) -> NodeInfo<'_> {
        self.runtime.structure.info(self.header.uid)
    }

    /// The tree's entries. Ports are quicker, and checks can see them.
    #[inline]
    pub fn blackboard(&self) -> &Blackboard {
        &self.runtime.blackboard
    }

    /// The tree's entries, to write or to run a [`Script`](crate::Script) on.
    #[inline]
    pub fn blackboard_mut(&mut self) -> &mut Blackboard {
        &mut self.runtime.blackboard
    }
}
