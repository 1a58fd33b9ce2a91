//! The messages that have come for one subscriber node.

use std::collections::VecDeque;
use std::sync::Arc;
use std::task::Waker;
use std::time::Duration;

use tickwood_transport::Peer;

pub(crate) struct Letter<T> {
    pub(crate) message: Arc<T>,
    pub(crate) arrived: Duration,
    pub(crate) publisher: Peer,
    /// It may be an event from a publisher that leaves at once, and has not been read.
    pub(crate) is_one_shot: bool,
}

pub(crate) struct Mailbox<T> {
    /// Oldest first. Without a queue, it is only the newest.
    pub(crate) letters: VecDeque<Letter<T>>,
    /// How many unread messages are kept, if each is to be read once.
    pub(crate) queue_size: Option<usize>,
    pub(crate) count: u64,
    /// How many have been pushed out of the queue since the node last took one.
    pub(crate) lost: u64,
    /// Set only while the node waits, so that a fast topic does not drive the tick rate.
    pub(crate) waker: Option<Waker>,
}

impl<T> Mailbox<T> {
    pub(crate) fn new(queue_size: Option<usize>) -> Self {
        Self { letters: VecDeque::new(), queue_size, count: 0, lost: 0, waker: None }
    }

    /// Tells whether the queue has only now begun to overflow.
    pub(crate) fn put(&mut self, letter: Letter<T>) -> bool {
        let is_full = self.letters.len() >= self.queue_size.unwrap_or(1);
        if is_full {
            self.letters.pop_front();
        }
        self.letters.push_back(letter);
        self.count += 1;
        let overflows = is_full && self.queue_size.is_some();
        self.lost += u64::from(overflows);
        overflows && self.lost == 1
    }

    /// Forgets all that has come, and that any of it was lost.
    pub(crate) fn clear(&mut self) {
        self.letters.clear();
        self.lost = 0;
    }
}
