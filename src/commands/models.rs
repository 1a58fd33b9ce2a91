//! `tickwood models`.

use tickwood::Registry;
use tickwood::xml::{NodeModel, write_models};
use tickwood_nav2::Distro;
use tickwood_runtime::{Exit, Nodes, Result, console};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Leave out BehaviorTree.CPP's built-in nodes, which Groot2 knows already
    #[arg(long)]
    no_builtin: bool,
    #[command(flatten)]
    pub(super) nodes: Nodes,
}

pub(crate) fn execute(args: Args) -> Result {
    let (builtin, registry) = (Registry::new(), args.nodes.registry()?);
    let is_wanted = |model: &NodeModel| !args.no_builtin || builtin.get(&model.id).is_none();
    let distro: Option<Distro> = registry.distro().and_then(|name| name.parse().ok());
    let in_release = |model| distro.unwrap_or(Distro::Lyrical).model(model);
    let models: Vec<_> = registry.models().filter(is_wanted).filter_map(in_release).collect();
    console::print(write_models(&models))?;
    Ok(Exit::Success)
}
