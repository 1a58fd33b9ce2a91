//! Signals, as a flag that lets a command stop its robots before it exits.

use std::ffi::c_int;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use anyhow::Context;
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
use signal_hook::flag;
use signal_hook::iterator::Signals;
use tickwood::Handle;

use crate::exit::{CommandResult, Exit, OrExit};
use crate::output;

/// How long a signal lets the last output wait for its reader.
const LAST_WORDS: Duration = Duration::from_secs(5);

static CAUGHT: OnceLock<Interrupt> = OnceLock::new();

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
        output::stop_waiting().or_error()?;
        CAUGHT.get_or_init(|| Self(raised.clone()));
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

    pub(crate) fn wait(&self) {
        while !self.is_raised() {
            std::thread::sleep(Duration::from_millis(50));
        }
    }
}

/// Lets a signal, earlier or later, end a process that is stuck on output which nobody reads.
pub(crate) fn robots_have_stopped() {
    let Some(interrupt) = CAUGHT.get() else { return };
    let _ = std::thread::Builder::new().name("exit".into()).spawn(|| {
        interrupt.wait();
        std::thread::sleep(LAST_WORDS);
        signal_hook::low_level::exit(Exit::Interrupted as c_int)
    });
}

/// A dropped SSH session must stop the robot too, but a handler would undo `nohup`.
fn stopping_signals() -> impl Iterator<Item = c_int> {
    let ends_on_hangup = ignored_signals().is_some_and(|mask| mask & (1 << (SIGHUP - 1)) == 0);
    [SIGINT, SIGQUIT, SIGTERM].into_iter().chain(ends_on_hangup.then_some(SIGHUP))
}

fn ignored_signals() -> Option<u64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let mask = status.lines().find_map(|line| line.strip_prefix("SigIgn:"))?;
    u64::from_str_radix(mask.trim(), 16).ok()
}
