//! `tickwood pursuit`: the `follow_path` server as a ROS 2 node.

use std::path::PathBuf;
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use tickwood::Clock;
use tickwood_motion::{
    GoalEnd, GoalReport, Mission, ParameterError, ParameterValue as Setting, PursuitParameters,
    PursuitServer, SimulatedBase,
};
use tickwood_ros::{Parameter, ParameterValue, Parameters};

use crate::exit::{CommandResult, Exit, OrExit};
use crate::interrupt::Interrupt;
use crate::output;
use crate::ros::RosOptions;

/// A long control period must not delay the stop that a signal asks for.
const LONGEST_SLEEP: Duration = Duration::from_millis(10);

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The mission's folder, with its paths and parameters
    folder: PathBuf,
    /// Add a simulated base, which also publishes /start
    #[arg(long)]
    simulate: bool,
    /// The folder's configuration profile [default: real]
    #[arg(long, value_name = "NAME")]
    profile: Option<String>,
    #[command(flatten, next_help_heading = "ROS 2")]
    ros: RosOptions,
}

pub(crate) fn execute(args: Args) -> CommandResult {
    let mut mission = Mission::load(&args.folder, args.profile.as_deref()).or_refuse()?;
    let interrupt = Interrupt::catch()?;
    // Dropped last, so that the server's zero velocity and aborted goal still go out.
    let node = args.ros.open("simple_pure_pursuit")?;
    for (name, value) in node.parameters().undeclared() {
        if mission.pursuit.get(name).is_some() {
            mission.set_pursuit_parameter(&args.folder, name, &setting(value)).or_refuse()?;
        } else if let Err(unknown) = mission.pursuit.set(name, &setting(value)) {
            log::warn!("{unknown}");
        }
    }
    mission.warnings.iter().for_each(|warning| log::warn!("{warning}"));
    let changes = declare(node.parameters(), &mission.pursuit)?;
    let base = args.simulate.then(|| SimulatedBase::new(node.bus(), &mission));
    let mut base = base.transpose().or_refuse()?;
    let mut server = PursuitServer::new(node.bus(), &mission).or_refuse()?;
    let (name, domain) = (node.names().full_name(), node.network().domain);
    output::note(format_args!("{name} is serving on domain {domain}; Ctrl-C stops it"));

    let (clock, period) = (node.clock(), mission.pursuit.control_period());
    let mut due = clock.now();
    while !interrupt.is_raised() {
        let rest = clock.approach(due);
        if !rest.is_zero() {
            std::thread::sleep(rest.min(LONGEST_SLEEP));
            continue;
        }
        let now = clock.now();
        // Periods that were missed are not made up for.
        due = if due + period > now { due + period } else { now + period };
        for (name, value) in changes.try_iter() {
            server.set_parameter(name, &value).or_error()?;
        }
        base.iter_mut().for_each(|base| base.step(now));
        server.step(now).iter().for_each(announce);
    }
    Ok(Exit::Interrupted)
}

/// Serves the parameters, and returns the changes that peers make.
fn declare(
    served: &Parameters,
    pursuit: &PursuitParameters,
) -> CommandResult<Receiver<(&'static str, Setting)>> {
    let (sender, changes) = mpsc::channel();
    for (name, value) in pursuit.all() {
        let parameter = Parameter::new(name, parameter_value(value));
        let parameter = if PursuitParameters::RUN_TIME.contains(&name) {
            let sender = sender.clone();
            let check = move |value: &ParameterValue| {
                let set = PursuitParameters::default().set(name, &setting(value));
                set.map_err(|error| match error {
                    ParameterError::Invalid { expected, .. } => format!("it must be {expected}"),
                    error => error.to_string(),
                })
            };
            parameter.check(check).on_change(move |value| drop(sender.send((name, setting(value)))))
        } else {
            parameter.read_only()
        };
        served.declare(parameter).or_refuse()?;
    }
    Ok(changes)
}

fn setting(value: &ParameterValue) -> Setting {
    (value.as_bool().map(Setting::Bool))
        .or_else(|| value.as_f64().map(Setting::Number))
        .or_else(|| value.as_strings().map(|items| Setting::List(items.to_vec())))
        .unwrap_or_else(|| Setting::Text(value.to_string()))
}

fn parameter_value(setting: Setting) -> ParameterValue {
    match setting {
        Setting::Bool(flag) => flag.into(),
        Setting::Number(number) => number.into(),
        Setting::List(items) => items.into(),
        text => text.to_string().into(),
    }
}

/// The server itself warns of the goals that it rejects or aborts.
fn announce(GoalReport { path, duration, end, .. }: &GoalReport) {
    if matches!(end, GoalEnd::Arrived | GoalEnd::Cancelled) {
        output::announce(format_args!("path {path}: {end} after {:.2} s", duration.as_secs_f64()));
    }
}
