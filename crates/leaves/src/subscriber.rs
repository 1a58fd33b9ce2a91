//! The subscriber leaf.

use std::sync::{Arc, Mutex};
use std::task::{Poll, Waker};
use std::time::Duration;

use tickwood::{
    Binding, Context, Definition, Input, OrFail, Outcome, Port, PortValue, Ports, Promise, Result,
    Setup, StatefulAction, Status,
};
use tickwood_transport::cdr::{self, Decode, Reader};
use tickwood_transport::{Bus, Guard, Message, Peer, Qos, raw};

use crate::endpoint::{Endpoint, Open, Target};
use crate::link::{QUIET_WAIT, optional};
use crate::lock;

/// Maps a topic's newest message to a node's ports.
///
/// The node listens from the moment its tree is built, and is RUNNING until it has a message that
/// counts. A message stops counting when its publisher is gone, unless the node was waiting for it,
/// or it is a one-shot: its publisher's only message, on a topic that is not latched, which counts
/// once.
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
        let on_message: raw::OnMessage = Arc::new(move |body, from: &Peer| match decode(body) {
            Ok(message) => {
                let (message, arrived) = (Arc::new(message), bus.now());
                let mut mailbox = lock(&filled);
                let is_first = mailbox.newest.as_ref().is_none_or(|last| last.publisher != *from);
                let is_one_shot = is_first && !qos.latched;
                mailbox.newest =
                    Some(Letter { message, arrived, publisher: from.clone(), is_one_shot });
                mailbox.count += 1;
                let waker = mailbox.waker.take();
                drop(mailbox);
                waker.into_iter().for_each(Waker::wake);
            }
            Err(error) => bus.transport().dropped(&name, &error.to_string()),
        });
        let guard = heard_on.transport().subscribe(topic, &ros_type, qos, on_message)?;
        Ok(Subscription { mailbox, _guard: guard })
    });
    let bus = bus.clone();
    let mut definition =
        Definition::stateful([ports, SubscriberPorts::ports()].concat(), move |setup| Node {
            leaf: build(setup),
            ports: SubscriberPorts::bind(setup),
            bus: bus.clone(),
            silent_since: None,
            has_warned: false,
            subscription: target.open(setup, open.clone()),
        });
    definition.promise(Promise::NeverRunning, |node| {
        let timeout = node.ports().find(|port| port.name() == "message_timeout");
        matches!(timeout.map(|port| port.binding()),
            Some(Binding::Literal(text)) if Duration::parse(text) == Ok(Duration::ZERO))
    });
    definition
}

#[derive(Ports)]
struct SubscriberPorts {
    /// How long to wait for a message before failing; with 0 the node is never RUNNING.
    message_timeout: Option<Input<Duration>>,
    /// A message that arrived longer ago than this does not count.
    max_age: Option<Input<Duration>>,
    /// Whether only a message that arrives after the node's start counts.
    fresh: Option<Input<bool>>,
    /// Whether a message still counts after its publisher is gone.
    keep_message: Option<Input<bool>>,
}

struct Letter<T> {
    message: Arc<T>,
    arrived: Duration,
    publisher: Peer,
    /// It may be an event from a publisher that leaves at once, and has not been read.
    is_one_shot: bool,
}

struct Mailbox<T> {
    newest: Option<Letter<T>>,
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
    /// When it began to look in vain.
    silent_since: Option<Duration>,
    /// It has said why no message counts, and none has counted since.
    has_warned: bool,
}

struct Run {
    /// This many messages came before it.
    earlier: u64,
    is_fresh: bool,
    keeps: bool,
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
            earlier: lock(mailbox).count,
            is_fresh,
            keeps: optional(&mut self.ports.keep_message, cx)?.unwrap_or(false),
            max_age: optional(&mut self.ports.max_age, cx)?.unwrap_or(Duration::MAX),
            deadline: optional(&mut self.ports.message_timeout, cx)?
                .map(|wait| cx.now().saturating_add(wait)),
        })
    }

    fn poll(&mut self, run: &mut Run, cx: &mut Context) -> Result<Poll<Outcome>> {
        let now = self.bus.now();
        let mut mailbox = lock(&self.subscription.get()?.mailbox);
        let is_awaited = mailbox.count > run.earlier;
        let mut is_orphaned = false;
        if let Some(letter) = &mut mailbox.newest
            && (is_awaited || !run.is_fresh)
            && now.saturating_sub(letter.arrived) <= run.max_age
        {
            let is_one_shot = std::mem::take(&mut letter.is_one_shot);
            if is_awaited || is_one_shot || run.keeps || !letter.publisher.is_gone() {
                let message = letter.message.clone();
                drop(mailbox);
                (self.silent_since, self.has_warned) = (None, false);
                return self.leaf.message(&message, cx).map(Poll::Ready);
            }
            is_orphaned = true;
        }
        mailbox.waker.get_or_insert_with(|| cx.waker().clone()).clone_from(cx.waker());
        drop(mailbox);
        let is_over = run.deadline.is_some_and(|end| cx.poll_until(end).is_ready());
        self.explain(is_orphaned, is_over && cx.status() == Status::Running, cx);
        Ok(if is_over { Poll::Ready(Outcome::Failure) } else { Poll::Pending })
    }
}

impl<L: SubscriberLeaf> Node<L> {
    /// Says, once, why no message counts, if the cause is a missing publisher.
    fn explain(&mut self, is_orphaned: bool, has_timed_out: bool, cx: &Context) {
        if self.has_warned {
            return;
        }
        let silence = cx.now().saturating_sub(*self.silent_since.get_or_insert(cx.now()));
        let (node, topic) = (cx.node(), self.subscription.name());
        if is_orphaned {
            log::warn!(
                "`{}` no longer counts the last message of `{topic}`: its publisher is gone",
                node.path()
            );
        } else if (has_timed_out || silence >= QUIET_WAIT)
            && !self.bus.transport().has_publisher(topic)
        {
            log::warn!("`{}` is waiting on `{topic}`, which nobody publishes", node.path());
        } else {
            return;
        }
        self.has_warned = true;
    }
}
