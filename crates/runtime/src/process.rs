//! Lets a program stop its robots before it exits, and exit even if a tick or a reader is stuck.

use std::sync::OnceLock;
use std::thread;
use std::time::Duration;

use anyhow::Context;
use tickwood_transport::Bus;

use crate::{Cause, Exit, Failure, OrExit, Result, Stop, Watchdog, Watching, console};

/// How long a signal lets the last output wait for its reader.
const LAST_WORDS: Duration = Duration::from_secs(5);

static CAUGHT: OnceLock<Stop> = OnceLock::new();

/// Runs the body of a program: it sends the log to standard error, prints the error that `program`
/// ends with, and waits until all output is written.
pub fn main(program: impl FnOnce() -> Result) -> Exit {
    console::print_log();
    let _flush = console::Flush;
    let exit = program().unwrap_or_else(report);
    robots_have_stopped();
    exit
}

pub(crate) fn report(failure: Failure) -> Exit {
    match failure.findings() {
        Some(findings) => console::report(&findings),
        None => console::note(format_args!("error: {failure}")),
    }
    failure.exit
}

/// Reads an option that is a time.
pub fn positive_seconds(text: &str) -> Result<Duration, &'static str> {
    let duration = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration.filter(|duration| !duration.is_zero()).ok_or("expected a positive number of seconds")
}

impl Stop {
    /// The one stop of this process. From now on the signals only request it.
    pub fn of_process() -> Result<&'static Self> {
        let is_first = CAUGHT.get().is_none();
        let stop = CAUGHT.get_or_init(Self::new);
        if is_first {
            stop.on_signals().context("cannot catch signals").or_error()?;
            console::stop_waiting().or_error()?;
        }
        Ok(stop)
    }

    /// The exit status that it causes, once it is requested.
    pub fn exit(&self) -> Exit {
        match self.cause() {
            Some(Cause::Stall | Cause::NetworkLost) => Exit::Error,
            _ => Exit::Interrupted,
        }
    }
}

/// The options of the [`Watchdog`].
#[derive(clap::Args, Clone, Debug, Default)]
#[non_exhaustive]
pub struct StallOptions {
    /// Stop a moving robot, and exit, when one tick lasts this long [default: 2]
    #[arg(long, value_name = "SECONDS", value_parser = positive_seconds)]
    pub stall_limit: Option<Duration>,
}

impl StallOptions {
    /// Stops what `bus` drives without the tick thread. On a virtual clock no tick is too long.
    pub(crate) fn guard(&self, bus: &Bus, is_virtual: bool) -> Result<Watching> {
        let stop = Stop::of_process()?;
        let limit = self.stall_limit.unwrap_or(Watchdog::DEFAULT_STALL_LIMIT);
        let watchdog = Watchdog::new(stop, bus).stall_limit((!is_virtual).then_some(limit));
        let give_up = move |_| {
            robots_have_stopped();
            drop(console::Flush);
            signal_hook::low_level::exit(stop.exit() as i32)
        };
        watchdog.start(give_up).context("cannot start the watchdog").or_error()
    }
}

/// Lets a signal, earlier or later, end a process that is stuck on output which nobody reads.
pub fn robots_have_stopped() {
    let Some(stop) = CAUGHT.get() else { return };
    let _ = thread::Builder::new().name("exit".into()).spawn(move || {
        stop.wait();
        thread::sleep(LAST_WORDS);
        signal_hook::low_level::exit(stop.exit() as i32)
    });
}
