//! Why a plugin was refused.

use std::path::PathBuf;

use crate::abi;

pub(crate) const SEARCH_PATH: &str = cfg_select! {
    windows => "PATH",
    target_os = "macos" => "DYLD_LIBRARY_PATH",
    _ => "LD_LIBRARY_PATH",
};

/// Why a plugin was refused. None of its nodes is registered then.
#[derive(Debug, thiserror::Error)]
#[error("plugin `{name}`: {kind}")]
#[non_exhaustive]
pub struct Error {
    /// The name or path by which it was asked for.
    pub name: String,
    /// What is wrong with it.
    pub kind: ErrorKind,
}

/// The cause of an [`Error`].
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum ErrorKind {
    #[error("there is no such file")]
    NoSuchFile,
    #[error("`{}` is not found in {} or in the system's library folders", .0.display(), SEARCH_PATH)]
    NotFound(PathBuf),
    #[error(
        "`{}` is a C++ plugin for BehaviorTree.CPP; recompile it against tickwood's package \
         behaviortree_cpp (see docs/cpp.md)",
        .0.display()
    )]
    BehaviorTreeCpp(PathBuf),
    #[error(
        "this program has no Python; use the `tickwood` command of the Python package (`pip install .`)"
    )]
    Python,
    #[error("it cannot be loaded: {0}")]
    Unloadable(String),
    #[error("`{}` is no tickwood plugin: it does not export `tickwood_plugin_entry`", .0.display())]
    NoEntry(PathBuf),
    #[error(
        "it was built for version {0} of the plugin interface, and this is version {ours}; rebuild it",
        ours = abi::VERSION_EXTENDED
    )]
    Version(u32),
    #[error("it reports: {0}")]
    Reported(String),
    #[error("{0}")]
    Invalid(String),
}
