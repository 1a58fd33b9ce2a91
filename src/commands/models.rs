//! `tickwood models`.

use tickwood::xml::write_models;
use tickwood_runtime::{Exit, Nodes, Result, console};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Leave out BehaviorTree.CPP's built-in nodes, which Groot2 knows already
    #[arg(long)]
    no_builtin: bool,
    #[command(flatten)]
    pub(super) nodes: Nodes,
}

pub(crate) fn execute(mut args: Args) -> Result {
    args.nodes.join_project(&[])?;
    console::print(write_models(&args.nodes.models(!args.no_builtin)?))?;
    Ok(Exit::Success)
}
