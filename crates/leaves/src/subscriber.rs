//! The subscriber leaf.

use std::sync::{Arc, Mutex};
use std::task::{Poll, Waker};
use std::time::Duration;

use tickwood::{
    Binding, Context, Definition, Error, Input, OrFail, Outcome, Output, Port, PortValue, Ports,
    Promise, Result, Setup, StatefulAction, Status, Value,
};
use tickwood_transport::cdr::{self, Decode, Reader};
use tickwood_transport::{Bus, Guard, Message, Peer, Qos, raw};

use crate::endpoint::{Endpoint, Open, Target};
use crate::link::{QUIET_WAIT, optional};
use crate::lock;
use crate::mailbox::{Letter, Mailbox};

const QUEUE_SIZE: &str = "queue_size";
const LOST_MESSAGES: &str = "lost_messages";
const MAX_QUEUE_SIZE: usize = 100_000;

/// Maps a topic's newest message to a node's ports.
///
/// The node listens from the moment its tree is built, and is RUNNING until it has a message that
/// counts. A message stops counting when its publisher is gone, unless the node was waiting for it,
/// or it is a one-shot: its publisher's only message, on a topic that is not latched, which counts
/// once. With the port `queue_size`, each run takes the oldest message that no run has had.
pub trait SubscriberLeaf: Send + 'static {
    /// The topic's type.
    type Message: Send + Sync + 'static;

    /// Judges the message. Without a queue, each run gets the same one until a newer one comes.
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
    let [has_queue, counts_losses] = queue_ports().map(|port| {
        // A port that the leaf has already stays the leaf's.
        let is_free = ports.iter().all(|own| own.model().name != port.model().name);
        ports.extend(is_free.then_some(port));
        is_free
    });
    let subscribe = Arc::new(move |topic: &str, queue_size: Option<usize>| {
        let mailbox = Arc::new(Mutex::new(Mailbox::new(queue_size)));
        let (filled, decode, bus, name) =
            (mailbox.clone(), decode.clone(), heard_on.clone(), topic.to_owned());
        let on_message: raw::OnMessage = Arc::new(move |body, from: &Peer| match decode(body) {
            Ok(message) => {
                let (message, arrived) = (Arc::new(message), bus.now());
                let mut mailbox = lock(&filled);
                let is_first = mailbox.letters.back().is_none_or(|last| last.publisher != *from);
                let is_one_shot = is_first && !qos.latched;
                let overflows =
                    mailbox.put(Letter { message, arrived, publisher: from.clone(), is_one_shot });
                let waker = mailbox.waker.take();
                drop(mailbox);
                if overflows {
                    log::warn!("a queue of `{name}` is full, and loses its oldest messages");
                }
                waker.into_iter().for_each(Waker::wake);
            }
            Err(error) => bus.transport().dropped(&name, &error.to_string()),
        });
        let qos = qos.with_depth(qos.depth.max(queue_size.unwrap_or(0)));
        let guard = heard_on.transport().subscribe(topic, &ros_type, qos, on_message)?;
        Ok(Subscription { mailbox, _guard: guard })
    });
    let bus = bus.clone();
    let mut definition =
        Definition::stateful([ports, SubscriberPorts::ports()].concat(), move |setup| {
            let given = setup.node().ports().find(|port| has_queue && port.name() == QUEUE_SIZE);
            let queue_size = match given.map(|port| port.binding()) {
                None | Some(Binding::Absent) => Ok(None),
                Some(Binding::Literal(text)) => queue_size(text).map(Some),
                Some(_) => Err("it is needed before the first tick, so write a number".into()),
            };
            let (subscribe, size) = (subscribe.clone(), queue_size.clone().unwrap_or_default());
            let open: Open<_> = Arc::new(move |topic| subscribe(topic, size));
            let lost_messages = counts_losses.then(|| setup.port::<Output<_>>(LOST_MESSAGES));
            Node {
                leaf: build(setup),
                ports: SubscriberPorts::bind(setup),
                queue_fault: queue_size.err(),
                lost_messages: lost_messages.filter(|port| port.entry().is_some()),
                bus: bus.clone(),
                silent_since: None,
                has_warned: false,
                subscription: target.open(setup, open),
            }
        });
    definition.promise(Promise::NeverRunning, |node| {
        let timeout = node.ports().find(|port| port.name() == "message_timeout");
        matches!(timeout.map(|port| port.binding()),
            Some(Binding::Literal(text)) if Duration::parse(text) == Ok(Duration::ZERO))
    });
    definition
}

fn queue_size(text: &str) -> Result<usize, String> {
    let size = text.trim().parse().ok().filter(|size| (1..=MAX_QUEUE_SIZE).contains(size));
    size.ok_or_else(|| format!("expected a whole number from 1 to {MAX_QUEUE_SIZE}"))
}

fn queue_ports() -> [Port; 2] {
    [
        Port::of::<Option<Input<Value>>>(QUEUE_SIZE)
            .parsed_by("unsigned int", |text| queue_size(text).map(|size| Value::Int(size as i64)))
            .with_description(
                "Reads each message once, in order, and keeps this many unread ones.",
            ),
        Port::of::<Output<Value>>(LOST_MESSAGES).with_description(
            "How many the full queue lost before this message. Without it, a loss is an error.",
        ),
    ]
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

struct Subscription<T> {
    mailbox: Arc<Mutex<Mailbox<T>>>,
    _guard: Guard,
}

struct Node<L: SubscriberLeaf> {
    leaf: L,
    ports: SubscriberPorts,
    /// Why its `queue_size` is of no use.
    queue_fault: Option<String>,
    lost_messages: Option<Output<Value>>,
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
        if let Some(why) = &self.queue_fault {
            return Err(Error::other(format!("port `{QUEUE_SIZE}`: {why}")));
        }
        self.subscription.update(cx).or_fail()?;
        let is_fresh = optional(&mut self.ports.fresh, cx)?.unwrap_or(false);
        let mut mailbox = lock(&self.subscription.get()?.mailbox);
        if is_fresh && mailbox.queue_size.is_some() {
            mailbox.clear();
        }
        Ok(Run {
            earlier: mailbox.count,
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
        if let Some(size) = mailbox.queue_size {
            let is_too_old = |it: &mut Letter<_>| now.saturating_sub(it.arrived) > run.max_age;
            while mailbox.letters.pop_front_if(is_too_old).is_some() {}
            if mailbox.lost > 0 && self.lost_messages.is_none() {
                let (lost, topic) = (std::mem::take(&mut mailbox.lost), self.subscription.name());
                return Err(Error::other(format!(
                    "the queue of {size} overflowed, and lost {lost} of the messages of `{topic}`; \
                     raise `{QUEUE_SIZE}`, or give `{LOST_MESSAGES}` an entry to carry on"
                )));
            }
            if let Some(letter) = mailbox.letters.pop_front() {
                let lost = Value::Int(std::mem::take(&mut mailbox.lost) as i64);
                drop(mailbox);
                self.lost_messages.as_ref().map_or(Ok(()), |port| port.set(cx, lost))?;
                return self.deliver(&letter.message, cx);
            }
        } else if let Some(letter) = mailbox.letters.back_mut()
            && (is_awaited || !run.is_fresh)
            && now.saturating_sub(letter.arrived) <= run.max_age
        {
            let is_one_shot = std::mem::take(&mut letter.is_one_shot);
            if is_awaited || is_one_shot || run.keeps || !letter.publisher.is_gone() {
                let message = letter.message.clone();
                drop(mailbox);
                return self.deliver(&message, cx);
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
    fn deliver(&mut self, message: &L::Message, cx: &mut Context) -> Result<Poll<Outcome>> {
        (self.silent_since, self.has_warned) = (None, false);
        self.leaf.message(message, cx).map(Poll::Ready)
    }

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
