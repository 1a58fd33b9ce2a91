//! Letting an edit take over a running tree.
//!
//! Off the tick thread, [`matching`] pairs the new nodes with the old ones, and [`prepare`] links
//! the new tree so that every entry keeps its ID, and builds the nodes that differ. Between two
//! ticks, [`take_over`] then moves the unchanged nodes into the new tree.

mod matching;
mod prepare;
mod take_over;

use std::{any::Any, fmt, sync::Arc};

use self::{matching::Fate, prepare::EntryChanges};
use crate::{
    Blueprint, Error, Handle, NodeId, NodeInfo, Observer, ObserverId, Tree,
    blackboard::Layout,
    node::{BranchHooks, Node},
    observer::Observers,
};

/// What another thread needs of a tree to [prepare](Reloader::prepare) an edit for it.
///
/// ```
/// use tickwood::{Registry, Reload};
///
/// let load = |steps: &str| {
///     let xml = format!("<root><BehaviorTree><Sequence>{steps}</Sequence></BehaviorTree></root>");
///     Registry::new().load_text(&xml)
/// };
/// let mut tree = load(r#"<Sleep msec="9000"/>"#)?.instantiate();
/// tree.tick()?;
/// let edit = tree.reloader().prepare(&load(r#"<Sleep msec="9000"/><AlwaysFailure/>"#)?)?;
/// let Reload::Done(reloaded) = tree.reload(edit)? else { unreachable!() };
/// assert_eq!((reloaded.kept().count(), reloaded.halted().count()), (1, 0));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Reloader {
    blueprint: Blueprint,
    layout: Arc<Layout>,
    entries: usize,
    handle: Handle,
    is_shared: bool,
}

/// An edited tree that is ready to [take over](Tree::reload).
pub struct Edit(Box<Prepared>);

struct Prepared {
    base: Reloader,
    blueprint: Blueprint,
    /// By new node.
    fates: Vec<Fate>,
    /// By new node, the old one in whose place it stands.
    origins: Vec<Option<NodeId>>,
    /// By new node, for those that are not kept.
    nodes: Vec<Option<Box<dyn Node>>>,
    /// By old node, the new one that goes on with its work.
    heirs: Vec<Option<NodeId>>,
    branch_hooks: BranchHooks,
    is_wrapped: bool,
    entries: EntryChanges,
    /// The running leaves that were halted for it, once it has been offered.
    halted: Option<Vec<NodeId>>,
}

/// What came of offering an edit to a tree.
#[derive(Debug)]
#[must_use]
pub enum Reload {
    /// It has taken over.
    Done(Reloaded),
    /// It removes a `Finally` that has started. That node was halted, and stays RUNNING without
    /// work until an edit takes over. Offer this one again after each tick, until the clean-up ends.
    Waiting(Edit),
    /// The tree has gained an entry, or another edit, since the [`Reloader`] was made. Nothing has
    /// changed: prepare it again.
    Outdated,
    /// An entry's value is not of the type that the edit gives it. Nothing has changed.
    Refused(Error),
}

/// What an edit has kept and halted. It holds what is left of the old tree and its observers, so
/// drop it where that may take a moment.
pub struct Reloaded {
    old: Blueprint,
    new: Blueprint,
    kept: Vec<NodeId>,
    halted: Vec<NodeId>,
    observers: Observers,
    _remains: Box<dyn Any + Send>,
}

impl Reloaded {
    /// Takes back an observer that the reload has removed.
    pub fn take_observer<O: Observer>(&mut self, id: ObserverId<O>) -> Option<O> {
        self.observers.remove(id)
    }

    /// The leaves that go on running.
    pub fn kept(&self) -> impl Iterator<Item = NodeInfo<'_>> {
        self.kept.iter().map(|&uid| self.new.structure.info(uid))
    }

    /// The leaves of the old tree that were running, and were halted.
    pub fn halted(&self) -> impl Iterator<Item = NodeInfo<'_>> {
        self.halted.iter().map(|&uid| self.old.structure.info(uid))
    }
}

impl Edit {
    /// Whether it has been [waiting](Reload::Waiting).
    pub fn was_offered(&self) -> bool {
        self.0.halted.is_some()
    }
}

impl Tree {
    /// For preparing edits, on any thread.
    pub fn reloader(&self) -> Reloader {
        Reloader {
            blueprint: self.blueprint().clone(),
            layout: Arc::clone(&self.blackboard().layout),
            entries: self.blackboard().slots.len(),
            handle: self.handle(),
            is_shared: self.runtime.share.is_some(),
        }
    }
}

impl fmt::Debug for Edit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Edit({:?})", self.0.blueprint)
    }
}

impl fmt::Debug for Reloaded {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Reloaded({} kept, {} halted)", self.kept.len(), self.halted.len())
    }
}
