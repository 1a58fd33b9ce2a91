//! The objects through which a hook reaches its ports and its node.
//!
//! They point at nothing of the engine's. The node fills them before it calls Python and empties
//! them afterwards, so one that is kept, or given to another thread, can do no harm.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::task::Waker;
use std::time::Duration;

use pyo3::{IntoPyObjectExt, prelude::*};
use tickwood::{Status, Value};

use crate::error::{Error, StaleHandleError};
use crate::keep::{Keeper, lock};
use crate::parameter::{Parameter, Role};

/// What all handles of one run share.
pub(crate) struct Gate {
    is_open: AtomicBool,
    is_halted: AtomicBool,
    nanoseconds: AtomicU64,
    has_reason: AtomicBool,
    reason: Mutex<String>,
    pub(crate) place: Arc<Place>,
}

/// A node in its tree.
pub(crate) struct Place {
    pub(crate) name: String,
    pub(crate) path: String,
    pub(crate) waker: Waker,
    pub(crate) keeper: Keeper,
}

impl Gate {
    pub(crate) fn new(place: Arc<Place>) -> Self {
        let (is_open, is_halted, nanoseconds, has_reason, reason) = Default::default();
        Self { is_open, is_halted, nanoseconds, has_reason, reason, place }
    }

    #[inline]
    pub(crate) fn open(&self, now: Duration) {
        self.nanoseconds.store(now.as_nanos() as u64, Relaxed);
        self.is_open.store(true, Relaxed);
    }

    #[inline]
    pub(crate) fn close(&self) {
        self.is_open.store(false, Relaxed);
    }

    /// Ends a run: the tree gets its reason if it has failed, and the reason is forgotten.
    #[inline]
    pub(crate) fn pass_on_reason(&self, status: Status, cx: &mut tickwood::Context) {
        if self.has_reason.load(Relaxed) {
            self.has_reason.store(false, Relaxed);
            let reason = std::mem::take(&mut *lock(&self.reason));
            if status == Status::Failure {
                cx.explain(reason);
            }
        }
    }

    pub(crate) fn note_halt(&self) {
        self.is_halted.store(true, Relaxed);
    }

    #[inline]
    fn check(&self) -> PyResult<()> {
        if self.is_open.load(Relaxed) { Ok(()) } else { Err(stale(&self.place.path)) }
    }
}

#[cold]
pub(crate) fn stale(path: &str) -> PyErr {
    StaleHandleError::new_err(format!("a handle of `{path}` was used outside that node's hook"))
}

/// A port's value while Python has it.
pub(crate) struct Slot {
    parameter: Arc<Parameter>,
    gate: Arc<Gate>,
    read: Mutex<Option<Value>>,
    written: Mutex<Option<Value>>,
}

impl Slot {
    pub(crate) fn new(parameter: Arc<Parameter>, gate: Arc<Gate>) -> Arc<Self> {
        Arc::new(Self { parameter, gate, read: Mutex::default(), written: Mutex::default() })
    }

    pub(crate) fn handle(self: &Arc<Self>, py: Python<'_>) -> PyResult<Py<PyAny>> {
        match self.parameter.role {
            Role::Output => Output(Arc::clone(self)).into_py_any(py),
            Role::InOut => InOut(Arc::clone(self)).into_py_any(py),
            Role::Context => Context(Arc::clone(&self.gate)).into_py_any(py),
            Role::Input | Role::Value => Input(Arc::clone(self)).into_py_any(py),
        }
    }

    pub(crate) fn fill(&self, value: Option<Value>) {
        replace(&self.read, value);
    }

    #[inline]
    pub(crate) fn take_written(&self) -> Option<Value> {
        lock(&self.written).take()
    }

    fn get<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        self.gate.check()?;
        let value = lock(&self.written).clone().or_else(|| lock(&self.read).clone());
        match (value, &self.parameter.default) {
            (Some(value), _) => self.parameter.to_python(py, &value),
            (None, Some(default)) => Ok(default.bind(py).clone()),
            (None, None) => {
                Err(Error::new_err(format!("port `{}` has no value", self.parameter.name)))
            }
        }
    }

    #[inline]
    fn set(&self, object: &Bound<'_, PyAny>) -> PyResult<()> {
        self.gate.check()?;
        replace(&self.written, Some(self.parameter.to_value(object, &self.gate.place.keeper)?));
        Ok(())
    }
}

/// Drops the old value after the lock, since that may run any Python code.
#[inline]
fn replace(cell: &Mutex<Option<Value>>, value: Option<Value>) {
    let old = std::mem::replace(&mut *lock(cell), value);
    drop(old);
}

/// An input that a long action reads again at each tick.
#[pyclass(frozen, generic, module = "tickwood")]
pub(crate) struct Input(Arc<Slot>);

#[pymethods]
impl Input {
    /// The port's value at the node's latest tick.
    fn get<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        self.0.get(py)
    }
}

/// An output port.
#[pyclass(frozen, generic, module = "tickwood")]
pub(crate) struct Output(Arc<Slot>);

#[pymethods]
impl Output {
    /// Writes the port's entry, when the node's tick ends.
    #[pyo3(signature = (value, /))]
    fn set(&self, value: &Bound<'_, PyAny>) -> PyResult<()> {
        self.0.set(value)
    }
}

/// A port that is read and written.
#[pyclass(frozen, generic, module = "tickwood")]
pub(crate) struct InOut(Arc<Slot>);

#[pymethods]
impl InOut {
    /// The port's value at the node's latest tick, or what was set since.
    fn get<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        self.0.get(py)
    }

    /// Writes the port's entry, when the node's tick ends.
    #[pyo3(signature = (value, /))]
    fn set(&self, value: &Bound<'_, PyAny>) -> PyResult<()> {
        self.0.set(value)
    }
}

/// A node's view of its tree. A parameter of this type is no port.
#[pyclass(frozen, module = "tickwood")]
pub(crate) struct Context(Arc<Gate>);

#[pymethods]
impl Context {
    /// The time of the node's latest tick, in seconds on the tree's clock.
    #[getter]
    fn now(&self) -> PyResult<f64> {
        self.0.check().map(|()| self.0.nanoseconds.load(Relaxed) as f64 / 1e9)
    }

    /// The node's name, or else its ID.
    #[getter]
    fn name(&self) -> &str {
        &self.0.place.name
    }

    /// The node's path in its tree.
    #[getter]
    fn path(&self) -> &str {
        &self.0.place.path
    }

    /// Whether this run was halted. A worker thread should then return.
    #[getter]
    fn is_halted(&self) -> bool {
        self.0.is_halted.load(Relaxed)
    }

    /// Says why the node is about to fail, for the viewer, recordings and the command's summary.
    #[pyo3(signature = (reason, /))]
    fn explain(&self, reason: String) -> PyResult<()> {
        self.0.check()?;
        *lock(&self.0.reason) = reason;
        self.0.has_reason.store(true, Relaxed);
        Ok(())
    }

    /// Asks for a tick without waiting for the period. Any thread may call it at any time.
    fn wake(&self) {
        self.0.place.waker.wake_by_ref();
    }
}
