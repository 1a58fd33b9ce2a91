//! `tickwood run`: ticks a tree to its end, on the simulator or on a robot.

mod progress;
mod robot;
mod summary;
mod witness;

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Context;
use tickwood::{Document, Pacer, ScopeId, Status, TickBudget, Tree};
use tickwood_motion::Mission;
use tickwood_replay::Recorder;
use tickwood_runtime::Cause;

use self::progress::Progress;
use self::robot::Robot;
use self::summary::{Ending, Summary};
use self::witness::Witness;
use crate::exit::{CommandResult, OrExit};
use crate::interrupt::{self, Interrupt, StallOptions};
use crate::load::{self, TreeArgs};
use crate::ros::RosOptions;
use crate::{monitoring, options, output};

const PERIOD: Duration = Duration::from_millis(10);
/// The entry through which a mission's `state/config.yaml` reaches its tree.
const MOVE_INDEX: &str = "move_index";

#[derive(clap::Args)]
#[command(mut_group("RosOptions", |group| group.requires("ros")))]
pub(crate) struct Args {
    /// A mission's folder, a folder of tree files, or one such file
    #[arg(value_name = "FOLDER|TREE.xml")]
    mission: PathBuf,
    #[command(flatten)]
    tree: TreeArgs,
    /// The folder's configuration profile [default: real]
    #[arg(long, value_name = "NAME")]
    profile: Option<String>,
    /// Run on a virtual clock, without waiting
    #[arg(long)]
    fast: bool,
    /// Write the simulated robot's true pose each control period
    #[arg(long, value_name = "OUT.csv")]
    poses: Option<PathBuf>,
    /// Draw the paths, the driven track and the final approaches
    #[arg(long, value_name = "OUT.svg")]
    plot: Option<PathBuf>,
    /// Save what enters the tree from outside, for `tickwood replay`
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
    /// Halt a tree that still runs after this long on its clock
    #[arg(long, value_name = "SECONDS", value_parser = options::positive_seconds)]
    time_limit: Option<Duration>,
    /// Name synchronous nodes that take more than this share of the 10 ms period
    #[arg(long, value_name = "PERCENT", value_parser = clap::value_parser!(u16).range(1..))]
    tick_budget: Option<u16>,
    #[command(flatten)]
    stall: StallOptions,
    #[command(flatten)]
    monitoring: monitoring::Options,
    /// Talk to the ROS 2 graph instead of the simulator
    #[arg(long, conflicts_with_all = ["fast", "poses", "plot"], help_heading = "ROS 2")]
    ros: bool,
    #[command(flatten, next_help_heading = "ROS 2")]
    ros_options: RosOptions,
}

pub(crate) fn execute(args: Args) -> CommandResult {
    let mission = args.read_mission()?;
    let document = match args.mission.is_dir() {
        true => args.tree.with_models(load::project(
            &args.mission,
            &mission,
            args.tree.tree.as_deref(),
        )?)?,
        false => args.tree.document(&args.mission)?,
    };
    let interrupt = Interrupt::catch()?;

    // The robot outlives the tree on every way out, so that a dropped tree can still stop it.
    let mut robot = match args.ros {
        true => Robot::Ros(args.ros_options.open("state_node")?),
        false => Robot::simulated(&mission, args.fast)?,
    };
    let mut registry = load::registry();
    tickwood_motion::register(&mut registry, robot.bus());
    let blueprint = args.tree.load_on(&document, registry, robot.bus())?;
    // A robot's own server may have paths that the folder lacks.
    if !args.ros || !mission.paths.files().is_empty() {
        output::report(&mission.paths.check(&blueprint));
    }
    let (tree, recorder) = match &args.record {
        Some(file) => Recorder::start(&document, &blueprint, file)
            .map(|(tree, recorder)| (tree, Some(recorder.waiting_for_disk(args.fast))))
            .or_refuse()?,
        None => (blueprint.instantiate(), None),
    };
    let mut tree = tree.with_clock(robot.clock());
    args.prepare(&mut tree, &robot.move_index(&mission)?)?;
    args.check_outputs(&mission, &document)?;
    let monitors = args.monitoring.attach(&mut tree, args.fast, Some(&mission), &interrupt)?;
    let mut witness =
        Witness::new(&mission, &monitors, args.poses.as_deref(), args.plot.as_deref())?;
    interrupt.0.watch(&mut tree);
    let watchdog = interrupt.guard(robot.bus(), &args.stall, args.fast)?;

    let started = tree.clock().now();
    let ending = drive(&mut tree, &mut robot, &mut witness, args.time_limit);
    let elapsed = tree.clock().now().saturating_sub(started);
    let ending = match (ending, tree.halt()) {
        (Err(error), _) | (_, Err(error)) => {
            output::report([&error.to_diagnostic()]);
            Ending::Error
        }
        (Ok(ending), Ok(())) => match interrupt.0.cause() {
            Some(Cause::Stall) => Ending::Stalled,
            Some(Cause::NetworkLost) => Ending::Error,
            Some(Cause::Signal) => Ending::Interrupted,
            None => ending,
        },
    };
    drop(watchdog);
    robot.stop(&mut witness);

    let saved = witness.save().and(recorder.map_or(Ok(()), |it| Ok(it.finish()?)));
    interrupt::robots_have_stopped();
    let (goals, blackboard) = (witness.goals(), tree.blackboard());
    let summary = Summary { ending, elapsed, goals, blackboard }.to_string();
    monitors.finish(tree, summary)?;
    saved.or_error()?;
    Ok(ending.exit())
}

fn drive(
    tree: &mut Tree,
    robot: &mut Robot,
    witness: &mut Witness,
    time_limit: Option<Duration>,
) -> tickwood::Result<Ending> {
    let deadline = time_limit.map(|limit| tree.clock().now().saturating_add(limit));
    let (mut pacer, mut progress) = (Pacer::new(PERIOD), Progress::new());
    loop {
        pacer.wait(tree);
        let now = tree.clock().now();
        robot.advance_to(now, witness);
        match tree.tick()? {
            Status::Running if deadline.is_some_and(|at| now >= at) => {
                return Ok(Ending::TimeLimit);
            }
            Status::Running => progress.show(tree, witness.pose()),
            Status::Idle => return Ok(Ending::Interrupted),
            status => return Ok(Ending::Finished(status)),
        }
    }
}

impl Args {
    /// The mission's folder: the one given, or the one in whose `tree/` the given file lies.
    fn folder(&self) -> Option<PathBuf> {
        if self.mission.is_dir() {
            return Some(self.mission.clone());
        }
        let parent = self.mission.parent()?;
        if parent.ends_with("tree") {
            let is_named = |folder: &&Path| !folder.as_os_str().is_empty();
            return Some(parent.parent().filter(is_named).unwrap_or(Path::new(".")).to_owned());
        }
        parent.join(".").canonicalize().ok()?.ends_with("tree").then(|| parent.join(".."))
    }

    fn read_mission(&self) -> CommandResult<Mission> {
        let mut mission = match (self.folder(), &self.profile) {
            (Some(folder), profile) => Mission::load(&folder, profile.as_deref()).or_refuse()?,
            (None, None) => Mission::default(),
            (None, Some(_)) => {
                return Err(anyhow::anyhow!("--profile needs a mission's folder")).or_refuse();
            }
        };
        if !self.mission.is_dir() {
            mission.tree_file.clone_from(&self.mission);
        }
        mission.warnings.iter().for_each(|warning| log::warn!("{warning}"));
        Ok(mission)
    }

    fn prepare(&self, tree: &mut Tree, move_index: &str) -> CommandResult<()> {
        if tree.blackboard().find(ScopeId::ROOT, MOVE_INDEX).is_some() {
            let written = tree.blackboard_mut().set_text(MOVE_INDEX, move_index);
            written.context("the mission's `move_index`").or_refuse()?;
        }
        if let Some(percent) = self.tick_budget {
            tree.observe(TickBudget::new(PERIOD, f64::from(percent) / 100.0));
        }
        self.tree.prepare(tree)
    }

    fn check_outputs(&self, mission: &Mission, document: &Document) -> CommandResult<()> {
        let outputs = [&self.poses, &self.plot, &self.record].into_iter().flatten();
        let trees = document.sources().iter().map(|source| Path::new(source.file()));
        let others = mission.paths.files().iter().chain(&self.tree.models).chain(&self.tree.mocks);
        let others = others.chain(self.tree.plugins.declared.files());
        let inputs = trees.chain(others.map(PathBuf::as_path));
        options::check_outputs(outputs.chain(self.monitoring.files()), inputs).or_refuse()
    }
}
