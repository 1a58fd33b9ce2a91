//! `tickwood models`.

use tickwood::Registry;
use tickwood::xml::{NodeModel, write_models};
use tickwood_nav2::Distro;

use crate::exit::{CommandResult, Exit};
use crate::{load, output};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Leave out BehaviorTree.CPP's built-in nodes, which Groot2 knows already
    #[arg(long)]
    no_builtin: bool,
    #[command(flatten)]
    plugins: load::Plugins,
}

pub(crate) fn execute(args: Args) -> CommandResult {
    let (builtin, mut registry) = (Registry::new(), load::registry());
    args.plugins.register(&mut registry)?;
    let is_wanted = |model: &NodeModel| !args.no_builtin || builtin.get(&model.id).is_none();
    let distro: Option<Distro> = registry.distro().and_then(|name| name.parse().ok());
    let in_release = |model| distro.unwrap_or(Distro::Lyrical).model(model);
    let models: Vec<_> = registry.models().filter(is_wanted).filter_map(in_release).collect();
    output::print(write_models(&models))?;
    Ok(Exit::Success)
}
