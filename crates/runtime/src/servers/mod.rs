//! The commands that stay up and run a tree for each goal.

mod edits;
mod nav2_parameters;
mod navigator;
mod serve;

use std::net::SocketAddr;
use std::sync::Arc;

use anyhow::Context;
pub use navigator::NavigatorNode;
pub use serve::ServeNode;
use tickwood::Registry;
use tickwood_ros::Node;
use tickwood_server::Options;
use tickwood_transport::{Bus, Guard};

use crate::{
    Nodes, OrExit, Result, RosOptions, Series, SeriesOptions, StallOptions, Stop, Watching,
};

/// The parameter that says whether a goal ends with its client.
const CLIENT_LOSS: &str = "abort_on_client_loss";

/// The options that `navigator`, `serve` and `bt-action` share.
#[derive(clap::Args, Clone, Debug, Default)]
#[non_exhaustive]
pub struct ServerOptions {
    /// The nodes that the trees may use.
    #[command(flatten)]
    pub nodes: Nodes,
    /// When to stop the robot without the tree.
    #[command(flatten)]
    pub stall: StallOptions,
    /// How to join the graph, and the parameters.
    #[command(flatten)]
    pub ros: RosOptions,
    /// What to keep of each tree.
    #[command(flatten)]
    pub monitoring: SeriesOptions,
}

/// What a server needs of its process. It must outlive the server, to see its goals end.
pub(crate) struct Host {
    pub(crate) stop: &'static Stop,
    pub(crate) registry: Registry,
    pub(crate) options: Options,
    series: Arc<Series>,
    _watchdog: Watching,
    pub(crate) node: Node,
}

impl ServerOptions {
    /// Joins the graph. Requests wait until the guard is dropped.
    pub(crate) fn start(
        &self,
        name: &str,
        add_nodes: impl FnOnce(&mut Registry, &Bus),
    ) -> Result<(Host, Guard)> {
        let (stop, series) = (Stop::of_process()?, self.monitoring.open(false)?);
        let node = self.ros.open(name, &self.nodes.folders)?;
        let setting_up = node.hold_requests();
        let _watchdog = self.stall.guard(node.bus(), false)?;
        let mut registry = self.nodes.registry_on(node.bus())?;
        add_nodes(&mut registry, node.bus());

        let mut options = Options::default();
        options.clock = Arc::new(node.clock());
        options.builder = series.builder(None, |tree| {
            stop.watch(tree);
            Ok(())
        });
        let bell = options.bell.clone();
        let ring = move || {
            stop.wait();
            bell.ring();
        };
        let ringer = std::thread::Builder::new().name("stop".into()).spawn(ring);
        ringer.context("cannot start a thread").or_error()?;
        Ok((Host { stop, registry, options, series, _watchdog, node }, setting_up))
    }

    /// Where to serve Groot2. Port 0 turns it off.
    fn groot2(&self, port: Option<u16>) -> Option<SocketAddr> {
        let port = port.filter(|port| *port != 0);
        port.map(|port| SocketAddr::new(self.monitoring.reach.bind, port))
    }
}
