//! A running tree, its entries and its monitors.

use std::net::{Ipv4Addr, SocketAddr};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use pyo3::exceptions::{PyKeyError, PyTypeError};
use pyo3::{PyTraverseError, PyVisit, prelude::*};
use tickwood::{Blackboard, Clock, Entry, Json, Pacer, RealClock, Runner, ScopeId, Status, World};
use tickwood_monitor::{Groot2Server, Logger, Viewer};
use tickwood_replay::Recorder;
use tickwood_runtime::CheckpointOptions;
use tickwood_runtime::outputs::{Own, check_outputs};
use tickwood_transport::Bus;

use crate::error::{Error, failure, node_error, other};
use crate::gil::{self, Exclusive, Guard};
use crate::keep::Keeper;
use crate::registry::Blueprint;
use crate::run::{Entries, Listening, Signals, VirtualClock, seconds};
use crate::{logging, status, value};

const CLEAN_UP_PERIOD: Duration = Duration::from_millis(10);

/// What closing a tree drops, in this order.
struct Open {
    tree: tickwood::Tree,
    viewers: Vec<Viewer>,
    recorder: Option<Recorder>,
    /// The run that `run_async` steps through.
    run: Option<(Pacer, Runner)>,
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

    /// Does `work` on the tree, unless its ROS node can no longer drive, before or afterwards.
    fn drive(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&mut tickwood::Tree, &mut dyn World) -> tickwood::Result<Status>,
    ) -> PyResult<Py<PyAny>> {
        self.check_ros()?;
        let result = self.with_open(|open| Ok(work(&mut open.tree, &mut &*self)))?;
        self.report(py, result)
    }

    fn report(&self, py: Python<'_>, result: tickwood::Result<Status>) -> PyResult<Py<PyAny>> {
        let status = self.conclude(py, result)?;
        self.check_ros()?;
        status::to_python(py, status)
    }

    fn check_ros(&self) -> PyResult<()> {
        self.blueprint.get().ros().map_or(Ok(()), |ros| ros.check())
    }

    fn deadline(&self, time_limit: Option<f64>) -> PyResult<Option<Duration>> {
        time_limit.map(|limit| Ok(self.clock.now().saturating_add(seconds(limit)?))).transpose()
    }

    /// Waits for other threads. `None` if the tree is closed, or is being ticked by this one.
    fn if_open<T>(&self, work: impl FnOnce(&mut Open) -> T) -> Option<T> {
        self.open.wait()?.as_mut().map(work)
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

/// Other threads get the GIL, and the entries, between the ticks.
impl World for &Tree {
    fn wait(&mut self, tree: &tickwood::Tree, pacer: &mut Pacer) {
        gil::released(|| pacer.wait(tree));
        self.signals.check();
    }

    /// It also honours a halt that is asked for during the tick.
    fn tick(&mut self, tree: &mut tickwood::Tree) -> tickwood::Result<Status> {
        let result = self.in_engine(|| self.entries.lend(tree, tickwood::Tree::tick));
        match (result, self.halt_if_asked(tree)) {
            (Err(error), _) | (_, Err(error)) => Err(error),
            (Ok(Status::Running), Ok(true)) => Ok(Status::Idle),
            (ended, _) => ended,
        }
    }

    fn after_tick(&mut self, _: &mut tickwood::Tree, result: &tickwood::Result<Status>) -> bool {
        let goes_on = matches!(result, Ok(Status::Running));
        self.signals.enforce_deadline(|deadline| goes_on && self.clock.now() >= deadline);
        goes_on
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
        check_outputs(&record, source.files().chain(checkpoint.as_deref()), Own::Recording)
            .map_err(other)?;
        let (mut tree, recorder) = keeper.building(|| match &record {
            Some(file) => Recorder::start(&source.document, &source.blueprint, file)
                .map(|(tree, recorder)| (tree, Some(recorder.waiting_for_disk(is_virtual))))
                .map_err(other),
            None => (source.blueprint.try_instantiate())
                .map(|tree| (tree, None))
                .map_err(|error| node_error(py, &error)),
        })?;
        for (key, json) in &source.first_entries {
            tree.blackboard_mut().set_from_file(key, json).map_err(other)?;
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
        let open = Exclusive::new(Some(Open { tree, viewers: Vec::new(), recorder, run: None }));
        Ok(Self { open, entries, signals, clock, is_virtual, ticks_without_gil, keeper, blueprint })
    }

    fn tick(&self, py: Python<'_>) -> PyResult<Py<PyAny>> {
        self.drive(py, |tree, world| world.tick(tree))
    }

    fn run(&self, py: Python<'_>, period: f64, time_limit: Option<f64>) -> PyResult<Py<PyAny>> {
        let (period, deadline) = (seconds(period)?, self.deadline(time_limit)?);
        self.drive(py, |tree, world| {
            self.signals.set_deadline(deadline);
            let result = tree.run_in(world, period);
            self.signals.set_deadline(None);
            result
        })
    }

    /// Begins a run of [`Self::wait`] and [`Self::step`] in turns. [`Self::end_run`] must follow.
    fn begin_run(&self, period: f64, time_limit: Option<f64>) -> PyResult<()> {
        let (pacer, deadline) = (Pacer::new(seconds(period)?), self.deadline(time_limit)?);
        self.check_ros()?;
        self.with_open(|open| match open.run {
            Some(_) => Err(Error::new_err("the tree is being ticked")),
            None => {
                open.run = Some((pacer, Runner::default()));
                Ok(())
            }
        })?;
        self.signals.set_deadline(deadline);
        Ok(())
    }

    /// Whether the steps that remain only clean up. It ends a [`Self::wait`], which holds the tree.
    fn has_run_ended(&self) -> bool {
        self.signals.handle.wake();
        self.if_open(|open| open.run.as_ref().is_some_and(|run| !run.1.has_ended())) != Some(true)
    }

    /// Cuts short the clean-ups that are left.
    fn end_run(&self, py: Python<'_>) -> PyResult<()> {
        self.signals.set_deadline(None);
        self.signals.handle.wake();
        self.if_open(|open| open.run = None);
        if !self.is_cleaning_up() {
            return Ok(());
        }
        self.abort();
        self.halt(py)
    }

    /// Waits until the next step is due.
    fn wait(&self) {
        if let Some(Some(Open { tree, run: Some((pacer, _)), .. })) =
            self.open.wait().as_deref_mut()
        {
            gil::released(|| pacer.wait(tree));
        }
    }

    /// RUNNING until the run and its clean-ups are over. Closing the tree ends them.
    fn step(&self, py: Python<'_>) -> PyResult<Py<PyAny>> {
        let stepped = self.if_open(|Open { tree, run, .. }| {
            let (_, runner) = run.as_mut()?;
            let is_late = |deadline| self.clock.now() > deadline;
            self.signals.enforce_deadline(|deadline| !runner.has_ended() && is_late(deadline));
            runner.step(tree, &mut &*self).inspect(|_| *run = None)
        });
        match stepped.unwrap_or(Some(Ok(Status::Idle))) {
            Some(result) => self.report(py, result),
            None => logging::deliver(py).and_then(|()| status::to_python(py, Status::Running)),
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
        self.if_open(|open| open.tree.is_cleaning_up()) == Some(true)
    }

    /// From within a tick, it can only ask.
    fn halt(&self, py: Python<'_>) -> PyResult<()> {
        self.interrupt();
        let halt = |Open { tree, run, .. }: &mut Open| {
            run.iter_mut().for_each(|(_, runner)| runner.end(Ok(Status::Idle)));
            self.halt_if_asked(tree)
        };
        let Some(halted) = self.if_open(halt) else { return Ok(()) };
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
        let mut runner = Runner::default();
        runner.end(halted.map(|()| Status::Idle));
        let halted = runner.finish(&mut tree, &mut &*self, CLEAN_UP_PERIOD);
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
        check_outputs(&file, self.blueprint.get().files(), Own::Recording).map_err(other)?;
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
        let server = server.map_err(other)?.give_way_when(move || {
            // A breakpoint also keeps the run loop from seeing the time.
            signals.enforce_deadline(|deadline| clock.now() >= deadline);
            signals.check()
        });
        self.ticks_without_gil.store(true, Relaxed);
        self.attach(py, |tree| server.attach(tree))
    }

    fn __traverse__(&self, visit: PyVisit<'_>) -> Result<(), PyTraverseError> {
        visit.call(&self.blueprint)?;
        self.keeper.traverse(&visit)
    }
}
