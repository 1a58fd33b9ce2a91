//! Serves trees as ROS 2 actions: one goal at a time, each with a new tree.
//!
//! A [`TreeServer`] takes, queues, pre-empts and ends the goals. A [`Handler`] says what the goals
//! of one action mean:
//!
//! | Handler | Its action |
//! |---|---|
//! | [`ExecuteTree`] | BehaviorTree.ROS2's, which runs any tree of a [`Library`]. |
//! | [`Mapped`] | Any type, whose fields are entries of one tree. |
//! | [`Navigator`] | Nav2's `NavigateToPose` or `NavigateThroughPoses`. |
//!
//! A [`LifecycleServer`] makes a lifecycle node of it. This serves a folder until `stop` is set:
//!
//! ```no_run
//! use tickwood_server::{ExecuteTree, Library, Options, TreeServer, WhenBusy};
//!
//! # let (bus, stop) = (tickwood_transport::Bus::local(), std::sync::atomic::AtomicBool::new(true));
//! let library = Library::open(vec!["trees".into()], tickwood::Registry::new())?;
//! let mut server = TreeServer::new(&bus, Options::default());
//! ExecuteTree::new(&library, WhenBusy::Queue).offer(&mut server, "bt_execution", None)?;
//! // Whoever sets `stop` then rings `server.bell()`.
//! server.serve_until(|| stop.load(std::sync::atomic::Ordering::SeqCst));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod bell;
mod clock;
mod desk;
mod execute;
mod handler;
mod library;
mod lifecycle;
mod mapped;
mod navigator;
mod server;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use bell::Bell;
pub use execute::ExecuteTree;
pub use handler::{End, Handler, Loaded, Refusal, WhenBusy};
pub use library::Library;
pub use lifecycle::LifecycleServer;
pub use mapped::{Mapped, Mapping};
pub use navigator::{Destination, Navigator, NavigatorSettings};
pub use server::{Editing, Editors, Offer, Options, TreeServer};
use tickwood::{ScopeId, Tree, Value};

/// What these locks guard stays usable after a panic elsewhere.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The value of a root entry.
fn entry<'a>(tree: &'a Tree, key: &str) -> Option<&'a Value> {
    tree.blackboard().find(ScopeId::ROOT, key)?.value()
}

/// How often a root entry has been written.
fn writes(tree: &Tree, key: &str) -> u64 {
    tree.blackboard().find(ScopeId::ROOT, key).map_or(0, |entry| entry.sequence())
}
