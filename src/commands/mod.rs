//! One module per subcommand.

use crate::exit::CommandResult;

#[derive(clap::Subcommand)]
pub(crate) enum Command {}

impl Command {
    pub(crate) fn execute(self) -> CommandResult {
        match self {}
    }
}
