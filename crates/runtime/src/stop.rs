//! A request to stop, and the trees that it interrupts.

use std::sync::{Arc, Condvar, Mutex, MutexGuard};
use std::task::{Wake, Waker};

use tickwood::{Blueprint, Handle, Tree};
use tickwood_transport::Peer;

/// Why a program stops.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// Ctrl-C, or another signal.
    Signal,
    /// A tick stalled while the robot was moving.
    Stall,
    /// The node has lost its link to the network.
    NetworkLost,
}

/// A request to stop, which any thread can make and none can take back. Clones are the same.
#[derive(Clone, Debug, Default)]
pub struct Stop(Arc<(Mutex<State>, Condvar)>);

#[derive(Debug, Default)]
struct State {
    cause: Option<Cause>,
    is_aborted: bool,
    trees: Vec<Watched>,
    ever_watched: u64,
}

#[derive(Debug)]
struct Watched {
    number: u64,
    handle: Handle,
    blueprint: Blueprint,
}

/// A tick or a halt that is under way.
pub(crate) struct Work {
    /// The same for as long as that tick or halt lasts.
    pub(crate) id: (u64, u32),
    /// Where it is now.
    pub(crate) place: String,
}

impl Stop {
    /// One that has not been requested.
    pub fn new() -> Self {
        Self::default()
    }

    /// Has the request [interrupt](Handle::interrupt) `tree`, even if it was made already, and
    /// lets a [`Watchdog`](crate::Watchdog) see the tree's ticks. Call it again after a reload.
    pub fn watch(&self, tree: &mut Tree) {
        tree.track_activity();
        let (mut state, handle) = (self.state(), tree.handle());
        if state.is_aborted {
            handle.abort();
        } else if state.cause.is_some() {
            handle.interrupt();
        }
        state.ever_watched += 1;
        let number = state.ever_watched;
        state.trees.retain(|tree| !tree.handle.is_tree_dropped() && tree.handle != handle);
        state.trees.push(Watched { number, handle, blueprint: tree.blueprint().clone() });
    }

    /// Has the loss of `link`, a node's link to its network, make the request.
    pub fn on_loss_of(&self, link: &Peer) {
        struct OnLoss(Stop);
        impl Wake for OnLoss {
            fn wake(self: Arc<Self>) {
                self.0.request(Cause::NetworkLost);
            }
        }
        link.watch(&Waker::from(Arc::new(OnLoss(self.clone()))));
        if link.is_gone() {
            self.request(Cause::NetworkLost);
        }
    }

    /// Interrupts the watched trees. Only the first request counts.
    pub fn request(&self, cause: Cause) {
        let mut state = self.state();
        if state.cause.is_none() {
            state.cause = Some(cause);
            state.trees.iter().for_each(|tree| tree.handle.interrupt());
            self.0.1.notify_all();
        }
    }

    /// Makes the request, and cuts short the clean-ups that it lets go on.
    pub fn abort(&self, cause: Cause) {
        self.request(cause);
        let mut state = self.state();
        state.is_aborted = true;
        state.trees.iter().for_each(|tree| tree.handle.abort());
    }

    pub(crate) fn is_aborted(&self) -> bool {
        self.state().is_aborted
    }

    /// Why it was requested, if it was.
    pub fn cause(&self) -> Option<Cause> {
        self.state().cause
    }

    /// Whether it was requested.
    pub fn is_requested(&self) -> bool {
        self.cause().is_some()
    }

    /// Blocks until it is requested.
    pub fn wait(&self) {
        drop(self.0.1.wait_while(self.state(), |state| state.cause.is_none()));
    }

    pub(crate) fn work(&self) -> Vec<Work> {
        let work = |tree: &Watched| {
            let activity = tree.handle.activity()?;
            let place = match activity.node.and_then(|uid| tree.blueprint.node(uid)) {
                Some(node) => format!("`{}` ({})", node.path(), node.span()),
                None => "a log, a recording or a pure node".to_owned(),
            };
            Some(Work { id: (tree.number, activity.beat), place })
        };
        self.state().trees.iter().filter_map(work).collect()
    }

    fn state(&self) -> MutexGuard<'_, State> {
        crate::lock(&self.0.0)
    }
}
