//! A ROS 2 node: its bus, clock and parameters, and how it leaves.

use std::sync::Arc;
use std::time::{Duration, Instant};

use tickwood_msg::Interfaces;
use tickwood_transport::action::Unconfirmed;
use tickwood_transport::{Bus, Guard, Peer, Qos, msgs};

use crate::dds::Dds;
use crate::transport::DdsTransport;
use crate::{
    Error, Names, Network, Parameter, Parameters, RosArgs, RosClock, Rosout, lock, parameters,
};

/// A node in a ROS 2 graph.
///
/// Dropping it, in a panic too, cancels every goal that was sent through its [`bus`](Self::bus)
/// and waits for the goals to end. So declare it before the trees and servers that use it.
///
/// ```no_run
/// use tickwood_ros::{Node, RosArgs};
/// use tickwood_transport::{Qos, msgs::Text};
///
/// let node = Node::start("greeter", &RosArgs::parse(["-r", "__ns:=/robot1"])?)?;
/// let chatter = node.bus().publisher("chatter", Qos::DEFAULT)?;
/// chatter.publish(&Text { data: "hello".into() })?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Node {
    dds: Arc<Dds>,
    bus: Bus,
    names: Names,
    clock: RosClock,
    parameters: Parameters,
    guards: Vec<Guard>,
    /// `None` once the node has left.
    patience: Option<Duration>,
}

impl Node {
    /// How long a node that leaves waits for its cancelled goals to end, unless told otherwise.
    pub const DEFAULT_CANCEL_TIMEOUT: Duration = Duration::from_secs(5);

    /// Joins the network that the environment describes. It waits for no peer.
    pub fn start(default_name: &str, args: &RosArgs) -> Result<Self, Error> {
        Self::start_on(Network::from_env()?, default_name, args)
    }

    /// Joins `network`.
    pub fn start_on(network: Network, default_name: &str, args: &RosArgs) -> Result<Self, Error> {
        let names = args.names(default_name)?;
        let parameters = Parameters::new(args.parameters(&names));
        let use_sim_time = Parameter::new("use_sim_time", false).description("Follow /clock");
        let clock = RosClock::new(parameters.declare(use_sim_time.read_only())? == true.into());
        let dds = Dds::start(names.clone(), network)?;
        let transport =
            DdsTransport { dds: dds.clone(), names: names.clone(), clock: clock.clone() };
        let bus = Bus::new(Arc::new(transport));
        let patience = Some(Self::DEFAULT_CANCEL_TIMEOUT);
        let mut node = Self { dds, bus, names, clock, parameters, guards: Vec::new(), patience };

        node.guards = parameters::serve(&node.parameters, &node.bus, node.names.full_name())?;
        if node.clock.is_simulated() {
            let clock = node.clock.clone();
            let hear = move |message: msgs::Clock| clock.hear(message.clock.into());
            node.guards.push(node.bus.subscribe("/clock", Qos::BEST_EFFORT, hear)?);
        }
        Ok(node)
    }

    /// Makes publishers, subscribers, clients and servers, under the node's names and remappings.
    pub fn bus(&self) -> &Bus {
        &self.bus
    }

    /// The node's name and namespace.
    pub fn names(&self) -> &Names {
        &self.names
    }

    /// The network that the node has joined.
    pub fn network(&self) -> &Network {
        &self.dds.network
    }

    /// The clock for the node's trees.
    pub fn clock(&self) -> RosClock {
        self.clock.clone()
    }

    /// The parameters that the node serves.
    pub fn parameters(&self) -> &Parameters {
        &self.parameters
    }

    /// A way to publish the program's log on `/rosout`.
    pub fn rosout(&self) -> Result<Rosout, Error> {
        Ok(Rosout::new(&self.bus, &self.names)?)
    }

    /// Sets where later endpoints look up their types, to announce their hashes. At first that is
    /// `AMENT_PREFIX_PATH` and the built-in types.
    pub fn set_interfaces(&self, interfaces: Interfaces) {
        *lock(&self.dds.interfaces) = interfaces;
    }

    /// Leaves all requests to the node's services waiting until the guard is dropped, so that a
    /// node that is still setting itself up gives no answer that it would take back.
    pub fn hold_requests(&self) -> Guard {
        let dds = self.dds.clone();
        dds.hold_requests(true);
        Guard::new(move || dds.hold_requests(false))
    }

    /// The node's own link to the network. If that is gone, it is for good: the node has logged
    /// why, nothing can be sent any more, and the program should end with an error.
    pub fn link(&self) -> &Peer {
        &self.dds.link
    }

    /// How many messages were dropped as malformed or undeliverable.
    pub fn dropped_messages(&self) -> u64 {
        self.dds.drops.count()
    }

    /// Sets how long, in real time, leaving may take.
    pub fn set_cancel_timeout(&mut self, timeout: Duration) {
        self.patience = Some(timeout);
    }

    /// Does what dropping the node does, and returns the goals that may still be running instead
    /// of logging them.
    #[must_use = "a robot may still be moving"]
    pub fn shutdown(mut self) -> Vec<Unconfirmed> {
        self.leave()
    }

    fn leave(&mut self) -> Vec<Unconfirmed> {
        let Some(patience) = self.patience.take() else { return Vec::new() };
        let started = Instant::now();
        let unconfirmed = self.bus.drain(patience);
        self.guards.clear();
        self.dds.stop(patience.saturating_sub(started.elapsed()));
        if let count @ 1.. = self.dropped_messages() {
            log::warn!("messages dropped in all: {count}");
        }
        unconfirmed
    }
}

impl Drop for Node {
    fn drop(&mut self) {
        for goal in self.leave() {
            log::warn!(
                "{goal} may still be running: its server did not confirm that it has stopped"
            );
        }
    }
}
