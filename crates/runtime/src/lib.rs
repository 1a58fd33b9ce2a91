//! Everything that a robot program needs around its tree: reading a project, assembling the nodes,
//! the simulator or a ROS 2 node, logs, recordings, the viewer, signals and stopping.
//!
//! [`Run`] is `tickwood run`, with its command line and with your own nodes, as in
//! `examples/robot`:
//!
//! ```no_run
//! use tickwood_runtime::{Exit, Run};
//!
//! fn main() -> Exit {
//!     tickwood_runtime::main(|| Run::from_command_line().execute(|_registry, _bus| {}))
//! }
//! ```
//!
//! [`NavigatorNode`], [`ServeNode`], [`BtActionNode`], [`PursuitNode`] and [`PerformerOptions`] are
//! the other commands that drive a robot. A program that sets up its trees itself can still use [`Stop`] and [`Watchdog`].

// These macros block on a stalled reader and panic on a closed one; `console` does neither.
#![deny(clippy::print_stdout, clippy::print_stderr)]

mod ament;
mod bench;
mod bt_action;
pub mod console;
mod exit;
mod hold_limit;
mod monitoring;
mod nodes;
pub mod outputs;
mod parameters;
mod plan;
mod process;
mod project;
mod project_file;
mod pursuit;
mod replays;
mod ros;
mod run;
pub mod scenarios;
mod series;
mod servers;
mod signals;
mod stop;
mod test;
mod trace;
mod verify;
mod watch;
mod watchdog;

pub use bench::Bench;
pub use bt_action::BtActionNode;
pub use exit::{Exit, Failure, OrExit, Result};
pub use monitoring::{Monitoring, Monitors, Reach};
pub use nodes::{DistroOption, InterfaceFolders, Nodes};
pub use plan::{AnyPerformers, PerformerOptions, PlanRun};
pub use process::{StallOptions, main, positive_seconds, robots_have_stopped};
pub use project::{Project, main_file, read_trees};
pub use project_file::{PROJECT_FILE, ProjectFile, ProjectOption, create_project};
pub use pursuit::PursuitNode;
pub use replays::{Rerun, View};
pub use ros::RosOptions;
pub use run::{CheckpointOptions, Run};
pub use series::{Series, SeriesOptions};
pub use servers::{NavigatorNode, ServeNode, ServerOptions};
pub use stop::{Cause, Stop};
pub use test::ScenarioTests;
pub use tickwood_plugin::{LoadError, Loaders};
pub use trace::DryRun;
pub use verify::Verification;
pub use watchdog::{Watchdog, Watching};

/// A panic elsewhere must not keep a robot from being stopped.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
