//! The options of every command that joins a ROS 2 graph.

use std::time::Duration;

use tickwood_ros::{Error, Node, Parameter, RosArgs};

use crate::exit::{CommandResult, OrExit};
use crate::interrupt::Interrupt;
use crate::{options, output};

/// Nav2's parameter for the type of `cmd_vel`. Without it, the subscribers decide.
const STAMPED: &str = "enable_stamped_cmd_vel";

#[derive(clap::Args)]
pub(crate) struct RosOptions {
    /// How long to wait, before exiting, for cancelled goals to end [default: 5]
    #[arg(long, value_name = "SECONDS", value_parser = options::positive_seconds)]
    cancel_timeout: Option<Duration>,

    /// What follows, up to `--`, is for ROS: -r FROM:=TO, -p NAME:=VALUE, --params-file FILE
    #[arg(long, value_name = "ARG", num_args = 0.., allow_hyphen_values = true, value_terminator = "--")]
    ros_args: Option<Vec<String>>,
}

impl RosOptions {
    /// Reads `--ros-args` without touching the network.
    pub(crate) fn parse(&self) -> CommandResult<RosArgs> {
        RosArgs::parse(self.ros_args.iter().flatten()).or_refuse()
    }

    /// Joins the graph. Dropping the node cancels its goals, waits, and warns of any that remain.
    pub(crate) fn open(&self, default_name: &str) -> CommandResult<Node> {
        let mut node = match Node::start(default_name, &self.parse()?) {
            failed @ Err(Error::Network(_)) => failed.or_error()?,
            started => started.or_refuse()?,
        };
        Interrupt::catch()?.0.on_loss_of(node.link());
        output::copy_log_to(node.rosout().or_error()?);
        node.set_cancel_timeout(self.cancel_timeout.unwrap_or(Node::DEFAULT_CANCEL_TIMEOUT));
        if node.parameters().given().contains_key(STAMPED) {
            let parameter = Parameter::new(STAMPED, false).read_only();
            let is_stamped = node.parameters().declare(parameter).or_refuse()? == true.into();
            node.bus().set_stamped_velocity(is_stamped);
        }
        if node.clock().is_simulated() {
            output::note("use_sim_time is set: time passes only while /clock is published");
        }
        Ok(node)
    }
}
