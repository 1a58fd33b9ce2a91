//! The `tickwood` command.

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

use std::process::ExitCode;

use clap::Parser;

/// Runs, checks, tests and proves BehaviorTree.CPP trees.
#[derive(Parser)]
#[command(name = "tickwood", version)]
struct Cli {
    #[command(subcommand)]
    command: commands::Command,
}

fn main() -> ExitCode {
    output::print_log();
    let _flush = output::Flush;
    let exit = Cli::parse().command.execute().unwrap_or_else(exit::Failure::report);
    interrupt::robots_have_stopped();
    exit.into()
}
