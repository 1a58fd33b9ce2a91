//! The benchmarks of `docs/performance.md`: `cargo bench --bench performance [-- SECTION…]`.

mod limits;
mod logged;
mod peer;
mod process;
mod scaling;
mod survival;
mod timing;

use std::path::PathBuf;
use std::time::Instant;

use anyhow::Result;

type Section = (&'static str, fn() -> Result<()>);

const SECTIONS: [Section; 13] = [
    ("peer", peer::compare),
    ("bonsai", limits::beside_bonsai),
    ("plain", limits::beside_plain_rust),
    ("log", logged::beside_unlogged),
    ("monitors", logged::by_monitor),
    ("record", logged::recording_by_entries),
    ("scaling", scaling::by_nodes),
    ("fleet", scaling::fleet),
    // After `fleet`, which would reuse the memory that this frees, and so measure none.
    ("verify", scaling::verification),
    ("survival", survival::reload_and_checkpoint),
    ("wake", timing::wake_latency),
    ("jitter", timing::jitter),
    ("idle", timing::idle_cpu),
];

/// How often each contender takes its turn.
const ROUNDS: usize = 7;

fn main() -> Result<()> {
    let chosen: Vec<_> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    for (name, run) in SECTIONS {
        if chosen.is_empty() || chosen.iter().any(|word| word == name) {
            println!("\n## {name}\n");
            run()?;
        }
    }
    Ok(())
}

fn tree_file(name: &str) -> PathBuf {
    PathBuf::from(format!("{}/benches/trees/{name}.xml", env!("CARGO_MANIFEST_DIR")))
}

/// The value below which `share` of `samples` lie.
fn quantile(samples: &[f64], share: f64) -> f64 {
    let mut sorted = samples.to_vec();
    sorted.sort_by(f64::total_cmp);
    sorted[((sorted.len() - 1) as f64 * share).round() as usize]
}

fn median(samples: impl IntoIterator<Item = f64>) -> f64 {
    quantile(&Vec::from_iter(samples), 0.5)
}

/// The median nanoseconds a call of each contender takes, measured in turns.
fn in_turns<const N: usize>(calls: u32, mut contenders: [&mut dyn FnMut(); N]) -> [f64; N] {
    let mut times = [(); N].map(|()| Vec::new());
    for _ in 0..ROUNDS {
        for (contender, times) in contenders.iter_mut().zip(&mut times) {
            let start = Instant::now();
            (0..calls).for_each(|_| contender());
            times.push(start.elapsed().as_nanos() as f64 / f64::from(calls));
        }
    }
    times.map(median)
}
