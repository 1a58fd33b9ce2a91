//! `tickwood convert`.

use std::path::PathBuf;
use tickwood_runtime::{DistroOption, Exit, OrExit, Result, console, main_file, read_trees};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The v3 file, or the folder whose main tree it holds. It is left as it is, and so are the files that it includes
    file: PathBuf,
    #[command(flatten)]
    _release: DistroOption,
}

pub(crate) fn execute(args: Args) -> Result {
    let project = args.file.is_dir().then(|| read_trees(&args.file, None)).transpose()?;
    let file = project.as_ref().map_or(&*args.file, main_file);
    let converted = tickwood_xml::convert_file(file).or_refuse()?;
    console::report(&converted.warnings);
    console::print(converted.text)?;
    Ok(Exit::Success)
}
