//! `tickwood serve`: BehaviorTree.ROS2's `TreeExecutionServer`, and actions of any type.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, bail};
use tickwood::{Registry, Value};
use tickwood_msg::Interfaces;
use tickwood_nav2_ros::Stack;
use tickwood_server::{ExecuteTree, Library, Mapped, Mapping, TreeServer, WhenBusy};
use tickwood_transport::Bus;

use super::{CLIENT_LOSS, Host, ServerOptions};
use crate::nodes::distro_of;
use crate::parameters::Reader;
use crate::{OrExit, Result, ament, console};

/// Run a folder's trees as the goals of a ROS 2 action ask for them
#[derive(clap::Parser, Clone, Debug, Default)]
#[command(after_help = "Example:\n  tickwood serve trees --ros-args -p when_busy:=preempt")]
#[non_exhaustive]
pub struct ServeNode {
    /// Folders of tree files, beside those of the parameter `behavior_trees` [default: the project's]
    #[arg(value_name = "FOLDER")]
    pub folders: Vec<PathBuf>,
    /// Take over edits of the files, also in the tree that is running
    #[arg(long)]
    pub watch: bool,
    /// Its nodes, monitors and parameters.
    #[command(flatten)]
    pub server: ServerOptions,
    /// Serve Groot2 on this port and the next, whatever the parameters say
    #[arg(long, value_name = "PORT", help_heading = "Monitoring")]
    pub groot_port: Option<u16>,
}

impl ServeNode {
    /// Serves until a signal comes. `add_nodes` is as for [`Run::execute`](crate::Run::execute).
    pub fn execute(&self, add_nodes: impl FnOnce(&mut Registry, &Bus)) -> Result {
        let mut joined = self.clone();
        if let Some(project) = joined.server.nodes.join_project(&self.folders)? {
            joined.folders = match &self.folders[..] {
                [] => vec![project.trees],
                given => project.all_trees_at(given),
            };
        }
        let (host, setting_up) = joined.server.start("bt_action_server", add_nodes)?;
        let mut server = joined.set_up(&host, joined.server.nodes.folders.open()?).or_refuse()?;
        drop(setting_up);
        server.serve_until(|| host.stop.is_requested());
        Ok(host.stop.exit())
    }

    fn set_up(&self, host: &Host, mut interfaces: Interfaces) -> anyhow::Result<TreeServer> {
        let (node, mut registry) = (&host.node, host.registry.clone());
        let mut it = Reader::new(node.parameters(), true);
        self.server.nodes.loaders.register(&mut registry, &plugins(&mut it)?)?;
        ExecuteTree::add_layouts(&mut interfaces);
        if let Some(distro) = distro_of(&registry) {
            tickwood_nav2_ros::add_layouts(&mut interfaces, distro);
            let settings = crate::run::nav2_settings(node)?;
            Stack::new(node.bus(), distro, interfaces.clone(), settings).register(&mut registry);
        }
        node.set_interfaces(interfaces.clone());

        let mut folders = self.folders.clone();
        for name in it.texts("behavior_trees", &[])? {
            folders.push(ament::package_folder(&name).context("parameter `behavior_trees`")?);
        }
        if folders.is_empty() {
            bail!("give a FOLDER of trees, or the parameter `behavior_trees`");
        }
        let since = std::time::SystemTime::now();
        let library = Library::open(folders.clone(), registry)?;
        let ids = library.ids();
        if ids.is_empty() {
            bail!("none of the trees loads");
        }

        let name = it.text("action_name", "bt_execution")?;
        let when_busy = match it.text("when_busy", "queue")?.to_lowercase().as_str() {
            "queue" => WhenBusy::Queue,
            "reject" => WhenBusy::Reject,
            "preempt" => WhenBusy::Preempt,
            other => bail!("parameter `when_busy` is `{other}`, not queue, reject or preempt"),
        };
        let port = it.number("groot2_port", 1667, 0.0..=65_534.0)? as u16;
        let groot2 = self.server.groot2(self.groot_port.or(Some(port)));
        let mappings = it.texts("actions", &[])?.into_iter().map(|id| mapping(&mut it, &id));
        let mappings = mappings.collect::<anyhow::Result<Vec<_>>>()?;
        let mut options = host.options.clone();
        options.period =
            Duration::from_secs(1).div_f64(it.number("tick_frequency", 100, 1.0..=1000.0)?);
        if self.watch {
            options.editors = Some(super::edits::watch(host, &library, folders, since)?);
        }
        options.abort_on_client_loss = it.flag(CLIENT_LOSS, true)?;
        let timeout = it.millis("ros_plugins_timeout", 1000)?;
        options.entries = it.leftovers(&[])?;
        if it.given().any(|name| name == "ros_plugins_timeout") {
            let keys = ["server_timeout", "wait_for_service_timeout"];
            // A whole number, since the leaves refuse a real one without its unit.
            let millis = Value::Int(timeout.as_millis() as i64);
            options.entries.extend(keys.map(|key| (key.to_owned(), millis.clone())));
        }

        let mut server = TreeServer::new(node.bus(), options);
        let mut names = vec![name.clone()];
        for mapping in mappings {
            let name = mapping.name.clone();
            if names.contains(&name) {
                bail!("two actions are called `{name}`");
            }
            let action = Mapped::new(&library, when_busy.clone(), mapping, &mut interfaces);
            action
                .and_then(|it| it.offer(&mut server, groot2))
                .context(format!("action `{name}`"))?;
            names.push(name);
        }
        ExecuteTree::new(&library, when_busy).offer(&mut server, &name, groot2)?;
        console::note(format_args!("serving {} on {}", ids.join(", "), names.join(", ")));
        Ok(server)
    }
}

/// Every library in the folders of the parameter `plugins`.
fn plugins(it: &mut Reader) -> anyhow::Result<Vec<String>> {
    let mut libraries = Vec::new();
    for name in it.texts("plugins", &[])? {
        let folder = ament::package_folder(&name).context("parameter `plugins`")?;
        for file in
            folder.read_dir().with_context(|| format!("cannot list {}", folder.display()))?
        {
            let file = file?.path();
            if file.extension().is_some_and(|extension| extension == "so") {
                libraries.push(file.to_string_lossy().into_owned());
            }
        }
    }
    libraries.sort();
    Ok(libraries)
}

fn mapping(it: &mut Reader, id: &str) -> anyhow::Result<Mapping> {
    let mut mapping = Mapping { name: it.text(&format!("{id}.name"), id)?, ..Mapping::default() };
    for (key, text) in [("type", &mut mapping.ros_type), ("tree", &mut mapping.tree)] {
        *text = it.text(&format!("{id}.{key}"), "")?;
        if text.is_empty() {
            bail!("parameter `{id}.{key}` is not set");
        }
    }
    for (section, entries) in ["goal", "result", "feedback"].into_iter().zip(&mut mapping.entries) {
        let prefix = format!("{id}.{section}.");
        for name in it.given() {
            if let Some(field) = name.strip_prefix(&prefix) {
                let key = it.text(name, "")?;
                entries.insert(field.to_owned(), key.trim_matches(['{', '}']).to_owned());
            }
        }
    }
    Ok(mapping)
}
