//! Ctrl-C and SIGTERM, as a flag that lets a command stop its robots before it exits.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::Context;
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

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

    pub(crate) fn is_raised(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}
