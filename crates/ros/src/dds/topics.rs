//! Publications and subscriptions.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use rustdds::bytes::Bytes;

use tickwood_transport::Peer;

use super::channel::Channel;
use super::factory::Factory;
use super::matches::participant_of;
use super::reader::Reader;
use super::writer::Writer;
use super::{Body, DdsError, Qos, Turn};

/// Lets subscribers that were discovered together, and best-effort ones, match us too.
const SETTLE: Duration = Duration::from_millis(100);
/// A burst that is published during discovery is kept whole up to this length, whatever the depth.
const MIN_HELD: usize = 64;

pub(crate) type OnMessage = Arc<dyn Fn(&Body, &Peer) + Send + Sync>;

/// A writer that holds its first messages back until a subscriber can hear them.
pub(super) struct Publication {
    pub(super) writer: Writer,
    pub(super) qos: Qos,
    /// What a latched subscriber in this node gets when it joins.
    pub(super) recent: VecDeque<Bytes>,
    held: VecDeque<Bytes>,
    /// Until then, having no subscriber may only mean that discovery is not over.
    discovery_ends: Instant,
}

impl Publication {
    pub(super) fn new(
        factory: &Factory,
        channel: Channel,
        qos: Qos,
        discovery_ends: Instant,
    ) -> Result<Self, DdsError> {
        let writer = Writer::new(factory, channel, qos, SETTLE)?;
        Ok(Self { writer, qos, recent: VecDeque::new(), held: VecDeque::new(), discovery_ends })
    }

    pub(super) fn publish(&mut self, body: Bytes) -> Result<(), DdsError> {
        if self.qos.latched {
            push_bounded(&mut self.recent, body.clone(), self.qos.depth);
        }
        if self.held.is_empty() && self.is_heard() {
            return self.writer.write(body, None, None).map(drop);
        }
        let limit = if self.qos.latched { self.qos.depth } else { self.qos.depth.max(MIN_HELD) };
        push_bounded(&mut self.held, body, limit);
        Ok(())
    }

    /// Whether messages are held that a subscriber may yet get.
    pub(super) fn is_holding(&self) -> bool {
        !self.held.is_empty() && (self.is_subscribed() || Instant::now() < self.discovery_ends)
    }

    pub(super) fn advance(&mut self, turn: &mut Turn) {
        self.writer.advance(turn);
        if self.is_heard() {
            for body in self.held.drain(..) {
                if let Err(error) = self.writer.write(body, None, None) {
                    turn.drop_message(&self.writer.matches.channel, error);
                }
            }
        } else if !self.held.is_empty() && !self.is_subscribed() {
            // A latched message waits here, where its depth is honoured, however long it takes.
            if turn.has_passed(self.discovery_ends) && !self.qos.latched {
                self.held.clear();
            }
        }
    }

    fn is_heard(&self) -> bool {
        self.writer.reachable().any(|reader| self.is_remote(reader))
    }

    fn is_subscribed(&self) -> bool {
        self.writer.matches.matched().iter().any(|reader| self.is_remote(*reader))
    }

    fn is_remote(&self, reader: rustdds::GUID) -> bool {
        participant_of(reader) != participant_of(self.writer.matches.guid)
    }
}

/// One DDS reader, shared by all who listen to its topic with its QoS.
pub(super) struct Subscription {
    pub(super) reader: Reader,
    pub(super) qos: Qos,
    pub(super) listeners: Vec<(u64, OnMessage)>,
    /// What a later listener gets, if the subscription is latched.
    pub(super) recent: VecDeque<Arc<(Body, Peer)>>,
    /// Messages for the listeners that they were meant for when they came.
    queued: Vec<(Arc<(Body, Peer)>, OnMessage)>,
}

impl Subscription {
    pub(super) fn new(factory: &Factory, channel: Channel, qos: Qos) -> Result<Self, DdsError> {
        let reader = Reader::new(factory, channel, qos)?;
        Ok(Self { reader, qos, listeners: Vec::new(), recent: VecDeque::new(), queued: Vec::new() })
    }

    pub(super) fn listen(&mut self, id: u64, listener: OnMessage) {
        self.queued.extend(self.recent.iter().map(|body| (body.clone(), listener.clone())));
        self.listeners.push((id, listener));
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
        self.queued.extend(listeners.map(|(_, listener)| (body.clone(), listener.clone())));
        if self.qos.latched {
            push_bounded(&mut self.recent, body, self.qos.depth);
        }
    }

    pub(super) fn advance(&mut self, turn: &mut Turn) {
        let own = participant_of(self.reader.matches.guid);
        for sample in self.reader.take(turn) {
            // The node's own messages have come directly, without waiting for discovery.
            if participant_of(sample.writer) != own {
                let from = self.reader.matches.peer(sample.writer);
                self.receive(sample.body, from);
            }
        }
        for (body, listener) in self.queued.drain(..) {
            turn.defer(move || listener(&body.0, &body.1));
        }
    }
}

fn push_bounded<T>(queue: &mut VecDeque<T>, item: T, limit: usize) {
    if queue.len() >= limit {
        queue.pop_front();
    }
    queue.push_back(item);
}
