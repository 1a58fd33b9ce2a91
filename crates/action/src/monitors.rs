//! The logs and the Groot2 server of an activation. They close with its tree.

use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tickwood::Tree;
use tickwood_monitor::{Groot2Server, Logger};

use crate::{Error, Settings};

const BTLOG: &str = "btlog";
const TRACE: &str = "json";

#[derive(Default)]
pub(crate) struct Monitors {
    /// Reasons for which a Groot2 breakpoint lets the tick go on.
    pub(crate) give_way: Vec<Arc<dyn Fn() -> bool + Send + Sync>>,
    /// The second in which the last logs were named, and how many names it has given.
    stamp: String,
    taken: u32,
}

impl Monitors {
    pub(crate) fn attach(
        &mut self,
        tree: &mut Tree,
        node_name: &str,
        settings: &Settings,
    ) -> Result<(), Error> {
        // The port comes first, so that a busy one leaves no empty logs behind.
        match settings.server_port {
            _ if !settings.enable_groot_monitoring => {}
            Some(port) => {
                let reasons = self.give_way.clone();
                let server = Groot2Server::bind(SocketAddr::new(settings.server_address, port))?;
                server.give_way_when(move || reasons.iter().any(|holds| holds())).attach(tree)?;
            }
            None => log::warn!("Groot2 is not served, because `server_port` is not set"),
        }
        let wanted = [(settings.bt_file_logging, BTLOG), (settings.bt_minitrace_logging, TRACE)];
        let extensions: Vec<_> =
            wanted.into_iter().filter_map(|(on, extension)| on.then_some(extension)).collect();
        if !extensions.is_empty() {
            let folder = settings.bt_log_directory.join(node_name);
            std::fs::create_dir_all(&folder)
                .map_err(|cause| Error::LogFolder { path: folder.clone(), cause })?;
            let stem = self.unused_stem(&folder);
            for path in extensions.into_iter().map(|extension| stem.with_extension(extension)) {
                Logger::new_file(&path)?.attach(tree)?;
                log::info!("logging to {}", path.display());
            }
        }
        Ok(())
    }

    /// PlanSys2's name, with a counter for further activations within the same second.
    fn unused_stem(&mut self, folder: &Path) -> PathBuf {
        let stamp = chrono::Local::now().format("bt_trace_%Y_%m_%d__%H_%M_%S").to_string();
        if stamp != self.stamp {
            (self.stamp, self.taken) = (stamp, 0);
        }
        loop {
            let stem = folder.join(match self.taken {
                0 => self.stamp.clone(),
                taken => format!("{}_{taken:04}", self.stamp),
            });
            self.taken += 1;
            if [BTLOG, TRACE]
                .iter()
                .all(|extension| stem.with_extension(extension).symlink_metadata().is_err())
            {
                return stem;
            }
        }
    }
}
