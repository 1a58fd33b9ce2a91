//! Results on standard output, findings on standard error.

use std::fmt::Display;
use std::io::{self, BufWriter, ErrorKind, Write};

use anyhow::Context;
use tickwood_xml::Diagnostic;

use crate::exit::{CommandResult, OrExit};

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
    env_logger::Builder::from_env(filter)
        .format(|out, record| {
            let level = match record.level() {
                log::Level::Error => "error",
                log::Level::Warn => "warning",
                _ => "note",
            };
            writeln!(out, "{level}: {}", record.args())
        })
        .init();
}
