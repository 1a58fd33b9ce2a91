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

    /// Says whether another tick follows for the clean-ups of a halted tree. Those ticks have
    /// [`World::wait`] and [`World::before_tick`], but no [`World::after_tick`].
    fn awaits_clean_ups(&mut self) -> bool {
        true
    }
}

impl World for () {}

/// Makes the trees of something that runs many, in place of [`Blueprint::instantiate`], so that its
/// user can record or watch them. The tree must tell the time by the given clock.
pub type TreeBuilder =
    Arc<dyn Fn(&Document, &Blueprint, Arc<dyn Clock>) -> Result<Tree> + Send + Sync>;

impl Tree {
    /// Ticks every `period`, and whenever a node or a [`Handle`](crate::Handle) asks, until the
    /// tree is no longer RUNNING. IDLE means that a handle halted it. After that, and after an error,
    /// it waits for the clean-ups.
    ///
    /// # Errors
    /// As [`Tree::tick`].
    pub fn run(&mut self, period: Duration) -> Result<Status> {
        self.run_in(&mut (), period)
    }

    /// The same, for as long as `world` says. It gives the last tick's result, and does not halt a
    /// tree that is left RUNNING: [`Tree::halt_in`] does.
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
            if world.after_tick(self, &result) {
                continue;
            }
            return match result {
                Ok(Status::Running) => result,
                _ => self.clean_up_in(world, &mut pacer, result),
            };
        }
    }

    /// Halts the tree, and ticks its clean-ups until they have ended.
    ///
    /// # Errors
    /// The first of the halt, of a clean-up or of [`World::before_tick`]. Later ones are logged.
    pub fn halt_in(&mut self, world: &mut impl World, period: Duration) -> Result<()> {
        let halted = self.halt();
        self.clean_up_in(world, &mut Pacer::new(period), halted)
    }

    /// No error ends the loop: each clean-up has its own timeout.
    fn clean_up_in<T>(
        &mut self,
        world: &mut impl World,
        pacer: &mut Pacer,
        mut result: Result<T>,
    ) -> Result<T> {
        while self.is_cleaning_up() && world.awaits_clean_ups() {
            self.lend(|tree| world.wait(tree, pacer));
            match (world.before_tick(self).and(self.tick()), &result) {
                (Err(error), Ok(_)) => result = Err(error),
                (Err(later), Err(_)) => log::error!("while cleaning up: {later}"),
                (Ok(_), _) => {}
            }
        }
        result
    }
}
