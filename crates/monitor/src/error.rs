//! What can go wrong while setting up or reading a monitor.

use std::io;
use std::net::SocketAddr;
use std::path::PathBuf;

/// A logger or server could not be set up, or a log could not be read.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file's extension names no format that this build supports for the job.
    #[error("{}: unknown log format; the name must end in {expected}", path.display())]
    #[non_exhaustive]
    UnknownFormat {
        /// The file.
        path: PathBuf,
        /// The extensions that would do.
        expected: &'static str,
    },
    /// The tree has more nodes than the format can number.
    #[error(
        "the tree has {nodes} nodes, but {format} numbers at most 65535; log to .db3 or .json, or use the viewer"
    )]
    #[non_exhaustive]
    TooManyNodes {
        /// The format or protocol.
        format: &'static str,
        /// How many nodes the tree has.
        nodes: usize,
    },
    /// A file could not be created or opened.
    #[error("{}: {cause}", path.display())]
    #[non_exhaustive]
    File {
        /// The file.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// A file is not a log, or is damaged.
    #[error("{}: {reason}", path.display())]
    #[non_exhaustive]
    BadLog {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        reason: String,
    },
    /// A server could not take its port.
    #[error("{server} cannot listen on {address}: {cause}")]
    #[non_exhaustive]
    Listen {
        /// Which server.
        server: &'static str,
        /// The address that it asked for.
        address: SocketAddr,
        /// What the system said.
        cause: io::Error,
    },
    /// The system gave no random numbers.
    #[error("cannot make a key for the viewer: {0}")]
    Key(io::Error),
    /// The system refused a thread.
    #[error("cannot start a monitoring thread: {0}")]
    Thread(io::Error),
}
