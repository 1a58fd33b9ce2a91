//! How cost grows with the number of nodes, and of trees.

use std::fmt::Write;
use std::num::NonZeroUsize;
use std::time::Instant;

use anyhow::Result;
use tickwood::{Document, Registry};
use tickwood_verify::{Options, verify};

use crate::{ROUNDS, median, process, tree_file};

/// A file of `nodes` nodes, none shared through a subtree, with one entry for every ten.
pub(crate) fn flat_tree(nodes: usize) -> Result<String> {
    let mut xml = String::from(r#"<root BTCPP_format="4"><BehaviorTree><Sequence>"#);
    for group in 0..nodes / 10 {
        writeln!(
            xml,
            r#"<Sequence><Script code="n{group} := {group}"/><Fallback><Inverter><AlwaysSuccess/></Inverter>
                 <Timeout msec="1000"><ScriptCondition code="n{group} >= 0"/></Timeout></Fallback>
                 <ForceSuccess><AlwaysFailure/></ForceSuccess><AlwaysSuccess _skipIf="n{group} == 3"/></Sequence>"#
        )?;
    }
    Ok(xml + "</Sequence></BehaviorTree></root>")
}

pub(crate) fn by_nodes() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let write = |nodes: usize| -> Result<_> {
        let file = folder.path().join(format!("{nodes}.xml"));
        std::fs::write(&file, flat_tree(nodes)?)?;
        Ok(file)
    };
    let empty = process::footprint(process::tickwood(&write(10)?, 1_000_000))?.peak_bytes;
    println!(
        "| Nodes | Load, ns a node | Tick, ns a node | Peak memory, bytes a node |\n|--:|--:|--:|--:|"
    );
    for nodes in [1_000, 10_000, 100_000] {
        let (file, ticks) = (write(nodes)?, 20_000_000 / nodes as u64);
        let reports = (0..ROUNDS).map(|_| process::report(process::tickwood(&file, ticks)));
        let reports = reports.collect::<Result<Vec<_>>>()?;
        let load = median(reports.iter().map(|report| report.load_ns));
        let tick = median(reports.iter().map(|report| report.ns_per_tick));
        let bytes = process::footprint(process::tickwood(&file, ticks))?.peak_bytes - empty;
        let [load, tick, bytes] = [load, tick, bytes].map(|total| total / nodes as f64);
        println!("| {nodes} | {load:.0} | {tick:.1} | {bytes:.0} |");
    }
    Ok(())
}

/// A sequence of actions, within the default bounds.
pub(crate) fn verification() -> Result<()> {
    println!("| Actions | Threads | Time | Verdict |\n|--:|--:|--:|---|");
    let all = Options::default().threads;
    for (actions, threads) in [(900, NonZeroUsize::MIN), (900, all), (3_000, all), (9_000, all)] {
        let body = "<Work/>".repeat(actions);
        let document = Document::from_text(&format!(
            r#"<root BTCPP_format="4"><BehaviorTree><Sequence>{body}</Sequence></BehaviorTree></root>"#
        ))?;
        let mut options = Options::default();
        options.threads = threads;
        let report = verify(&Registry::new(), &document, &options, |_| true)?;
        println!(
            "| {actions} | {threads} | {:.2?} | {:?} |",
            report.explored.elapsed, report.verdict
        );
    }
    Ok(())
}

pub(crate) fn fleet() -> Result<()> {
    const TREES: u32 = 10_000;
    let resident = process::own_resident_kilobytes;
    let blueprint = Registry::new().load_file(tree_file("guards"))?;

    let (before, start) = (resident()?, Instant::now());
    let mut fleet: Vec<_> = (0..TREES).map(|_| blueprint.instantiate()).collect();
    let making = start.elapsed() / TREES;
    let mut tick_all = || fleet.iter_mut().try_for_each(|tree| tree.tick().map(drop));
    tick_all()?;
    let start = Instant::now();
    (0..100).try_for_each(|_| tick_all())?;
    let (round, kilobytes) = (start.elapsed() / 100, (resident()? - before) / f64::from(TREES));
    println!(
        "{TREES} trees of guards: {making:.1?} and {kilobytes:.1} kB each; {round:.1?} to tick them all"
    );
    Ok(())
}
