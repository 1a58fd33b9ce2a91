//! The `tickwood` command.

mod commands;
mod declared;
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
    Cli::parse().command.execute().unwrap_or_else(exit::Failure::report).into()
}
