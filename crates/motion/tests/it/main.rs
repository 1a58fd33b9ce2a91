//! Tests of the public interface.

mod base;
mod config;
mod controller;
mod csv;
mod shapes;

use tickwood_motion::{ConfigError, Mission};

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
