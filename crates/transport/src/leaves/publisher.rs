//! The publisher leaf.

use std::sync::OnceLock;

use tickwood::{Context, Definition, OrFail, Outcome, Port, Ports, Result, Setup};

use crate::cdr::Encode;
use crate::{Bus, Error, Message, Publisher, Qos};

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
    ports: Vec<Port>,
    build: impl Fn(&mut Setup) -> L + Send + Sync + 'static,
) -> Definition {
    let (bus, topic, ros_type) = (bus.clone(), topic.to_owned(), ros_type.to_owned());
    // One for all nodes, so that a latched topic holds only the last message of any of them.
    let shared = OnceLock::new();
    Definition::action(ports, move |setup| Node {
        leaf: build(setup),
        has_failed: false,
        publisher: shared.get_or_init(|| bus.publisher_as(&topic, &ros_type, qos)).clone(),
    })
}

struct Node<L: PublisherLeaf> {
    leaf: L,
    publisher: Result<Publisher<L::Message>, Error>,
    /// A node that keeps failing warns once.
    has_failed: bool,
}

impl<L: PublisherLeaf> tickwood::Action for Node<L> {
    fn tick(&mut self, cx: &mut Context) -> Result<Outcome> {
        let message = self.leaf.message(cx);
        let had_failed = std::mem::replace(&mut self.has_failed, message.is_err());
        if let (Err(error), false) = (&message, had_failed) {
            log::warn!("`{}` published nothing: {}", cx.node().path(), error.kind());
        }
        let message = message.or_fail()?;
        self.publisher.as_ref().map_err(Error::clone)?.publish(&message)?;
        Ok(Outcome::Success)
    }
}
