//! A ROS 2 node on plain DDS: no ROS installation, and no generated code.

mod args;
mod clock;
mod dds;
mod error;
mod limits;
mod names;
mod network;
mod node;
mod parameters;
mod rosout;
mod transport;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use args::{ArgsError, RosArgs};
pub use clock::RosClock;
pub use error::Error;
pub use limits::MAX_MESSAGE_BYTES;
pub use names::Names;
pub use network::{Network, ServiceMapping};
pub use node::Node;
pub use parameters::{Parameter, ParameterError, ParameterValue, Parameters};
pub use rosout::Rosout;

/// Locks despite an earlier panic, after which goals must still be cancelled.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
