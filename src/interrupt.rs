//! Lets a command stop its robots before it exits, and exit even if a tick or a reader is stuck.

use std::sync::OnceLock;
use std::thread;
use std::time::Duration;

use anyhow::Context;
use tickwood_runtime::{Cause, Stop, Watchdog, Watching};
use tickwood_transport::Bus;

use crate::exit::{CommandResult, Exit, OrExit};
use crate::{options, output};

/// How long a signal lets the last output wait for its reader.
const LAST_WORDS: Duration = Duration::from_secs(5);

static CAUGHT: OnceLock<Stop> = OnceLock::new();

#[derive(clap::Args)]
pub(crate) struct StallOptions {
    /// Stop a moving robot, and exit, when one tick lasts this long [default: 2]
    #[arg(long, value_name = "SECONDS", value_parser = options::positive_seconds)]
    stall_limit: Option<Duration>,
}

/// The one stop of this process.
#[derive(Clone)]
pub(crate) struct Interrupt(pub(crate) &'static Stop);

impl Interrupt {
    /// From now on the signals only request the stop.
    pub(crate) fn catch() -> CommandResult<Self> {
        let is_first = CAUGHT.get().is_none();
        let stop = CAUGHT.get_or_init(Stop::new);
        if is_first {
            stop.on_signals().context("cannot catch signals").or_error()?;
            output::stop_waiting().or_error()?;
        }
        Ok(Self(stop))
    }

    pub(crate) fn is_raised(&self) -> bool {
        self.0.is_requested()
    }

    pub(crate) fn wait(&self) {
        self.0.wait();
    }

    /// The exit status that it causes, once it is raised.
    pub(crate) fn exit(&self) -> Exit {
        match self.0.cause() {
            Some(Cause::Stall | Cause::NetworkLost) => Exit::Error,
            _ => Exit::Interrupted,
        }
    }

    /// Stops what `bus` drives without the tick thread. On a virtual clock no tick is too long.
    pub(crate) fn guard(
        &self,
        bus: &Bus,
        options: &StallOptions,
        is_virtual: bool,
    ) -> CommandResult<Watching> {
        let limit = options.stall_limit.unwrap_or(Watchdog::DEFAULT_STALL_LIMIT);
        let watchdog = Watchdog::new(self.0, bus).stall_limit((!is_virtual).then_some(limit));
        let interrupt = self.clone();
        let give_up = move |_| {
            robots_have_stopped();
            drop(output::Flush);
            signal_hook::low_level::exit(interrupt.exit() as i32)
        };
        watchdog.start(give_up).context("cannot start the watchdog").or_error()
    }
}

/// Lets a signal, earlier or later, end a process that is stuck on output which nobody reads.
pub(crate) fn robots_have_stopped() {
    let Some(interrupt) = CAUGHT.get().map(Interrupt) else { return };
    let _ = thread::Builder::new().name("exit".into()).spawn(move || {
        interrupt.wait();
        thread::sleep(LAST_WORDS);
        signal_hook::low_level::exit(interrupt.exit() as i32)
    });
}
