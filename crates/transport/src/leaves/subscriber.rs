//! The subscriber leaf.

use std::sync::{Arc, Mutex};
use std::task::{Poll, Waker};
use std::time::Duration;

use tickwood::{
    Context, Definition, Input, OrFail, Outcome, Port, Ports, Result, Setup, StatefulAction,
};

use super::endpoint::{Endpoint, Open, Target};
use super::link::optional;
use crate::cdr::{self, Decode, Reader};
use crate::{Bus, Guard, Message, Qos, lock, raw, remember};

/// Maps a topic's newest message to a node's ports.
///
/// The node listens from the moment its tree is built, and is RUNNING until it has a message.
pub trait SubscriberLeaf: Send + 'static {
    /// The topic's type.
    type Message: Send + Sync + 'static;

    /// Judges the message. Until a newer one comes, each run gets the same one.
    fn message(&mut self, message: &Self::Message, cx: &mut Context) -> Result<Outcome>;
}

/// A node that reads `topic`.
pub fn subscriber<L: SubscriberLeaf<Message: Message> + Ports>(
    bus: &Bus,
    topic: &str,
    qos: Qos,
) -> Definition {
    subscriber_as(bus, topic, L::Message::TYPE, qos, L::Message::decode, L::ports(), L::bind)
}

/// Like [`subscriber()`], with the type's name and decoder, the ports and the leaf given at run
/// time. Messages are decoded off the tick thread.
pub fn subscriber_as<L: SubscriberLeaf>(
    bus: &Bus,
    topic: &str,
    ros_type: &str,
    qos: Qos,
    decode: impl Fn(Reader<'_>) -> Result<L::Message, cdr::Error> + Send + Sync + 'static,
    mut ports: Vec<Port>,
    build: impl Fn(&mut Setup) -> L + Send + Sync + 'static,
) -> Definition {
    let target = Target::new(topic, &["topic_name"], &mut ports);
    let (heard_on, ros_type, decode) = (bus.clone(), ros_type.to_owned(), Arc::new(decode));
    let open: Open<_> = Arc::new(move |topic| {
        let mailbox = Arc::new(Mutex::new(Mailbox { newest: None, count: 0, waker: None }));
        let (filled, decode, bus, name) =
            (mailbox.clone(), decode.clone(), heard_on.clone(), topic.to_owned());
        let on_message: raw::OnMessage = Arc::new(move |body, _| match decode(body) {
            Ok(message) => {
                let newest = Some((Arc::new(message), bus.now()));
                let mut mailbox = lock(&filled);
                (mailbox.newest, mailbox.count) = (newest, mailbox.count + 1);
                let waker = mailbox.waker.take();
                drop(mailbox);
                waker.into_iter().for_each(Waker::wake);
            }
            Err(error) => bus.transport.dropped(&name, &error.to_string()),
        });
        let guard = heard_on.transport.subscribe(topic, &ros_type, qos, on_message)?;
        Ok(Subscription { mailbox, _guard: guard })
    });
    let bus = bus.clone();
    Definition::stateful([ports, SubscriberPorts::ports()].concat(), move |setup| Node {
        leaf: build(setup),
        ports: SubscriberPorts::bind(setup),
        bus: bus.clone(),
        subscription: target.open(setup, open.clone()),
    })
}

#[derive(Ports)]
struct SubscriberPorts {
    /// How long to wait for a message before failing; with 0 the node is never RUNNING.
    message_timeout: Option<Input<Duration>>,
    /// A message that arrived longer ago than this does not count.
    max_age: Option<Input<Duration>>,
    /// Whether only a message that arrives after the node's start counts.
    fresh: Option<Input<bool>>,
}

struct Mailbox<T> {
    /// With the time of its arrival.
    newest: Option<(Arc<T>, Duration)>,
    count: u64,
    /// Set only while the node waits, so that a fast topic does not drive the tick rate.
    waker: Option<Waker>,
}

struct Subscription<T> {
    mailbox: Arc<Mutex<Mailbox<T>>>,
    _guard: Guard,
}

struct Node<L: SubscriberLeaf> {
    leaf: L,
    ports: SubscriberPorts,
    bus: Bus,
    subscription: Endpoint<Subscription<L::Message>>,
}

struct Run {
    /// This many messages came too early to count.
    ignored: u64,
    max_age: Duration,
    deadline: Option<Duration>,
}

impl<L: SubscriberLeaf> StatefulAction for Node<L> {
    type Run = Run;

    fn start(&mut self, cx: &mut Context) -> Result<Run> {
        self.subscription.update(cx).or_fail()?;
        let mailbox = &self.subscription.get()?.mailbox;
        let is_fresh = optional(&mut self.ports.fresh, cx)?.unwrap_or(false);
        Ok(Run {
            ignored: if is_fresh { lock(mailbox).count } else { 0 },
            max_age: optional(&mut self.ports.max_age, cx)?.unwrap_or(Duration::MAX),
            deadline: optional(&mut self.ports.message_timeout, cx)?
                .map(|wait| cx.now().saturating_add(wait)),
        })
    }

    fn poll(&mut self, run: &mut Run, cx: &mut Context) -> Result<Poll<Outcome>> {
        let now = self.bus.now();
        let mut mailbox = lock(&self.subscription.get()?.mailbox);
        if let Some((message, arrived)) = mailbox.newest.clone()
            && mailbox.count > run.ignored
            && now.saturating_sub(arrived) <= run.max_age
        {
            drop(mailbox);
            return self.leaf.message(&message, cx).map(Poll::Ready);
        }
        remember(&mut mailbox.waker, cx.waker());
        Ok(run.deadline.map_or(Poll::Pending, |end| cx.poll_until(end).map(|()| Outcome::Failure)))
    }
}
