//! What the engine's run loop needs in a Python process: Ctrl-C, and room for other threads.

use std::mem;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use tickwood::{Blackboard, Clock, Handle, Pacer, Result, Status, Tree, World};

use crate::gil::{self, Exclusive, Guard};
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

    /// As [`Self::check`], for a breakpoint, which also keeps the run loop from seeing the time.
    pub(crate) fn check_at(&self, now: Duration) -> bool {
        if lock(&self.deadline).take_if(|deadline| now >= *deadline).is_some() {
            self.handle.interrupt();
        }
        self.check()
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

    fn give(&self, tree: &mut Tree) -> Result<Guard<'_, Blackboard>> {
        let mut place = self.0.wait().ok_or(tickwood::ErrorKind::BlackboardHeld)?;
        mem::swap(&mut *place, tree.blackboard_mut());
        Ok(place)
    }

    pub(crate) fn lend<T>(
        &self,
        tree: &mut Tree,
        work: impl FnOnce(&mut Tree) -> Result<T>,
    ) -> Result<T> {
        let mut place = self.give(tree)?;
        let result = work(tree);
        mem::swap(&mut *place, tree.blackboard_mut());
        result
    }
}

pub(crate) struct Process<'a> {
    pub(crate) entries: &'a Entries,
    pub(crate) signals: &'a Signals,
    pub(crate) deadline: Duration,
    pub(crate) lent: Option<Guard<'a, Blackboard>>,
}

impl World for Process<'_> {
    fn wait(&mut self, tree: &Tree, pacer: &mut Pacer) {
        gil::released(|| pacer.wait(tree));
        self.signals.check();
    }

    fn before_tick(&mut self, tree: &mut Tree) -> Result<()> {
        self.entries.give(tree).map(|place| self.lent = Some(place))
    }

    fn after_tick(&mut self, tree: &mut Tree, result: &Result<Status>) -> bool {
        if let Some(mut place) = self.lent.take() {
            mem::swap(&mut *place, tree.blackboard_mut());
        }
        if tree.clock().now() >= self.deadline {
            self.signals.handle.halt();
        }
        matches!(result, Ok(Status::Running))
    }

    fn awaits_clean_ups(&mut self) -> bool {
        false
    }
}
