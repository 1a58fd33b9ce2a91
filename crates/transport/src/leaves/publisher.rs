//! The publisher leaf.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use tickwood::{Context, Definition, OrFail, Outcome, Port, Ports, Result, Setup};

use super::endpoint::{Endpoint, Open, Target};
use crate::cdr::Encode;
use crate::{Bus, Message, Publisher, Qos, lock};

/// Maps a node's ports to a message. The node is synchronous: it publishes and succeeds.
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
    mut ports: Vec<Port>,
    build: impl Fn(&mut Setup) -> L + Send + Sync + 'static,
) -> Definition {
    let target = Target::new(topic, &["topic_name"], &mut ports);
    let (bus, ros_type) = (bus.clone(), ros_type.to_owned());
    // One for all nodes, so that a latched topic holds only the last message of any of them.
    let shared = Mutex::new(HashMap::new());
    let open: Open<_> = Arc::new(move |topic| {
        let advertise = || bus.publisher_as(topic, &ros_type, qos);
        lock(&shared).entry(topic.to_owned()).or_insert_with(advertise).clone()
    });
    Definition::action(ports, move |setup| Node {
        leaf: build(setup),
        has_failed: false,
        publisher: target.open(setup, open.clone()),
    })
}

struct Node<L: PublisherLeaf> {
    leaf: L,
    publisher: Endpoint<Publisher<L::Message>>,
    /// A node that keeps failing warns once.
    has_failed: bool,
}

impl<L: PublisherLeaf> tickwood::Action for Node<L> {
    fn tick(&mut self, cx: &mut Context) -> Result<Outcome> {
        let message = self.publisher.update(cx).and_then(|()| self.leaf.message(cx));
        let had_failed = std::mem::replace(&mut self.has_failed, message.is_err());
        if let (Err(error), false) = (&message, had_failed) {
            log::warn!("`{}` published nothing: {}", cx.node().path(), error.kind());
        }
        let message = message.or_fail()?;
        self.publisher.get()?.publish(&message)?;
        Ok(Outcome::Success)
    }
}
