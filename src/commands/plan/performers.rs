//! Who performs the steps: nobody, trees in this process, or performers on a ROS 2 graph.

use std::path::{Path, PathBuf};
use std::time::Duration;

use tickwood::Document;
use tickwood_motion::{Pose, SimulatedRobot};
use tickwood_plan::{
    Auction, Pace, Patience, Performers, PlannedDurations, Report, Step, StepId, Task, Trees,
    TreesError, ValidPlan,
};
use tickwood_ros::Node;
use tickwood_runtime::Watching;

use crate::declared::DeclaredLeaves;
use crate::exit::{CommandResult, OrExit};
use crate::interrupt::{Interrupt, StallOptions};
use crate::load;
use crate::options::positive_seconds;
use crate::ros::RosOptions;

const STOPPING_POLL: Duration = Duration::from_millis(10);

#[derive(clap::Args)]
#[command(next_help_heading = "Performers")]
#[command(mut_arg("ros_args", |arg| arg.requires("ros").conflicts_with_all(["trees", "fast"])))]
#[command(mut_arg("cancel_timeout", |arg| arg.hide(true)))]
#[command(mut_arg("stall_limit", |arg| arg.requires("trees").conflicts_with("ros")))]
#[command(mut_arg("ros_nodes", |arg| arg.requires("trees").conflicts_with("ros")))]
pub(super) struct PerformerArgs {
    /// Perform each action with the tree DIR/ACTION.xml, instead of only waiting for its duration
    #[arg(long, value_name = "DIR")]
    trees: Option<PathBuf>,
    /// Load leaves for the trees from this shared library; may repeat
    #[arg(long, value_name = "NAME", requires = "trees", conflicts_with = "ros")]
    plugin: Vec<String>,
    #[command(flatten)]
    declared: DeclaredLeaves,
    /// Stand in for the trees' nodes as this file of mocks says
    #[arg(long, value_name = "FILE", requires = "trees", conflicts_with = "ros")]
    mocks: Option<PathBuf>,
    #[command(flatten)]
    stall: StallOptions,
    /// Run on a virtual clock, without waiting
    #[arg(long)]
    fast: bool,
    /// Auction each step to the PlanSys2 performers on the ROS 2 graph
    #[arg(long, conflicts_with_all = ["trees", "fast"])]
    ros: bool,
    /// Fail a step that nobody bids for within this time [default: 30]
    #[arg(long, value_name = "SECONDS", value_parser = positive_seconds, requires = "ros")]
    bid_limit: Option<Duration>,
    /// Fail a step whose performer shows no sign of work for this long [default: 5]
    #[arg(long, value_name = "SECONDS", value_parser = positive_seconds, requires = "ros")]
    silence_limit: Option<Duration>,
    #[command(flatten)]
    ros_options: RosOptions,
}

pub(super) enum AnyPerformers {
    Waiting(PlannedDurations),
    Local(Box<Simulation>),
    Ros { auction: Box<Auction>, _node: Box<Node> },
}

impl PerformerArgs {
    /// Only what acts outside this process needs the wall clock, and its jitter.
    pub(super) fn pace(&self) -> Pace {
        match self.fast {
            true => Pace::Fast,
            false if self.ros || !self.plugin.is_empty() => Pace::Real,
            false => Pace::Watched,
        }
    }

    /// Loads the trees, or joins the graph. A dry run checks the trees, but stays off the network.
    pub(super) fn open(&self, task: &Task, dry_run: bool) -> CommandResult<AnyPerformers> {
        if let Some(folder) = &self.trees {
            return Ok(AnyPerformers::Local(Box::new(Simulation::open(folder, task, self)?)));
        }
        if !self.ros || dry_run {
            return Ok(AnyPerformers::Waiting(PlannedDurations::default()));
        }
        let node = self.ros_options.open("plan_executor")?;
        if node.clock().is_simulated() {
            log::warn!("the plan's times and limits are on the wall clock, despite use_sim_time");
        }
        let mut patience = Patience::default();
        patience.bid = self.bid_limit.unwrap_or(patience.bid);
        patience.silence = self.silence_limit.unwrap_or(patience.silence);
        let auction = Auction::new(node.names().name(), node.bus(), patience).or_error()?;
        Ok(AnyPerformers::Ros { auction: Box::new(auction), _node: Box::new(node) })
    }
}

impl AnyPerformers {
    pub(super) fn check(&self, plan: &ValidPlan) -> CommandResult<()> {
        match self {
            Self::Local(simulation) => simulation.trees.check(plan).or_refuse(),
            _ => Ok(()),
        }
    }

    pub(super) fn as_dyn(&mut self) -> &mut dyn Performers {
        match self {
            Self::Waiting(performers) => performers,
            Self::Local(simulation) => simulation.as_mut(),
            Self::Ros { auction, .. } => auction.as_mut(),
        }
    }

    /// Where the simulated robot comes to rest, if it has moved.
    pub(super) fn finish(self) -> Option<Pose> {
        let Self::Local(mut simulation) = self else { return None };
        drop(simulation.watchdog.take());
        simulation.robot.settle(drop);
        Some(simulation.robot.pose()).filter(|pose| *pose != simulation.start)
    }
}

/// Trees, and the simulated robot that their mission nodes drive.
pub(super) struct Simulation {
    trees: Trees,
    robot: SimulatedRobot,
    start: Pose,
    now: Duration,
    watchdog: Option<Watching>,
}

impl Simulation {
    fn open(folder: &Path, task: &Task, args: &PerformerArgs) -> CommandResult<Self> {
        let unreadable = |error| TreesError::Folder(folder.to_owned(), error);
        let absolute = folder.canonicalize().map_err(unreadable).or_refuse()?;
        let root = absolute.parent().filter(|_| absolute.ends_with("tree")).unwrap_or(folder);
        let mission = tickwood_motion::Mission::load(root, None).or_refuse()?;
        mission.warnings.iter().for_each(|warning| log::warn!("{warning}"));

        let robot = SimulatedRobot::new(&mission).or_error()?;
        let mut registry = load::registry();
        robot.register(&mut registry);
        load::loaders().register(&mut registry, &args.plugin).or_refuse()?;
        args.declared.register(&mut registry, robot.bus())?;
        let mocks =
            args.mocks.as_deref().map(tickwood_scenario::read_mocks).transpose().or_refuse()?;
        let nodes_for = |document: &Document| {
            let mut registry = registry.clone();
            if let Some((mocks, _)) = &mocks {
                mocks.register(&mut registry, document)?;
            }
            Ok(registry)
        };
        let mut trees = Trees::open(folder, task, nodes_for).or_else(|error| match error {
            TreesError::Load(findings) => Err(findings).or_refuse(),
            other => Err(other).or_refuse(),
        })?;
        let interrupt = Interrupt::catch()?;
        let watchdog = Some(interrupt.guard(robot.bus(), &args.stall, args.fast)?);
        trees.on_new_tree(move |tree| interrupt.0.watch(tree));
        Ok(Self { trees, start: robot.pose(), robot, now: Duration::ZERO, watchdog })
    }
}

impl Performers for Simulation {
    fn start(&mut self, id: StepId, step: &Step, now: Duration) {
        self.trees.start(id, step, now);
    }

    fn cancel(&mut self, id: StepId, now: Duration) {
        self.trees.cancel(id, now);
    }

    fn poll(&mut self, now: Duration, reports: &mut Vec<Report>) {
        self.now = now;
        self.robot.advance_to(now);
        self.trees.poll(now, reports);
    }

    fn next_poll(&self) -> Option<Duration> {
        self.trees.next_poll().or(self.is_stopping().then_some(self.now + STOPPING_POLL))
    }

    fn is_stopping(&self) -> bool {
        !self.robot.bus().unconfirmed().is_empty()
    }
}
