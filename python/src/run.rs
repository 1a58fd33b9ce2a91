//! What the engine's run loop needs in a Python process: Ctrl-C, and room for other threads.

use std::mem;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use tickwood::{Blackboard, Clock, Handle, Result, Tree};

use crate::gil::Exclusive;
use crate::keep::lock;
use crate::logging;

/// Python runs its signal handlers only when it is asked to.
const SIGNAL_PERIOD: Duration = Duration::from_millis(20);

pub(crate) fn seconds(seconds: f64) -> PyResult<Duration> {
    Duration::try_from_secs_f64(seconds)
        .map_err(|_| PyValueError::new_err(format!("{seconds} is no time in seconds")))
}

/// Time that moves only when it is told to, or when a tree waits on it.
#[pyclass(frozen, module = "tickwood")]
pub(crate) struct VirtualClock(pub(crate) tickwood::VirtualClock);

#[pymethods]
impl VirtualClock {
    #[new]
    fn new() -> Self {
        Self(tickwood::VirtualClock::new())
    }

    /// The time in seconds.
    #[getter]
    fn now(&self) -> f64 {
        self.0.now().as_secs_f64()
    }

    /// Moves the time forward.
    fn advance(&self, seconds: f64) -> PyResult<()> {
        self::seconds(seconds).map(|step| self.0.advance(step))
    }
}

/// Halts a tree when a signal handler raises, and keeps the exception for the tree's caller.
pub(crate) struct Signals {
    pub(crate) handle: Handle,
    raised: Mutex<Option<PyErr>>,
    /// The time limit of the `run` that is under way, on the tree's clock.
    deadline: Mutex<Option<Duration>>,
}

impl Signals {
    pub(crate) fn new(handle: Handle) -> Arc<Self> {
        Arc::new(Self { handle, raised: Mutex::default(), deadline: Mutex::default() })
    }

    /// Tells whether the tree is about to be halted.
    pub(crate) fn check(&self) -> bool {
        if let Some(Err(error)) =
            Python::try_attach(|py| py.check_signals().and_then(|()| logging::deliver(py)))
        {
            let earlier = lock(&self.raised).replace(error);
            if earlier.is_some() { self.handle.abort() } else { self.handle.interrupt() }
        }
        self.handle.is_halt_requested()
    }

    pub(crate) fn set_deadline(&self, deadline: Option<Duration>) {
        *lock(&self.deadline) = deadline;
    }

    /// Interrupts the tree, once, if the run has a deadline that `has_passed`.
    pub(crate) fn enforce_deadline(&self, has_passed: impl FnOnce(Duration) -> bool) {
        if lock(&self.deadline).take_if(|deadline| has_passed(*deadline)).is_some() {
            self.handle.interrupt();
        }
    }

    pub(crate) fn take(&self) -> Option<PyErr> {
        lock(&self.raised).take()
    }
}

/// A clock on which a tree hears signals while it sleeps, however long the time stands still.
pub(crate) struct Listening(pub(crate) Arc<dyn Clock>, pub(crate) Arc<Signals>);

impl Clock for Listening {
    fn now(&self) -> Duration {
        self.0.now()
    }

    fn approach(&self, deadline: Duration) -> Duration {
        let pause = self.0.approach(deadline);
        if !pause.is_zero() {
            self.1.check();
        }
        pause.min(SIGNAL_PERIOD)
    }
}

/// A tree has its entries only while it works. In between they lie here, for any thread.
pub(crate) struct Entries(pub(crate) Exclusive<Blackboard>);

impl Entries {
    pub(crate) fn take_from(tree: &mut Tree) -> Self {
        let unused = tree.blueprint().blackboard().clone();
        Self(Exclusive::new(mem::replace(tree.blackboard_mut(), unused)))
    }

    pub(crate) fn lend<T>(
        &self,
        tree: &mut Tree,
        work: impl FnOnce(&mut Tree) -> Result<T>,
    ) -> Result<T> {
        let mut place = self.0.wait().ok_or(tickwood::ErrorKind::BlackboardHeld)?;
        mem::swap(&mut *place, tree.blackboard_mut());
        let result = work(tree);
        mem::swap(&mut *place, tree.blackboard_mut());
        result
    }
}
