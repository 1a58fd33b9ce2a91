//! The one run loop: tick until the world has had enough, and then tick the clean-ups.

use std::time::Duration;

use crate::{Pacer, Result, Status, Tree, World};

/// One run of a tree, a tick at a time. [`Tree::run_in`] blocks on one. A program that has other
/// work between the ticks calls [`Runner::step`] itself, whenever a [`Pacer`] says that one is due.
#[derive(Debug, Default)]
pub struct Runner {
    /// How the run has ended, while its clean-ups go on.
    result: Option<Result<Status>>,
}

impl Runner {
    /// Makes the run's next tick. It gives the result once the run and its clean-ups are over, and
    /// a further step then begins a new run.
    ///
    /// No error ends the clean-ups: each has its own timeout.
    pub fn step(&mut self, tree: &mut Tree, world: &mut dyn World) -> Option<Result<Status>> {
        if !self.has_ended() {
            let result = match world.before_tick(tree) {
                Ok(()) => world.tick(tree),
                Err(error) => tree.halt().and(Err(error)),
            };
            if !world.after_tick(tree, &result) {
                self.end(result);
            }
        } else if tree.is_cleaning_up() {
            self.end(world.before_tick(tree).and(world.tick(tree)));
        }
        self.take_result(tree, world)
    }

    /// Ends the run with `result`, after its tree was halted between two steps. The first result
    /// stands, unless an error follows it. Later errors are logged.
    pub fn end(&mut self, result: Result<Status>) {
        match (&self.result, result) {
            (None, result) | (Some(Ok(_)), result @ Err(_)) => self.result = Some(result),
            (Some(Err(_)), Err(later)) => log::error!("while cleaning up: {later}"),
            (Some(_), Ok(_)) => {}
        }
    }

    /// Whether the steps that remain only clean up.
    pub fn has_ended(&self) -> bool {
        self.result.is_some()
    }

    /// Steps every `period`, and whenever a node or a [`Handle`](crate::Handle) asks, until there is
    /// a result.
    ///
    /// # Errors
    /// The first of the run and its clean-ups.
    pub fn finish(
        mut self,
        tree: &mut Tree,
        world: &mut dyn World,
        period: Duration,
    ) -> Result<Status> {
        let (mut pacer, mut result) = (Pacer::new(period), self.take_result(tree, world));
        loop {
            if let Some(result) = result {
                return result;
            }
            tree.lend(|tree| world.wait(tree, &mut pacer));
            result = self.step(tree, world);
        }
    }

    /// A tree that the world has left RUNNING is not halted, so there is nothing to wait for.
    fn take_result(&mut self, tree: &Tree, world: &mut dyn World) -> Option<Result<Status>> {
        self.result.take_if(|result| {
            matches!(result, Ok(Status::Running))
                || !(tree.is_cleaning_up() && world.awaits_clean_ups())
        })
    }
}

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
    pub fn run_in(&mut self, world: &mut dyn World, period: Duration) -> Result<Status> {
        Runner::default().finish(self, world, period)
    }

    /// Halts the tree, and ticks its clean-ups until they have ended.
    ///
    /// # Errors
    /// The first of the halt, of a clean-up or of [`World::before_tick`]. Later ones are logged.
    pub fn halt_in(&mut self, world: &mut dyn World, period: Duration) -> Result<()> {
        let result = Some(self.halt().map(|()| Status::Idle));
        Runner { result }.finish(self, world, period).map(drop)
    }
}
