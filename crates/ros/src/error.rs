//! Why a node could not start.

use crate::{ArgsError, ParameterError};

/// Why a node could not start.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The command line or a name is wrong.
    #[error(transparent)]
    Args(#[from] ArgsError),
    /// A parameter was given a value that it cannot take.
    #[error(transparent)]
    Parameter(#[from] ParameterError),
    /// An environment variable asks for something that cannot be done.
    #[error("{name} is `{value}`, but must be {expected}")]
    Environment {
        /// The variable.
        name: &'static str,
        /// Its value.
        value: String,
        /// What it may be.
        expected: &'static str,
    },
    /// The node's sockets or endpoints could not be opened.
    #[error("cannot join the ROS 2 network: {0}")]
    Network(String),
}

impl From<tickwood_transport::Error> for Error {
    fn from(error: tickwood_transport::Error) -> Self {
        Self::Network(error.to_string())
    }
}

/// Why the DDS library, or a rule for names, refused an endpoint.
pub(crate) fn refusal(reason: impl std::fmt::Display) -> tickwood_transport::Error {
    tickwood_transport::Error::Transport(reason.to_string())
}
