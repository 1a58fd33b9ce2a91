//! A tree on a shared blackboard.

use std::time::Duration;

use crate::{Clock, Handle, Held, Result, SharedBlackboard, Status, Tree};

/// A [`Tree`] on a [`SharedBlackboard`], which holds the entries only while
/// it works. Dropping it halts it, and frees the scopes of its subtrees.
#[derive(Debug)]
pub struct SharedTree(pub(crate) Tree);

impl SharedTree {
    /// Makes it tell the time by `clock`.
    #[must_use]
    pub fn with_clock(self, clock: impl Clock) -> Self {
        Self(self.0.with_clock(clock))
    }

    /// Waits for the entries, and gives the tree with all its methods.
    ///
    /// # Errors
    /// As [`SharedBlackboard::lock`].
    pub fn lock(&mut self) -> Result<Held<'_, Tree>> {
        self.0.hold()
    }

    /// As [`Tree::tick`].
    ///
    /// # Errors
    /// As [`SharedTree::lock`] and [`Tree::tick`].
    pub fn tick(&mut self) -> Result<Status> {
        self.lock()?.tick()
    }

    /// As [`Tree::halt`].
    ///
    /// # Errors
    /// As [`SharedTree::lock`] and [`Tree::halt`]. The tree is halted all the same.
    pub fn halt(&mut self) -> Result<()> {
        self.0.hold_and_halt()
    }

    /// As [`Tree::run`]. The entries are free between ticks.
    ///
    /// # Errors
    /// As [`SharedTree::tick`].
    pub fn run(&mut self, period: Duration) -> Result<Status> {
        self.lock()?.run(period)
    }

    /// The scope at this place of [`Blueprint::scopes`](crate::Blueprint::scopes), for any thread.
    pub fn blackboard(&self, scope_number: usize) -> Option<SharedBlackboard> {
        let scope = self.0.blueprint().scopes().nth(scope_number)?;
        Some(self.0.runtime.share.as_ref()?.shared.at(scope))
    }

    /// A handle for other threads.
    pub fn handle(&self) -> Handle {
        self.0.handle()
    }
}
