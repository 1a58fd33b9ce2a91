//! Publications and subscriptions.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use tickwood_transport::raw::OnMessage;
use tickwood_transport::{Error, Peer, Qos};
use zerodds_dcps::sample_bytes::SampleBytes;

use super::channel::Channel;
use super::guid::Guid;
use super::participant::Participant;
use super::reader::{Body, Reader};
use super::turn::Turn;
use super::writer::{Address, Prove, Writer};

/// Lets subscribers that were discovered together, and best-effort ones, match us too.
const SETTLE: Duration = Duration::from_millis(100);
/// A burst that is published during discovery, or between two passes of the network thread, is
/// kept whole up to this length, whatever the depth.
const MIN_HELD: usize = 64;

/// A writer that holds its first messages back until a subscriber can hear them.
pub(super) struct Publication {
    pub(super) writer: Writer,
    pub(super) qos: Qos,
    /// What a latched subscriber in this node gets when it joins.
    pub(super) recent: VecDeque<SampleBytes>,
    pub(super) holders: usize,
    pub(super) is_retired: bool,
    held: VecDeque<SampleBytes>,
    /// Until then, having no subscriber may only mean that discovery is not over.
    discovery_ends: Instant,
}

impl Publication {
    pub(super) fn new(
        participant: &Arc<Participant>,
        channel: Channel,
        qos: Qos,
        discovery_ends: Instant,
    ) -> Result<Self, Error> {
        let writer = Writer::new(participant, channel, qos, Prove::First, SETTLE)?;
        Ok(Self {
            writer,
            qos,
            recent: VecDeque::new(),
            holders: 1,
            is_retired: false,
            held: VecDeque::new(),
            discovery_ends,
        })
    }

    pub(super) fn publish(&mut self, body: SampleBytes) {
        if self.qos.latched {
            push_bounded(&mut self.recent, body.clone(), self.qos.depth);
        }
        let keeps_burst =
            !self.qos.latched && (self.is_heard() || Instant::now() < self.discovery_ends);
        let limit = if keeps_burst { self.qos.depth.max(MIN_HELD) } else { self.qos.depth };
        push_bounded(&mut self.held, body, limit);
    }

    /// Whether messages are held that a subscriber may yet get.
    pub(super) fn is_holding(&self) -> bool {
        !self.held.is_empty() && (self.is_subscribed() || Instant::now() < self.discovery_ends)
    }

    pub(super) fn advance(&mut self, turn: &mut Turn) {
        if self.held.is_empty() {
            return;
        }
        if self.is_heard() {
            for body in self.held.drain(..) {
                self.writer.write(body, Address::All);
            }
        } else if !self.is_subscribed() && turn.has_passed(self.discovery_ends) && !self.qos.latched
        {
            self.held.clear();
        }
    }

    fn is_heard(&self) -> bool {
        self.writer.reachable().any(|reader| self.is_remote(reader))
    }

    fn is_subscribed(&self) -> bool {
        self.writer.matches.matched.iter().any(|reader| self.is_remote(*reader))
    }

    fn is_remote(&self, reader: Guid) -> bool {
        reader.prefix() != self.writer.matches.guid.prefix()
    }
}

/// A message, and who has published it.
type Heard = Arc<(Body, Peer)>;

#[derive(Clone)]
pub(super) struct Listener {
    pub(super) id: u64,
    pub(super) on_message: OnMessage,
    pub(super) is_unhurried: bool,
}

/// One DDS reader, shared by all who listen to its topic with its QoS.
pub(super) struct Subscription {
    pub(super) reader: Reader,
    pub(super) qos: Qos,
    listeners: Vec<Listener>,
    /// What a later listener gets, if the subscription is latched.
    pub(super) recent: VecDeque<Heard>,
    /// Messages for the listeners that they were meant for when they came.
    queued: Vec<(Heard, Listener)>,
}

impl Subscription {
    pub(super) fn new(
        participant: &Arc<Participant>,
        channel: Channel,
        qos: Qos,
    ) -> Result<Self, Error> {
        let reader = Reader::new(participant, channel, qos)?;
        Ok(Self { reader, qos, listeners: Vec::new(), recent: VecDeque::new(), queued: Vec::new() })
    }

    pub(super) fn listen(&mut self, listener: Listener) {
        self.queued.extend(self.recent.iter().map(|body| (body.clone(), listener.clone())));
        self.listeners.push(listener);
        self.reader.set_unhurried(self.is_unhurried());
    }

    pub(super) fn remove(&mut self, id: u64) -> Option<Listener> {
        let removed = self.listeners.extract_if(.., |listener| listener.id == id).next()?;
        self.reader.set_unhurried(self.is_unhurried());
        Some(removed)
    }

    /// One without listeners is not, or its next listener would get messages from before its time.
    fn is_unhurried(&self) -> bool {
        !self.listeners.is_empty() && self.listeners.iter().all(|it| it.is_unhurried)
    }

    /// Whether a publication of this same node reaches the subscription.
    pub(super) fn hears(&self, publication: &Publication) -> bool {
        self.reader.matches.channel == publication.writer.matches.channel
            && (publication.qos.reliable || !self.qos.reliable)
            && (publication.qos.latched || !self.qos.latched)
    }

    pub(super) fn receive(&mut self, body: Body, from: Peer) {
        let body = Arc::new((body, from));
        let listeners = self.listeners.iter();
        self.queued.extend(listeners.map(|listener| (body.clone(), listener.clone())));
        if self.qos.latched {
            push_bounded(&mut self.recent, body, self.qos.depth);
        }
    }

    /// Delivers to the listeners that are in a hurry.
    pub(super) fn advance(&mut self, turn: &mut Turn) {
        self.take(turn);
        self.deliver(false, turn);
    }

    /// Delivers to the others, with what has come since the last pass.
    pub(super) fn catch_up(&mut self, turn: &mut Turn) {
        if self.is_unhurried() {
            self.reader.fetch();
            // Only a pass can tell a new writer's history from its news.
            match self.reader.has_stranger() {
                true => turn.waker.wake_by_ref(),
                false => self.take(turn),
            }
        }
        self.deliver(true, turn);
    }

    fn take(&mut self, turn: &Turn) {
        let own = self.reader.matches.guid.prefix();
        for sample in self.reader.take(turn) {
            // The node's own messages have come directly, without waiting for discovery.
            if sample.writer.prefix() != own {
                let from = self.reader.peer(sample.writer, turn);
                self.receive(sample.body, from);
            }
        }
    }

    fn deliver(&mut self, is_unhurried: bool, turn: &mut Turn) {
        for (body, listener) in self.queued.extract_if(.., |it| it.1.is_unhurried == is_unhurried) {
            turn.defer(move || (listener.on_message)(body.0.reader(), &body.1));
        }
    }
}

fn push_bounded<T>(queue: &mut VecDeque<T>, item: T, limit: usize) {
    while queue.len() >= limit.max(1) {
        queue.pop_front();
    }
    queue.push_back(item);
}
