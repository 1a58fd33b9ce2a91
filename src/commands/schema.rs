//! `tickwood schema`.

use std::path::PathBuf;

use tickwood_runtime::{Exit, Nodes, Result, console};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Tree files or folders whose TreeNodesModel describes your own nodes [default: the project's]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    pub(super) nodes: Nodes,
}

pub(crate) fn execute(Args { paths, nodes }: Args) -> Result {
    console::print(tickwood_check::xml_schema(&nodes.models_for(paths)?))?;
    Ok(Exit::Success)
}
