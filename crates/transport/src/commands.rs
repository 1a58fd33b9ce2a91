//! The commands that are in force on topics, such as velocities, and how to withdraw them.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use crate::cdr::{self, Body, Encode, Reader};
use crate::{Error, lock, raw};

/// Makes the message that withdraws a command, from that command and the ROS time. `None` means
/// that the command itself leaves nothing in motion.
pub type StopMessage = Arc<dyn Fn(&Body, Duration) -> Option<Body> + Send + Sync>;

/// A publisher whose messages may have to be withdrawn.
pub struct Outlet {
    /// The topic's resolved name.
    pub topic: String,
    /// Sends the commands and their stops.
    pub publisher: Box<dyn raw::Publisher>,
    /// `None` if its messages leave nothing in motion.
    pub stop: Option<StopMessage>,
}

/// Tells the senders of commands apart.
#[derive(Clone, Copy, PartialEq)]
pub struct Sender(u64);

impl Sender {
    /// One that equals no other.
    pub fn unique() -> Self {
        static LAST: AtomicU64 = AtomicU64::new(0);
        Self(LAST.fetch_add(1, Ordering::Relaxed))
    }
}

/// Whose a command is.
#[derive(Clone, Copy, PartialEq)]
pub enum Owner {
    /// The branch of this node.
    Branch(Sender),
    /// No branch's: a node of this definition asked that it be kept.
    Kept(Sender),
}

struct Command {
    owner: Owner,
    message: Body,
    outlet: Arc<Outlet>,
}

/// The last command of each topic, unless it was a stop. A newer one replaces it, whoever sent it.
#[derive(Default)]
pub(crate) struct Commands(Mutex<BTreeMap<String, Command>>);

impl Commands {
    pub(crate) fn send(
        &self,
        outlet: &Arc<Outlet>,
        message: &impl Encode,
        owner: Owner,
    ) -> Result<(), Error> {
        let bytes = cdr::to_bytes(message)?;
        outlet.publisher.publish(&bytes)?;
        // Noted afterwards, so that a stop from another thread cannot come first and be the last.
        let moving = outlet.stop.as_ref().and_then(|stop| {
            let message = Body::from(Reader::new(&bytes, false));
            stop(&message, Duration::ZERO).map(|_| message)
        });
        let _replaced = match moving {
            Some(message) => {
                let command = Command { owner, message, outlet: outlet.clone() };
                lock(&self.0).insert(outlet.topic.clone(), command)
            }
            None => lock(&self.0).remove(&outlet.topic),
        };
        Ok(())
    }

    pub(crate) fn is_empty(&self) -> bool {
        lock(&self.0).is_empty()
    }

    /// Publishes the stop of each command whose owner is `chosen`.
    pub(crate) fn withdraw(&self, chosen: impl Fn(Owner) -> bool, now: impl Fn() -> Duration) {
        let due: Vec<_> = lock(&self.0).extract_if(.., |_, it| chosen(it.owner)).collect();
        for (topic, Command { message, outlet, .. }) in due {
            let Some(stop) = outlet.stop.as_ref().and_then(|stop| stop(&message, now())) else {
                continue;
            };
            let body = cdr::to_bytes(&stop).map_err(Error::from);
            if let Err(error) = body.and_then(|body| outlet.publisher.publish(&body)) {
                log::error!("the robot may still be moving: no stop went to `{topic}`: {error}");
            }
        }
    }
}
