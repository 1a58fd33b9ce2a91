//! The `tickwood` command, as a library for the front ends that ship it.

// These macros block on a stalled reader and panic on a closed one; `console` does neither.
#![deny(clippy::print_stdout, clippy::print_stderr)]

mod commands;

use std::ffi::OsString;

use clap::Parser;
pub use tickwood_runtime::{LoadError, Loaders};

/// Runs, checks, tests and proves BehaviorTree.CPP trees.
#[derive(Parser)]
#[command(name = "tickwood", version)]
struct Cli {
    #[command(subcommand)]
    command: commands::Command,
}

/// Runs the command line `args`, which starts with the program's name, and gives its exit status.
/// `loaders` are for `--plugin` files, and `bt-action`'s `plugins`, that are not shared libraries.
///
/// It takes over the process's log and signals for good, so call it once and then exit.
pub fn main(args: impl IntoIterator<Item: Into<OsString> + Clone>, loaders: Loaders) -> u8 {
    let cli = match Cli::try_parse_from(args) {
        Ok(cli) => cli,
        Err(usage) => {
            let _ = usage.print();
            return usage.exit_code() as u8;
        }
    };
    tickwood_runtime::main(|| cli.command.execute(loaders)) as u8
}
