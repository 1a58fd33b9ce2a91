//! See what a tree does: logs that lose nothing, a Groot2 server, and a viewer for the browser.
//!
//! A monitor is attached to a tree and then belongs to it. Dropping the tree halts it, records the
//! halt, and closes every file and port; `detach` does so earlier for one monitor.
//!
//! The Cargo features `sqlite`, `groot2` and `web` are on by default. Each can be left out.

mod allowance;
#[cfg(feature = "groot2")]
mod blackboards;
mod error;
#[cfg(feature = "groot2")]
mod groot2;
mod logs;
mod outline;
mod pipe;
#[cfg(any(feature = "groot2", feature = "web"))]
mod service;
mod statistics;
mod story;
mod tap;
mod transition;
#[cfg(feature = "web")]
mod viewer;

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, SystemTime};

pub use error::Error;
#[cfg(feature = "groot2")]
pub use groot2::{AttachedGroot2, Groot2Server};
pub use logs::{AttachedLog, LogFile, Logger};
pub use outline::{Outline, OutlineNode};
pub use pipe::LogReport;
pub use statistics::{NodeStatistics, Statistics};
pub use story::Why;
pub use transition::Transition;
#[cfg(feature = "web")]
pub use viewer::{AttachedViewer, Viewer};

/// A panic on a monitoring thread must not spread to the tree through a lock.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn unix_time() -> Duration {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
}

/// Spells out control characters, so that a name cannot forge a line or steer a terminal.
fn printable(text: &str) -> String {
    let spell = |letter: char| match letter.is_control() {
        true => letter.escape_default().to_string(),
        false => letter.to_string(),
    };
    text.chars().map(spell).collect()
}
