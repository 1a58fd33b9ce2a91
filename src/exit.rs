//! Exit statuses, and the errors that lead to them.

use tickwood_xml::{Diagnostic, Diagnostics};

use crate::output;

/// How a command ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Exit {
    Success = 0,
    /// The tree or plan failed, or a check found a fault.
    Failed = 1,
    /// Bad usage or input, refused before anything ran.
    Refused = 2,
    /// An error while running.
    Error = 3,
    /// `verify` reached its bound.
    Inconclusive = 4,
    Interrupted = 130,
}

pub(crate) type CommandResult<T = Exit> = Result<T, Failure>;

/// An error together with the exit status that it causes.
#[derive(Debug)]
pub(crate) struct Failure {
    exit: Exit,
    error: anyhow::Error,
}

impl Failure {
    pub(crate) fn report(self) -> Exit {
        if let Some(findings) = self.error.downcast_ref::<Diagnostics>() {
            output::report(findings);
        } else if let Some(finding) = self.error.downcast_ref::<Diagnostic>() {
            output::report([finding]);
        } else {
            output::note(format_args!("error: {:#}", self.error));
        }
        self.exit
    }
}

/// Chooses the exit status of an error.
pub(crate) trait OrExit<T> {
    /// The error is bad usage or input, and nothing has run.
    fn or_refuse(self) -> CommandResult<T>;
    /// The error arose while running.
    fn or_error(self) -> CommandResult<T>;
}

impl<T, E: Into<anyhow::Error>> OrExit<T> for Result<T, E> {
    fn or_refuse(self) -> CommandResult<T> {
        self.map_err(|error| Failure { exit: Exit::Refused, error: error.into() })
    }

    fn or_error(self) -> CommandResult<T> {
        self.map_err(|error| Failure { exit: Exit::Error, error: error.into() })
    }
}
