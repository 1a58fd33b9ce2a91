//! `tickwood models`.

use tickwood::xml::write_models;
use tickwood::{Definition, Registry};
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
    // Those that give way are our own additions, which Groot2 does not know.
    models
        .retain(|it| !args.no_builtin || builtin.get(&it.id).is_none_or(Definition::is_giving_way));
    console::print(write_models(&models))?;
    Ok(Exit::Success)
}
