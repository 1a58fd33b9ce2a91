//! ROS 2 topics, services and actions, with serde types, over any transport.
//!
//! A [`Bus`] gives typed endpoints over a [`raw::Transport`]: the in-process [`Local`], or DDS.
//! The tree leaves that use them are in `tickwood-leaves`.
//!
//! Nothing blocks but [`Bus::drain`]. Callbacks run on the transport's thread, or, with [`Local`],
//! before the call that caused them returns: hold no lock that a callback takes.

pub mod action;
mod bus;
pub mod cdr;
pub mod commands;
pub mod lifecycle;
mod local;
pub mod msgs;
mod peer;
pub mod raw;
mod service;
mod topic;
mod velocity;

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::task::Waker;

pub use bus::Bus;
pub use commands::StopMessage;
pub use local::Local;
pub use peer::Peer;
pub use raw::{Availability, Guard, Qos};
pub use service::{Call, CallError, Client, Reply};
pub use topic::{Inbox, Publisher};
pub use velocity::{VelocityPublisher, velocity_stop};

use crate::cdr::{Body, Decode, Encode};

/// A ROS 2 message: a serde struct with the fields of the `.msg` file, in the same order.
pub trait Message: Encode + Decode + Send + 'static {
    /// Such as `geometry_msgs/msg/Twist`.
    const TYPE: &'static str;
}

/// A ROS 2 service type.
pub trait Service: 'static {
    /// Such as `std_srvs/srv/SetBool`.
    const TYPE: &'static str;
    /// The first section of the `.srv` file.
    type Request: Encode + Decode + Send + 'static;
    /// The second section.
    type Response: Encode + Decode + Send + 'static;
}

/// A ROS 2 action type.
pub trait Action: 'static {
    /// Such as `nav2_msgs/action/Spin`.
    const TYPE: &'static str;
    /// The first section of the `.action` file.
    type Goal: Encode + Decode + Send + 'static;
    /// The second section.
    type Result: Encode + Decode + Send + 'static;
    /// The third section.
    type Feedback: Encode + Decode + Send + 'static;
}

/// A service or action whose type is known only at run time, for the `_as` methods of [`Bus`].
#[derive(Clone, Copy, Debug)]
pub struct Untyped;

impl Service for Untyped {
    const TYPE: &'static str = "";
    type Request = Body;
    type Response = Body;
}

impl Action for Untyped {
    const TYPE: &'static str = "";
    type Goal = Body;
    type Result = Body;
    type Feedback = Body;
}

/// Why an endpoint could not be made, or a message not be sent.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The transport refused, for this reason.
    #[error("{0}")]
    Transport(String),
    /// The value has no CDR form.
    #[error(transparent)]
    Encode(#[from] cdr::Error),
}

#[cfg(feature = "tickwood")]
impl From<Error> for tickwood::Error {
    fn from(error: Error) -> Self {
        Self::other(error)
    }
}

/// A panic elsewhere must not keep goals from being cancelled.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn remember(slot: &mut Option<Waker>, waker: &Waker) {
    if !slot.as_ref().is_some_and(|known| known.will_wake(waker)) {
        *slot = Some(waker.clone());
    }
}
