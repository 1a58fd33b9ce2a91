//! Ctrl-C and SIGTERM, as a flag that lets a command stop its robots before it exits.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::Context;
use signal_hook::consts::{SIGINT, SIGTERM};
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
        for signal in [SIGINT, SIGTERM] {
            flag::register(signal, raised.clone()).context("cannot catch signals").or_error()?;
        }
        Ok(Self(raised))
    }

    /// Has the signals halt a tree, even one that waits on a clock that stands still.
    pub(crate) fn halts(&self, tree: Handle) -> CommandResult<()> {
        let signals = Signals::new([SIGINT, SIGTERM]);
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
