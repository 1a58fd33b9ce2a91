//! The options of every command that joins a ROS 2 graph.

use std::time::Duration;

use tickwood_ros::{Error, Network, Node, RosArgs};

use crate::parameters::Reader;
use crate::{InterfaceFolders, OrExit, Result, Stop, console, positive_seconds};

/// Nav2's parameter for the type of `cmd_vel`. Without it, the subscribers decide.
const STAMPED: &str = "enable_stamped_cmd_vel";

/// How to join a ROS 2 graph.
#[derive(clap::Args, Clone, Debug, Default)]
#[non_exhaustive]
pub struct RosOptions {
    /// How long to wait, before exiting, for cancelled goals to end [default: 5]
    #[arg(long, value_name = "SECONDS", value_parser = positive_seconds)]
    pub cancel_timeout: Option<Duration>,

    /// What follows, up to `--`, is for ROS: -r FROM:=TO, -p NAME:=VALUE, --params-file FILE
    #[arg(long, value_name = "ARG", num_args = 0.., allow_hyphen_values = true, value_terminator = "--")]
    pub ros_args: Option<Vec<String>>,

    /// As [`Network::saves_cpu`].
    #[arg(skip)]
    pub saves_cpu: bool,
}

impl RosOptions {
    /// Joins the graph. Dropping the node cancels its goals, waits, and warns of any that remain.
    pub fn open(&self, default_name: &str, types: &InterfaceFolders) -> Result<Node> {
        let node = self.join(default_name, types, Stop::of_process()?)?;
        console::copy_log_to(node.rosout().or_error()?);
        Ok(node)
    }

    /// The same, but it leaves the process's signals and log alone. A lost network requests `stop`.
    pub fn join(&self, default_name: &str, types: &InterfaceFolders, stop: &Stop) -> Result<Node> {
        let (args, types) =
            (RosArgs::parse(self.ros_args.iter().flatten()).or_refuse()?, types.open()?);
        let mut network = Network::from_env().or_refuse()?;
        network.saves_cpu = self.saves_cpu;
        let mut node = match Node::start_on(network, default_name, &args) {
            failed @ Err(Error::Network(_)) => failed.or_error()?,
            started => started.or_refuse()?,
        };
        node.set_interfaces(types);
        stop.on_loss_of(node.link());
        node.set_cancel_timeout(self.cancel_timeout.unwrap_or(Node::DEFAULT_CANCEL_TIMEOUT));
        if node.parameters().given().contains_key(STAMPED) {
            let is_stamped =
                Reader::new(node.parameters(), true).flag(STAMPED, false).or_refuse()?;
            node.bus().set_stamped_velocity(is_stamped);
        }
        if node.clock().is_simulated() {
            console::note("use_sim_time is set: time passes only while /clock is published");
        }
        Ok(node)
    }
}
