//! The observer that feeds a pipe.

use std::time::Duration;

use tickwood::{Blackboard, Observer, Status, Tree};

use crate::Transition;
use crate::pipe::Pipe;

pub(crate) struct Tap {
    pipe: Pipe,
    /// The time on the tree's clock from which the transitions count.
    pub(crate) origin: Duration,
}

impl Tap {
    pub(crate) fn new(tree: &mut Tree, mut pipe: Pipe) -> Self {
        Transition::to_present(tree).for_each(|transition| pipe.push(transition));
        Self { pipe, origin: tree.clock().now() }
    }
}

impl Observer for Tap {
    #[inline]
    fn transition(&mut self, transition: &tickwood::Transition<'_>) {
        self.pipe.push(Transition::since(self.origin, transition));
    }

    fn tick_ended(&mut self, _: Result<Status, &tickwood::Error>, _: &Blackboard) {
        self.pipe.catch_up();
    }

    fn halted(&mut self, _: Duration, _: &Blackboard) {
        self.pipe.catch_up();
    }
}
