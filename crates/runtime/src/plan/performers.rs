//! Who performs the steps: nobody, trees in this process, or performers on a ROS 2 graph.

use std::path::{Path, PathBuf};
use std::time::Duration;

use tickwood::{Document, Registry};
use tickwood_motion::{Pose, SimulatedRobot};
use tickwood_plan::{
    Auction, Knowledge, Pace, Patience, Performers, PlannedDurations, Report, Step, StepId, Task,
    Trees, TreesError, ValidPlan,
};
use tickwood_ros::Node;
use tickwood_transport::{Bus, Guard};

use crate::project::{read_mission, write_entries};
use crate::{
    Nodes, OrExit, Result, RosOptions, SeriesOptions, StallOptions, Stop, Watching,
    positive_seconds,
};

const STOPPING_POLL: Duration = Duration::from_millis(10);

/// Who performs the steps of a plan.
#[derive(clap::Args, Clone, Debug, Default)]
#[command(next_help_heading = "Performers")]
#[command(mut_arg("ros_args", |arg| arg.requires("ros").conflicts_with_all(["trees", "fast"])))]
#[command(mut_arg("cancel_timeout", |arg| arg.hide(true)))]
#[command(mut_args(|arg| match arg.get_id().as_str() {
    "plugin" | "ros_nodes" | "mocks" | "stall_limit" | "logs" | "record" | "web" => {
        arg.requires("trees").conflicts_with("ros")
    }
    _ => arg,
}))]
#[non_exhaustive]
pub struct PerformerOptions {
    /// Perform each action with the tree DIR/ACTION.xml, instead of only waiting for its duration
    #[arg(long, value_name = "DIR")]
    pub trees: Option<PathBuf>,
    /// The nodes that the trees may use.
    #[command(flatten)]
    pub nodes: Nodes,
    /// Stand in for the trees' nodes as this file of mocks says
    #[arg(long, value_name = "FILE")]
    pub mocks: Option<PathBuf>,
    /// When to stop the robot without the trees.
    #[command(flatten)]
    pub stall: StallOptions,
    /// Run on a virtual clock, without waiting
    #[arg(long)]
    pub fast: bool,
    /// Auction each step to the PlanSys2 performers on the ROS 2 graph
    #[arg(long, conflicts_with_all = ["trees", "fast"])]
    pub ros: bool,
    /// Fail a step that nobody bids for within this time [default: 30]
    #[arg(long, value_name = "SECONDS", value_parser = positive_seconds, requires = "ros")]
    pub bid_limit: Option<Duration>,
    /// Fail a step whose performer shows no sign of work for this long [default: 5]
    #[arg(long, value_name = "SECONDS", value_parser = positive_seconds, requires = "ros")]
    pub silence_limit: Option<Duration>,
    /// How to join the graph.
    #[command(flatten)]
    pub ros_options: RosOptions,
    /// What to keep of each step's tree.
    #[command(flatten)]
    pub monitoring: SeriesOptions,
}

/// The performers that [`PerformerOptions`] ask for.
pub struct AnyPerformers {
    kind: Kind,
    /// What they find out, for [`Mission::learning`](tickwood_plan::Mission::learning).
    pub knowledge: Knowledge,
}

enum Kind {
    Waiting(PlannedDurations),
    Local(Box<Simulation>),
    Ros { auction: Box<Auction>, _services: Vec<Guard>, _node: Box<Node> },
}

impl PerformerOptions {
    /// Only what acts outside this process needs the wall clock, and its jitter.
    pub fn pace(&self) -> Pace {
        match self.fast {
            true => Pace::Fast,
            false if self.ros || !self.nodes.plugin.is_empty() => Pace::Real,
            false => Pace::Watched,
        }
    }

    /// Loads the trees, or joins the graph. A dry run checks the trees, but stays off the network.
    /// `add_nodes` is as for [`Run::execute`](crate::Run::execute).
    pub fn open(
        &mut self,
        task: &Task,
        dry_run: bool,
        add_nodes: impl FnOnce(&mut Registry, &Bus),
    ) -> Result<AnyPerformers> {
        let knowledge = Knowledge::new(task);
        let kind = if let Some(folder) = self.trees.clone() {
            self.nodes.join_project(std::slice::from_ref(&folder))?;
            Kind::Local(Box::new(Simulation::open(&folder, task, &knowledge, self, add_nodes)?))
        } else if self.ros && !dry_run {
            self.join_graph(&knowledge)?
        } else {
            Kind::Waiting(PlannedDurations::default())
        };
        Ok(AnyPerformers { kind, knowledge })
    }

    fn join_graph(&self, knowledge: &Knowledge) -> Result<Kind> {
        let node = self.ros_options.open("plan_executor", &self.nodes.folders)?;
        if node.clock().is_simulated() {
            log::warn!("the plan's times and limits are on the wall clock, despite use_sim_time");
        }
        let mut patience = Patience::default();
        patience.bid = self.bid_limit.unwrap_or(patience.bid);
        patience.silence = self.silence_limit.unwrap_or(patience.silence);
        let auction = Auction::new(node.names().name(), node.bus(), patience).or_error()?;
        let (auction, _services) = (Box::new(auction), knowledge.serve(node.bus()).or_error()?);
        Ok(Kind::Ros { auction, _services, _node: Box::new(node) })
    }
}

impl AnyPerformers {
    /// Makes sure that they can perform every step.
    pub fn check(&self, plan: &ValidPlan) -> Result<()> {
        match &self.kind {
            Kind::Local(simulation) => simulation.trees.check(plan).or_refuse(),
            _ => Ok(()),
        }
    }

    /// For the executor.
    pub fn as_dyn(&mut self) -> &mut dyn Performers {
        match &mut self.kind {
            Kind::Waiting(performers) => performers,
            Kind::Local(simulation) => simulation.as_mut(),
            Kind::Ros { auction, .. } => auction.as_mut(),
        }
    }

    /// Where the simulated robot comes to rest, if it has moved.
    pub fn finish(self) -> Option<Pose> {
        let Kind::Local(mut simulation) = self.kind else { return None };
        drop(simulation.watchdog.take());
        simulation.robot.settle(drop);
        Some(simulation.robot.pose()).filter(|pose| *pose != simulation.start)
    }
}

/// Trees, and the simulated robot that their mission nodes drive.
struct Simulation {
    trees: Trees,
    robot: SimulatedRobot,
    start: Pose,
    now: Duration,
    watchdog: Option<Watching>,
    _services: Vec<Guard>,
}

impl Simulation {
    fn open(
        folder: &Path,
        task: &Task,
        knowledge: &Knowledge,
        options: &PerformerOptions,
        add_nodes: impl FnOnce(&mut Registry, &Bus),
    ) -> Result<Self> {
        let unreadable = |error| TreesError::Folder(folder.to_owned(), error);
        let absolute = folder.canonicalize().map_err(unreadable).or_refuse()?;
        let root = absolute.parent().filter(|_| absolute.ends_with("tree")).unwrap_or(folder);
        let mission = read_mission(root, None)?;
        let robot = SimulatedRobot::new(&mission).or_error()?;
        let _services = knowledge.serve(robot.bus()).or_error()?;
        let mut registry = options.nodes.registry_on(robot.bus())?;
        add_nodes(&mut registry, robot.bus());
        let mocks = options.mocks.as_deref().map(tickwood_scenario::read_mocks);
        let (mocks, entries) = mocks.transpose().or_refuse()?.unwrap_or_default();
        let nodes_for = |document: &Document| {
            let mut registry = registry.clone();
            mocks.register(&mut registry, document)?;
            knowledge.check(&registry.load(document, None)?)?;
            Ok(registry)
        };
        let mut trees = Trees::open(folder, task, nodes_for).or_refuse()?;
        let (stop, move_index) = (Stop::of_process()?, mission.move_index.to_string());
        let series = options.monitoring.open(options.pace() != Pace::Real)?;
        trees.builder = Some(series.builder(None, move |tree| {
            stop.watch(tree);
            let written = write_entries(tree, Some(&move_index), &entries);
            written.map_err(|error| tickwood::Error::other(format!("{error:#}")))
        }));
        let watchdog = Some(options.stall.guard(robot.bus(), options.fast)?);
        Ok(Self { trees, start: robot.pose(), robot, now: Duration::ZERO, watchdog, _services })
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
        self.trees.is_stopping() || !self.robot.bus().unconfirmed().is_empty()
    }
}
