//! The other end of a message or a request, and whether it is still there.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::task::Waker;

use crate::lock;

/// The publisher of a message, or the client of a request. Clones are the same peer.
#[derive(Clone, Debug, Default)]
pub struct Peer(Arc<Presence>);

#[derive(Debug, Default)]
struct Presence {
    is_gone: AtomicBool,
    wakers: Mutex<Vec<Waker>>,
}

impl PartialEq for Peer {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Peer {
    /// Whether it has shut down, died or been cut off. One that was cut off can come back.
    pub fn is_gone(&self) -> bool {
        self.0.is_gone.load(Ordering::SeqCst)
    }

    /// Has `waker` woken once, when the peer next goes or comes back.
    pub fn watch(&self, waker: &Waker) {
        let mut wakers = lock(&self.0.wakers);
        if !wakers.iter().any(|known| known.will_wake(waker)) {
            wakers.push(waker.clone());
        }
    }

    /// For transports, which call it outside their locks.
    pub fn set_gone(&self, is_gone: bool) {
        if self.0.is_gone.swap(is_gone, Ordering::SeqCst) != is_gone {
            let wakers = std::mem::take(&mut *lock(&self.0.wakers));
            wakers.into_iter().for_each(Waker::wake);
        }
    }
}
