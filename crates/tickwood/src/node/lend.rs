//! Lending a shared blackboard while foreign code runs.

use std::{
    marker::PhantomData,
    ops::{Deref, DerefMut},
};

use super::{Context, Runtime};
use crate::{Error, Result};

/// A tree or a context that holds the entries of its [shared blackboard](crate::SharedBlackboard)
/// until this guard is dropped.
pub struct Held<'a, T> {
    subject: &'a mut T,
    runtime: fn(&mut T) -> &mut Runtime,
    /// How the guard leaves things, also after a panic.
    was_held: bool,
    on_its_thread: PhantomData<*const ()>,
}

impl<'a, T> Held<'a, T> {
    /// Takes the entries, or with `held` false lends them.
    pub(crate) fn new(
        subject: &'a mut T,
        runtime: fn(&mut T) -> &mut Runtime,
        held: bool,
    ) -> Result<Self> {
        let was_held = runtime(subject).hold_entries(held)?;
        Ok(Self { subject, runtime, was_held, on_its_thread: PhantomData })
    }
}

impl<T> Deref for Held<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.subject
    }
}

impl<T> DerefMut for Held<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        self.subject
    }
}

impl<T> Drop for Held<'_, T> {
    #[inline(always)]
    fn drop(&mut self) {
        if let Err(error) = (self.runtime)(self.subject).hold_entries(self.was_held) {
            report_loss(error);
        }
    }
}

#[cold]
fn report_loss(error: Error) {
    log::error!("a tree cannot take back its entries: {error}");
}

/// Runs `work` while others may have the entries.
#[inline(always)]
pub(crate) fn lend<T, R>(
    subject: &mut T,
    runtime: fn(&mut T) -> &mut Runtime,
    work: impl FnOnce(&mut T) -> R,
) -> R {
    let was_held = runtime(subject).put_back_entries();
    work(&mut Held { subject, runtime, was_held, on_its_thread: PhantomData })
}

impl Runtime {
    /// Tells whether they were held.
    #[inline(always)]
    fn put_back_entries(&mut self) -> bool {
        self.share.as_mut().is_some_and(|share| share.put_back(&mut self.blackboard))
    }

    /// Tells whether they were held.
    #[inline(always)]
    fn hold_entries(&mut self, held: bool) -> Result<bool> {
        match &mut self.share {
            Some(share) if held => share.take(&mut self.blackboard),
            _ => Ok(self.put_back_entries()),
        }
    }
}

/// A node's context while its tree's entries are [lent](Context::lend).
pub struct Lent<'a, 'tree>(&'a mut Context<'tree>);

impl<'tree> Lent<'_, 'tree> {
    /// Waits for the entries, to use ports or to tick children.
    ///
    /// # Errors
    /// As [`SharedBlackboard::lock`](crate::SharedBlackboard::lock).
    pub fn reclaim(&mut self) -> Result<Held<'_, Context<'tree>>> {
        Held::new(self.0, |cx| cx.runtime, true)
    }
}

impl<'tree> Context<'tree> {
    /// Runs `work` while the entries of a [shared blackboard](crate::SharedBlackboard) are free for
    /// this thread and for others. Call foreign code this way, and whatever waits for a thread that
    /// may use the blackboard. On a tree's own blackboard it only calls `work`.
    #[inline(always)]
    pub fn lend<R>(&mut self, work: impl FnOnce(&mut Lent<'_, 'tree>) -> R) -> R {
        lend(self, |cx| cx.runtime, |cx| work(&mut Lent(cx)))
    }
}
