//! `tickwood convert`.

use std::path::PathBuf;

use crate::exit::{CommandResult, Exit, OrExit};
use crate::{load, output};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The v3 file, or its mission's folder. It is left as it is, and so are the files that it includes
    file: PathBuf,
}

pub(crate) fn execute(args: Args) -> CommandResult {
    let converted = tickwood_xml::convert_file(load::tree_file(&args.file)?).or_refuse()?;
    output::report(&converted.warnings);
    output::print(converted.text)?;
    Ok(Exit::Success)
}
