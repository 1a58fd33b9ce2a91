//! Ctrl-C, SIGTERM and SIGHUP, as a flag that lets a command stop its robots before it exits.

use std::ffi::c_int;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::Context;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::flag;
use signal_hook::iterator::Signals;
use tickwood::Handle;

use crate::exit::{CommandResult, OrExit};

#[derive(Clone)]
pub(crate) struct Interrupt(Arc<AtomicBool>);

impl Interrupt {
    /// From now on the signals only raise the flag. A repeated one does not end the process
    /// either, since launchers forward Ctrl-C to children that have had it already.
    pub(crate) fn catch() -> CommandResult<Self> {
        let raised = Arc::new(AtomicBool::new(false));
        for signal in stopping_signals() {
            flag::register(signal, raised.clone()).context("cannot catch signals").or_error()?;
        }
        Ok(Self(raised))
    }

    /// Has the signals halt a tree, even one that waits on a clock that stands still.
    pub(crate) fn halts(&self, tree: Handle) -> CommandResult<()> {
        let signals = Signals::new(stopping_signals());
        let mut signals = signals.context("cannot catch signals").or_error()?;
        if self.is_raised() {
            tree.halt();
        }
        let watch = move || signals.forever().for_each(|_| tree.halt());
        std::thread::Builder::new().name("signals".into()).spawn(watch).map(drop).or_error()
    }

    pub(crate) fn is_raised(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}

/// A dropped SSH session must stop the robot too, but a handler would undo `nohup`.
fn stopping_signals() -> impl Iterator<Item = c_int> {
    let ends_on_hangup = ignored_signals().is_some_and(|mask| mask & (1 << (SIGHUP - 1)) == 0);
    [SIGINT, SIGTERM].into_iter().chain(ends_on_hangup.then_some(SIGHUP))
}

fn ignored_signals() -> Option<u64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let mask = status.lines().find_map(|line| line.strip_prefix("SigIgn:"))?;
    u64::from_str_radix(mask.trim(), 16).ok()
}
