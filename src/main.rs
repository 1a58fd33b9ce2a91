//! The `tickwood` command.

fn main() -> std::process::ExitCode {
    tickwood_cli::main(std::env::args_os(), tickwood_cli::Loaders::default()).into()
}
