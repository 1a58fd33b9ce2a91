//! Runs `tickwood bench`, or a program that prints the same, and watches it through `/proc`.

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

#[derive(serde::Deserialize)]
pub(crate) struct Report {
    pub(crate) nodes: usize,
    pub(crate) load_ns: f64,
    pub(crate) ns_per_tick: f64,
    pub(crate) blackboard: Value,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Footprint {
    pub(crate) peak_bytes: f64,
    /// The part that is not mapped from files, and so does not depend on the page cache.
    pub(crate) anonymous_bytes: f64,
    pub(crate) threads: f64,
}

pub(crate) fn tickwood(tree: &Path, ticks: u64) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_tickwood"));
    command.arg("bench").arg(tree).args(["--ticks", &ticks.to_string()]);
    command
}

pub(crate) fn report(mut command: Command) -> Result<Report> {
    let output = command.output().with_context(|| format!("cannot run {command:?}"))?;
    ensure!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    Ok(serde_json::from_slice(&output.stdout)?)
}

/// The peak resident memory and the threads of a run. Give it long enough to be seen.
pub(crate) fn footprint(mut command: Command) -> Result<Footprint> {
    let mut child = command.stdout(Stdio::null()).spawn()?;
    let (process, mut most) = (child.id().to_string(), Footprint::default());
    while child.try_wait()?.is_none() {
        let status = status(&process).unwrap_or_default();
        let field = |name| status_field(&status, name).unwrap_or(0.0);
        most.peak_bytes = most.peak_bytes.max(field("VmHWM:") * 1024.0);
        most.anonymous_bytes = most.anonymous_bytes.max(field("RssAnon:") * 1024.0);
        most.threads = most.threads.max(field("Threads:"));
        std::thread::sleep(Duration::from_millis(2));
    }
    Ok(most)
}

/// The resident memory of this process, in kB.
pub(crate) fn own_resident_kilobytes() -> Result<f64> {
    status_field(&status("self")?, "VmRSS:").context("/proc/self/status has no VmRSS")
}

fn status(process: &str) -> Result<String> {
    std::fs::read_to_string(format!("/proc/{process}/status")).context("cannot read /proc")
}

fn status_field(status: &str, field: &str) -> Option<f64> {
    status
        .lines()
        .find_map(|line| line.strip_prefix(field))?
        .split_whitespace()
        .next()?
        .parse()
        .ok()
}
