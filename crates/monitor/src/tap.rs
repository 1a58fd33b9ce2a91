//! The observer that feeds a pipe.

use std::time::Duration;

use tickwood::{Blackboard, Change, Observer, Status, Tree};

use crate::pipe::Pipe;
use crate::transition::changes_to_present;

pub(crate) struct Tap {
    pub(crate) pipe: Pipe,
    /// The time on the tree's clock from which the transitions count.
    origin: Duration,
}

impl Tap {
    pub(crate) fn new(tree: &mut Tree, mut pipe: Pipe, origin: Duration) -> Self {
        let time = tree.clock().now().saturating_sub(origin);
        pipe.push(time, &changes_to_present(tree));
        Self { pipe, origin }
    }
}

impl Observer for Tap {
    fn takes_batches(&self) -> bool {
        true
    }

    fn changes(&mut self, time: Duration, changes: &[Change]) {
        self.pipe.push(time.saturating_sub(self.origin), changes);
    }

    fn tick_ended(&mut self, _: Result<Status, &tickwood::Error>, _: &Blackboard) {
        self.pipe.catch_up();
    }

    fn halted(&mut self, _: Duration, _: &Blackboard) {
        self.pipe.catch_up();
    }
}
