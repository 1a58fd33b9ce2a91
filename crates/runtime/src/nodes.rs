//! Which nodes a tree may use.

use std::collections::HashMap;
use std::path::PathBuf;

use tickwood::xml::{Folder, NodeModel};
use tickwood::{Definition, Document, Registry};
use tickwood_msg::{Declarations, Interfaces};
use tickwood_nav2::Distro;
use tickwood_nav2_ros::{Settings, Stack};
use tickwood_plugin::Loaders;
use tickwood_transport::Bus;

use crate::{Failure, OrExit, ProjectOption, Result};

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
            return Err(Failure::refusal(format!(
                "--interfaces {}: no such folder",
                missing.display()
            )));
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
                    let why = format!("{}: `{id}` is declared in {other} too", file.display());
                    return Err(Failure::refusal(why));
                }
            }
            declared.register(&mut registry, bus);
        }
        if let Some(distro) = distro_of(&registry) {
            Stack::new(bus, distro, interfaces, Settings::default()).register(&mut registry);
        }
        Ok(registry)
    }

    /// The models of all nodes, with only the nodes and ports that the Nav2 release has. Groot2 knows
    /// BehaviorTree.CPP's `built_in` ones already.
    pub fn models(&self, built_in: bool) -> Result<Vec<NodeModel>> {
        let (engine, mut models) = (Registry::new(), release_models(&self.registry()?));
        // Those that give way are our own additions.
        models.retain(|it| built_in || engine.get(&it.id).is_none_or(Definition::is_giving_way));
        Ok(models)
    }

    /// The models of every node that the tree files and folders at `paths` may use, their own included.
    /// With no paths, those are the project's.
    pub fn models_for(mut self, mut paths: Vec<PathBuf>) -> Result<Vec<NodeModel>> {
        if let Some(project) = self.join_project(&paths)? {
            paths.extend(paths.is_empty().then(|| project.path.clone()));
            paths = [project.all_trees_at(&paths), project.models].concat();
        }
        let (registry, mut mission) = (self.registry()?, Registry::empty());
        let mut models = release_models(&registry);
        // Where a mission node shares its ID with one of Nav2's, a tree may use either.
        tickwood_motion::register(&mut mission, &Bus::local());
        models.extend(
            mission
                .models()
                .filter(|it| registry.get(&it.id).is_some_and(Definition::is_giving_way)),
        );
        for path in &paths {
            // A tree that is being edited may be broken, and its models still count.
            let documents = match path.is_dir() {
                true => Folder::open_all(&[path]).or_refuse()?.documents(),
                false => vec![(Document::from_file(path).or_refuse()?, Default::default())],
            };
            models.extend(documents.iter().flat_map(|(it, _)| it.models()).cloned());
        }
        Ok(models)
    }
}

fn release_models(registry: &Registry) -> Vec<NodeModel> {
    let distro = distro_of(registry).unwrap_or(Distro::Lyrical);
    registry.models().filter_map(|model| distro.model(model)).collect()
}

/// The release that was chosen for `registry`, if it is a known one.
pub(crate) fn distro_of(registry: &Registry) -> Option<Distro> {
    registry.distro()?.parse().ok()
}
