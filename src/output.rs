//! Results on standard output, findings on standard error.

use std::fmt::Display;
use std::io::{self, BufWriter, ErrorKind, IsTerminal, Write};

use anyhow::Context;
use tickwood_xml::Diagnostic;

use crate::exit::{CommandResult, OrExit};

/// Erases a terminal's line from the cursor on.
pub(crate) const CLEAR_LINE: &str = "\x1b[K";

/// Prints a result as it is. A reader that has seen enough, such as `head`, is no error.
pub(crate) fn print(result: impl Display) -> CommandResult<()> {
    let mut stdout = BufWriter::new(io::stdout().lock());
    match write!(stdout, "{result}").and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        outcome => outcome.context("cannot write to standard output").or_error(),
    }
}

/// Prints findings, each followed by an empty line.
pub(crate) fn report<'a>(findings: impl IntoIterator<Item = &'a Diagnostic>) {
    let mut stderr = BufWriter::new(io::stderr().lock());
    // There is nowhere left to say that standard error is closed.
    let _ = findings.into_iter().try_for_each(|finding| writeln!(stderr, "{finding}\n"));
}

/// Sends the libraries' warnings and errors to standard error. `TICKWOOD_LOG=info` shows more.
pub(crate) fn print_log() {
    let filter = env_logger::Env::new().filter_or("TICKWOOD_LOG", "tickwood=warn");
    // A message replaces the progress line.
    let clear = if io::stderr().is_terminal() { CLEAR_LINE } else { "" };
    env_logger::Builder::from_env(filter)
        .format(move |out, record| {
            let level = match record.level() {
                log::Level::Error => "error",
                log::Level::Warn => "warning",
                _ => "note",
            };
            writeln!(out, "{clear}{level}: {}", record.args())
        })
        .init();
}
