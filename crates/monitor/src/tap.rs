//! The observer that feeds a pipe.

use std::time::Duration;

use tickwood::{Blackboard, Change, Observer, Status, Tree};

use crate::Transition;
use crate::pipe::Pipe;

pub(crate) struct Tap {
    pipe: Pipe,
    /// The time on the tree's clock from which the transitions count.
    origin: Duration,
}

impl Tap {
    pub(crate) fn new(tree: &mut Tree, mut pipe: Pipe, origin: Duration) -> Self {
        let time = tree.clock().now().saturating_sub(origin);
        Transition::to_present(tree).for_each(|present| pipe.push(Transition { time, ..present }));
        Self { pipe, origin }
    }
}

impl Observer for Tap {
    fn takes_batches(&self) -> bool {
        true
    }

    fn changes(&mut self, time: Duration, changes: &[Change]) {
        let time = time.saturating_sub(self.origin);
        for &Change { node, from, to, .. } in changes.iter().filter(|it| it.to != Status::Skipped) {
            self.pipe.push(Transition { time, uid: node.get(), from, to });
        }
    }

    fn tick_ended(&mut self, _: Result<Status, &tickwood::Error>, _: &Blackboard) {
        self.pipe.catch_up();
    }

    fn halted(&mut self, _: Duration, _: &Blackboard) {
        self.pipe.catch_up();
    }
}
