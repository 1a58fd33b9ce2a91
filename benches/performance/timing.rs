//! How closely a tree keeps to the real clock, and what waiting costs.

use std::sync::mpsc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use tickwood::{Pacer, Registry, Tree};

use crate::{quantile, tree_file};

fn waiting_tree() -> Result<Tree> {
    let xml =
        r#"<root BTCPP_format="4"><BehaviorTree><Sleep msec="3600000"/></BehaviorTree></root>"#;
    Ok(Registry::new().load_text(xml)?.instantiate())
}

fn spread(micros: &[f64]) -> String {
    let [median, p99, worst] = [0.5, 0.99, 1.0].map(|share| quantile(micros, share));
    format!("median {median:.0} µs, p99 {p99:.0} µs, worst {worst:.0} µs")
}

pub(crate) fn wake_latency() -> Result<()> {
    const WAKES: usize = 2_000;
    let mut tree = waiting_tree()?;
    let mut pacer = Pacer::new(Duration::from_secs(60));
    pacer.wait(&tree);
    tree.tick()?;

    let (handle, (stamps, called_at)) = (tree.handle(), mpsc::sync_channel(0));
    std::thread::spawn(move || {
        for _ in 0..WAKES {
            std::thread::sleep(Duration::from_millis(1));
            let now = Instant::now();
            handle.wake();
            let _ = stamps.send(now);
        }
    });
    let mut micros = Vec::new();
    for _ in 0..WAKES {
        pacer.wait(&tree);
        tree.tick()?;
        let ticked = Instant::now();
        micros.push((ticked - called_at.recv()?).as_secs_f64() * 1e6);
    }
    println!("From `Handle::wake` to the end of the tick: {}", spread(&micros));
    Ok(())
}

pub(crate) fn jitter() -> Result<()> {
    const RUN: Duration = Duration::from_secs(10);
    for hertz in [100, 1_000] {
        let (mut tree, period) = (waiting_tree()?, Duration::from_secs(1) / hertz);
        let (mut pacer, mut late) = (Pacer::new(period), Vec::new());
        pacer.wait(&tree);
        let (first, mut beat) = (tree.clock().now(), 0);
        while period * beat < RUN {
            tree.tick()?;
            pacer.wait(&tree);
            // Measured against a grid of its own, so that drift would show as growing lateness.
            let elapsed = tree.clock().now() - first;
            late.push(elapsed.saturating_sub(period * (beat + 1)).as_secs_f64() * 1e6);
            beat = (beat + 1).max(elapsed.div_duration_f64(period) as u32);
        }
        let second = hertz as usize;
        let drift = quantile(&late[late.len() - second..], 0.5) - quantile(&late[..second], 0.5);
        println!(
            "{hertz} Hz, {} ticks of {beat}, late by: {}; last second less first: {drift:+.0} µs",
            late.len(),
            spread(&late)
        );
    }
    Ok(())
}

pub(crate) fn idle_cpu() -> Result<()> {
    let cpu_nanos = || -> Result<f64> {
        let figures = std::fs::read_to_string("/proc/thread-self/schedstat")?;
        Ok(figures.split_whitespace().next().context("empty schedstat")?.parse()?)
    };
    let mut tree = Registry::new().load_file(tree_file("guards"))?.instantiate();
    let mut pacer = Pacer::new(Duration::from_millis(10));
    let (before, start) = (cpu_nanos()?, Instant::now());
    for _ in 0..500 {
        pacer.wait(&tree);
        tree.tick()?;
    }
    let share = (cpu_nanos()? - before) / start.elapsed().as_nanos() as f64;
    println!("guards at 100 Hz: {:.2}% of one core", share * 100.0);
    Ok(())
}
