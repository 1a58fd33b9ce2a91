//! The clean-ups that go on after their `Finally` was halted, and the end of a run that has some.

use std::time::Duration;

use crate::{
    Child, Context, NodeId, Pacer, Result, Status, Tree, World, node::Runtime, state::Pause,
};

/// The time between two ticks of a tree that is being dropped.
const DROP_PERIOD: Duration = Duration::from_millis(10);
/// A dropped tree gives up on a clock that has stood still for this many periods.
const DROP_PATIENCE: u32 = 100;

#[derive(Default)]
pub(crate) struct CleanUps {
    /// The halted nodes whose clean-ups have not ended, in document order.
    pub(crate) pending: Vec<NodeId>,
    /// The nodes that a waiting edit removes, and that do not start again.
    pub(crate) retired: Vec<NodeId>,
    /// How many `Finally` nodes the tree has.
    count: usize,
    /// Whether the halt that is under way ends them too.
    pub(crate) are_cut_short: bool,
}

impl CleanUps {
    /// Sees to it that no tick allocates for one more node.
    pub(crate) fn make_room(&mut self) {
        self.count += 1;
        self.pending.reserve(self.count);
    }

    /// For an edited tree that has `count` such nodes.
    pub(crate) fn start_over(&mut self, count: usize) {
        *self = Self { pending: Vec::with_capacity(count), count, ..Self::default() };
    }

    pub(crate) fn add(&mut self, node: NodeId) {
        if let Err(place) = self.pending.binary_search(&node) {
            self.pending.insert(place, node);
        }
    }

    pub(crate) fn remove(&mut self, node: NodeId) {
        self.pending.retain(|&other| other != node);
    }
}

impl Runtime {
    /// Whether `branch`, or a node below it, has a clean-up that is pending.
    pub(crate) fn has_clean_up_in(&self, branch: NodeId) -> bool {
        let pending = &self.clean_ups.pending;
        let first = pending.get(pending.partition_point(|&node| node < branch));
        first.is_some_and(|&node| self.structure.info(branch).contains(node))
    }
}

/// Ticks the pending clean-ups after the root has given `status`, which `ending` keeps for as long
/// as they hold up the end of the run. It gives the tick's result.
#[cold]
pub(crate) fn after_root(
    root: &mut Child,
    runtime: &mut Runtime,
    ending: &mut Option<Status>,
    status: Status,
) -> Result<Status> {
    tick_below(root, runtime).inspect_err(|_| {
        // The nodes above a clean-up are not in their ticks, as a snapshot would take them to be.
        if let Pause::At(_) = runtime.pause {
            runtime.pause = Pause::Lost;
        }
    })?;
    if status == Status::Idle && runtime.clean_ups.pending.is_empty() {
        // The halt has yet to reach the nodes of the clean-ups.
        root.sweep(runtime)?;
    }
    let goes_on = !runtime.clean_ups.pending.is_empty();
    *ending = (goes_on && status != Status::Running).then_some(status);
    Ok(if goes_on || status == Status::Idle { Status::Running } else { status })
}

/// Inner ones come first.
fn tick_below(child: &mut Child, runtime: &mut Runtime) -> Result<()> {
    if !runtime.has_clean_up_in(child.header.uid) {
        return Ok(());
    }
    child.node.children().iter_mut().try_for_each(|below| tick_below(below, runtime))?;
    match child.node.as_finally().filter(|finally| finally.is_detached()) {
        Some(finally) => finally.tick_detached(&mut Context::new(runtime, &mut child.header)),
        None => Ok(()),
    }
}

impl Tree {
    /// Whether its run has finished or was halted, but the clean-up of a `Finally` goes on. Until
    /// that is over, [`Tree::tick`] ticks nothing else.
    pub fn is_cleaning_up(&self) -> bool {
        self.ending.is_some()
    }

    /// [Halts](Tree::halt) the tree and its clean-ups too, whether or not they have begun.
    ///
    /// # Errors
    /// As [`Tree::halt`].
    pub fn abort(&mut self) -> Result<()> {
        let halted = self.halt();
        if !self.is_cleaning_up() {
            return halted;
        }
        (self.ticked, self.unfinished, self.runtime.clean_ups.are_cut_short) = (true, true, true);
        let cut = self.tell(|observer, _| observer.aborting()).and(self.halt());
        self.runtime.clean_ups.are_cut_short = false;
        halted.and(cut)
    }

    /// Lists the pending clean-ups anew, after the nodes' states were set.
    pub(crate) fn find_clean_ups(&mut self) {
        let CleanUps { pending, count, .. } = &mut self.runtime.clean_ups;
        pending.clear();
        if *count > 0 {
            self.root.visit(&mut |child| {
                let is_detached = child.node.as_finally().is_some_and(|it| it.is_detached());
                pending.extend(is_detached.then_some(child.header.uid));
            });
        }
    }

    /// Halts a tree that is being dropped, and waits for its clean-ups.
    pub(crate) fn wind_up(&mut self) -> Result<()> {
        let halted = self.hold_and_halt();
        if !self.is_cleaning_up() {
            return halted;
        }
        let patience = if self.runtime.is_explored { 0 } else { DROP_PATIENCE };
        let cleaned = self.hold().and_then(|mut tree| {
            tree.halt_in(&mut Dropping { patience }, DROP_PERIOD).and(tree.abort())
        });
        halted.and(cleaned).and(self.abort())
    }
}

/// A world that cannot hang on a clock which has stopped, as a simulator's does.
struct Dropping {
    patience: u32,
}

impl World for Dropping {
    fn wait(&mut self, tree: &Tree, _: &mut Pacer) {
        let before = tree.clock().now();
        let pause = tree.clock().approach(before.saturating_add(DROP_PERIOD));
        tree.runtime.handle.wait(pause.min(DROP_PERIOD));
        let has_stopped = tree.clock().now() == before;
        self.patience = if has_stopped { self.patience - 1 } else { DROP_PATIENCE };
    }

    fn awaits_clean_ups(&mut self) -> bool {
        self.patience > 0
    }
}
