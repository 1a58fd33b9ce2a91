//! The `tickwood` command, as a library for the front ends that ship it.

// These macros block on a stalled reader and panic on a closed one; `output` does neither.
#![deny(clippy::print_stdout, clippy::print_stderr)]

mod commands;
mod declared;
mod distro;
mod exit;
mod interrupt;
mod load;
mod monitoring;
mod options;
mod output;
mod ros;

use std::ffi::OsString;

use clap::Parser;
pub use tickwood_plugin::{LoadError, Loaders};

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
    load::LOADERS.get_or_init(|| loaders);
    output::print_log();
    let _flush = output::Flush;
    let exit = cli.command.execute().unwrap_or_else(exit::Failure::report);
    interrupt::robots_have_stopped();
    exit as u8
}
