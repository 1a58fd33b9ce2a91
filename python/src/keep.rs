//! References to Python objects that the engine holds, and that Python's collector can still see.
//!
//! The engine shares and copies what it holds, so no owner could count those references. Each one
//! therefore lies in a cell, and exactly one [`Keeper`] reports that cell to the collector.

use std::cell::RefCell;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use pyo3::{PyTraverseError, PyVisit, prelude::*};

/// Locks a mutex whose data stays valid through a panic. No Python code may run under it.
#[inline]
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A Python object. Clones share one reference to it.
pub(crate) type Kept = Arc<Py<PyAny>>;

/// Lists the objects of one registry or one tree. Whatever uses them must refer to that owner.
#[derive(Clone, Default)]
pub(crate) struct Keeper(Arc<Mutex<Vec<Weak<Py<PyAny>>>>>);

thread_local!(static BUILDING: RefCell<Option<Keeper>> = const { RefCell::new(None) });

impl Keeper {
    pub(crate) fn keep(&self, object: Bound<'_, PyAny>) -> Kept {
        let (kept, mut cells) = (Arc::new(object.unbind()), lock(&self.0));
        if cells.len() == cells.capacity() {
            cells.retain(|cell| cell.strong_count() > 0);
            let live = cells.len();
            cells.reserve(live);
        }
        cells.push(Arc::downgrade(&kept));
        kept
    }

    pub(crate) fn traverse(&self, visit: &PyVisit<'_>) -> Result<(), PyTraverseError> {
        lock(&self.0).iter().filter_map(Weak::upgrade).try_for_each(|kept| visit.call(&*kept))
    }

    /// Has the nodes that `build` makes keep their objects here.
    pub(crate) fn building<T>(&self, build: impl FnOnce() -> T) -> T {
        let outer = BUILDING.replace(Some(self.clone()));
        let built = build();
        BUILDING.set(outer);
        built
    }

    /// That of the tree which is being built. A command's trees have one that nobody asks.
    pub(crate) fn of_new_tree() -> Self {
        BUILDING.with_borrow(Clone::clone).unwrap_or_default()
    }
}
