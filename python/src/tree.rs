//! A running tree, its entries and its monitors.

use std::net::{Ipv4Addr, SocketAddr};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use pyo3::exceptions::{PyKeyError, PyTypeError};
use pyo3::{PyTraverseError, PyVisit, prelude::*};
use tickwood::{Blackboard, Clock, Entry, Json, Pacer, RealClock, ScopeId, Status};
use tickwood_monitor::{Groot2Server, Logger, Viewer};
use tickwood_replay::Recorder;
use tickwood_runtime::CheckpointOptions;
use tickwood_runtime::outputs::check_outputs;
use tickwood_transport::Bus;

use crate::error::{Error, failure, node_error, other};
use crate::gil::{self, Exclusive, Guard};
use crate::keep::Keeper;
use crate::registry::Blueprint;
use crate::run::{Entries, Listening, Process, Signals, VirtualClock, seconds};
use crate::{logging, status, value};

const CLEAN_UP_PERIOD: Duration = Duration::from_millis(10);

/// What closing a tree drops, in this order.
struct Open {
    tree: tickwood::Tree,
    viewers: Vec<Viewer>,
    recorder: Option<Recorder>,
    pacer: Option<Pacer>,
}

#[pyclass(frozen, module = "tickwood._native")]
pub(crate) struct Tree {
    open: Exclusive<Option<Open>>,
    entries: Entries,
    signals: Arc<Signals>,
    clock: Arc<dyn Clock>,
    is_virtual: bool,
    /// A monitor or a checkpoint may hold up the tick while its own thread needs the GIL, for an object.
    ticks_without_gil: AtomicBool,
    keeper: Keeper,
    blueprint: Py<Blueprint>,
}

impl Tree {
    fn with_open<T>(&self, work: impl FnOnce(&mut Open) -> PyResult<T>) -> PyResult<T> {
        let mut open = self.open.now().ok_or_else(|| Error::new_err("the tree is being ticked"))?;
        work(open.as_mut().ok_or_else(|| Error::new_err("the tree is closed"))?)
    }

    /// Ticks by `ticks`, and then honours a halt that was asked for meanwhile. With `period` it also
    /// waits for the clean-ups.
    fn drive(
        &self,
        py: Python<'_>,
        period: Option<Duration>,
        ticks: impl FnOnce(&mut tickwood::Tree) -> tickwood::Result<Status>,
    ) -> PyResult<Py<PyAny>> {
        let ros = self.blueprint.get().ros();
        ros.map_or(Ok(()), |ros| ros.check())?;
        let result = self.with_open(|Open { tree, .. }| {
            let result = self.in_engine(|| ticks(tree));
            let result = match (result, self.halt_if_asked(tree)) {
                (Err(error), _) | (_, Err(error)) => Err(error),
                (Ok(Status::Running), Ok(true)) => Ok(Status::Idle),
                (ended, _) => ended,
            };
            Ok(match period {
                Some(period) => self.clean_up(tree, period, result),
                None => result,
            })
        })?;
        let status = self.conclude(py, result)?;
        ros.map_or(Ok(()), |ros| ros.check())?;
        status::to_python(py, status)
    }

    /// As the end of [`tickwood::Tree::halt_in`], whose world could not free the entries between ticks.
    fn clean_up<T>(
        &self,
        tree: &mut tickwood::Tree,
        period: Duration,
        mut result: tickwood::Result<T>,
    ) -> tickwood::Result<T> {
        let mut pacer = Pacer::new(period);
        while tree.is_cleaning_up() {
            gil::released(|| pacer.wait(tree));
            self.signals.check();
            match (self.in_engine(|| self.entries.lend(tree, tickwood::Tree::tick)), &result) {
                (Err(error), Ok(_)) => result = Err(error),
                (Err(later), Err(_)) => log::error!("while cleaning up: {later}"),
                (Ok(_), _) => {}
            }
        }
        result
    }

    fn in_engine<T>(&self, work: impl FnOnce() -> T) -> T {
        if self.ticks_without_gil.load(Relaxed) { gil::released(work) } else { work() }
    }

    /// The tick that follows such a request only halts.
    fn halt_if_asked(&self, tree: &mut tickwood::Tree) -> tickwood::Result<bool> {
        if !self.signals.handle.is_halt_requested() {
            return Ok(false);
        }
        self.in_engine(|| self.entries.lend(tree, tickwood::Tree::tick)).map(|_| true)
    }

    fn conclude<T>(&self, py: Python<'_>, result: tickwood::Result<T>) -> PyResult<T> {
        let result = result.map_err(|error| node_error(py, &error));
        logging::deliver(py)?;
        let Some(signal) = self.signals.take() else { return result };
        signal.set_cause(py, result.err());
        Err(signal)
    }

    /// A monitor starts its journal in the entries, so the tree must have them.
    fn attach<T>(
        &self,
        py: Python<'_>,
        attach: impl FnOnce(&mut tickwood::Tree) -> Result<T, tickwood_monitor::Error>,
    ) -> PyResult<()> {
        self.with_open(|open| {
            let lent = self.entries.lend(&mut open.tree, |tree| Ok(gil::released(|| attach(tree))));
            self.conclude(py, lent)?.map(drop).map_err(other)
        })
    }

    fn entries(&self) -> PyResult<Guard<'_, Blackboard>> {
        let message = "a node cannot read the blackboard while it is ticked; give it a port";
        self.entries.0.wait().ok_or_else(|| Error::new_err(message))
    }
}

#[pymethods]
impl Tree {
    #[new]
    fn new(
        py: Python<'_>,
        blueprint: Py<Blueprint>,
        clock: Option<&VirtualClock>,
        record: Option<PathBuf>,
        checkpoint: Option<PathBuf>,
        resume: bool,
    ) -> PyResult<Self> {
        let (source, keeper, is_virtual) = (blueprint.get(), Keeper::default(), clock.is_some());
        check_outputs(&record, source.files().chain(checkpoint.as_deref())).map_err(other)?;
        let (mut tree, recorder) = keeper.building(|| match &record {
            Some(file) => Recorder::start(&source.document, &source.blueprint, file)
                .map(|(tree, recorder)| (tree, Some(recorder.waiting_for_disk(is_virtual))))
                .map_err(other),
            None => (source.blueprint.try_instantiate())
                .map(|tree| (tree, None))
                .map_err(|error| node_error(py, &error)),
        })?;
        for (key, json) in &source.first_entries {
            let entry = tree.blackboard_mut().entry_id(ScopeId::ROOT, key);
            tree.blackboard_mut().set_json(entry, json).map_err(other)?;
        }
        let clock: Arc<dyn Clock> = match (clock, source.ros()) {
            (Some(clock), _) => Arc::new(clock.0.clone()),
            (None, Some(ros)) => Arc::clone(&ros.clock),
            (None, None) => Arc::new(RealClock::new()),
        };
        tree.track_activity();
        if let Some(ros) = source.ros() {
            ros.stop.watch(&mut tree);
        }
        let signals = Signals::new(tree.handle());
        let mut tree = tree.with_clock(Listening(Arc::clone(&clock), Arc::clone(&signals)));
        let ticks_without_gil = AtomicBool::new(checkpoint.is_some());
        let mut checkpoints = CheckpointOptions::default();
        (checkpoints.checkpoint, checkpoints.resume) = (checkpoint, resume);
        let bus = source.ros().map_or_else(Bus::local, |ros| ros.bus.clone());
        gil::released(|| checkpoints.keep(&mut tree, recorder.as_ref(), &bus, is_virtual))
            .map_err(failure)?;
        let entries = Entries::take_from(&mut tree);
        let open = Exclusive::new(Some(Open { tree, viewers: Vec::new(), recorder, pacer: None }));
        Ok(Self { open, entries, signals, clock, is_virtual, ticks_without_gil, keeper, blueprint })
    }

    fn tick(&self, py: Python<'_>) -> PyResult<Py<PyAny>> {
        self.drive(py, None, |tree| self.entries.lend(tree, tickwood::Tree::tick))
    }

    /// A tick that no breakpoint holds past `deadline`, which may be infinite.
    fn tick_before(&self, py: Python<'_>, deadline: f64) -> PyResult<Py<PyAny>> {
        self.signals.set_deadline(seconds(deadline).ok());
        let status = self.tick(py);
        self.signals.set_deadline(None);
        status
    }

    fn run(&self, py: Python<'_>, period: f64, time_limit: Option<f64>) -> PyResult<Py<PyAny>> {
        let (period, limit) = (seconds(period)?, time_limit.map(seconds).transpose()?);
        let deadline = self.clock.now().saturating_add(limit.unwrap_or(Duration::MAX));
        let (entries, signals) = (&self.entries, &*self.signals);
        self.drive(py, Some(period), |tree| {
            signals.set_deadline(Some(deadline));
            let last = tree.run_in(&mut Process { entries, signals, deadline, lent: None }, period);
            signals.set_deadline(None);
            last
        })
    }

    /// Starts the grid of [`Self::wait`] anew.
    fn pace(&self, period: f64) -> PyResult<()> {
        self.with_open(|open| seconds(period).map(|period| open.pacer = Some(Pacer::new(period))))
    }

    /// Waits until the next tick is due.
    fn wait(&self) {
        if let Some(Some(Open { tree, pacer: Some(pacer), .. })) = self.open.wait().as_deref_mut() {
            gil::released(|| pacer.wait(tree));
        }
    }

    /// Asks for a halt, without waiting for it.
    fn interrupt(&self) {
        self.signals.handle.interrupt();
    }

    /// The same, and for an end of the clean-ups.
    fn abort(&self) {
        self.signals.handle.abort();
    }

    #[getter]
    fn is_cleaning_up(&self) -> bool {
        self.open
            .wait()
            .is_some_and(|open| open.as_ref().is_some_and(|it| it.tree.is_cleaning_up()))
    }

    /// From within a tick, it can only ask.
    fn halt(&self, py: Python<'_>) -> PyResult<()> {
        self.interrupt();
        let Some(mut open) = self.open.wait() else { return Ok(()) };
        let halted = open.as_mut().map_or(Ok(false), |open| self.halt_if_asked(&mut open.tree));
        drop(open);
        // A `wait` that begins only now must end too.
        self.signals.handle.wake();
        self.conclude(py, halted.map(drop))
    }

    fn close(&self, py: Python<'_>) -> PyResult<()> {
        self.interrupt();
        let open =
            self.open.wait().ok_or_else(|| Error::new_err("the tree is being ticked"))?.take();
        let Some(Open { mut tree, viewers, recorder, .. }) = open else { return Ok(()) };
        let halted = self.in_engine(|| self.entries.lend(&mut tree, tickwood::Tree::halt));
        let halted = self.clean_up(&mut tree, CLEAN_UP_PERIOD, halted);
        let kept = gil::released(|| {
            self.entries
                .lend(&mut tree, |it| it.close_checkpoints().map_err(tickwood::Error::other))
        });
        // Monitors wait for their threads, which may need the GIL.
        let saved = py.detach(|| {
            drop((tree, viewers));
            recorder.map_or(Ok(()), Recorder::finish)
        });
        self.conclude(py, halted).and(kept.map_err(other)).and(saved.map_err(other))
    }

    #[getter]
    fn now(&self) -> f64 {
        self.clock.now().as_secs_f64()
    }

    fn statuses(&self, py: Python<'_>) -> PyResult<Vec<Py<PyAny>>> {
        let statuses = self.with_open(|open| Ok(open.tree.statuses()))?;
        statuses.into_iter().map(|status| status::to_python(py, status)).collect()
    }

    fn get<'py>(&self, py: Python<'py>, key: &str) -> PyResult<Bound<'py, PyAny>> {
        let value = self.entries()?.find(ScopeId::ROOT, key).and_then(Entry::value).cloned();
        value::to_python(py, &value.ok_or_else(|| PyKeyError::new_err(key.to_owned()))?)
    }

    fn set(&self, key: &str, value: &Bound<'_, PyAny>) -> PyResult<()> {
        let value = value::from_python(value, &self.keeper);
        let Some(mut entries) = self.entries.0.wait() else {
            self.signals.handle.set(key, value);
            return Ok(());
        };
        entries.set(key, value).map_err(|error| PyTypeError::new_err(error.to_string()))?;
        self.signals.handle.wake();
        Ok(())
    }

    fn delete(&self, key: &str) -> PyResult<()> {
        let mut entries = self.entries()?;
        let entry = entries.find(ScopeId::ROOT, key).filter(|entry| entry.value().is_some());
        let entry = entry.ok_or_else(|| PyKeyError::new_err(key.to_owned()))?.id();
        entries.set_json(entry, &Json::Null).map_err(other)
    }

    fn keys(&self) -> PyResult<Vec<String>> {
        let is_listed = |entry: &Entry| entry.scope() == ScopeId::ROOT && entry.value().is_some();
        Ok(self.entries()?.entries().filter(is_listed).map(|it| it.key().to_owned()).collect())
    }

    fn log(&self, py: Python<'_>, file: Option<PathBuf>) -> PyResult<()> {
        let logger = file.as_ref().map_or(Ok(Logger::console()), Logger::file).map_err(other)?;
        check_outputs(&file, self.blueprint.get().files()).map_err(other)?;
        self.attach(py, |tree| logger.wait_when_full(self.is_virtual).attach(tree))
    }

    fn view(&self, py: Python<'_>, port: u16) -> PyResult<String> {
        let mut viewer = Viewer::start(port).map_err(other)?;
        let url = viewer.url();
        self.ticks_without_gil.store(true, Relaxed);
        self.attach(py, |tree| viewer.watch(tree))?;
        self.with_open(|open| {
            open.viewers.push(viewer);
            Ok(url)
        })
    }

    fn serve_groot2(&self, py: Python<'_>, port: u16) -> PyResult<()> {
        let server = Groot2Server::bind(SocketAddr::from((Ipv4Addr::LOCALHOST, port)));
        let (signals, clock) = (Arc::clone(&self.signals), Arc::clone(&self.clock));
        let server = server.map_err(other)?.give_way_when(move || signals.check_at(clock.now()));
        self.ticks_without_gil.store(true, Relaxed);
        self.attach(py, |tree| server.attach(tree))
    }

    fn __traverse__(&self, visit: PyVisit<'_>) -> Result<(), PyTraverseError> {
        visit.call(&self.blueprint)?;
        self.keeper.traverse(&visit)
    }
}
