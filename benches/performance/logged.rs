//! What a `.btlog` adds to a tick.

use anyhow::Result;

use crate::{ROUNDS, median, process, tree_file};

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
