//! Navigation2's nodes that talk to its servers, or work on its poses and paths.
//!
//! ```
//! use tickwood_msg::Interfaces;
//! use tickwood_nav2::Distro;
//! use tickwood_nav2_ros::{Settings, Stack};
//!
//! let bus = tickwood_transport::Bus::local();
//! let stack = Stack::new(&bus, Distro::Jazzy, Interfaces::new([]), Settings::default());
//! let mut registry = tickwood::Registry::new();
//! stack.register(&mut registry);
//! registry.load_text(r#"<root BTCPP_format="4"><BehaviorTree><Spin spin_dist="3.14"/></BehaviorTree></root>"#)?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod catalog;
mod data;
mod io;
mod layouts;
mod nodes;
mod odometry;
mod ports;
mod servers;
mod stack;
mod tf;
mod topic;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use data::{Goals, Path, PoseStamped};
pub use layouts::{AnyAction, Fields, Layout, add_layouts};
pub use servers::{RECOVERIES, action_types};
pub use stack::{Settings, Stack};
pub use tf::{TransformStamped, Transforms};

/// What these locks guard stays usable after a panic elsewhere.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
