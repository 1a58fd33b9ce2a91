//! What a reload and a checkpoint of a 1,000-node tree take from the tick thread.

use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use tickwood::{Checkpoints, Registry, Reload};

use crate::{quantile, scaling::flat_tree};

const PERIOD: Duration = Duration::from_millis(10);
const SAMPLES: usize = 300;

pub(crate) fn reload_and_checkpoint() -> Result<()> {
    // Every node is ticked in every tick, which also writes 100 entries, and the last one runs on.
    let xml = flat_tree(1_000)?.replacen("<Sequence>", "<ReactiveSequence>", 1);
    let xml = xml.replace(
        "</Sequence></BehaviorTree>",
        r#"<Sleep msec="9000000"/></ReactiveSequence></BehaviorTree>"#,
    );
    let load = |xml: &str| Registry::new().load_text(xml);
    let versions = [load(&xml)?, load(&xml.replace("n50 := 50", "n50 := 51"))?];
    let rewritten = [load(&xml)?, load(&xml.replace("ReactiveSequence", "Parallel"))?];
    let [mut plain, mut kept, mut edited, mut replaced] =
        [(); 4].map(|()| versions[0].instantiate());
    let folder = tempfile::tempdir()?;
    kept.keep_checkpoints(Checkpoints::create(folder.path().join("run.json"))?)?;

    let mut times = [(); 4].map(|()| Vec::new());
    for sample in 1..=SAMPLES {
        std::thread::sleep(PERIOD);
        for (tree, times) in [&mut plain, &mut kept].into_iter().zip(&mut times) {
            let start = Instant::now();
            tree.tick()?;
            times.push(start.elapsed().as_secs_f64());
        }
        for ((tree, versions), times) in
            [(&mut edited, &versions), (&mut replaced, &rewritten)].into_iter().zip(&mut times[2..])
        {
            tree.tick()?;
            let edit = tree.reloader().prepare(&versions[sample % 2])?;
            let start = Instant::now();
            let Reload::Done(_remains) = tree.reload(edit)? else {
                bail!("the edit did not take over")
            };
            times.push(start.elapsed().as_secs_f64());
        }
    }
    println!(
        "| On the tick thread | Median | 99th percentile | Median's share of 10 ms |\n|---|--:|--:|--:|"
    );
    let names = [
        "A tick",
        "A tick with its checkpoint",
        "A reload with one node changed",
        "A reload that replaces every node",
    ];
    for (name, times) in names.into_iter().zip(times) {
        let [median, slow] = [0.5, 0.99].map(|share| quantile(&times, share));
        let share = 100.0 * median / PERIOD.as_secs_f64();
        println!("| {name} | {:.0} µs | {:.0} µs | {share:.1}% |", median * 1e6, slow * 1e6);
    }
    Ok(())
}
