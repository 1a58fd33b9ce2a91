//! Which nodes a tree may use.

use std::collections::HashMap;
use std::path::PathBuf;

use anyhow::anyhow;
use tickwood::xml::NodeModel;
use tickwood::{Definition, Registry};
use tickwood_msg::{Declarations, Interfaces};
use tickwood_nav2::Distro;
use tickwood_nav2_ros::{Settings, Stack};
use tickwood_plugin::Loaders;
use tickwood_transport::Bus;

use crate::{OrExit, ProjectOption, Result};

/// The nodes beside the built-in ones, Nav2's and the mission nodes.
#[derive(clap::Args, Clone, Debug, Default)]
#[non_exhaustive]
pub struct Nodes {
    /// Load leaves from this shared library: a path, or NAME for libNAME.so; may repeat
    #[arg(long, value_name = "NAME")]
    pub plugin: Vec<String>,
    /// For the plugins that are not shared libraries.
    #[arg(skip)]
    pub loaders: Loaders,
    /// Add the ROS 2 actions, services and topics that this file declares as leaves; may repeat
    #[arg(long, value_name = "FILE.yaml")]
    pub ros_nodes: Vec<PathBuf>,
    /// Where their types are.
    #[command(flatten)]
    pub folders: InterfaceFolders,
    /// Whose rules Nav2's nodes follow.
    #[command(flatten)]
    pub release: DistroOption,
    /// The project that [adds](Self::join_project) to these.
    #[command(flatten)]
    pub project_file: ProjectOption,
}

/// The option that names the ROS 2 release.
#[derive(clap::Args, Clone, Debug, Default)]
pub struct DistroOption {
    /// Use Nav2's nodes of this release: humble, jazzy, kilted or lyrical [default: ROS_DISTRO]
    #[arg(long, value_name = "NAME")]
    pub distro: Option<Distro>,
}

/// The option that names the folders of ROS 2 types.
#[derive(clap::Args, Clone, Debug, Default)]
pub struct InterfaceFolders {
    /// Look for PKG/{msg,srv,action}/ here, before AMENT_PREFIX_PATH; may repeat
    #[arg(long, value_name = "DIR")]
    pub interfaces: Vec<PathBuf>,
}

impl InterfaceFolders {
    /// Their types, and those of `AMENT_PREFIX_PATH`.
    pub fn open(&self) -> Result<Interfaces> {
        if let Some(missing) = self.interfaces.iter().find(|folder| !folder.is_dir()) {
            return Err(anyhow!("--interfaces {}: no such folder", missing.display())).or_refuse();
        }
        Ok(Interfaces::new(self.interfaces.clone()).with_ament_prefix_path())
    }
}

impl Nodes {
    /// All nodes. The ROS leaves among them reach no robot.
    pub fn registry(&self) -> Result<Registry> {
        self.registry_on(&Bus::local())
    }

    /// All nodes, with ROS leaves that talk over `bus`.
    pub fn registry_on(&self, bus: &Bus) -> Result<Registry> {
        let mut registry = Registry::new();
        tickwood_nav2::register(&mut registry);
        tickwood_motion::register(&mut registry, bus);
        tickwood_plan::register(&mut registry, bus);
        self.loaders.register(&mut registry, &self.plugin).or_refuse()?;
        tickwood_nav2::choose_distro(&mut registry, self.release.distro);
        let (mut interfaces, mut file_of) = (self.folders.open()?, HashMap::new());
        for file in &self.ros_nodes {
            let declared = Declarations::from_file(file, &mut interfaces).or_refuse()?;
            for id in declared.ids() {
                if let Some(other) = file_of.insert(id.to_owned(), file.display()) {
                    return Err(anyhow!("{}: `{id}` is declared in {other} too", file.display()))
                        .or_refuse();
                }
            }
            declared.register(&mut registry, bus);
        }
        if let Some(distro) = distro_of(&registry) {
            Stack::new(bus, distro, interfaces, Settings::default()).register(&mut registry);
        }
        Ok(registry)
    }
}

/// The models of `registry`, with only the nodes and ports that its Nav2 release has.
pub fn release_models(registry: &Registry) -> Vec<NodeModel> {
    let distro = distro_of(registry).unwrap_or(Distro::Lyrical);
    registry.models().filter_map(|model| distro.model(model)).collect()
}

/// The mission nodes that share their ID with one of Nav2's in `registry`. A tree may use either.
pub fn hidden_models(registry: &Registry) -> Vec<NodeModel> {
    let mut mission = Registry::empty();
    tickwood_motion::register(&mut mission, &Bus::local());
    let is_hidden = |id: &str| registry.get(id).is_some_and(Definition::is_giving_way);
    mission.models().filter(|model| is_hidden(&model.id)).collect()
}

/// The release that was chosen for `registry`, if it is a known one.
pub(crate) fn distro_of(registry: &Registry) -> Option<Distro> {
    registry.distro()?.parse().ok()
}
