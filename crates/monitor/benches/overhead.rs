//! What each monitor costs: `cargo bench -p tickwood-monitor`.
//!
//! Bursts of ticks fit in the queue, so the tick thread's cost is measured apart from the writer's.

use std::error::Error;
use std::path::Path;
use std::time::{Duration, Instant};

use tickwood::{Registry, Tree};
use tickwood_monitor::{Groot2Server, Logger, Statistics, Viewer};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const MONITORS: [&str; 8] =
    ["none", ".btlog", ".db3", ".json", ".txt", "Groot2", "viewer", "statistics"];
const BRANCHES: u32 = 100;
const LEAVES: u32 = 9;
/// A leaf has two transitions in a tick, and a sequence three.
const TRANSITIONS: u32 = 3 + BRANCHES * (3 + 2 * LEAVES);
const TICKS: u32 = 100;
const ROUNDS: usize = 15;

fn main() -> Result<()> {
    let branch = format!("<Sequence>{}</Sequence>", "<AlwaysSuccess/>".repeat(LEAVES as usize));
    let body = branch.repeat(BRANCHES as usize);
    let xml = format!(
        r#"<root BTCPP_format="4"><BehaviorTree><Sequence>{body}</Sequence></BehaviorTree></root>"#
    );
    let blueprint = Registry::new().load_text(&xml)?;
    let folder = tempfile::tempdir()?;
    let mut viewer = Viewer::start(0)?;

    let mut samples = MONITORS.map(|_| (Vec::new(), Vec::new()));
    for _ in 0..ROUNDS {
        for (monitor, (ticking, in_all)) in MONITORS.into_iter().zip(&mut samples) {
            let mut tree = blueprint.instantiate();
            attach(monitor, &mut tree, folder.path(), &mut viewer)?;
            let started = Instant::now();
            (0..TICKS).try_for_each(|_| tree.tick().map(drop))?;
            ticking.push(started.elapsed());
            drop(tree);
            in_all.push(started.elapsed());
        }
    }

    println!(
        "{} nodes, {TRANSITIONS} transitions a tick; medians of {ROUNDS} rounds",
        blueprint.nodes().len()
    );
    println!(
        "| Monitor | Tick, µs | Added per transition, ns | Until closed, per transition, ns |"
    );
    println!("|---|---|---|---|");
    let medians =
        samples.map(|(ticking, in_all)| (median_per_tick(ticking), median_per_tick(in_all)));
    let per_transition = |tick: f64| (tick - medians[0].0) * 1e9 / f64::from(TRANSITIONS);
    for (monitor, (tick, in_all)) in MONITORS.into_iter().zip(medians) {
        let (added, in_all) = (per_transition(tick), per_transition(in_all));
        println!("| {monitor} | {:.1} | {added:.0} | {in_all:.0} |", tick * 1e6);
    }
    Ok(())
}

fn attach(monitor: &str, tree: &mut Tree, folder: &Path, viewer: &mut Viewer) -> Result<()> {
    match monitor {
        "none" => {}
        "Groot2" => _ = Groot2Server::bind("127.0.0.1:0".parse()?)?.attach(tree)?,
        "viewer" => _ = viewer.watch(tree)?,
        "statistics" => _ = tree.observe(Statistics::new(tree.blueprint())),
        extension => _ = Logger::file(folder.join(format!("run{extension}")))?.attach(tree)?,
    }
    Ok(())
}

fn median_per_tick(mut bursts: Vec<Duration>) -> f64 {
    bursts.sort_unstable();
    bursts[bursts.len() / 2].as_secs_f64() / f64::from(TICKS)
}
