//! The run loop, and what it asks of the world outside the tree.

use std::{sync::Arc, time::Duration};

use crate::{Blueprint, Clock, Document, Pacer, Result, Status, Tree};

/// What surrounds a running tree: a simulator, a scenario's writes, a time limit. `()` is a world
/// that does nothing.
pub trait World {
    /// Waits until the next tick is due. Meanwhile the tree has [lent](Tree::lend) its entries.
    fn wait(&mut self, tree: &Tree, pacer: &mut Pacer) {
        pacer.wait(tree);
    }

    /// Catches up with the tree's clock.
    ///
    /// # Errors
    /// The tree is halted instead of ticked, and the error is that tick's result.
    fn before_tick(&mut self, _tree: &mut Tree) -> Result<()> {
        Ok(())
    }

    /// Sees what a tick gave, and says whether another follows.
    fn after_tick(&mut self, _tree: &mut Tree, result: &Result<Status>) -> bool {
        matches!(result, Ok(Status::Running))
    }
}

impl World for () {}

/// Makes the trees of something that runs many, in place of [`Blueprint::instantiate`], so that its
/// user can record or watch them. The tree must tell the time by the given clock.
pub type TreeBuilder =
    Arc<dyn Fn(&Document, &Blueprint, Arc<dyn Clock>) -> Result<Tree> + Send + Sync>;

impl Tree {
    /// Ticks every `period`, and whenever a node or a [`Handle`](crate::Handle) asks, until the
    /// tree is no longer RUNNING. IDLE means that a handle halted it.
    ///
    /// # Errors
    /// As [`Tree::tick`].
    pub fn run(&mut self, period: Duration) -> Result<Status> {
        self.run_in(&mut (), period)
    }

    /// The same, for as long as `world` says. It gives the last tick's result, and does not halt a
    /// tree that is left RUNNING.
    ///
    /// # Errors
    /// As [`Tree::tick`] and [`World::before_tick`].
    pub fn run_in(&mut self, world: &mut impl World, period: Duration) -> Result<Status> {
        let mut pacer = Pacer::new(period);
        loop {
            self.lend(|tree| world.wait(tree, &mut pacer));
            let result = match world.before_tick(self) {
                Ok(()) => self.tick(),
                Err(error) => self.halt().and(Err(error)),
            };
            if !world.after_tick(self, &result) {
                return result;
            }
        }
    }
}
