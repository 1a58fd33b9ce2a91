//! What logs, monitors and recordings add to a tick.

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::Result;
use tickwood::{Document, Outcome, Registry, Tree};
use tickwood_monitor::{AttachedLog, Groot2Server, Logger, Statistics, Viewer};
use tickwood_replay::Recorder;

use crate::{ROUNDS, in_turns, limits::warm, median, process, tree_file};

const MONITORS: [&str; 8] =
    ["None", ".btlog", ".db3", ".json", ".txt", "Groot2", "The viewer", "--stats"];
/// The transitions of this many ticks of `control` fit in a log's queue.
const BURST: u32 = 40;
/// Longer than the period of any monitor's thread.
const REST: Duration = Duration::from_millis(60);

pub(crate) fn beside_unlogged() -> Result<()> {
    let folder = tempfile::tempdir()?;
    println!("| Tree | µs a tick | With a .btlog | Ratio |\n|---|--:|--:|--:|");
    for (name, ticks) in [("control", 2_000), ("guards", 50_000), ("mission", 5_000)] {
        let mut rounds = Vec::new();
        for _ in 0..ROUNDS {
            let [alone, mut logged] = [(); 2].map(|()| process::tickwood(&tree_file(name), ticks));
            logged.arg("--log").arg(folder.path().join("run.btlog"));
            rounds.push([process::report(alone)?, process::report(logged)?]);
        }
        let [alone, logged] =
            [0, 1].map(|side| median(rounds.iter().map(|round| round[side].ns_per_tick / 1e3)));
        println!("| {name} | {alone:.2} | {logged:.2} | {:.1}× |", logged / alone);
    }
    Ok(())
}

/// Ticks in bursts with rests between, as a robot does, so that no writing thread is timed.
pub(crate) fn by_monitor() -> Result<()> {
    let (folder, mut viewer) = (tempfile::tempdir()?, Viewer::start(0)?);
    let mut runs = Vec::new();
    for monitor in MONITORS {
        let mut tree = warm("control")?;
        let log = attach(monitor, &mut tree, folder.path(), &mut viewer)?;
        runs.push((tree, log, Vec::new()));
    }
    for _ in 0..5 * ROUNDS {
        for (tree, log, samples) in &mut runs {
            // Brings the tree back into the processor's caches.
            tree.tick()?;
            let start = Instant::now();
            (0..BURST).try_for_each(|_| tree.tick().map(drop))?;
            let ticking = start.elapsed();
            log.iter().for_each(|log| log.wait_for_writer(tree));
            samples.push([ticking, start.elapsed()].map(|it| (it / BURST).as_secs_f64() * 1e6));
            std::thread::sleep(REST);
        }
    }
    println!("| Monitor | Tick of control, µs | Ratio | With the writing, µs |\n|---|--:|--:|--:|");
    let medians =
        |run: &(_, _, Vec<[f64; 2]>)| [0, 1].map(|at| median(run.2.iter().map(|it| it[at])));
    for (monitor, run) in MONITORS.iter().zip(&runs) {
        let [tick, in_all] = medians(run);
        let in_all = if run.1.is_some() { format!("{in_all:.0}") } else { String::new() };
        println!("| {monitor} | {tick:.1} | {:.1}× | {in_all} |", tick / medians(&runs[0])[0]);
    }
    Ok(())
}

fn attach(
    monitor: &str,
    tree: &mut Tree,
    folder: &Path,
    viewer: &mut Viewer,
) -> Result<Option<AttachedLog>> {
    match monitor {
        "None" => {}
        "Groot2" => _ = Groot2Server::bind("127.0.0.1:0".parse()?)?.attach(tree)?,
        "The viewer" => _ = viewer.watch(tree)?,
        "--stats" => _ = tree.observe(Statistics::new(tree.blueprint())),
        kind => return Ok(Some(Logger::file(folder.join(format!("run{kind}")))?.attach(tree)?)),
    }
    Ok(None)
}

/// A tick that calls ten recorded leaves, beside few entries and many.
pub(crate) fn recording_by_entries() -> Result<()> {
    const CALLS: usize = 10;
    let (folder, mut registry) = (tempfile::tempdir()?, Registry::new());
    registry.add_fn("Work", |()| Ok(Outcome::Success));
    let document = Document::from_text(&format!(
        r#"<root BTCPP_format="4"><BehaviorTree><Sequence>{}</Sequence></BehaviorTree></root>"#,
        "<Work/>".repeat(CALLS)
    ))?;
    let start = |entries: i64| -> Result<_> {
        let (blueprint, file) = (registry.load(&document, None)?, format!("{entries}.jsonl"));
        let (mut tree, recorder) =
            Recorder::start(&document, &blueprint, folder.path().join(file))?;
        (0..entries).try_for_each(|n| tree.blackboard_mut().set(&format!("n{n}"), n))?;
        tree.tick()?;
        Ok((tree, recorder.waiting_for_disk(true)))
    };
    let (mut few, mut many) = (start(10)?, start(10_000)?);
    let times = in_turns(2_000, [&mut || drop(few.0.tick()), &mut || drop(many.0.tick())]);
    let [at_few, at_many] = times.map(|tick| tick / CALLS as f64);
    println!(
        "A recorded call: {at_few:.0} ns at 10 entries, {at_many:.0} ns at 10,000; ratio {:.2}",
        at_many / at_few
    );
    for (tree, recorder) in [few, many] {
        drop(tree);
        recorder.finish()?;
    }
    Ok(())
}
