//! `tickwood convert`.

use std::path::PathBuf;

use crate::distro::DistroOption;
use crate::exit::{CommandResult, Exit, OrExit};
use crate::{load, output};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The v3 file, or the folder whose main tree it holds. It is left as it is, and so are the files that it includes
    file: PathBuf,
    #[command(flatten)]
    _release: DistroOption,
}

pub(crate) fn execute(args: Args) -> CommandResult {
    let project = args.file.is_dir().then(|| load::document(&args.file, None)).transpose()?;
    let file = project.as_ref().map_or(&*args.file, load::main_file);
    let converted = tickwood_xml::convert_file(file).or_refuse()?;
    output::report(&converted.warnings);
    output::print(converted.text)?;
    Ok(Exit::Success)
}
