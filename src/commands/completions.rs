//! `tickwood completions`.

use clap::CommandFactory;
use clap_complete::aot::{Shell, generate};
use tickwood_runtime::{Exit, Result, console};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Your shell
    #[arg(ignore_case = true)]
    shell: Shell,
}

pub(crate) fn execute(args: Args) -> Result {
    let mut script = Vec::new();
    generate(args.shell, &mut crate::Cli::command(), "tickwood", &mut script);
    console::print(String::from_utf8_lossy(&script))?;
    Ok(Exit::Success)
}
