//! `tickwood bench`

use std::path::PathBuf;
use std::time::{Duration, Instant};

use serde_json::json;
use tickwood::{ScopeId, Tree};
use tickwood_monitor::Logger;

use crate::outputs::{Own, check_outputs};
use crate::{Exit, OrExit, Project, Result, console};

/// How many nodes are ticked between two waits for a log. Their transitions fit in its queue.
const BURST_NODES: usize = 40_000;

/// Time the loading and ticking of a tree
#[derive(clap::Args, Clone, Debug, Default)]
#[non_exhaustive]
pub struct Bench {
    /// The tree file, or a folder of them
    #[arg(default_value = crate::PROJECT_FILE)]
    pub file: PathBuf,
    /// How many ticks to time
    #[arg(long, value_name = "N", default_value_t = 10_000, value_parser = clap::value_parser!(u64).range(1..))]
    pub ticks: u64,
    /// Time the ticks with this log attached: a .btlog, .db3, .json or .txt file
    #[arg(long, value_name = "FILE")]
    pub log: Option<PathBuf>,
    /// How to load the tree.
    #[command(flatten)]
    pub project: Project,
}

impl Bench {
    /// Prints the times as JSON.
    pub fn execute(mut self) -> Result {
        self.project.join_project(&mut self.file)?;
        let logger = self.log.as_ref().map(Logger::file).transpose().or_refuse()?;
        let project = &self.project;
        let (registry, mocks) = (project.nodes.registry()?, project.untimed_mocks()?);

        let start = Instant::now();
        let document = project.document(&self.file)?;
        let (blueprint, _) = project.load(&document, registry, &mocks)?;
        let mut tree = blueprint.instantiate();
        let load_time = start.elapsed();
        check_outputs(&self.log, project.inputs(&document), Own::Recording)?;
        drop(document);
        project.prepare(&mut tree)?;
        tree.track_activity();

        let log =
            logger.map(|it| it.wait_when_full(true).attach(&mut tree)).transpose().or_refuse()?;

        // A robot rests between its ticks, and the log is written then. Without such rests this would
        // time the disk.
        let nodes = blueprint.nodes().len();
        let burst = if log.is_some() { BURST_NODES.div_ceil(nodes) as u64 } else { self.ticks };
        let (start, mut tick_time, mut left) = (Instant::now(), Duration::ZERO, self.ticks);
        while left > 0 {
            tick_time += time_ticks(&mut tree, burst.min(left))?;
            left = left.saturating_sub(burst);
            log.iter().for_each(|log| log.wait_for_writer(&mut tree));
        }

        let per_tick = |time: Duration| time.as_nanos() as f64 / self.ticks as f64;
        let mut report = json!({
            "nodes": nodes,
            "load_ns": load_time.as_nanos(),
            "ns_per_tick": per_tick(tick_time),
            "blackboard": tree.blackboard().to_json(ScopeId::ROOT),
        });
        tree.halt().or_error()?;
        if let Some(log) = log.map(|log| log.detach(&mut tree)) {
            log.error.map_or(Ok(()), |error| Err(anyhow::anyhow!(error))).or_error()?;
            report["transitions"] = log.written.into();
            report["ns_per_tick_with_writing"] = per_tick(start.elapsed()).into();
        }
        console::print(format_args!("{report}\n"))?;
        Ok(Exit::Success)
    }
}

fn time_ticks(tree: &mut Tree, ticks: u64) -> Result<Duration> {
    let start = Instant::now();
    for _ in 0..ticks {
        tree.tick().or_error()?;
    }
    Ok(start.elapsed())
}
