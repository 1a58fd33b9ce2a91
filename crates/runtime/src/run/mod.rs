//! `tickwood run`: ticks a tree to its end, on the simulator or on a robot.

mod checkpoints;
mod edits;
mod goals;
mod progress;
mod robot;
mod summary;
mod track;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use tickwood::{Document, Registry, Status, TickBudget, Tree, World};
use tickwood_motion::{Mission, Pose};
use tickwood_transport::Bus;

pub use self::checkpoints::CheckpointOptions;
use self::checkpoints::{Keeping, SharedSimulation};
use self::edits::Loader;
pub(crate) use self::goals::settings as nav2_settings;
use self::progress::Progress;
use self::robot::Robot;
use self::summary::entries;
use self::track::Track;
use crate::monitoring::instantiate;
use crate::nodes::distro_of;
use crate::outputs::{Own, check_outputs};
use crate::project::{mission_folder, read_mission, write_entries};
use crate::watch::Editor;
use crate::{
    Cause, Exit, Failure, Monitoring, OrExit, Project, Result, RosOptions, StallOptions, Stop,
    console, lock, positive_seconds, robots_have_stopped,
};

const PERIOD: Duration = Duration::from_millis(10);

/// Run a mission or a tree, on the simulator or on a robot
#[derive(clap::Parser, Clone, Debug, Default)]
#[command(mut_group("RosOptions", |group| group.requires("ros")))]
#[non_exhaustive]
pub struct Run {
    /// A mission's folder, a folder of tree files, or one such file
    #[arg(value_name = "FOLDER|TREE.xml", default_value = crate::PROJECT_FILE)]
    pub mission: PathBuf,
    /// How to load the tree.
    #[command(flatten)]
    pub project: Project,
    /// The folder's configuration profile [default: real]
    #[arg(long, value_name = "NAME")]
    pub profile: Option<String>,
    /// Give a Nav2 tree this pose in `map` as `{goal}`; may repeat, for `{goals}`
    #[arg(long, value_name = "X;Y;YAW", allow_hyphen_values = true)]
    pub goal: Vec<Pose>,
    /// Run on a virtual clock, without waiting
    #[arg(long)]
    pub fast: bool,
    /// Write the simulated robot's true pose each control period
    #[arg(long, value_name = "OUT.csv")]
    pub poses: Option<PathBuf>,
    /// Draw the paths, the driven track and the final approaches
    #[arg(long, value_name = "OUT.svg")]
    pub plot: Option<PathBuf>,
    /// Save what enters the tree from outside, for `tickwood replay`
    #[arg(long, value_name = "FILE")]
    pub record: Option<PathBuf>,
    /// Take over edits of the tree's files while it runs
    #[arg(long)]
    pub watch: bool,
    /// Where to keep its state.
    #[command(flatten)]
    pub checkpoints: CheckpointOptions,
    /// Halt a tree that still runs after this long on its clock
    #[arg(long, value_name = "SECONDS", value_parser = positive_seconds)]
    pub time_limit: Option<Duration>,
    /// Name synchronous nodes that take more than this share of the 10 ms period
    #[arg(long, value_name = "PERCENT", value_parser = clap::value_parser!(u16).range(1..))]
    pub tick_budget: Option<u16>,
    /// When to stop the robot without the tree.
    #[command(flatten)]
    pub stall: StallOptions,
    /// Who watches the tree.
    #[command(flatten)]
    pub monitoring: Monitoring,
    /// Talk to the ROS 2 graph instead of the simulator
    #[arg(long, conflicts_with_all = ["fast", "poses", "plot"], help_heading = "ROS 2")]
    pub ros: bool,
    /// How to join the graph.
    #[command(flatten, next_help_heading = "ROS 2")]
    pub ros_options: RosOptions,
}

impl Run {
    /// Reads the process's arguments. After `--help` or bad usage, it exits.
    pub fn from_command_line() -> Self {
        clap::Parser::parse()
    }

    /// Runs the tree to its end, stops the robot and prints a summary. `add_nodes` adds the
    /// program's own nodes; the bus is the robot's. It catches the process's signals for good.
    pub fn execute(&self, add_nodes: impl FnOnce(&mut Registry, &Bus)) -> Result {
        let mut run = self.clone();
        run.project.join_project(&mut run.mission)?;
        if !run.goal.is_empty() {
            run.project.defaults.retain(|(key, _)| key != "goal" && key != "goals");
        }
        run.drive(add_nodes)
    }

    fn drive(&self, add_nodes: impl FnOnce(&mut Registry, &Bus)) -> Result {
        let (mut mission, project, since) =
            (self.read_mission()?, &self.project, SystemTime::now());
        let document = self.read_trees(&mission)?;
        let keeping = self.checkpoints.open()?;
        let resumed = keeping.as_ref().and_then(Keeping::simulation);

        let stop = Stop::of_process()?;

        // The robot outlives the tree on every way out, so that a dropped tree can still stop it.
        let mut robot = match self.ros {
            true => Robot::Ros(self.ros_options.open("state_node", &project.nodes.folders)?),
            false => Robot::simulated(&mut mission, resumed, self.fast)?,
        };
        mission.choose_velocity_type(robot.bus());
        let mut registry = project.nodes.registry_on(robot.bus())?;
        let nav2 = distro_of(&registry).map(|it| robot.nav2(it, &mission, &project.nodes.folders));
        let nav2 = nav2.transpose()?;
        nav2.iter().for_each(|stack| stack.register(&mut registry));
        add_nodes(&mut registry, robot.bus());
        let mocks = project.untimed_mocks()?;
        let (run, latest) = (self.clone(), Arc::default());
        let loader = Loader { run, mission: mission.clone(), registry, mocks, latest };
        let loaded = loader.load(document)?;
        let (document, blueprint) = (&loaded.document, &loaded.blueprint);
        keeping.iter().try_for_each(|it| it.prepare(blueprint, self.ros.then(|| robot.bus())))?;
        let (tree, recorder) =
            instantiate(document, blueprint, self.record.as_deref(), self.fast).or_refuse()?;
        let clock = robot.clock();
        let mut tree = tree.with_clock(Arc::clone(&clock));
        write_entries(&mut tree, Some(&robot.move_index(&mission)?), &[]).or_refuse()?;
        goals::give(&self.goal, nav2.as_ref(), &mut tree, stop)?;
        project.prepare(&mut tree)?;
        if let Some(percent) = self.tick_budget {
            tree.observe(TickBudget::new(PERIOD, f64::from(percent) / 100.0));
        }
        self.check_outputs(&mission, document, keeping.as_ref())?;
        keeping.iter().try_for_each(|it| it.resume(&mut tree, recorder.as_ref()))?;
        let mut monitors = self.monitoring.attach(&mut tree, self.fast, Some(&mission))?;
        monitors.follow_causes(&mut tree);
        let mut track =
            Track::new(&mission, monitors, self.poses.as_deref(), self.plot.as_deref())?;
        stop.watch(&mut tree);
        let watchdog = self.stall.guard(robot.bus(), self.fast)?;
        let watch = self.watch.then(|| loader.watch(&loaded, since, recorder.as_ref()));
        let (editor, _files) = watch.transpose()?.unzip();
        let simulation = SharedSimulation::new(robot.simulation().into());
        keeping
            .map_or(Ok(()), |it| it.start(&mut tree, robot.bus(), simulation.clone(), self.fast))?;

        let started = tree.clock().now();
        let deadline = started.saturating_add(self.time_limit.unwrap_or(Duration::MAX));
        track.monitors.limit.set(deadline, clock, tree.handle());
        let (progress, now) = (Progress::new(), started);
        let mut world = Driving {
            robot: &mut robot,
            track: &mut track,
            progress,
            now,
            deadline,
            simulation,
            editor,
            stop,
        };
        let last = tree.run_in(&mut world, PERIOD);
        let halted = tree.halt_in(&mut world, PERIOD);
        drop(world);
        let elapsed = tree.clock().now().saturating_sub(started);
        let has_timed_out = track.monitors.limit.has_interrupted();
        let (exit, ending) =
            ending(last.and_then(|status| halted.map(|_| status)), stop.cause(), has_timed_out);
        drop(watchdog);
        robot.stop(&mut track);

        let saved = track.save().and(recorder.map_or(Ok(()), |it| Ok(it.finish()?)));
        robots_have_stopped();
        let saved = saved.and(tree.close_checkpoints().map_err(Into::into));
        let why = track.monitors.conclude(&mut tree, ending);
        let (goals, entries, seconds) =
            (&track.goals, entries(tree.blackboard()), elapsed.as_secs_f64());
        let summary = format!("{goals}{entries}{why}{ending} after {seconds:.2} s\n");
        track.monitors.finish(tree, summary)?;
        saved.or_error()?;
        Ok(exit)
    }

    fn read_trees(&self, mission: &Mission) -> Result<Document> {
        if !self.mission.is_dir() {
            return self.project.document(&self.mission);
        }
        let wanted = self.project.tree.as_deref();
        let read = Document::from_folders(&[&self.mission], mission.main_file(), wanted.as_slice());
        self.project.with_models(read.or_refuse()?)
    }

    fn read_mission(&self) -> Result<Mission> {
        match (mission_folder(&self.mission), &self.profile) {
            (Some(folder), profile) => read_mission(&folder, profile.as_deref()),
            (None, None) => Ok(Mission::default()),
            (None, Some(_)) => Err(Failure::refusal("--profile needs a mission's folder")),
        }
    }

    fn check_outputs(
        &self,
        mission: &Mission,
        document: &Document,
        keeping: Option<&Keeping>,
    ) -> Result<()> {
        let outputs = [&self.poses, &self.plot, &self.record].into_iter().flatten();
        let paths = mission.paths.files().iter().map(PathBuf::as_path);
        let inputs = self.project.inputs(document).chain(paths);
        let outputs = outputs.chain(self.monitoring.files());
        // The checkpoint may not exist yet, and must not be made as an empty file.
        if let Some(keeping) = keeping {
            outputs.clone().try_for_each(|output| keeping.check_output(output))?;
        }
        check_outputs(outputs, inputs, Own::Recording)
    }
}

/// How a run has ended, as an exit status and in words. It prints the tree's error.
fn ending(
    result: tickwood::Result<Status>,
    cause: Option<Cause>,
    has_timed_out: bool,
) -> (Exit, &'static str) {
    match (result.map_err(|error| console::report([&error.to_diagnostic()])), cause) {
        (Err(()), _) | (_, Some(Cause::NetworkLost)) => (Exit::Error, "halted by an error"),
        (_, Some(Cause::Stall)) => (Exit::Error, "halted by a stalled tick"),
        (Ok(status), None) if has_timed_out || status == Status::Running => {
            (Exit::Failed, "halted at the time limit")
        }
        (_, Some(Cause::Signal)) | (Ok(Status::Idle), _) => (Exit::Interrupted, "interrupted"),
        (Ok(status @ Status::Success), _) => (Exit::Success, status.as_str()),
        (Ok(status), _) => (Exit::Failed, status.as_str()),
    }
}

/// The robot, until the time limit.
struct Driving<'a> {
    robot: &'a mut Robot,
    track: &'a mut Track,
    progress: Progress,
    /// When the last tick began.
    now: Duration,
    deadline: Duration,
    simulation: SharedSimulation,
    editor: Option<Editor>,
    stop: &'a Stop,
}

impl World for Driving<'_> {
    fn before_tick(&mut self, tree: &mut Tree) -> tickwood::Result<()> {
        self.now = tree.clock().now();
        self.robot.advance_to(self.now, self.track);
        *lock(&self.simulation) = self.robot.simulation();
        let Some(editor) = &mut self.editor else { return Ok(()) };
        editor.apply(tree, self.stop, |tree, reloaded| self.track.monitors.renew(tree, reloaded))
    }

    fn after_tick(&mut self, tree: &mut Tree, result: &tickwood::Result<Status>) -> bool {
        self.progress.show(tree, self.track.pose);
        matches!(result, Ok(Status::Running)) && self.now < self.deadline
    }
}
