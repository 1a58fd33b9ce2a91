//! What a transport implements: topics and services of CDR bytes.
//!
//! Names arrive as users wrote them; the transport resolves and remaps them. Types are spelled
//! `pkg/msg/T`, `pkg/srv/T` or `pkg/action/T_SendGoal`. Bodies have no encapsulation header, and
//! outgoing ones are little-endian. No method may block. Callbacks may call back into the
//! transport, so they must be neither run nor dropped under its locks.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use crate::cdr::Reader;
use crate::{Error, Peer};

/// Gets each message of a topic, and its publisher.
pub type OnMessage = Arc<dyn Fn(Reader<'_>, &Peer) + Send + Sync>;
/// Told that a client's [`Availability`] may have changed.
pub type OnChange = Arc<dyn Fn() + Send + Sync>;
/// Gets, at most once, the reply to a call, or the reason why none will come.
pub type OnReply = Arc<dyn Fn(Result<Reader<'_>, String>) + Send + Sync>;
/// Gets each request of a service, and its client.
pub type OnRequest = Arc<dyn Fn(Reader<'_>, Responder, &Peer) + Send + Sync>;
/// Answers one request, at any time and from any thread.
pub type Responder = Box<dyn FnOnce(&[u8]) -> Result<(), Error> + Send>;

/// Carries topics and services.
pub trait Transport: Send + Sync {
    /// Makes a publisher.
    fn advertise(&self, topic: &str, ros_type: &str, qos: Qos)
    -> Result<Box<dyn Publisher>, Error>;

    /// Listens to a topic until the guard is dropped.
    fn subscribe(
        &self,
        topic: &str,
        ros_type: &str,
        qos: Qos,
        on_message: OnMessage,
    ) -> Result<Guard, Error>;

    /// Delivers what has arrived for [unhurried](Qos::unhurried) subscribers, on this thread. Their
    /// callbacks must not call it.
    fn catch_up(&self) {}

    /// The full name of `topic`, after remapping: two spellings of one topic give the same.
    fn resolve(&self, topic: &str) -> String;

    /// Whether anyone is known to publish on `topic`, with any type.
    fn has_publisher(&self, topic: &str) -> bool;

    /// The types that the known subscribers of `topic` take, each once.
    fn subscriber_types(&self, topic: &str) -> Vec<String>;

    /// Makes a client, without waiting for a server.
    fn connect(
        &self,
        service: &str,
        ros_type: &str,
        on_change: OnChange,
    ) -> Result<Box<dyn Client>, Error>;

    /// Offers a service until the guard is dropped.
    fn serve(&self, service: &str, ros_type: &str, on_request: OnRequest) -> Result<Guard, Error>;

    /// Counts a message on `name` that could not be used.
    fn dropped(&self, name: &str, why: &str);

    /// Whether it reaches nothing but this process.
    fn is_local(&self) -> bool {
        false
    }

    /// ROS time, for stamps.
    fn now(&self) -> Duration;
}

/// The sending end of a topic.
pub trait Publisher: Send + Sync {
    /// Queues a message.
    fn publish(&self, body: &[u8]) -> Result<(), Error>;

    /// Has the publisher leave the graph when it is dropped, on a transport that would keep it.
    fn retire(&self) {}
}

/// The calling end of a service.
pub trait Client: Send + Sync {
    /// Whether a call made now would be heard and answered.
    fn availability(&self) -> Availability;

    /// Sends a request, once. Dropping the guard forgets the call, but does not withdraw it.
    /// An error means that nothing was sent.
    fn call(&self, body: &[u8], on_reply: OnReply) -> Result<Guard, Error>;
}

/// Whether a service has a server.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Availability {
    /// None has been found.
    Absent,
    /// One can hear us, and we it.
    Ready,
    /// One is there, but has the wrong type or QoS, as this message says.
    Mismatch(String),
}

/// A topic's quality of service.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Qos {
    /// Lost messages are sent again.
    pub reliable: bool,
    /// A late subscriber gets the last messages (transient-local durability).
    pub latched: bool,
    /// How many messages are kept.
    pub depth: usize,
    /// See [`unhurried`](Self::unhurried). Peers do not see it.
    pub is_unhurried: bool,
}

impl Qos {
    /// ROS 2's default: reliable, volatile, ten deep.
    pub const DEFAULT: Self =
        Self { reliable: true, latched: false, depth: 10, is_unhurried: false };
    /// Reliable, and keeps the last message for late subscribers.
    pub const LATCHED: Self = Self { latched: true, depth: 1, ..Self::DEFAULT };
    /// ROS 2's sensor-data profile. Such a subscriber hears any publisher.
    pub const BEST_EFFORT: Self = Self { reliable: false, depth: 5, ..Self::DEFAULT };

    /// The same with another depth, of at least one.
    pub const fn with_depth(self, depth: usize) -> Self {
        Self { depth: if depth == 0 { 1 } else { depth }, ..self }
    }

    /// The same for a steady stream that nobody waits for, which then wakes fewer threads.
    ///
    /// A subscriber gets every message, but up to 0.2 s late unless it
    /// [catches up](Transport::catch_up). A publisher may take longer to repair a loss.
    pub const fn unhurried(self) -> Self {
        Self { is_unhurried: true, ..self }
    }
}

impl Default for Qos {
    fn default() -> Self {
        Self::DEFAULT
    }
}

/// Keeps a subscription, service or call alive.
#[must_use = "dropping the guard ends what it guards"]
pub struct Guard(Option<Box<dyn FnOnce() + Send + Sync>>);

impl Guard {
    /// A guard that runs `release` when dropped.
    pub fn new(release: impl FnOnce() + Send + Sync + 'static) -> Self {
        Self(Some(Box::new(release)))
    }
}

impl Drop for Guard {
    fn drop(&mut self) {
        if let Some(release) = self.0.take() {
            release();
        }
    }
}

impl fmt::Debug for Guard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Guard")
    }
}
