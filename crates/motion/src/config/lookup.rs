//! Finds a mission's YAML files as people name them: `.yaml` or `.yml`, in any letter case.
//! A file that is overlooked would take its speed limit with it.

use std::path::{Path, PathBuf};

use super::error::{ConfigError, Place, Problem};

/// The folder `name` in `parent`, which need not exist.
pub(super) fn folder(parent: &Path, name: &str) -> Result<PathBuf, ConfigError> {
    find(parent, &[name.to_owned()], Path::is_dir)
}

/// The YAML file `stem` in `parent`, which need not exist.
pub(super) fn yaml(parent: &Path, stem: &str) -> Result<PathBuf, ConfigError> {
    find(parent, &[format!("{stem}.yaml"), format!("{stem}.yml")], |_| true)
}

fn find(parent: &Path, names: &[String], fits: fn(&Path) -> bool) -> Result<PathBuf, ConfigError> {
    // If the folder cannot be listed, opening the usual name reports why.
    let entries = parent.read_dir().into_iter().flatten().flatten();
    let mut found: Vec<PathBuf> = entries
        .filter(|entry| names.iter().any(|name| entry.file_name().eq_ignore_ascii_case(name)))
        .map(|entry| entry.path())
        .filter(|path| fits(path))
        .collect();
    found.sort();
    match &found[..] {
        [] => Ok(parent.join(&names[0])),
        [only] => Ok(only.clone()),
        [one, other, ..] => Err(Place::new(one, None).error(Problem::SameName(other.clone()))),
    }
}
