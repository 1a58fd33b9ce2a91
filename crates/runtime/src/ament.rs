//! The packages of the ROS installations in `AMENT_PREFIX_PATH`.

use std::path::PathBuf;

use anyhow::Context;

/// The folder `share/PACKAGE`.
pub(crate) fn share_of(package: &str) -> anyhow::Result<PathBuf> {
    let share = tickwood_xml::share_folder(package);
    share.with_context(|| format!("the package `{package}` is not in AMENT_PREFIX_PATH"))
}

/// Replaces a leading `$(find-pkg-share PACKAGE)`, as a launch file would have.
pub(crate) fn expand(path: &str) -> anyhow::Result<PathBuf> {
    match path.strip_prefix("$(find-pkg-share ").and_then(|rest| rest.split_once(')')) {
        Some((package, rest)) => Ok(share_of(package.trim())?.join(rest.trim_start_matches('/'))),
        None => Ok(path.into()),
    }
}

/// The folder that BehaviorTree.ROS2's `PACKAGE/FOLDER` means. An absolute path means itself.
pub(crate) fn package_folder(name: &str) -> anyhow::Result<PathBuf> {
    match name.split_once('/').unwrap_or((name, "")) {
        _ if name.starts_with(['/', '$']) => expand(name),
        (package, folder) => Ok(share_of(package)?.join(folder)),
    }
}
