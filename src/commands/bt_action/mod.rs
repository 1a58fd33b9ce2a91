//! `tickwood bt-action`: a PlanSys2 performer, as a ROS 2 lifecycle node.

mod parameters;

use std::sync::Arc;
use std::time::{Duration, Instant};

use tickwood_action::{BtAction, Performer, State, Transition};
use tickwood_ros::Parameter;

use crate::declared::DeclaredLeaves;
use crate::exit::{CommandResult, OrExit};
use crate::interrupt::{Interrupt, StallOptions};
use crate::ros::RosOptions;
use crate::{load, output};

/// The longest that an interrupt goes unnoticed.
const LONGEST_WAIT: Duration = Duration::from_millis(20);

#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  tickwood bt-action --ros-args -r __node:=mover -p action_name:=move -p bt_xml_file:=move.xml"
)]
pub(crate) struct Args {
    #[command(flatten)]
    declared: DeclaredLeaves,
    #[command(flatten)]
    stall: StallOptions,
    #[command(flatten)]
    ros: RosOptions,
}

pub(crate) fn execute(args: Args) -> CommandResult {
    let interrupt = Interrupt::catch()?;
    // The node outlives the performer, to send its last words and see its goals end.
    let node = args.ros.open("bt_action")?;
    let setting_up = node.hold_requests();
    let _watchdog = interrupt.guard(node.bus(), &args.stall, false)?;
    let mut action = BtAction::new(node.names().name());
    *action.registry_mut() = load::registry();
    tickwood_motion::register(action.registry_mut(), node.bus());
    args.declared.register(action.registry_mut(), node.bus())?;
    action.set_loaders(load::loaders());
    let signal = interrupt.clone();
    action.give_way_when(move || signal.is_raised());
    let stop = interrupt.0;
    action.on_new_tree(|tree| stop.watch(tree));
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
    while !interrupt.is_raised() {
        let due = performer.poll(started.elapsed());
        performer.wait(due.saturating_sub(started.elapsed()).min(LONGEST_WAIT));
    }
    Ok(interrupt.exit())
}

/// Tells of a faulty tree now, rather than in the middle of a plan. It may still be put right.
fn introduce(action: &BtAction) {
    let (node, name, file) = (action.node_name(), action.action_name(), action.bt_file());
    if let Err(faults) = action.registry().load_file(file) {
        output::report(&faults);
        log::warn!("every `{name}` will fail until {} loads", file.display());
    }
    output::note(format_args!("{node} performs `{name}` with {}", file.display()));
}
