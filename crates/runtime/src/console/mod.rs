//! Results on standard output, findings on standard error.

mod backlog;

use std::backtrace::{Backtrace, BacktraceStatus};
use std::fmt::Display;
use std::io::{self, BufWriter, ErrorKind, IsTerminal, Write};
use std::sync::OnceLock;

use anyhow::Context;
use tickwood::Diagnostic;
use tickwood_ros::Rosout;

use self::backlog::Stream;
use crate::exit::{OrExit, Result};

/// Erases a terminal's line from the cursor on.
const CLEAR_LINE: &str = "\x1b[K";

/// Prints a result as it is, and waits for its reader. One that has seen enough, such as `head`,
/// is no error.
pub fn print(result: impl Display) -> Result<()> {
    backlog::flush();
    let mut stdout = BufWriter::new(io::stdout().lock());
    match write!(stdout, "{result}").and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        outcome => outcome.context("cannot write to standard output").or_error(),
    }
}

/// Prints a line of results while a robot may be moving.
pub fn announce(line: impl Display) {
    backlog::write(Stream::Out, format!("{line}\n").into());
}

/// Prints a line on standard error.
pub fn note(line: impl Display) {
    backlog::write(Stream::Error, format!("{line}\n").into());
}

/// Redraws a terminal's last line, and leaves the cursor where a warning can replace it.
pub(crate) fn redraw(line: &str) {
    backlog::write(Stream::Error, format!("{CLEAR_LINE}{line}\r").into());
}

/// Prints findings, each followed by an empty line.
pub fn report<'a>(findings: impl IntoIterator<Item = &'a Diagnostic>) {
    findings.into_iter().for_each(|finding| note(format_args!("{finding}\n")));
}

/// From now on only [`print()`] and [`Flush`] wait for a reader.
pub(crate) fn stop_waiting() -> io::Result<()> {
    backlog::start()?;
    // The default hook would block before the unwinding that halts the tree.
    std::panic::set_hook(Box::new(|panic| match Backtrace::capture() {
        trace if trace.status() == BacktraceStatus::Captured => {
            note(format_args!("{panic}\n{trace}"));
        }
        _ => note(panic),
    }));
    Ok(())
}

/// Dropping it writes all that is still waiting.
pub(crate) struct Flush;

impl Drop for Flush {
    fn drop(&mut self) {
        backlog::flush();
    }
}

static ROSOUT: OnceLock<Rosout> = OnceLock::new();

/// Has what is logged from now on published too.
pub(crate) fn copy_log_to(rosout: Rosout) {
    ROSOUT.get_or_init(|| rosout);
}

/// Sends the libraries' warnings and errors to standard error. `TICKWOOD_LOG=info` shows more.
pub(crate) fn print_log() {
    let filter = env_logger::Env::new().filter_or("TICKWOOD_LOG", "tickwood=warn");
    // A message replaces the progress line.
    let clear = if io::stderr().is_terminal() { CLEAR_LINE } else { "" };
    // A host program may have a logger already.
    let _ = env_logger::Builder::from_env(filter)
        .target(env_logger::Target::Pipe(Box::new(LogTarget)))
        .format(move |out, record| {
            ROSOUT.get().inspect(|rosout| rosout.log(record));
            let level = match record.level() {
                log::Level::Error => "error",
                log::Level::Warn => "warning",
                _ => "note",
            };
            writeln!(out, "{clear}{level}: {}", record.args())
        })
        .try_init();
}

struct LogTarget;

impl Write for LogTarget {
    fn write(&mut self, text: &[u8]) -> io::Result<usize> {
        backlog::write(Stream::Error, text.into());
        Ok(text.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Names the first few of `nodes`, for a note.
pub(crate) fn listed<'a>(nodes: impl Iterator<Item = tickwood::NodeInfo<'a>>) -> String {
    const MOST: usize = 10;
    let mut nodes = nodes.fuse();
    let named: Vec<_> =
        nodes.by_ref().take(MOST).map(|node| format!("`{}`", node.path())).collect();
    match nodes.count() {
        _ if named.is_empty() => "nothing".to_owned(),
        0 => named.join(", "),
        more => format!("{} and {more} more", named.join(", ")),
    }
}
