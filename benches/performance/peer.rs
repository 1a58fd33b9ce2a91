//! `tickwood bench` beside BehaviorTree.CPP, on the same files.

use std::process::Command;

use anyhow::{Result, ensure};

use crate::process::{self, Report};
use crate::{ROUNDS, median, quantile, tree_file};

/// Each tree, with a number of ticks that BehaviorTree.CPP gets through in about a second.
const TREES: [(&str, u64); 6] = [
    ("control", 3_000),
    ("guards", 50_000),
    ("scripts", 5_000),
    ("ports", 5_000),
    ("mission", 3_000),
    ("large", 5),
];

pub(crate) fn compare() -> Result<()> {
    let Some(peer_bench) = std::env::var_os("PEER_BENCH") else {
        println!(
            "Not run: set PEER_BENCH to `benches/peer_bench.cpp`, built for BehaviorTree.CPP 4.10."
        );
        return Ok(());
    };
    let peer = |name, ticks: u64| {
        let mut command = Command::new(&peer_bench);
        command.arg(tree_file(name)).args(["--ticks", &ticks.to_string()]);
        command
    };

    println!(
        "| Tree | Nodes | Peer, µs a tick | tickwood | Ratio | Least, median, most of a round \
         | Peer, ms to load | tickwood | Ratio |"
    );
    println!("|---|--:|--:|--:|--:|--:|--:|--:|--:|");
    let mut ratios = Vec::new();
    for (name, ticks) in TREES {
        let mut rounds = Vec::new();
        for _ in 0..ROUNDS {
            let theirs = process::report(peer(name, ticks))?;
            let ours = process::report(process::tickwood(&tree_file(name), ticks))?;
            ensure_same_work(name, &theirs, &ours)?;
            rounds.push([theirs, ours]);
        }
        let medians = |measure: fn(&Report) -> f64| {
            [0, 1].map(|side| median(rounds.iter().map(|round| measure(&round[side]))))
        };
        let (tick, load) =
            (medians(|report| report.ns_per_tick / 1e3), medians(|report| report.load_ns / 1e6));
        let (nodes, ratio) = (rounds[0][1].nodes, tick[0] / tick[1]);
        print!("| {name} | {nodes} | {:.1} | {:.2} | {ratio:.0}× ", tick[0], tick[1]);
        // On a shared host, the two medians can come from a fast and a slow spell.
        let by_round = Vec::from_iter(rounds.iter().map(|[a, b]| a.ns_per_tick / b.ns_per_tick));
        let [least, middle, most] = [0.0, 0.5, 1.0].map(|share| quantile(&by_round, share));
        print!("| {least:.0}, {middle:.0}, {most:.0}× ");
        println!("| {:.1} | {:.2} | {:.0}× |", load[0], load[1], load[0] / load[1]);
        ratios.push(ratio);
    }
    let mean = |ratios: &[f64]| ratios.iter().product::<f64>().powf(1.0 / ratios.len() as f64);
    println!("\nGeometric mean: {:.0}×; without large: {:.0}×", mean(&ratios), mean(&ratios[..5]));

    let theirs = process::footprint(peer("large", 5))?;
    let ours = process::footprint(process::tickwood(&tree_file("large"), 5_000))?;
    for (side, footprint) in [("peer", theirs), ("tickwood", ours)] {
        println!(
            "large, {side}: {:.1} MB at its peak, {:.1} MB of heap and stacks, {} threads",
            footprint.peak_bytes / 1e6,
            footprint.anonymous_bytes / 1e6,
            footprint.threads
        );
    }
    println!("Memory ratio: {:.2}", ours.peak_bytes / theirs.peak_bytes);
    Ok(())
}

fn ensure_same_work(name: &str, theirs: &Report, ours: &Report) -> Result<()> {
    ensure!(
        theirs.nodes == ours.nodes,
        "{name}: {} nodes, but the peer has {}",
        ours.nodes,
        theirs.nodes
    );
    for key in ["count", "total"] {
        let (wanted, found) = (theirs.blackboard[key].as_f64(), ours.blackboard[key].as_f64());
        ensure!(
            wanted.is_some() && wanted == found,
            "{name}: `{key}` is {found:?}, but the peer has {wanted:?}"
        );
    }
    Ok(())
}
