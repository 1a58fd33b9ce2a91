//! The options that name the ROS 2 release, and declare leaves without compiling.

use std::collections::HashMap;
use std::path::PathBuf;

use anyhow::anyhow;
use tickwood::Registry;
use tickwood_msg::{Declarations, Interfaces};
use tickwood_transport::Bus;

use crate::distro::DistroOption;
use crate::exit::{CommandResult, OrExit};

#[derive(clap::Args)]
pub(crate) struct DeclaredLeaves {
    /// Add the ROS 2 actions, services and topics that this file declares as leaves; may repeat
    #[arg(long, value_name = "FILE.yaml")]
    ros_nodes: Vec<PathBuf>,
    #[command(flatten)]
    folders: InterfaceFolders,
    #[command(flatten)]
    release: DistroOption,
}

#[derive(clap::Args)]
pub(crate) struct InterfaceFolders {
    /// Look for PKG/{msg,srv,action}/ here, before AMENT_PREFIX_PATH; may repeat
    #[arg(long, value_name = "DIR")]
    interfaces: Vec<PathBuf>,
}

impl InterfaceFolders {
    pub(crate) fn open(&self) -> CommandResult<Interfaces> {
        if let Some(missing) = self.interfaces.iter().find(|folder| !folder.is_dir()) {
            return Err(anyhow!("--interfaces {}: no such folder", missing.display())).or_refuse();
        }
        Ok(Interfaces::new(self.interfaces.clone()).with_ament_prefix_path())
    }
}

impl DeclaredLeaves {
    pub(crate) fn files(&self) -> &[PathBuf] {
        &self.ros_nodes
    }

    pub(crate) fn register(&self, registry: &mut Registry, bus: &Bus) -> CommandResult<()> {
        tickwood_nav2::choose_distro(registry, self.release.distro);
        let (mut interfaces, mut file_of) = (self.folders.open()?, HashMap::new());
        for file in &self.ros_nodes {
            let declared = Declarations::from_file(file, &mut interfaces).or_refuse()?;
            for id in declared.ids() {
                if let Some(other) = file_of.insert(id.to_owned(), file.display()) {
                    return Err(anyhow!("{}: `{id}` is declared in {other} too", file.display()))
                        .or_refuse();
                }
            }
            declared.register(registry, bus);
        }
        Ok(())
    }
}
