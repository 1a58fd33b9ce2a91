//! `tickwood pursuit`: the `follow_path` server as a ROS 2 node.

use std::path::PathBuf;
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use tickwood::Clock;
use tickwood_motion::{
    GoalEnd, GoalReport, Mission, ParameterError, PursuitParameters, PursuitServer, SimulatedBase,
};
use tickwood_ros::{Parameter, ParameterValue, Parameters};

use crate::{InterfaceFolders, OrExit, Result, RosOptions, Stop, console};

/// A long control period must not delay the stop that a signal asks for.
const LONGEST_SLEEP: Duration = Duration::from_millis(10);

/// Serve the follow_path action as a ROS 2 node
#[derive(clap::Args, Clone, Debug, Default)]
#[non_exhaustive]
pub struct PursuitNode {
    /// The mission's folder, with its paths and parameters
    pub folder: PathBuf,
    /// Add a simulated base, which also publishes /start
    #[arg(long)]
    pub simulate: bool,
    /// The folder's configuration profile [default: real]
    #[arg(long, value_name = "NAME")]
    pub profile: Option<String>,
    /// How to join the graph, and the parameters.
    #[command(flatten, next_help_heading = "ROS 2")]
    pub ros: RosOptions,
}

impl PursuitNode {
    /// Serves until a signal comes.
    pub fn execute(&self) -> Result {
        let stop = Stop::of_process()?;
        // Dropped last, so that the server's zero velocity and aborted goal still go out.
        let node = self.ros.open("simple_pure_pursuit", &InterfaceFolders::default())?;
        let setting_up = node.hold_requests();
        let mission =
            Mission::load_in(node.names().namespace(), &self.folder, self.profile.as_deref());
        let mut mission = mission.or_refuse()?;
        for (name, value) in node.parameters().undeclared() {
            if mission.pursuit.get(name).is_some() {
                mission.set_pursuit_parameter(&self.folder, name, value).or_refuse()?;
            } else if let Err(unknown) = mission.pursuit.set(name, value) {
                log::warn!("{unknown}");
            }
        }
        mission.warnings.iter().for_each(|warning| log::warn!("{warning}"));
        mission.choose_velocity_type(node.bus());
        let changes = declare(node.parameters(), &mission.pursuit)?;
        let base = self.simulate.then(|| SimulatedBase::new(node.bus(), &mission));
        let mut base = base.transpose().or_refuse()?;
        let mut server = PursuitServer::new(node.bus(), &mission).or_refuse()?;
        drop(setting_up);
        let (name, domain) = (node.names().full_name(), node.network().domain);
        console::note(format_args!("{name} is serving on domain {domain}; Ctrl-C stops it"));

        let (clock, period) = (node.clock(), mission.pursuit.control_period());
        let mut due = clock.now();
        while !stop.is_requested() {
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
        Ok(stop.exit())
    }
}

/// Serves the parameters, and returns the changes that peers make.
fn declare(
    served: &Parameters,
    pursuit: &PursuitParameters,
) -> Result<Receiver<(&'static str, ParameterValue)>> {
    let (sender, changes) = mpsc::channel();
    for (name, value) in pursuit.all() {
        let parameter = Parameter::new(name, value);
        let parameter = if PursuitParameters::RUN_TIME.contains(&name) {
            let sender = sender.clone();
            let check = move |value: &ParameterValue| {
                let set = PursuitParameters::default().set(name, value);
                set.map_err(|error| match error {
                    ParameterError::Invalid { expected, .. } => format!("it must be {expected}"),
                    error => error.to_string(),
                })
            };
            parameter.check(check).on_change(move |value| drop(sender.send((name, value.clone()))))
        } else {
            parameter.read_only()
        };
        served.declare(parameter).or_refuse()?;
    }
    Ok(changes)
}

/// The server itself warns of the goals that it rejects or aborts.
fn announce(GoalReport { path, duration, end, .. }: &GoalReport) {
    if matches!(end, GoalEnd::Arrived | GoalEnd::Cancelled) {
        console::announce(format_args!("path {path}: {end} after {:.2} s", duration.as_secs_f64()));
    }
}
