//! The children of a Python control or decorator.

#![allow(unsafe_code, reason = "Python calls back while its caller's borrows are on the stack")]

use std::sync::{Arc, Mutex};
use std::thread::{self, ThreadId};

use pyo3::prelude::*;
use tickwood::{Context, Result};

use crate::error::node_error;
use crate::handle::stale;
use crate::keep::lock;
use crate::status;

/// What a hook has borrowed.
struct Loan {
    children: *mut [tickwood::Child],
    cx: *mut Context<'static>,
    thread: ThreadId,
    /// The first error of a child. It halts the tree, whatever Python does about its exception.
    error: Option<tickwood::Error>,
}

// SAFETY: the pointers are followed only on `thread`.
unsafe impl Send for Loan {}

/// Lends one node's children to Python.
pub(crate) struct Lender {
    /// `None` outside the hook, and while a child is at work.
    loan: Mutex<Option<Loan>>,
    path: String,
}

impl Lender {
    pub(crate) fn new(path: String) -> Arc<Self> {
        Arc::new(Self { loan: Mutex::default(), path })
    }

    /// Makes this node's [`Child`] handles work during `hook`.
    pub(crate) fn lend<T>(
        &self,
        children: &mut [tickwood::Child],
        cx: &mut Context,
        hook: impl FnOnce() -> T,
    ) -> Result<T> {
        /// Ends the loan after a panic too.
        struct End<'a>(&'a Lender);

        impl Drop for End<'_> {
            fn drop(&mut self) {
                self.0.take();
            }
        }

        let (cx, thread) = (std::ptr::from_mut(cx).cast(), thread::current().id());
        *lock(&self.loan) = Some(Loan { children, cx, thread, error: None });
        let _end = End(self);
        let result = hook();
        self.take().and_then(|loan| loan.error).map_or(Ok(result), Err)
    }

    fn take(&self) -> Option<Loan> {
        lock(&self.loan).take()
    }
}

/// A child of a control or a decorator. It works only in its parent's hook.
#[pyclass(frozen, module = "tickwood")]
pub(crate) struct Child {
    pub(crate) lender: Arc<Lender>,
    pub(crate) index: usize,
}

impl Child {
    fn with<T>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&mut tickwood::Child, &mut Context) -> Result<T>,
    ) -> PyResult<T> {
        let loan = lock(&self.lender.loan).take_if(|loan| loan.thread == thread::current().id());
        let mut loan = loan.ok_or_else(|| stale(&self.lender.path))?;
        let result = loan.error.take().map_or_else(
            || {
                // SAFETY: the loan exists, so `lend` is below on this thread's stack, and does not
                // use its borrows. We have taken the loan, so no other call uses them either.
                let (children, cx) = unsafe { (&mut *loan.children, &mut *loan.cx) };
                work(&mut children[self.index], cx)
            },
            Err,
        );
        let result = result.map_err(|error| node_error(py, loan.error.insert(error)));
        *lock(&self.lender.loan) = Some(loan);
        result
    }
}

#[pymethods]
impl Child {
    /// Ticks it, with its pre- and post-conditions.
    fn tick(&self, py: Python<'_>) -> PyResult<Py<PyAny>> {
        status::to_python(py, self.with(py, |child, cx| child.tick(cx))?)
    }

    /// Halts it if it is RUNNING, and makes it IDLE in any case.
    fn halt(&self, py: Python<'_>) -> PyResult<()> {
        self.with(py, |child, cx| child.halt(cx))
    }

    /// What it last returned, or IDLE after a halt.
    #[getter]
    fn status(&self, py: Python<'_>) -> PyResult<Py<PyAny>> {
        status::to_python(py, self.with(py, |child, _| Ok(child.status()))?)
    }
}
