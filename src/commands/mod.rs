//! One module per subcommand.

mod convert;
mod plan;
mod show;

use crate::exit::CommandResult;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Print a v3 file in the v4 format, with its comments and layout
    Convert(convert::Args),
    /// Plan, validate and execute a PDDL task
    Plan(plan::Args),
    /// Print a tree as text, Mermaid or DOT
    Show(show::Args),
}

impl Command {
    pub(crate) fn execute(self) -> CommandResult {
        match self {
            Self::Convert(args) => convert::execute(args),
            Self::Plan(args) => plan::execute(args),
            Self::Show(args) => show::execute(args),
        }
    }
}
