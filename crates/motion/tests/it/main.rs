//! Tests of the public interface.

mod base;
mod config;
mod controller;
mod csv;
mod follow_path;
mod nodes;
mod plot;
mod server;
mod shapes;

use tickwood::Registry;
use tickwood::mock::{Mocks, Rig};
use tickwood_motion::{ConfigError, Mission};
use tickwood_transport::Bus;

/// A tree of `xml` whose mission nodes talk on `bus`.
fn rig(bus: &Bus, xml: &str) -> Rig {
    let mut registry = Registry::new();
    tickwood_motion::register(&mut registry, bus);
    Rig::with(registry, &Mocks::new(), xml)
}

/// Loads a mission folder that holds `files`.
fn load(files: &[(&str, impl AsRef<[u8]>)], profile: Option<&str>) -> Result<Mission, ConfigError> {
    let folder = tempfile::tempdir().unwrap();
    for (name, contents) in files {
        let file = folder.path().join(name);
        std::fs::create_dir_all(file.parent().unwrap()).unwrap();
        std::fs::write(file, contents).unwrap();
    }
    Mission::load(folder.path(), profile)
}
