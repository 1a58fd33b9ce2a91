//! `tickwood navigator`: Nav2's `bt_navigator`.

use anyhow::Context;
use tickwood::{Error, Registry, Value};
use tickwood_msg::Interfaces;
use tickwood_nav2::Distro;
use tickwood_nav2_ros::Stack;
use tickwood_server::{LifecycleServer, Navigator, TreeServer};
use tickwood_transport::Bus;
use tickwood_transport::lifecycle::{Bond, Transition};

use super::nav2_parameters::{Configuration, IGNORED};
use super::{Host, ServerOptions};
use crate::nodes::distro_of;
use crate::parameters::Reader;
use crate::{OrExit, Result, console};

/// Take the place of Nav2's bt_navigator, as a lifecycle node of that name
#[derive(clap::Parser, Clone, Debug, Default)]
#[command(after_help = "Example:\n  tickwood navigator --ros-args --params-file nav2_params.yaml")]
#[non_exhaustive]
pub struct NavigatorNode {
    /// Its nodes, monitors and parameters.
    #[command(flatten)]
    pub server: ServerOptions,
    /// Serve Groot2 on this port and the next, whatever the parameters say
    #[arg(long, value_name = "PORT", help_heading = "Monitoring")]
    pub groot_port: Option<u16>,
}

impl NavigatorNode {
    /// Serves until a signal comes. `add_nodes` is as for [`Run::execute`](crate::Run::execute).
    pub fn execute(&self, add_nodes: impl FnOnce(&mut Registry, &Bus)) -> Result {
        let mut joined = self.clone();
        joined.server.nodes.join_project(&[])?;
        // It has about eighty DDS endpoints, and each is visited whenever the timers run.
        joined.server.ros.saves_cpu = true;
        joined.serve(add_nodes)
    }

    fn serve(&self, add_nodes: impl FnOnce(&mut Registry, &Bus)) -> Result {
        let (host, setting_up) = self.server.start("bt_navigator", add_nodes)?;
        let no_distro = "the navigator needs `--distro humble|jazzy|kilted|lyrical`, or ROS_DISTRO";
        let distro = distro_of(&host.registry).context(no_distro).or_refuse()?;
        let (node, mut interfaces) = (&host.node, self.server.nodes.folders.open()?);
        tickwood_nav2_ros::add_layouts(&mut interfaces, distro);
        node.set_interfaces(interfaces.clone());

        let mut at_launch = Reader::new(node.parameters(), true);
        let bond_period = at_launch.seconds("bond_heartbeat_period", Bond::DEFAULT_PERIOD);
        let autostart = at_launch.flag("autostart_node", false).or_refuse()?;
        // Reading them now declares them, and refuses a faulty file at launch.
        let mut parameters = Reader::new(node.parameters(), false);
        Configuration::read(&mut parameters, distro, self).or_refuse()?;
        let entries = parameters.leftovers(&IGNORED).or_refuse()?;

        let configure = || {
            let server = self.configure(&host, distro, &interfaces, &entries);
            server.map_err(|why| Error::other(format!("{why:#}")))
        };
        let (name, bell) = (node.names().name(), &host.options.bell);
        let mut server = LifecycleServer::new(node.bus(), name, bell, configure).or_error()?;
        server.bond_period = bond_period.or_refuse()?;
        if autostart {
            server.change_state(Transition::Configure).or_refuse()?;
            server.change_state(Transition::Activate).or_refuse()?;
        }
        let state = if autostart { "is active" } else { "waits for its lifecycle manager" };
        console::note(format_args!("{name} follows {distro}, and {state}"));
        drop(setting_up);
        server.serve_until(|| host.stop.is_requested());
        Ok(host.stop.exit())
    }

    fn configure(
        &self,
        host: &Host,
        distro: Distro,
        interfaces: &Interfaces,
        entries: &[(String, Value)],
    ) -> anyhow::Result<TreeServer> {
        let mut parameters = Reader::new(host.node.parameters(), false);
        let Configuration { period, abort_on_client_loss, plugins, stack, navigators } =
            Configuration::read(&mut parameters, distro, self)?;
        let times = [
            ("bt_loop_duration", period),
            ("server_timeout", stack.server_timeout),
            ("wait_for_service_timeout", stack.wait_for_service_timeout),
        ];
        // Whole numbers, since the leaves refuse a real one without its unit.
        let times = times.map(|(key, time)| (key.to_owned(), Value::Int(time.as_millis() as i64)));
        let mut options = host.options.clone();
        (options.period, options.abort_on_client_loss) = (period, abort_on_client_loss);
        options.entries = entries.iter().cloned().chain(times).collect();

        let (bus, mut registry) = (host.node.bus(), host.registry.clone());
        self.server.nodes.loaders.register(&mut registry, &plugins)?;
        let stack = Stack::new(bus, distro, interfaces.clone(), stack);
        stack.register(&mut registry);
        let mut server = TreeServer::new(bus, options);
        for settings in navigators {
            if settings.default_tree.is_empty() {
                log::warn!(
                    "each goal of `{}` must name its tree: no parameter gives a default, \
                    and nav2_bt_navigator is not in AMENT_PREFIX_PATH",
                    settings.destination.action_name()
                );
            }
            Navigator::new(&stack, &registry, settings)?.offer(&mut server)?;
        }
        Ok(server)
    }
}
