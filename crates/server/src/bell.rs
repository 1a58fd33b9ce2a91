//! How other threads get a server's attention.

use std::sync::{Arc, Condvar, Mutex};
use std::task::{Wake, Waker};
use std::time::Duration;

use tickwood::Handle;

use crate::lock;

/// Wakes a server, whether it is idle or between two ticks. Clones are the same bell.
#[derive(Clone, Debug, Default)]
pub struct Bell(Arc<Shared>);

#[derive(Debug, Default)]
struct Shared {
    state: Mutex<State>,
    rung: Condvar,
}

#[derive(Debug, Default)]
struct State {
    has_rung: bool,
    tree: Option<Handle>,
}

impl Wake for Shared {
    fn wake(self: Arc<Self>) {
        Bell(self).ring();
    }
}

impl Bell {
    /// Has the server look at its goals, and ask whether it must stop.
    pub fn ring(&self) {
        let mut state = lock(&self.0.state);
        state.has_rung = true;
        state.tree.iter().for_each(Handle::wake);
        self.0.rung.notify_all();
    }

    pub(crate) fn waker(&self) -> Waker {
        Waker::from(self.0.clone())
    }

    pub(crate) fn set_tree(&self, tree: Option<Handle>) {
        lock(&self.0.state).tree = tree;
    }

    pub(crate) fn has_rung(&self) -> bool {
        lock(&self.0.state).has_rung
    }

    /// Whether it has rung since this was last asked.
    pub(crate) fn answer(&self) -> bool {
        std::mem::take(&mut lock(&self.0.state).has_rung)
    }

    pub(crate) fn wait(&self) {
        drop(self.0.rung.wait_while(lock(&self.0.state), |state| !state.has_rung));
    }

    pub(crate) fn wait_at_most(&self, time: Duration) {
        drop(self.0.rung.wait_timeout_while(lock(&self.0.state), time, |state| !state.has_rung));
    }
}
