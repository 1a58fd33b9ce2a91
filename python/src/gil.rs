//! Waiting without the GIL.

use std::ops::{Deref, DerefMut};
use std::sync::{Mutex, MutexGuard, PoisonError, TryLockError};
use std::thread::{self, ThreadId};

use pyo3::prelude::*;
use pyo3::sync::MutexExt;

use crate::keep::lock;

/// Runs `work`, which must capture no `Bound` or `Python`, on this thread and without the GIL.
#[allow(unsafe_code, reason = "PyO3 asks for `Send` only as a way to keep those two out")]
pub(crate) fn released<T>(work: impl FnOnce() -> T) -> T {
    struct Here<T>(T);
    // SAFETY: `detach` calls its closure on this thread, and returns the result to it.
    unsafe impl<T> Send for Here<T> {}

    let work = Here(work);
    let run = move || {
        let work = work;
        Here(work.0())
    };
    Python::attach(|py| py.detach(run)).0
}

/// A mutex under which Python code runs, and may ask for it again.
pub(crate) struct Exclusive<T> {
    value: Mutex<T>,
    holder: Mutex<Option<ThreadId>>,
}

pub(crate) struct Guard<'a, T> {
    value: MutexGuard<'a, T>,
    holder: &'a Mutex<Option<ThreadId>>,
}

impl<T> Exclusive<T> {
    pub(crate) fn new(value: T) -> Self {
        Self { value: Mutex::new(value), holder: Mutex::default() }
    }

    /// Waits for other threads. `None` if this one has it already.
    pub(crate) fn wait(&self) -> Option<Guard<'_, T>> {
        self.now().or_else(|| {
            let holder = *lock(&self.holder);
            (holder != Some(thread::current().id())).then(|| {
                let value = Python::attach(|py| self.value.lock_py_attached(py));
                self.guard(value.unwrap_or_else(PoisonError::into_inner))
            })
        })
    }

    /// `None` if any thread has it.
    pub(crate) fn now(&self) -> Option<Guard<'_, T>> {
        match self.value.try_lock() {
            Ok(value) => Some(self.guard(value)),
            Err(TryLockError::Poisoned(value)) => Some(self.guard(value.into_inner())),
            Err(TryLockError::WouldBlock) => None,
        }
    }

    fn guard<'a>(&'a self, value: MutexGuard<'a, T>) -> Guard<'a, T> {
        *lock(&self.holder) = Some(thread::current().id());
        Guard { value, holder: &self.holder }
    }
}

impl<T> Deref for Guard<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T> DerefMut for Guard<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.value
    }
}

impl<T> Drop for Guard<'_, T> {
    fn drop(&mut self) {
        *lock(self.holder) = None;
    }
}
