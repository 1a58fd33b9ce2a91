//! Observers watch a tree, and interceptors override its nodes.

use std::{any::Any, fmt, marker::PhantomData, time::Duration};

use crate::{Blackboard, Error, NodeId, NodeInfo, Outcome, Status};

/// A change of one node's status. SKIPPED is never kept, so it is never a transition.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Transition<'a> {
    /// The node.
    pub node: NodeInfo<'a>,
    /// Its status before.
    pub from: Status,
    /// Its status now.
    pub to: Status,
    /// The time of the tick or halt, on the tree's clock.
    pub time: Duration,
}

/// A [`Transition`] in few bytes, as [`Observer::changes`] gets it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Change {
    /// The node.
    pub node: NodeId,
    /// Its status before.
    pub from: Status,
    /// Its status now; or SKIPPED, if it returned that and so kept its status.
    pub to: Status,
}

impl Change {
    /// A change of `node`.
    pub fn new(node: NodeId, from: Status, to: Status) -> Self {
        Self { node, from, to }
    }
}

/// What explains the changes that follow it.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub enum Note<'a> {
    /// Why the node fails or halts a child: its [own words](crate::Context::explain), or an error
    /// that stands for FAILURE.
    Reason(&'a dyn fmt::Display),
    /// The precondition of this name, such as `_skipIf`, answers for the node.
    Guard(&'static str),
    /// The node is RUNNING and its halt begins. Its parent halts it, unless its own `_while` does,
    /// or the whole tree halts.
    Halting,
    /// The halt of the whole tree met an error here.
    Error(&'a Error),
}

/// Sees what a tree does, and changes nothing. Every hook runs on the tick thread, and holds up the
/// tree while it does.
#[allow(unused_variables, reason = "the default hooks do nothing")]
pub trait Observer: Any + Send {
    /// The root is about to be ticked, at `time`.
    fn tick_started(&mut self, time: Duration, blackboard: &Blackboard) {}

    /// A node's status has changed.
    fn transition(&mut self, transition: &Transition<'_>) {}

    /// Whether to call [`Observer::changes`] instead of [`Observer::transition`], which is several
    /// times quicker. It is asked once, when the observer is added.
    fn takes_batches(&self) -> bool {
        false
    }

    /// What has changed since the last batch, in order. A batch is handed over before any other
    /// hook runs, and before each node that is not [pure](NodeInfo::is_pure).
    fn changes(&mut self, time: Duration, changes: &[Change]) {}

    /// Tells why `node` does what it does next.
    fn note(&mut self, node: NodeInfo<'_>, note: Note<'_>) {}

    /// `writer` has written entries, which [`Blackboard::written_since`] lists; `None` is the world
    /// outside the tree. It runs before the writer's next transition or child, and only while the
    /// blackboard [keeps a journal](Blackboard::keep_journal).
    fn written(&mut self, writer: Option<NodeInfo<'_>>, blackboard: &Blackboard) {}

    /// The tick is over. After an error, the halt follows.
    fn tick_ended(&mut self, result: Result<Status, &Error>, blackboard: &Blackboard) {}

    /// The whole tree is about to be halted.
    fn halt_started(&mut self, blackboard: &Blackboard) {}

    /// The whole tree was halted at `time`, and every node is IDLE but those of clean-ups.
    fn halted(&mut self, time: Duration, blackboard: &Blackboard) {}

    /// The halt that follows [cuts the clean-ups short](crate::Tree::abort).
    fn aborting(&mut self) {}

    /// A tree with checkpoints is about to be ticked. Unless `is_saved`, `AtMostOnce` nodes wait.
    fn checkpointing(&mut self, is_saved: bool) {}

    /// Whether it stays when an edit [takes over](crate::Tree::reload), and nodes get new numbers.
    fn outlasts_reload(&self) -> bool {
        false
    }

    /// Whether to call [`Observer::node_started`] and [`Observer::node_ended`], which slow every
    /// node. It is asked before each tick.
    fn follows_nodes(&self) -> bool {
        false
    }

    /// `node`, whose status is `status`, is about to be ticked: its preconditions let it.
    fn node_started(&mut self, node: NodeInfo<'_>, status: Status, blackboard: &Blackboard) {}

    /// `node` is about to return `result`, ticked or not; its post-conditions have run. An error
    /// skips this hook.
    fn node_ended(&mut self, node: NodeInfo<'_>, result: Status, blackboard: &Blackboard) {}

    /// The part of it that overrides nodes, while it has one. A new one may wait for the next tick.
    fn interceptor(&mut self) -> Option<&mut dyn Interceptor> {
        None
    }
}

/// Decides nodes' results and may write entries, as a debugger does. An observer offers it as its
/// [`interceptor`](Observer::interceptor).
#[allow(unused_variables, reason = "the default hooks do nothing")]
pub trait Interceptor {
    /// Runs where [`Observer::node_started`] does. An outcome is used instead of ticking the node,
    /// after halting it if it is RUNNING.
    fn before_node(
        &mut self,
        node: NodeInfo<'_>,
        status: Status,
        blackboard: &mut Blackboard,
    ) -> Option<Outcome> {
        None
    }

    /// Runs where [`Observer::node_ended`] does. An outcome is returned instead of `result`, after
    /// halting the node if it is RUNNING.
    fn after_node(
        &mut self,
        node: NodeInfo<'_>,
        result: Status,
        blackboard: &mut Blackboard,
    ) -> Option<Outcome> {
        None
    }
}

/// Names an observer of type `O` on the tree that it was added to.
pub struct ObserverId<O>(u64, PhantomData<fn() -> O>);

impl<O> Clone for ObserverId<O> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<O> Copy for ObserverId<O> {}

impl<O> fmt::Debug for ObserverId<O> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "ObserverId({})", self.0)
    }
}

/// The most changes that wait for their observers.
const BATCH_LEN: usize = 1024;

struct Attached {
    number: u64,
    follows_nodes: bool,
    takes_batches: bool,
    observer: Box<dyn Observer>,
}

#[derive(Default)]
pub(crate) struct Observers {
    attached: Vec<Attached>,
    added: u64,
    follow_nodes: bool,
    /// Has no room while an observer wants each transition at once.
    batch: Box<[Change]>,
    /// How many changes in it have yet to be handed over.
    collected: usize,
}

impl Observers {
    pub(crate) fn add<O: Observer>(&mut self, observer: O) -> ObserverId<O> {
        self.added += 1;
        let takes_batches = observer.takes_batches();
        self.attached.push(Attached {
            number: self.added,
            follows_nodes: false,
            takes_batches,
            observer: Box::new(observer),
        });
        self.size_batch();
        ObserverId(self.added, PhantomData)
    }

    pub(crate) fn get_mut<O: Observer>(&mut self, id: ObserverId<O>) -> Option<&mut O> {
        let found = self.attached.iter_mut().find(|attached| attached.number == id.0)?;
        (&mut *found.observer as &mut dyn Any).downcast_mut()
    }

    pub(crate) fn remove<O: Observer>(&mut self, id: ObserverId<O>) -> Option<O> {
        self.get_mut(id)?;
        let removed = self.attached.extract_if(.., |attached| attached.number == id.0).next()?;
        self.ask_who_follows_nodes();
        self.size_batch();
        (removed.observer as Box<dyn Any>).downcast().ok().map(|boxed| *boxed)
    }

    pub(crate) fn remove_for_reload(&mut self) -> Self {
        let removed = self.attached.extract_if(.., |attached| !attached.observer.outlasts_reload());
        let removed = Self { attached: removed.collect(), ..Self::default() };
        self.ask_who_follows_nodes();
        self.size_batch();
        removed
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.attached.is_empty()
    }

    pub(crate) fn ask_who_follows_nodes(&mut self) {
        self.follow_nodes = false;
        for attached in &mut self.attached {
            attached.follows_nodes = attached.observer.follows_nodes();
            self.follow_nodes |=
                attached.follows_nodes || attached.observer.interceptor().is_some();
        }
    }

    #[inline]
    pub(crate) fn follow_nodes(&self) -> bool {
        self.follow_nodes
    }

    #[inline]
    pub(crate) fn each(&mut self, mut hook: impl FnMut(&mut dyn Observer)) {
        self.attached.iter_mut().for_each(|attached| hook(&mut *attached.observer));
    }

    /// Observers come and go between ticks, when no change waits.
    fn size_batch(&mut self) {
        let is_used = !self.is_empty() && self.attached.iter().all(|it| it.takes_batches);
        let len = if is_used { BATCH_LEN } else { 0 };
        if self.batch.len() != len {
            self.batch = vec![Change::new(NodeId::ROOT, Status::Idle, Status::Idle); len].into();
            self.collected = 0;
        }
    }

    #[inline]
    pub(crate) fn have_changes(&self) -> bool {
        self.collected > 0
    }

    /// Adds a change to the batch, if that has room.
    #[inline(always)]
    pub(crate) fn collect(&mut self, node: NodeId, from: Status, to: Status) -> bool {
        let Some(change) = self.batch.get_mut(self.collected) else { return false };
        self.collected += 1;
        (change.node, change.from, change.to) = (node, from, to);
        true
    }

    /// Tells of a change that no batch has room for.
    pub(crate) fn transition(&mut self, transition: &Transition<'_>) {
        let Transition { node, from, to, time } = *transition;
        for Attached { takes_batches, observer, .. } in &mut self.attached {
            if *takes_batches {
                observer.changes(time, &[Change { node: node.uid(), from, to }]);
            } else if to != Status::Skipped {
                observer.transition(transition);
            }
        }
    }

    #[inline(never)]
    pub(crate) fn hand_over(&mut self, time: Duration) {
        // Taken first, so that an observer's panic cannot have a change told twice.
        let changes = &self.batch[..std::mem::take(&mut self.collected)];
        self.attached.iter_mut().for_each(|attached| attached.observer.changes(time, changes));
    }

    /// Tells all who follow nodes, and asks the interceptors. The first outcome counts.
    pub(crate) fn decide(
        &mut self,
        blackboard: &mut Blackboard,
        tell: impl Fn(&mut dyn Observer, &Blackboard),
        ask: impl Fn(&mut dyn Interceptor, &mut Blackboard) -> Option<Outcome>,
    ) -> Option<Outcome> {
        let mut first = None;
        for Attached { follows_nodes, observer, .. } in &mut self.attached {
            if *follows_nodes {
                tell(&mut **observer, blackboard);
            }
            first = first.or(observer.interceptor().and_then(|it| ask(it, blackboard)));
        }
        first
    }
}
