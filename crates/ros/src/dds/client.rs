//! The calling side of a service.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use tickwood_transport::Error;
use tickwood_transport::raw::{Availability, OnChange, OnReply};
use zerodds_dcps::sample_bytes::SampleBytes;

use super::channel::{Channel, SERVICE_QOS};
use super::guid::Guid;
use super::identity::{RequestId, mapping_of, with_cyclone_header};
use super::participant::Participant;
use super::reader::Reader;
use super::turn::Turn;
use super::writer::{Address, Prove, Writer};
use crate::network::ServiceMapping;

/// That a server has matched our request writer can be proven; that it has matched our reply
/// reader cannot. The two are announced together, so a short wait after the proof covers both.
const SETTLE: Duration = Duration::from_millis(50);
/// What a request names in its inline QoS in place of its own sequence number.
const UNKNOWN_SEQUENCE: i64 = -1 << 32;

struct Call {
    /// Each server's request reader, and the identity by which that server will answer.
    sent: Vec<(Guid, RequestId)>,
    on_reply: OnReply,
}

pub(super) struct Client {
    pub(super) writer: Writer,
    pub(super) reader: Reader,
    pub(super) watchers: Vec<(u64, OnChange)>,
    /// The request readers of the servers that can hear us, and that we can hear.
    servers: BTreeSet<Guid>,
    calls_sent: i64,
    forced: Option<ServiceMapping>,
    cyclone_id: u64,
    calls: BTreeMap<u64, Call>,
    announced: Availability,
    expired_leases: u64,
}

impl Client {
    pub(super) fn new(
        participant: &Arc<Participant>,
        [requests, replies]: [Channel; 2],
        forced: Option<ServiceMapping>,
    ) -> Result<Self, Error> {
        let reader = Reader::new(participant, replies, SERVICE_QOS)?;
        let writer = Writer::new(participant, requests, SERVICE_QOS, Prove::Each, SETTLE)?;
        // The GUID's random part, folded together with the part that counts endpoints.
        let guid = u128::from_le_bytes(writer.matches.guid.0);
        Ok(Self {
            writer,
            reader,
            watchers: Vec::new(),
            servers: BTreeSet::new(),
            calls_sent: 0,
            forced,
            cyclone_id: guid as u64 ^ (guid >> 64) as u64,
            calls: BTreeMap::new(),
            announced: Availability::Absent,
            expired_leases: 0,
        })
    }

    pub(super) fn availability(&self) -> Availability {
        let (writer, reader) = (&self.writer.matches, &self.reader.matches);
        match writer.refusal().or(reader.refusal()) {
            _ if !self.servers.is_empty() => Availability::Ready,
            Some(reason) if writer.matched.is_empty() || reader.matched.is_empty() => {
                Availability::Mismatch(reason.to_owned())
            }
            _ => Availability::Absent,
        }
    }

    /// Sends a request once to every server; the first reply counts, as in ROS 2.
    pub(super) fn call(
        &mut self,
        ticket: u64,
        body: &SampleBytes,
        on_reply: OnReply,
    ) -> Result<(), Error> {
        if self.servers.is_empty() {
            let name = self.writer.matches.channel.display_name();
            return Err(Error::Transport(format!("`{name}` has no server")));
        }
        let mut sent = Vec::new();
        let is_fast = |server: &Guid| mapping_of(*server, self.forced) == ServiceMapping::FastDds;
        let (fast, others): (Vec<_>, Vec<_>) = self.servers.iter().copied().partition(is_fast);
        if !fast.is_empty() {
            let client = self.reader.matches.guid;
            // Naming our reply reader lets a server wait for it. But that goes to all servers, and
            // the other vendor's would read it as a different request.
            let to = match self.writer.matches.matched.iter().all(is_fast) {
                true => Address::Related(client, UNKNOWN_SEQUENCE),
                false => Address::Readers(fast.clone()),
            };
            let id = RequestId::FastDds { client, sequence: self.writer.write(body.clone(), to) };
            sent.extend(fast.into_iter().map(|server| (server, id)));
        }
        if !others.is_empty() {
            self.calls_sent += 1;
            let (client, sequence) = (self.cyclone_id, self.calls_sent);
            sent.extend(others.iter().map(|it| (*it, RequestId::Cyclone { client, sequence })));
            self.writer
                .write(with_cyclone_header(client, sequence, body), Address::Readers(others));
        }
        self.calls.insert(ticket, Call { sent, on_reply });
        Ok(())
    }

    pub(super) fn forget(&mut self, ticket: u64) -> Option<OnReply> {
        self.calls.remove(&ticket).map(|call| call.on_reply)
    }

    pub(super) fn advance(&mut self, turn: &mut Turn) {
        self.deliver(turn);
        if !turn.has_refreshed {
            return;
        }
        let is_heard = |server: &Guid| {
            let mut writers = self.reader.matches.matched.iter();
            !turn.is_silent(server.prefix())
                && writers.any(|writer| writer.prefix() == server.prefix())
        };
        let servers = self.writer.reachable().filter(is_heard).collect();
        if self.servers != servers {
            self.servers = servers;
            self.fail_unanswerable(turn);
        }
        let availability = self.availability();
        if availability != self.announced {
            self.announced = availability;
            for (_, watcher) in &self.watchers {
                let watcher = watcher.clone();
                turn.defer(move || watcher());
            }
        }
    }

    fn deliver(&mut self, turn: &mut Turn) {
        for sample in self.reader.take(turn) {
            let mapping = mapping_of(sample.writer, self.forced);
            let Some((id, body)) = RequestId::of_reply(sample, mapping) else {
                turn.drop_message(&self.reader.matches.channel, "it names no request");
                continue;
            };
            // A server may name our request writer in place of our reply reader.
            let id = match id {
                RequestId::FastDds { client, sequence } if client == self.writer.matches.guid => {
                    RequestId::FastDds { client: self.reader.matches.guid, sequence }
                }
                id => id,
            };
            // Every client of a service sees all of its replies.
            let is_answered = |_: &u64, call: &mut Call| call.sent.iter().any(|sent| sent.1 == id);
            if let Some((_, call)) = self.calls.extract_if(.., is_answered).next() {
                turn.defer(move || (call.on_reply)(Ok(body.reader())));
            }
        }
    }

    /// Fails the calls whose last server has gone.
    fn fail_unanswerable(&mut self, turn: &mut Turn) {
        let expired = self.reader.expired_leases();
        let has_expired = std::mem::replace(&mut self.expired_leases, expired) < expired;
        let is_unanswerable = |_: &u64, call: &mut Call| {
            !call.sent.iter().any(|(server, _)| self.servers.contains(server))
        };
        for (_, call) in self.calls.extract_if(.., is_unanswerable) {
            let how = match call.sent.iter().any(|(server, _)| turn.is_silent(server.prefix())) {
                true => "its heartbeat stopped",
                false if has_expired => "it fell silent and its DDS lease ended",
                false => "it shut down",
            };
            let name = self.writer.matches.channel.display_name();
            let reason = format!("the server of `{name}` was lost: {how}");
            turn.defer(move || (call.on_reply)(Err(reason)));
        }
    }
}
