//! What a run asks of the world outside the tree.

use std::sync::Arc;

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

    /// Makes the tick, for a world that must hold or release something meanwhile.
    ///
    /// # Errors
    /// As [`Tree::tick`].
    fn tick(&mut self, tree: &mut Tree) -> Result<Status> {
        tree.tick()
    }

    /// Sees what a tick gave, and says whether another follows.
    fn after_tick(&mut self, _tree: &mut Tree, result: &Result<Status>) -> bool {
        matches!(result, Ok(Status::Running))
    }

    /// Says whether another tick follows for the clean-ups of a halted tree. Those ticks have no
    /// [`World::after_tick`].
    fn awaits_clean_ups(&mut self) -> bool {
        true
    }
}

impl World for () {}

/// Makes the trees of something that runs many, in place of [`Blueprint::instantiate`], so that its
/// user can record or watch them. The tree must tell the time by the given clock.
pub type TreeBuilder =
    Arc<dyn Fn(&Document, &Blueprint, Arc<dyn Clock>) -> Result<Tree> + Send + Sync>;
