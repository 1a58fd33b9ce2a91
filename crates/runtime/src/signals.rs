//! The signals that ask a program to stop.

use std::ffi::c_int;
use std::io;
use std::time::{Duration, Instant};

use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
use signal_hook::iterator::Signals;

use crate::{Cause, Stop};

/// Launchers forward Ctrl-C to children that have had it, so signals this close count as one.
const ECHO: Duration = Duration::from_millis(250);

impl Stop {
    /// From now on SIGINT, SIGQUIT, SIGTERM and SIGHUP only request this stop. A second one
    /// [cuts the clean-ups short](Stop::abort), but does not end the process either.
    ///
    /// # Errors
    /// The system refuses the handlers or their thread.
    pub fn on_signals(&self) -> io::Result<()> {
        let (mut signals, stop) = (Signals::new(stopping_signals())?, self.clone());
        let listen = move || {
            let mut first = None;
            for _ in signals.forever() {
                match first.get_or_insert_with(Instant::now).elapsed() < ECHO {
                    true => stop.request(Cause::Signal),
                    false => stop.abort(Cause::Signal),
                }
            }
        };
        std::thread::Builder::new().name("signals".into()).spawn(listen).map(drop)
    }
}

/// A dropped SSH session must stop the robot too, but a handler would undo `nohup`.
fn stopping_signals() -> impl Iterator<Item = c_int> {
    let ends_on_hangup = ignored_signals().is_none_or(|mask| mask & (1 << (SIGHUP - 1)) == 0);
    [SIGINT, SIGQUIT, SIGTERM].into_iter().chain(ends_on_hangup.then_some(SIGHUP))
}

fn ignored_signals() -> Option<u64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let mask = status.lines().find_map(|line| line.strip_prefix("SigIgn:"))?;
    u64::from_str_radix(mask.trim(), 16).ok()
}
