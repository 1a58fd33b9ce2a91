//! Typed endpoints over a transport.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use crate::action::{ActionClient, GoalId, Tracker, Unconfirmed};
use crate::cdr::{Decode, Encode, Reader};
use crate::commands::{Commands, Outlet, Owner};
use crate::raw::Transport;
use crate::{Action, Error, Local, lock};

/// Makes publishers, subscribers, clients and servers, and knows every goal that they have sent and
/// every velocity that a leaf has left in force.
///
/// Make one per transport and clone it, so that [`drain`](Self::drain) covers all goals.
#[derive(Clone)]
pub struct Bus {
    pub(crate) transport: Arc<dyn Transport>,
    /// By action name and type.
    trackers: Arc<Mutex<BTreeMap<[String; 2], Arc<Tracker>>>>,
    commands: Arc<Commands>,
    stamped_velocity: Arc<OnceLock<bool>>,
}

impl Bus {
    /// A bus over `transport`.
    pub fn new(transport: Arc<dyn Transport>) -> Self {
        Self {
            transport,
            trackers: Arc::default(),
            commands: Arc::default(),
            stamped_velocity: Arc::default(),
        }
    }

    /// A bus over a new [`Local`] transport.
    pub fn local() -> Self {
        Self::new(Arc::new(Local::new()))
    }

    /// The transport below.
    pub fn transport(&self) -> &Arc<dyn Transport> {
        &self.transport
    }

    /// ROS time, for stamps.
    pub fn now(&self) -> Duration {
        self.transport.now()
    }

    /// Makes later [velocity publishers](Self::velocity_publisher) send `TwistStamped`, or else
    /// `Twist`, whatever the subscribers take. Only the first call counts.
    pub fn set_stamped_velocity(&self, is_stamped: bool) {
        self.stamped_velocity.get_or_init(|| is_stamped);
    }

    /// What [`set_stamped_velocity`](Self::set_stamped_velocity) has chosen.
    pub fn stamped_velocity(&self) -> Option<bool> {
        self.stamped_velocity.get().copied()
    }

    /// A client of the action `name`. It does not wait for a server.
    pub fn action_client<A: Action>(&self, name: &str) -> Result<ActionClient<A>, Error> {
        self.action_client_as(name, A::TYPE)
    }

    /// The same, with the type's name given at run time.
    pub fn action_client_as<A: Action>(
        &self,
        name: &str,
        ros_type: &str,
    ) -> Result<ActionClient<A>, Error> {
        let tracker = self.tracker(name, ros_type)?;
        tracker.follow_feedback().map(|()| ActionClient::new(tracker))
    }

    /// The same for a client that reads no feedback, which then wakes nobody. Its goals get none,
    /// unless the action has an ordinary client too.
    pub fn action_client_without_feedback<A: Action>(
        &self,
        name: &str,
        ros_type: &str,
    ) -> Result<ActionClient<A>, Error> {
        self.tracker(name, ros_type).map(ActionClient::new)
    }

    /// Cancels a goal that an earlier process sent, as soon as its server is found. Until it has
    /// ended it is [unconfirmed](Self::unconfirmed), and new goals of its action wait for it.
    pub fn cancel_inherited(&self, name: &str, ros_type: &str, id: GoalId) -> Result<(), Error> {
        self.tracker(name, ros_type).map(|tracker| tracker.cancel_inherited(id))
    }

    fn tracker(&self, name: &str, ros_type: &str) -> Result<Arc<Tracker>, Error> {
        let key = [name.to_owned(), ros_type.to_owned()];
        if let Some(tracker) = lock(&self.trackers).get(&key) {
            return Ok(tracker.clone());
        }
        // Connecting may run callbacks, and so happens outside the lock.
        let fresh = Tracker::connect(&self.transport, &self.commands, name, ros_type)?;
        let tracker = lock(&self.trackers).entry(key).or_insert_with(|| fresh.clone()).clone();
        Ok(tracker)
    }

    /// The goals that were sent and are not known to have ended.
    pub fn unconfirmed(&self) -> Vec<Unconfirmed> {
        self.trackers().iter().flat_map(|tracker| tracker.unconfirmed()).collect()
    }

    /// Whether a goal may be running, or a leaf's velocity or other command is in force.
    pub fn is_driving(&self) -> bool {
        !self.commands.is_empty() || !self.unconfirmed().is_empty()
    }

    /// Cancels every goal, without waiting. Any thread may call it.
    pub fn cancel_goals(&self) {
        self.trackers().iter().for_each(Tracker::cancel_all);
    }

    /// Cancels every goal but those of clean-ups, without waiting. Any thread may call it.
    pub fn cancel_work(&self) {
        self.trackers().iter().for_each(Tracker::cancel_work);
    }

    /// Follows each velocity that a leaf has left in force with a zero, and each other command with
    /// its stop message, kept ones too. Any thread may call it.
    pub fn withdraw_commands(&self) {
        self.withdraw(|_| true);
    }

    /// Publishes a command, which stays in force until it is replaced or withdrawn. On a [`Local`]
    /// transport, a callback of its topic must not send or withdraw one.
    pub fn send_command(
        &self,
        outlet: &Arc<Outlet>,
        message: &impl Encode,
        owner: Owner,
    ) -> Result<(), Error> {
        self.commands.send(outlet, message, owner)
    }

    /// Withdraws the commands whose owner is `chosen`.
    pub fn withdraw(&self, chosen: impl Fn(Owner) -> bool) {
        self.commands.withdraw(chosen, || self.now());
    }

    /// Withdraws the commands that are not kept, cancels every goal, and blocks until all have
    /// ended or `patience` of real time is over.
    /// Returns those that may still be running. Call it before the process exits.
    pub fn drain(&self, patience: Duration) -> Vec<Unconfirmed> {
        let (started, trackers) = (Instant::now(), self.trackers());
        self.withdraw(|owner| !matches!(owner, Owner::Kept(_)));
        self.cancel_goals();
        for tracker in &trackers {
            tracker.wait_until_idle(patience.saturating_sub(started.elapsed()));
        }
        self.unconfirmed()
    }

    fn trackers(&self) -> Vec<Arc<Tracker>> {
        lock(&self.trackers).values().cloned().collect()
    }

    /// Decodes what arrives on `name`, and counts what it cannot.
    pub(crate) fn decoder<T: Decode>(
        &self,
        name: &str,
    ) -> impl Fn(Reader<'_>) -> Result<T, crate::cdr::Error> + Send + Sync + use<T> {
        // The transport keeps the callbacks that keep this.
        let (transport, name) = (Arc::downgrade(&self.transport), name.to_owned());
        move |reader| {
            T::decode(reader).inspect_err(|error| {
                if let Some(transport) = transport.upgrade() {
                    transport.dropped(&name, &error.to_string());
                }
            })
        }
    }
}

impl std::fmt::Debug for Bus {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Bus").finish_non_exhaustive()
    }
}
