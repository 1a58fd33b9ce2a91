//! One PDDL action, performed by a tree.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use tickwood::{Clock, Document, PortValue, RealClock, Registry, Tree, TreeBuilder, Value};
use tickwood_plugin::Loaders;

use crate::monitors::Monitors;
use crate::run::Run;
use crate::{Error, Progress, Settings, State, Transition};

/// Performs one PDDL action at a time with a tree, through the ROS 2 lifecycle.
///
/// It has no thread and no timer: call [`tick`](Self::tick) every [`period`](Self::period), or hand
/// it to a [`Performer`](crate::Performer). A transition that fails leaves the state as it was.
/// Dropping it halts its tree.
pub struct BtAction {
    name: String,
    settings: Settings,
    registry: Registry,
    /// The further kinds of file that the `plugins` setting may name.
    pub loaders: Loaders,
    /// The clock of later activations' trees.
    pub clock: Arc<dyn Clock>,
    /// What makes those trees.
    pub builder: TreeBuilder,
    monitors: Monitors,
    configured: Option<Configured>,
    run: Option<Run>,
    finalized: bool,
}

/// What lasts from configure to cleanup.
struct Configured {
    settings: Settings,
    registry_without_plugins: Registry,
    /// The root entries that one run hands on to the next.
    blackboard: BTreeMap<String, Value>,
    /// The warnings about the tree that were last logged.
    warned: Vec<String>,
}

impl BtAction {
    /// An unconfigured action that ticks at 5 Hz. `name` is its node's name, and the PDDL action's
    /// until the settings say otherwise.
    pub fn new(name: &str) -> Self {
        Self {
            name: name.to_owned(),
            settings: Settings { action_name: name.to_owned(), ..Settings::default() },
            registry: Registry::new(),
            loaders: Loaders::default(),
            clock: Arc::new(RealClock::new()),
            monitors: Monitors::default(),
            builder: Arc::new(|_, blueprint, clock| Ok(blueprint.instantiate().with_clock(clock))),
            configured: None,
            run: None,
            finalized: false,
        }
    }

    /// The same, with the time between ticks, which PlanSys2 calls the rate.
    pub fn with_rate(name: &str, period: Duration) -> Self {
        let mut action = Self::new(name);
        action.settings.rate = period.as_secs_f64().recip();
        action
    }

    /// The name of its node, under which it bids and logs.
    pub fn node_name(&self) -> &str {
        &self.name
    }

    /// The PDDL action that it performs.
    pub fn action_name(&self) -> &str {
        &self.in_force().action_name
    }

    /// The file of its tree.
    pub fn bt_file(&self) -> &Path {
        &self.in_force().bt_xml_file
    }

    /// The time between ticks.
    pub fn period(&self) -> Duration {
        period(self.in_force().rate)
    }

    /// Its parameters, including changes that are not yet in force.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// Its parameters, to change.
    pub fn settings_mut(&mut self) -> &mut Settings {
        &mut self.settings
    }

    pub(crate) fn in_force(&self) -> &Settings {
        self.configured.as_ref().map_or(&self.settings, |configured| &configured.settings)
    }

    /// The nodes that its tree may use; once configured, the plugins' too.
    pub fn registry(&self) -> &Registry {
        &self.registry
    }

    /// The registry, to add nodes to. Cleanup puts it back as it was before configure.
    pub fn registry_mut(&mut self) -> &mut Registry {
        &mut self.registry
    }

    /// Makes Groot2's breakpoints let the tick go on while `condition` holds, so that whoever is
    /// waiting to stop the action can. It is polled on the tick thread.
    pub fn give_way_when(&mut self, condition: impl Fn() -> bool + Send + Sync + 'static) {
        self.monitors.give_way.push(Arc::new(condition));
    }

    /// Its state in the lifecycle.
    pub fn state(&self) -> State {
        match (&self.configured, &self.run) {
            _ if self.finalized => State::Finalized,
            (None, _) => State::Unconfigured,
            (Some(_), None) => State::Inactive,
            (Some(_), Some(_)) => State::Active,
        }
    }

    /// The tree, while it is active.
    pub fn tree_mut(&mut self) -> Option<&mut Tree> {
        self.run.as_mut().map(|run| &mut run.tree)
    }

    /// Reads the settings, registers the plugins and creates the blackboard.
    ///
    /// # Errors
    /// It is not unconfigured, a setting is missing or out of range, or a plugin is refused.
    pub fn configure(&mut self) -> Result<(), Error> {
        self.permit(Transition::Configure)?;
        let settings = self.settings.clone();
        if settings.action_name.is_empty() {
            return Err(Error::Unset("action_name"));
        } else if settings.bt_xml_file.as_os_str().is_empty() {
            return Err(Error::Unset("bt_xml_file"));
        } else if !Settings::RATES.contains(&settings.rate) {
            return Err(Error::Rate(settings.rate));
        }
        let registry_without_plugins = self.registry.clone();
        self.loaders.register(&mut self.registry, &settings.plugins)?;

        // Whole numbers, since the leaves refuse a real one without its unit.
        let millis = |time: Duration| Value::Int(time.as_millis().try_into().unwrap_or(i64::MAX));
        let times = [
            ("server_timeout", millis(settings.server_timeout)),
            ("wait_for_service_timeout", millis(settings.wait_for_service_timeout)),
            ("bt_loop_duration", period(settings.rate).into_value()),
        ];
        let times = times.map(|(key, time)| (key.to_owned(), time));
        let blackboard = settings.entries.iter().cloned().chain(times).collect();
        self.configured =
            Some(Configured { settings, registry_without_plugins, blackboard, warned: Vec::new() });
        Ok(())
    }

    /// Builds the tree from its file, sets `arg0`…`argN`, and starts the logs and Groot2.
    ///
    /// # Errors
    /// It is not inactive, the tree does not load, an argument is not of its entry's type, or a
    /// log or port cannot be opened.
    pub fn activate(&mut self, arguments: &[impl AsRef<str>]) -> Result<(), Error> {
        let state = self.state();
        let (Some(configured), State::Inactive) = (&mut self.configured, state) else {
            return Err(Error::Illegal { transition: Transition::Activate, state });
        };
        let file = &configured.settings.bt_xml_file;
        let document = match &configured.settings.bt_folder {
            Some(folder) => Document::from_folders(&[folder], Some(file), &[])?,
            None => Document::from_file(file)?,
        };
        let blueprint = self.registry.load(&document, None)?;
        let warnings: Vec<_> = blueprint.warnings().iter().map(ToString::to_string).collect();
        if warnings != configured.warned {
            warnings.iter().for_each(|warning| log::warn!("{warning}"));
            configured.warned = warnings;
        }
        let build = || (self.builder)(&document, &blueprint, self.clock.clone());
        let tree = catch_unwind(AssertUnwindSafe(build)).map_err(|_| Error::Panic)??;
        let mut run = Run::new(tree, &configured.blackboard, arguments)?;
        self.monitors.attach(&mut run.tree, &self.name, &self.settings)?;
        self.run = Some(run);
        Ok(())
    }

    /// Ticks the tree once. When that finishes it, or is an error, the action deactivates itself.
    ///
    /// # Errors
    /// It is not active. An error of the tree is a [`Progress::Finished`] without success.
    pub fn tick(&mut self) -> Result<Progress, Error> {
        let state = self.state();
        let progress = self.run.as_mut().ok_or(Error::NotActive(state))?.tick();
        if matches!(progress, Progress::Finished { .. }) {
            self.end_run();
        }
        Ok(progress)
    }

    /// Halts the tree without blocking. While clean-ups go on, the action stays active, and a later
    /// [tick](Self::tick) finishes it without success. Otherwise it is deactivated at once.
    ///
    /// # Errors
    /// It is not active.
    pub fn halt(&mut self) -> Result<(), Error> {
        let state = self.state();
        if !self.run.as_mut().ok_or(Error::NotActive(state))?.halt() {
            self.end_run();
        }
        Ok(())
    }

    /// Halts the tree, waits for its clean-ups, and then closes the logs and Groot2.
    ///
    /// # Errors
    /// It is not active. An error while halting is only logged, since every node is halted anyway.
    pub fn deactivate(&mut self) -> Result<(), Error> {
        self.permit(Transition::Deactivate).map(|()| self.end_run())
    }

    /// Drops the blackboard and the plugins' nodes.
    ///
    /// # Errors
    /// It is not inactive.
    pub fn cleanup(&mut self) -> Result<(), Error> {
        self.permit(Transition::Cleanup).map(|()| self.unconfigure())
    }

    /// Deactivates and cleans up as far as needed, for good.
    ///
    /// # Errors
    /// It is finalized already.
    pub fn shutdown(&mut self) -> Result<(), Error> {
        self.permit(Transition::Shutdown)?;
        self.end_run();
        self.unconfigure();
        self.finalized = true;
        Ok(())
    }

    fn permit(&self, transition: Transition) -> Result<(), Error> {
        let state = self.state();
        let is_legal = state.transitions().contains(&transition);
        if is_legal { Ok(()) } else { Err(Error::Illegal { transition, state }) }
    }

    fn end_run(&mut self) {
        if let (Some(run), Some(configured)) = (self.run.take(), &mut self.configured) {
            configured.blackboard = run.end();
        }
    }

    fn unconfigure(&mut self) {
        if let Some(configured) = self.configured.take() {
            self.registry = configured.registry_without_plugins;
        }
    }
}

/// Zero for a rate that configure would refuse.
fn period(rate: f64) -> Duration {
    Duration::try_from_secs_f64(rate.recip()).unwrap_or_default()
}
