//! The publisher leaf. A message that leaves something moving belongs to the branch that sent it.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use tickwood::{Context, Definition, Input, OrFail, Outcome, Port, Ports, Promise, Result, Setup};
use tickwood_transport::cdr::Encode;
use tickwood_transport::commands::{Outlet, Owner, Sender};
use tickwood_transport::msgs::Twist;
use tickwood_transport::{Bus, Error, Message, Qos, StopMessage, raw, velocity_stop};

use crate::endpoint::{Endpoint, Open, Target};
use crate::link::optional;
use crate::lock;

/// Maps a node's ports to a message. The node is synchronous: it publishes and succeeds.
///
/// A `Twist` or `TwistStamped` that is not zero is followed by a zero when the node's
/// [branch stops](Setup::on_branch_stop), unless a newer message has replaced it or the node's port
/// `keep_command` is true.
pub trait PublisherLeaf: Send + 'static {
    /// The topic's type.
    type Message: Encode + 'static;

    /// Makes the message. An error, such as an unreadable port, is FAILURE.
    fn message(&mut self, cx: &mut Context) -> Result<Self::Message>;
}

/// A node that publishes on `topic`.
pub fn publisher<L: PublisherLeaf<Message: Message> + Ports>(
    bus: &Bus,
    topic: &str,
    qos: Qos,
) -> Definition {
    publisher_as(bus, topic, L::Message::TYPE, qos, L::ports(), L::bind)
}

/// Like [`publisher()`], with the type's name, the ports and the leaf given at run time.
pub fn publisher_as<L: PublisherLeaf>(
    bus: &Bus,
    topic: &str,
    ros_type: &str,
    qos: Qos,
    ports: Vec<Port>,
    build: impl Fn(&mut Setup) -> L + Send + Sync + 'static,
) -> Definition {
    publisher_with_stop(bus, topic, ros_type, qos, None, ports, build)
}

/// Like [`publisher_as`], for commands of any type: `stop` follows them as a zero follows a
/// velocity.
pub fn publisher_with_stop<L: PublisherLeaf>(
    bus: &Bus,
    topic: &str,
    ros_type: &str,
    qos: Qos,
    stop: Option<StopMessage>,
    mut ports: Vec<Port>,
    build: impl Fn(&mut Setup) -> L + Send + Sync + 'static,
) -> Definition {
    let target = Target::new(topic, &["topic_name"], &mut ports);
    let stop = match velocity_stop(ros_type) {
        Some(zero) => Some(Stop::Velocity(stop.unwrap_or(zero))),
        None => stop.map(Stop::Other),
    };
    let ros_type = ros_type.to_owned();
    let advertise = move |bus: &Bus, topic: &str| bus.transport().advertise(topic, &ros_type, qos);
    definition(bus, target, advertise, stop, true, ports, build)
}

/// A node that publishes velocities in the [type that the subscribers take](tickwood_transport::VelocityPublisher).
/// An error of its leaf is an error of the tree.
pub fn velocity<L: PublisherLeaf<Message = Twist> + Ports>(bus: &Bus, topic: &str) -> Definition {
    let mut ports = L::ports();
    let target = Target::new(topic, &[], &mut ports);
    let advertise = |bus: &Bus, topic: &str| Ok(Box::new(bus.velocity_publisher(topic)?) as _);
    definition(
        bus,
        target,
        advertise,
        velocity_stop(Twist::TYPE).map(Stop::Velocity),
        false,
        ports,
        L::bind,
    )
}

/// What withdraws a command, by the kind of command.
enum Stop {
    Velocity(StopMessage),
    Other(StopMessage),
}

impl Stop {
    fn message(&self) -> StopMessage {
        let (Self::Velocity(message) | Self::Other(message)) = self;
        message.clone()
    }
}

fn definition<L: PublisherLeaf>(
    bus: &Bus,
    target: Target,
    advertise: impl Fn(&Bus, &str) -> Result<Box<dyn raw::Publisher>, Error> + Send + Sync + 'static,
    stop: Option<Stop>,
    errors_fail: bool,
    mut ports: Vec<Port>,
    build: impl Fn(&mut Setup) -> L + Send + Sync + 'static,
) -> Definition {
    let (has_stop, is_velocity) = (stop.is_some(), matches!(stop, Some(Stop::Velocity(_))));
    // One for all nodes, so that a latched topic holds only the last message of any of them.
    let (shared, on) = (Mutex::new(HashMap::new()), bus.clone());
    let open: Open<_> = Arc::new(move |name| {
        let outlet = || {
            let (topic, stop) = (on.transport().resolve(name), stop.as_ref().map(Stop::message));
            Ok(Arc::new(Outlet { topic, publisher: advertise(&on, name)?, stop, is_velocity }))
        };
        lock(&shared).entry(name.to_owned()).or_insert_with(outlet).clone()
    });
    if has_stop {
        ports.extend(CommandPorts::ports());
    }
    let (kept, on) = (Owner::Kept(Sender::unique()), bus.clone());
    let mut definition = Definition::action(ports, move |setup| {
        let owner = if setup.node().is_in_clean_up() { Owner::CleanUp } else { Owner::Branch };
        let (branch, bus) = (owner(Sender::unique()), on.clone());
        if has_stop {
            setup.on_branch_stop(move || bus.withdraw(|owner| owner == branch));
        }
        Node {
            leaf: build(setup),
            bus: on.clone(),
            outlet: target.open(setup, open.clone()),
            keep: has_stop.then(|| CommandPorts::bind(setup).keep_command).flatten(),
            branch,
            kept,
            errors_fail,
            has_failed: false,
        }
    });
    if !errors_fail {
        definition.promise(Promise::NeverFails, |_| true);
    }
    if has_stop {
        let bus = bus.clone();
        definition.on_tree_halt(move || bus.withdraw(|owner| owner == kept));
    }
    definition
}

#[derive(Ports)]
struct CommandPorts {
    /// Whether the command outlasts its branch and a tree that finishes. A halted tree still stops it.
    keep_command: Option<Input<bool>>,
}

struct Node<L: PublisherLeaf> {
    leaf: L,
    bus: Bus,
    outlet: Endpoint<Arc<Outlet>>,
    keep: Option<Input<bool>>,
    branch: Owner,
    kept: Owner,
    errors_fail: bool,
    /// A node that keeps failing warns once.
    has_failed: bool,
}

impl<L: PublisherLeaf> Node<L> {
    fn read(&mut self, cx: &mut Context) -> Result<(L::Message, Owner)> {
        self.outlet.update(cx)?;
        let is_kept = optional(&mut self.keep, cx)? == Some(true);
        Ok((self.leaf.message(cx)?, if is_kept { self.kept } else { self.branch }))
    }
}

impl<L: PublisherLeaf> tickwood::Action for Node<L> {
    fn tick(&mut self, cx: &mut Context) -> Result<Outcome> {
        let mut read = self.read(cx);
        if self.errors_fail {
            let had_failed = std::mem::replace(&mut self.has_failed, read.is_err());
            if let (Err(error), false) = (&read, had_failed) {
                log::warn!("`{}` published nothing: {}", cx.node().path(), error.kind());
            }
            read = read.or_fail();
        }
        let (message, owner) = read?;
        self.bus.send_command(self.outlet.get()?, &message, owner)?;
        Ok(Outcome::Success)
    }
}
