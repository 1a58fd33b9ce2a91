//! Tree leaves for actions, services and topics. A leaf only maps ports to messages and back; the
//! protocol, the timeouts and the halting are here. None of them blocks a tick or a load.
//!
//! ```
//! use tickwood::{Context, Input, Outcome, Ports, Registry, Result};
//! use tickwood_leaves::{self as leaves, ServiceLeaf};
//! use tickwood_transport::msgs::{Acknowledgement, Bool, SetBool};
//!
//! #[derive(Ports)]
//! struct SetLight { on: Input<bool> }
//!
//! impl ServiceLeaf for SetLight {
//!     type Service = SetBool;
//!
//!     fn request(&mut self, cx: &mut Context) -> Result<Bool> {
//!         Ok(Bool { data: *self.on.get(cx)? })
//!     }
//!
//!     fn response(&mut self, response: Acknowledgement, _: &mut Context) -> Result<Outcome> {
//!         Ok(response.success.into())
//!     }
//! }
//!
//! let bus = tickwood_transport::Bus::local();
//! Registry::new().add("SetLight", leaves::service::<SetLight>(&bus, "/set_light"));
//! ```

mod action;
mod endpoint;
mod link;
mod mailbox;
mod publisher;
mod service;
mod subscriber;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use self::action::{ActionLeaf, action, action_as};
pub use self::publisher::{PublisherLeaf, publisher, publisher_as, publisher_with_stop, velocity};
pub use self::service::{ServiceLeaf, service, service_as};
pub use self::subscriber::{SubscriberLeaf, subscriber, subscriber_as};

/// The ports that these leaves add to a node's own, which must not use these names.
pub const RESERVED_PORTS: [&str; 10] = [
    "server_name",
    "wait_for_service_timeout",
    "server_timeout",
    "result_timeout",
    "failure_reason",
    "message_timeout",
    "max_age",
    "fresh",
    "keep_message",
    "keep_command",
];

/// A panic elsewhere must not keep a robot from being stopped.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
