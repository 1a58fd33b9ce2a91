//! `tickwood models`.

use tickwood::Registry;
use tickwood::xml::write_models;
use tickwood_runtime::{Exit, Nodes, Result, console, release_models};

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
    let (builtin, mut models) = (Registry::new(), release_models(&args.nodes.registry()?));
    models.retain(|model| !args.no_builtin || builtin.get(&model.id).is_none());
    console::print(write_models(&models))?;
    Ok(Exit::Success)
}
