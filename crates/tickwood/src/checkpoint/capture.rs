//! The tick thread's part: copying the state after each tick.
//!
//! A halt leaves the checkpoint where the last whole tick had it, so that the run can go on. Only
//! those `Finally` nodes are followed through their clean-ups whose work has ended, or is to restart.

use std::{mem, time::Duration};

use super::{
    CheckpointError, Checkpoints, SentGoal,
    entries::CopiedEntry,
    writer::{Delivery, Haste, Outbox},
};
use crate::{
    Blueprint, Entry, JournalMark, Json, NodeId, Result, State, Status, Tree,
    node::contain,
    state::{Mode, Writer},
};

/// The state of every node.
pub(super) struct Capture {
    pub(super) blueprint: Blueprint,
    pub(super) now: Duration,
    pub(super) ending: Option<Status>,
    pub(super) is_finished: bool,
    pub(super) marks: Vec<Mark>,
    pub(super) listed: Writer,
    pub(super) goals: Vec<SentGoal>,
    pub(super) host_state: Json,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Mark {
    pub(super) status: Status,
    pub(super) is_unknown: bool,
    /// Where the node's bytes, objects, timers and watches end.
    pub(super) ends: [u32; 4],
}

pub(crate) struct Keeper {
    /// Dropped first, so that the lock outlasts the last write.
    outbox: Outbox,
    checkpoints: Checkpoints,
    /// `None` while the writer's copy of the entries may lack some changes.
    copied: Option<JournalMark>,
    /// Those of the last capture, by which a change of place shows.
    place: (Vec<Mark>, Vec<u8>),
    goals: Vec<SentGoal>,
    /// Since a halt, the `Finally` nodes that are followed.
    halted: Option<Vec<NodeId>>,
    /// Those that the halt has found at work, and that are not.
    spared: Vec<NodeId>,
    /// The number of the last delivery that a node has waited for.
    awaited: u64,
}

impl Tree {
    /// Writes a checkpoint now, and from then on keeps it up to date on a thread of its own. A
    /// disk that fails later is a warning in the log, and the tree goes on.
    ///
    /// # Errors
    /// The file cannot be written.
    pub fn keep_checkpoints(&mut self, checkpoints: Checkpoints) -> Result<(), CheckpointError> {
        let unwritable = |cause| CheckpointError::Write(checkpoints.file.clone(), cause);
        let outbox = Outbox::start(&checkpoints.file, self.handle()).map_err(unwritable)?;
        let (copied, place, goals, halted, spared, awaited) = Default::default();
        let mut keeper =
            Keeper { outbox, checkpoints, copied, place, goals, halted, spared, awaited };
        self.runtime.blackboard.keep_journal();
        self.runtime.blackboard.writes.now = self.clock().now();
        let number = keeper.save(self, None, true, Haste::AtOnce)?;
        keeper.outbox.wait_for(number).map_err(|cause| keeper.unwritable(cause))?;
        for (node, mark) in self.blueprint().nodes().zip(&keeper.place.0) {
            if mark.is_unknown && node.children().nth(1).is_some() {
                let (place, path) = (node.span(), node.path());
                log::warn!("{place}: `{path}` saves no state, so a resume may repeat its children");
            }
        }
        self.keeper = Some(Box::new(keeper));
        Ok(())
    }

    /// Writes the last checkpoint, and keeps no more. Dropping the tree does the same, but tells of
    /// no error.
    ///
    /// # Errors
    /// The file cannot be written, or the disk has not taken it within 20 s.
    pub fn close_checkpoints(&mut self) -> Result<(), CheckpointError> {
        self.runtime.is_saved = None;
        let Some(mut keeper) = self.keeper.take() else { return Ok(()) };
        keeper.outbox.close().map_err(|cause| keeper.unwritable(cause))
    }

    /// Has `AtMostOnce` nodes act on what [`Observer::checkpointing`](crate::Observer::checkpointing)
    /// told in another run, for a replay.
    pub fn assume_saved(&mut self, is_saved: Option<bool>) {
        self.runtime.is_saved = is_saved;
    }

    #[cold]
    pub(crate) fn ask_disk(&mut self) -> Result<()> {
        let is_saved = self.keeper.as_ref().is_some_and(|it| it.outbox.has_saved(it.awaited));
        self.runtime.is_saved = Some(is_saved);
        self.tell(|observer, _| observer.checkpointing(is_saved))
    }

    /// `was_halted` if the tick was only for the clean-ups of a halt.
    #[cold]
    pub(crate) fn save_tick(&mut self, status: Status, was_halted: bool) -> Result<()> {
        let is_awaited = mem::take(&mut self.runtime.awaits_checkpoint);
        self.with_keeper(|keeper, tree| {
            if !was_halted && keeper.halted.take().is_some() {
                keeper.spared.clear();
                keeper.copy_all_entries();
            }
            let result = Some(status).filter(|&status| status != Status::Running);
            let haste = if is_awaited { Haste::Awaited } else { Haste::Later };
            let number = keeper.save(tree, result, true, haste)?;
            if is_awaited {
                keeper.awaited = number;
                if keeper.checkpoints.waits_for_disk {
                    // The writer has logged its error.
                    let _ = keeper.outbox.wait_for(number);
                }
            }
            Ok(())
        })
    }

    /// Call it before a halt, which makes the nodes forget where they were.
    pub(crate) fn note_work_to_resume(&mut self) {
        let Some(keeper) = &mut self.keeper else { return };
        self.root.visit(&mut |child| {
            let goes_on = child.node.as_finally().is_some_and(|it| it.goes_on_at_resume());
            keeper.spared.extend(goes_on.then_some(child.header.uid));
        });
    }

    pub(crate) fn save_halt(&mut self) -> Result<()> {
        if self.runtime.clean_ups.are_cut_short {
            return Ok(());
        }
        self.with_keeper(|keeper, tree| {
            let pending = tree.runtime.clean_ups.pending.iter();
            let followed = pending.filter(|node| !keeper.spared.contains(node));
            keeper.halted.get_or_insert_default().extend(followed);
            keeper.save(tree, None, false, Haste::AtOnce).map(drop)
        })
    }

    fn with_keeper(
        &mut self,
        work: impl FnOnce(&mut Keeper, &mut Self) -> Result<()>,
    ) -> Result<()> {
        let Some(mut keeper) = self.keeper.take() else { return Ok(()) };
        let result = work(&mut keeper, self);
        self.keeper = Some(keeper);
        result
    }
}

impl Keeper {
    /// For changes that the journal does not have.
    pub(crate) fn copy_all_entries(&mut self) {
        self.copied = None;
    }

    fn unwritable(&self, cause: std::io::Error) -> CheckpointError {
        CheckpointError::Write(self.checkpoints.file.clone(), cause)
    }

    /// Gives the delivery's number. Without `entries`, the latest writes are passed over: those of
    /// a tick that broke off will be made again.
    fn save(
        &mut self,
        tree: &mut Tree,
        result: Option<Status>,
        entries: bool,
        mut haste: Haste,
    ) -> Result<u64> {
        let capture = self.capture(tree, result)?;
        if (&capture.marks, &capture.listed.bytes) != (&self.place.0, &self.place.1) {
            self.place.0.clone_from(&capture.marks);
            self.place.1.clone_from(&capture.listed.bytes);
            haste = haste.max(Haste::Soon);
        }
        if capture.goals != self.goals {
            self.goals.clone_from(&capture.goals);
            haste = haste.max(Haste::AtOnce);
        }
        if result.is_some() {
            haste = haste.max(Haste::Soon);
        }
        let blackboard = tree.blackboard();
        let copy = |entry: Entry<'_>| {
            let (key, slot) =
                (entry.key().to_owned(), blackboard.slots[entry.id().index()].clone());
            (entry.id(), CopiedEntry { scope: entry.scope(), key, slot })
        };
        let is_first = self.copied.is_none();
        let written = blackboard.written_since(self.copied.get_or_insert_default());
        let entries = match (entries, is_first) {
            (false, _) => Vec::new(),
            (true, true) => blackboard.entries().map(copy).collect(),
            (true, false) => written.map(copy).collect(),
        };
        Ok(self.outbox.deliver(Delivery { capture, only: self.halted.clone(), entries }, haste))
    }

    fn capture(&mut self, tree: &mut Tree, result: Option<Status>) -> Result<Capture> {
        let mut marks = Vec::with_capacity(tree.blueprint().nodes().len());
        let bytes = Vec::with_capacity(self.place.1.len() + 16);
        let mut state = State::new(Mode::Saving(Writer { bytes, ..Writer::default() }));
        state.is_checkpoint = true;
        let root = &mut tree.root;
        let listed = contain(&mut tree.runtime, NodeId::ROOT, |_| {
            root.visit(&mut |child| {
                state.status = child.status();
                child.node.state(&mut state);
                let is_unknown = mem::take(&mut state.said).is_unknown;
                if let Mode::Saving(Writer { bytes, objects, timers, watches, .. }) = &state.mode {
                    let ends = [bytes.len(), objects.len(), timers.len(), watches.len()];
                    marks.push(Mark {
                        status: state.status,
                        is_unknown,
                        ends: ends.map(|end| end as u32),
                    });
                }
            });
            Ok(((self.checkpoints.goals)(), (self.checkpoints.host_state)()))
        });
        let (goals, host_state) = listed?;
        Ok(Capture {
            blueprint: tree.blueprint().clone(),
            now: tree.blackboard().writes.now,
            ending: result.or(tree.ending).filter(|&status| status != Status::Idle),
            is_finished: result.is_some(),
            marks,
            listed: state.into_writer(),
            goals,
            host_state,
        })
    }
}
