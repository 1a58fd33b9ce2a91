//! `tickwood bt-action`: a PlanSys2 performer, as a ROS 2 lifecycle node.

mod parameters;

use std::time::{Duration, Instant};

use tickwood::Registry;
use tickwood_action::{BtAction, Performer, State, Transition};
use tickwood_ros::Parameter;
use tickwood_transport::Bus;

use crate::{OrExit, Result, ServerOptions, console};

/// The longest that a stop goes unnoticed.
const LONGEST_WAIT: Duration = Duration::from_millis(20);

/// Perform a PDDL action with a tree, as a PlanSys2 lifecycle node
#[derive(clap::Parser, Clone, Debug, Default)]
#[command(
    after_help = "Example:\n  tickwood bt-action --ros-args -r __node:=mover -p action_name:=move -p bt_xml_file:=move.xml"
)]
#[non_exhaustive]
pub struct BtActionNode {
    /// Its nodes, monitors and parameters.
    #[command(flatten)]
    pub server: ServerOptions,
}

impl BtActionNode {
    /// Serves until a signal comes. `add_nodes` is as for [`Run::execute`](crate::Run::execute).
    pub fn execute(&self, add_nodes: impl FnOnce(&mut Registry, &Bus)) -> Result {
        let mut server = self.server.clone();
        server.nodes.join_project(&[])?;
        // The node outlives the performer, to send its last words and see its goals end.
        let (host, setting_up) = server.start("bt_action", add_nodes)?;
        let (node, stop) = (&host.node, host.stop);
        let mut action = BtAction::new(node.names().name());
        action.registry_mut().clone_from(&host.registry);
        action.loaders = server.nodes.loaders;
        (action.clock, action.builder) = (host.options.clock.clone(), host.options.builder.clone());
        action.give_way_when(|| stop.is_requested());
        let mut performer = Performer::new(action, node.bus()).or_error()?;

        let autostart =
            Parameter::new("autostart", true).description("Configure at launch").read_only();
        let autostart = node.parameters().declare(autostart).or_refuse()? == true.into();
        parameters::declare(node.parameters(), performer.inbox()).or_refuse()?;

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
