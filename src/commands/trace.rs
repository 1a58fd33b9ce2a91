//! `tickwood trace`.

use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::PathBuf;

use anyhow::Context;
use tickwood::mock::{Record, Trace};

use crate::exit::{CommandResult, Exit, OrExit};
use crate::load::{self, TreeArgs};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The tree file, or a folder of them
    file: PathBuf,
    /// How often to tick [default: up to the last tick in the mocks' timeline]
    #[arg(long, value_name = "N", required_unless_present = "mocks")]
    ticks: Option<u64>,
    #[command(flatten)]
    tree: TreeArgs,
}

pub(crate) fn execute(args: Args) -> CommandResult {
    let document = args.tree.document(&args.file)?;
    let mocks = args.tree.mocks()?;
    let (blueprint, calls) = args.tree.load_with(&document, load::registry(), &mocks)?;
    let ticks = args.ticks.or(mocks.timeline.last().map(|moment| moment.tick.get()));
    let ticks =
        ticks.context("--ticks is needed, since the mocks have no `@timeline`").or_refuse()?;
    let mut tree = blueprint.instantiate();
    args.tree.prepare(&mut tree)?;
    match print(Trace::new(tree, &mocks, calls), ticks) {
        // A reader that has seen enough, such as `head`, is no error.
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(Exit::Success),
        printed => {
            let last = printed.context("cannot write to standard output").or_error()?;
            last.result.map(|_| Exit::Success).map_err(|error| error.to_diagnostic()).or_error()
        }
    }
}

/// Prints the ticks and the halt, or all up to an error, and gives the last record.
fn print(mut trace: Trace, mut ticks: u64) -> io::Result<Record> {
    let mut stdout = BufWriter::new(io::stdout().lock());
    loop {
        let record = if ticks > 0 { trace.tick() } else { trace.halt() };
        serde_json::to_writer(&mut stdout, &record)?;
        writeln!(stdout)?;
        if ticks == 0 || record.result.is_err() {
            return stdout.flush().map(|()| record);
        }
        ticks -= 1;
    }
}
