//! `tickwood bench`

use std::path::PathBuf;
use std::time::Instant;

use serde_json::json;
use tickwood::ScopeId;
use tickwood_runtime::{Exit, OrExit, Project, Result, console};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The tree file, or a folder of them
    #[arg(default_value = tickwood_runtime::PROJECT_FILE)]
    file: PathBuf,
    /// How many ticks to time
    #[arg(long, value_name = "N", default_value_t = 10_000, value_parser = clap::value_parser!(u64).range(1..))]
    ticks: u64,
    #[command(flatten)]
    pub(super) project: Project,
}

pub(crate) fn execute(mut args: Args) -> Result {
    args.project.join_project(&mut args.file)?;
    let project = &args.project;
    let (registry, mocks) = (project.nodes.registry()?, project.untimed_mocks()?);

    let start = Instant::now();
    let (blueprint, _) = project.load(&project.document(&args.file)?, registry, &mocks)?;
    let mut tree = blueprint.instantiate();
    let load_time = start.elapsed();
    project.prepare(&mut tree)?;

    let start = Instant::now();
    for _ in 0..args.ticks {
        tree.tick().or_error()?;
    }
    let tick_time = start.elapsed();

    let report = json!({
        "nodes": blueprint.nodes().len(),
        "load_ns": load_time.as_nanos(),
        "ns_per_tick": tick_time.as_nanos() as f64 / args.ticks as f64,
        "blackboard": tree.blackboard().to_json(ScopeId::ROOT),
    });
    tree.halt().or_error()?;
    console::print(format_args!("{report}\n"))?;
    Ok(Exit::Success)
}
