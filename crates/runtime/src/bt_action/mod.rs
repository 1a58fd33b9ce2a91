//! `tickwood bt-action`: a PlanSys2 performer, as a ROS 2 lifecycle node.

mod parameters;

use std::sync::Arc;
use std::time::{Duration, Instant};

use tickwood::Registry;
use tickwood_action::{BtAction, Performer, State, Transition};
use tickwood_ros::Parameter;
use tickwood_transport::Bus;

use crate::{Nodes, OrExit, Result, RosOptions, SeriesOptions, StallOptions, Stop, console};

/// The longest that a stop goes unnoticed.
const LONGEST_WAIT: Duration = Duration::from_millis(20);

/// Perform a PDDL action with a tree, as a PlanSys2 lifecycle node
#[derive(clap::Parser, Clone, Debug, Default)]
#[command(
    after_help = "Example:\n  tickwood bt-action --ros-args -r __node:=mover -p action_name:=move -p bt_xml_file:=move.xml"
)]
#[non_exhaustive]
pub struct BtActionNode {
    /// The nodes that its tree may use.
    #[command(flatten)]
    pub nodes: Nodes,
    /// When to stop the robot without the tree.
    #[command(flatten)]
    pub stall: StallOptions,
    /// How to join the graph, and the parameters.
    #[command(flatten)]
    pub ros: RosOptions,
    /// What to keep of each activation.
    #[command(flatten)]
    pub monitoring: SeriesOptions,
}

impl BtActionNode {
    /// Serves until a signal comes. `add_nodes` is as for [`Run::execute`](crate::Run::execute).
    pub fn execute(&self, add_nodes: impl FnOnce(&mut Registry, &Bus)) -> Result {
        let mut nodes = self.nodes.clone();
        nodes.join_project(&[])?;
        let (stop, series) = (Stop::of_process()?, self.monitoring.open(false)?);
        // The node outlives the performer, to send its last words and see its goals end.
        let node = self.ros.open("bt_action", &nodes.folders)?;
        let setting_up = node.hold_requests();
        let _watchdog = self.stall.guard(node.bus(), false)?;
        let mut action = BtAction::new(node.names().name());
        *action.registry_mut() = nodes.registry_on(node.bus())?;
        add_nodes(action.registry_mut(), node.bus());
        action.set_loaders(self.nodes.loaders.clone());
        action.give_way_when(|| stop.is_requested());
        action.set_tree_builder(series.builder(None, |tree| {
            stop.watch(tree);
            Ok(())
        }));
        action.set_clock(Arc::new(node.clock()));
        let mut performer = Performer::new(action, node.bus()).or_error()?;

        let autostart =
            Parameter::new("autostart", true).description("Configure at launch").read_only();
        let autostart = node.parameters().declare(autostart).or_refuse()? == true.into();
        parameters::declare(node.parameters(), &performer.remote()).or_refuse()?;

        // Ticks and heartbeats follow real time, as in PlanSys2; only the tree's timers are simulated.
        let started = Instant::now();
        performer.poll(started.elapsed());
        if autostart && performer.action().state() == State::Unconfigured {
            performer.change_state(Transition::Configure).or_refuse()?;
            introduce(performer.action());
        }
        drop(setting_up);
        while !stop.is_requested() {
            let due = performer.poll(started.elapsed());
            performer.wait(due.saturating_sub(started.elapsed()).min(LONGEST_WAIT));
        }
        Ok(stop.exit())
    }
}

/// Tells of a faulty tree now, rather than in the middle of a plan. It may still be put right.
fn introduce(action: &BtAction) {
    let (node, name, file) = (action.node_name(), action.action_name(), action.bt_file());
    if let Err(faults) = action.registry().load_file(file) {
        console::report(&faults);
        log::warn!("every `{name}` will fail until {} loads", file.display());
    }
    console::note(format_args!("{node} performs `{name}` with {}", file.display()));
}
