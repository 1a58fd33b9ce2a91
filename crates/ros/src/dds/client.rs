//! The calling side of a service.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use rustdds::bytes::Bytes;
use rustdds::{GUID, SequenceNumber};
use tickwood_transport::raw::{Availability, OnChange};

use super::channel::Channel;
use super::factory::Factory;
use super::identity::{RequestId, mapping_of};
use super::matches::{Gone, participant_of};
use super::reader::Reader;
use super::writer::Writer;
use super::{Body, DdsError, SERVICE_QOS, Turn};
use crate::ServiceMapping;

/// That a server has matched our request writer can be proven; that it has matched our reply
/// reader cannot. The two are announced together, so a short wait after the proof covers both.
const SETTLE: Duration = Duration::from_millis(50);

/// Gets the reply, or the reason why none will come.
pub(crate) type OnReply = Arc<dyn Fn(Result<Body, String>) + Send + Sync>;

struct Call {
    /// Each server's request reader, and the identity by which that server will answer.
    sent: Vec<(GUID, RequestId)>,
    on_reply: OnReply,
}

pub(super) struct Client {
    pub(super) writer: Writer,
    pub(super) reader: Reader,
    pub(super) watchers: Vec<(u64, OnChange)>,
    calls_sent: i64,
    forced: Option<ServiceMapping>,
    cyclone_id: u64,
    calls: BTreeMap<u64, Call>,
    announced: Availability,
}

impl Client {
    pub(super) fn new(
        factory: &Factory,
        name: &str,
        ros_type: &str,
        forced: Option<ServiceMapping>,
    ) -> Result<Self, DdsError> {
        let reader = Reader::new(factory, Channel::replies(name, ros_type), SERVICE_QOS)?;
        let writer = Writer::new(factory, Channel::requests(name, ros_type), SERVICE_QOS, SETTLE)?;
        // The GUID's random part, folded together with the part that counts endpoints.
        let guid = u128::from_le_bytes(writer.matches.guid.to_bytes());
        Ok(Self {
            writer,
            reader,
            watchers: Vec::new(),
            calls_sent: 0,
            forced,
            cyclone_id: guid as u64 ^ (guid >> 64) as u64,
            calls: BTreeMap::new(),
            announced: Availability::Absent,
        })
    }

    pub(super) fn availability(&self) -> Availability {
        let refusal = self.writer.matches.refusal().or(self.reader.matches.refusal());
        match refusal {
            _ if self.servers().next().is_some() => Availability::Ready,
            Some(reason)
                if self.writer.matches.matched().is_empty()
                    || self.reader.matches.matched().is_empty() =>
            {
                Availability::Mismatch(reason.to_owned())
            }
            _ => Availability::Absent,
        }
    }

    /// Sends a request once to every server; the first reply counts, as in ROS 2.
    pub(super) fn call(
        &mut self,
        ticket: u64,
        body: &Bytes,
        on_reply: OnReply,
    ) -> Result<(), DdsError> {
        let servers: Vec<_> = self.servers().collect();
        let Some(&first) = servers.first() else {
            return Err(DdsError(format!(
                "`{}` has no server",
                self.writer.matches.channel.display_name()
            )));
        };
        let mapping = mapping_of(first, self.forced);
        let matched = self.writer.matches.matched();
        let sent = if matched.iter().all(|server| mapping_of(*server, self.forced) == mapping) {
            let id = self.send(body, mapping, None)?;
            servers.into_iter().map(|server| (server, id)).collect()
        } else {
            // A server would read the other vendor's request as a different one.
            let send = |to| Ok((to, self.send(body, mapping_of(to, self.forced), Some(to))?));
            servers.into_iter().map(send).collect::<Result<_, DdsError>>()?
        };
        self.calls.insert(ticket, Call { sent, on_reply });
        Ok(())
    }

    pub(super) fn forget(&mut self, ticket: u64) -> Option<OnReply> {
        self.calls.remove(&ticket).map(|call| call.on_reply)
    }

    pub(super) fn deliver(&mut self, turn: &mut Turn) {
        for sample in self.reader.take(turn) {
            let mapping = mapping_of(sample.writer, self.forced);
            let Some((id, body)) = RequestId::of_reply(sample, mapping) else {
                turn.drop_message(&self.reader.matches.channel, "it names no request");
                continue;
            };
            // Some servers name our request writer, although the request named our reply reader.
            let id = match id {
                RequestId::FastDds { client, sequence } if client == self.writer.matches.guid => {
                    RequestId::FastDds { client: self.reader.matches.guid, sequence }
                }
                id => id,
            };
            // Every client of a service sees all of its replies.
            let is_answered = |_: &u64, call: &mut Call| call.sent.iter().any(|sent| sent.1 == id);
            if let Some((_, call)) = self.calls.extract_if(.., is_answered).next() {
                turn.defer(move || (call.on_reply)(Ok(body)));
            }
        }
    }

    /// Fails the calls whose last server has gone.
    pub(super) fn lose(&mut self, gone: Gone, turn: &mut Turn) {
        let is_orphaned = |_: &u64, call: &mut Call| {
            call.sent.retain(|(server, _)| !gone.covers(*server));
            call.sent.is_empty()
        };
        for (_, call) in self.calls.extract_if(.., is_orphaned) {
            let how = match gone {
                Gone::TimedOut(_) => "was lost: it fell silent and its DDS lease ended",
                Gone::Endpoint(_) | Gone::Participant(_) => "was lost: it shut down",
            };
            let reason =
                format!("the server of `{}` {how}", self.writer.matches.channel.display_name());
            turn.defer(move || (call.on_reply)(Err(reason)));
        }
    }

    pub(super) fn advance(&mut self, turn: &mut Turn) {
        self.writer.advance(turn);
        let availability = self.availability();
        if availability != self.announced {
            self.announced = availability;
            for (_, watcher) in &self.watchers {
                let watcher = watcher.clone();
                turn.defer(move || watcher());
            }
        }
    }

    /// The request readers of the servers that can hear us, and that we can hear.
    fn servers(&self) -> impl Iterator<Item = GUID> {
        self.writer.reachable().filter(|server| {
            let mut writers = self.reader.matches.matched().iter();
            writers.any(|writer| participant_of(*writer) == participant_of(*server))
        })
    }

    fn send(
        &mut self,
        body: &Bytes,
        mapping: ServiceMapping,
        only: Option<GUID>,
    ) -> Result<RequestId, DdsError> {
        self.calls_sent += 1;
        let client = self.reader.matches.guid;
        let id = match mapping {
            ServiceMapping::Cyclone => {
                RequestId::Cyclone { client: self.cyclone_id, sequence: self.calls_sent }
            }
            ServiceMapping::FastDds => {
                RequestId::FastDds { client, sequence: SequenceNumber::UNKNOWN.into() }
            }
        };
        let (payload, related) = id.attach(body);
        let sequence = self.writer.write(payload, related, only)?;
        Ok(if related.is_some() { RequestId::FastDds { client, sequence } } else { id })
    }
}
