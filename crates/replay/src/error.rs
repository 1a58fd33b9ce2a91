//! Why a recording cannot be written, read or replayed.

use std::io;
use std::path::PathBuf;

use tickwood::Diagnostics;

use crate::format::{MAX_LINE_MIB, VERSION};

/// Why a recording cannot be written, read or replayed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum Error {
    #[error("cannot write {}: {cause}", file.display())]
    #[non_exhaustive]
    Write { file: PathBuf, cause: io::Error },
    #[error("cannot read {}: {cause}", file.display())]
    #[non_exhaustive]
    Read { file: PathBuf, cause: io::Error },
    #[error("{} is not a recording of `tickwood run --record`", file.display())]
    #[non_exhaustive]
    NotARecording { file: PathBuf },
    #[error("{} was cut short before its first tick", file.display())]
    #[non_exhaustive]
    CutInHeader { file: PathBuf },
    #[error("{} is of version {found}; this tickwood reads versions 1 to {VERSION}", file.display())]
    #[non_exhaustive]
    Version { file: PathBuf, found: u64 },
    #[error("{}:{line}: the line is longer than the limit of {MAX_LINE_MIB} MiB", file.display())]
    #[non_exhaustive]
    TooLong { file: PathBuf, line: u64 },
    #[error("{}:{line}: the recording is damaged: {cause}", file.display())]
    #[non_exhaustive]
    Damaged { file: PathBuf, line: u64, cause: String },
    /// The tree does not load.
    #[error("{0}")]
    Tree(#[from] Diagnostics),
    /// One of its nodes cannot be built.
    #[error(transparent)]
    Node(#[from] tickwood::Error),
}
