//! `tickwood new`.

use std::path::PathBuf;

use tickwood_runtime::{Exit, Result, console, create_project};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The project's folder
    #[arg(value_name = "NAME")]
    folder: PathBuf,
}

pub(crate) fn execute(args: Args) -> Result {
    let files = create_project(&args.folder)?.join("\n  ");
    console::print(format_args!(
        "made the project `{}`:\n  {files}\n\nIn that folder, try:\n  tickwood run --fast\n  \
         tickwood check --strict\n  tickwood test\n  tickwood verify\n",
        args.folder.display()
    ))?;
    Ok(Exit::Success)
}
