//! The commands that are in force on topics, such as velocities, and how to withdraw them.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use crate::cdr::{Body, Encode};
use crate::{Error, lock, raw};

static LAST: AtomicU64 = AtomicU64::new(0);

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
    /// Whether its messages are velocities, which a server's zero can overwrite.
    pub is_velocity: bool,
}

/// Tells the senders of commands apart.
#[derive(Clone, Copy, PartialEq)]
pub struct Sender(u64);

impl Sender {
    /// One that equals no other.
    pub fn unique() -> Self {
        Self(LAST.fetch_add(1, Ordering::Relaxed))
    }
}

/// Whose a command is.
#[derive(Clone, Copy, PartialEq)]
pub enum Owner {
    /// The branch of this node.
    Branch(Sender),
    /// The same, for a node in a clean-up.
    CleanUp(Sender),
    /// No branch's: a node of this definition asked that it be kept.
    Kept(Sender),
}

struct Command {
    owner: Owner,
    message: Body,
    outlet: Arc<Outlet>,
    sent: Moment,
}

/// Orders commands and goals.
#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
pub(crate) struct Moment(u64);

impl Moment {
    pub(crate) fn now() -> Self {
        Self(LAST.fetch_add(1, Ordering::Relaxed))
    }
}

/// The last command of each topic, unless it was a stop. A newer one replaces it, whoever sent it.
///
/// It publishes under its lock, so that the last message on a topic is the one that it has noted.
#[derive(Default)]
pub(crate) struct Commands {
    in_force: Mutex<BTreeMap<String, Command>>,
    /// The velocities after this moment have yet to be repeated.
    to_repeat: Mutex<Option<Moment>>,
}

impl Commands {
    pub(crate) fn send(
        &self,
        outlet: &Arc<Outlet>,
        message: &impl Encode,
        owner: Owner,
    ) -> Result<(), Error> {
        let message = message.to_body()?;
        let moves = outlet.stop.as_ref().and_then(|stop| stop(&message, Duration::ZERO)).is_some();
        self.with(|in_force| {
            outlet.publisher.publish(message.reader().rest())?;
            in_force.remove(&outlet.topic);
            if moves {
                let (message, outlet, sent) = (message.into_owned(), outlet.clone(), Moment::now());
                in_force.insert(outlet.topic.clone(), Command { owner, message, outlet, sent });
            }
            Ok(())
        })
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.with(|in_force| in_force.is_empty())
    }

    /// Publishes the stop of each command whose owner is `chosen`.
    pub(crate) fn withdraw(&self, chosen: impl Fn(Owner) -> bool, now: impl Fn() -> Duration) {
        self.with(|in_force| {
            for (topic, Command { message, outlet, .. }) in
                in_force.extract_if(.., |_, it| chosen(it.owner))
            {
                if let Some(stop) = outlet.stop.as_ref().and_then(|stop| stop(&message, now()))
                    && let Err(error) = outlet.publisher.publish(stop.reader().rest())
                {
                    log::error!(
                        "the robot may still be moving: no stop went to `{topic}`: {error}"
                    );
                }
            }
        });
    }

    /// Publishes again each velocity that is newer than `goal`, whose server has just sent a zero.
    pub(crate) fn repeat_velocities_after(&self, goal: Moment) {
        *lock(&self.to_repeat) = Some(goal);
        self.repeat();
    }

    fn with<T>(&self, visit: impl FnOnce(&mut BTreeMap<String, Command>) -> T) -> T {
        let visited = visit(&mut lock(&self.in_force));
        self.repeat();
        visited
    }

    /// A transport may deliver a goal's result inside `publish`, so this never waits for the lock.
    /// Whoever holds it comes here next.
    fn repeat(&self) {
        let is_due = || lock(&self.to_repeat).is_some();
        while is_due()
            && let Ok(in_force) = self.in_force.try_lock()
        {
            let Some(goal) = lock(&self.to_repeat).take() else { return };
            for (topic, Command { message, outlet, sent, .. }) in &*in_force {
                if outlet.is_velocity
                    && *sent > goal
                    && let Err(error) = outlet.publisher.publish(message.reader().rest())
                {
                    log::warn!("the velocity on `{topic}` was not repeated: {error}");
                }
            }
        }
    }
}
