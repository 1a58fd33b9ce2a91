//! Exit statuses, and the errors that lead to them.

use std::process::{ExitCode, Termination};

use tickwood::{Diagnostic, Diagnostics};

/// How a command ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    /// All went well.
    Success = 0,
    /// The tree or plan failed, or a check found a fault.
    Failed = 1,
    /// Bad usage or input, refused before anything ran.
    Refused = 2,
    /// An error while running.
    Error = 3,
    /// `verify` reached its bound.
    Inconclusive = 4,
    /// A signal stopped it.
    Interrupted = 130,
}

impl Termination for Exit {
    fn report(self) -> ExitCode {
        ExitCode::from(self as u8)
    }
}

/// How a command, or a step of one, ended.
pub type Result<T = Exit, E = Failure> = std::result::Result<T, E>;

/// An error together with the exit status that it causes.
#[derive(Debug, thiserror::Error)]
#[error("{error:#}")]
pub struct Failure {
    /// The status to exit with.
    pub exit: Exit,
    /// The cause.
    pub error: anyhow::Error,
}

impl Failure {
    /// Bad usage or input, for which there is only a message.
    pub fn refusal(message: impl ToString) -> Self {
        Self { exit: Exit::Refused, error: anyhow::Error::msg(message.to_string()) }
    }

    /// The faults in files, if those are the cause.
    pub fn findings(&self) -> Option<Diagnostics> {
        let many = self.error.chain().find_map(|cause| cause.downcast_ref().cloned());
        many.or_else(|| Some(self.error.downcast_ref::<Diagnostic>()?.clone().into()))
    }
}

/// Chooses the exit status of an error.
pub trait OrExit<T> {
    /// The error is bad usage or input, and nothing has run.
    fn or_refuse(self) -> Result<T>;
    /// The error arose while running.
    fn or_error(self) -> Result<T>;
}

impl<T, E: Into<anyhow::Error>> OrExit<T> for Result<T, E> {
    fn or_refuse(self) -> Result<T> {
        self.map_err(|error| Failure { exit: Exit::Refused, error: error.into() })
    }

    fn or_error(self) -> Result<T> {
        self.map_err(|error| Failure { exit: Exit::Error, error: error.into() })
    }
}
