//! The serving side of a service.

use std::sync::Arc;
use std::time::{Duration, Instant};

use tickwood_transport::{Error, Peer};
use zerodds_dcps::sample_bytes::SampleBytes;

use super::channel::{Channel, SERVICE_QOS};
use super::guid::Guid;
use super::identity::{RequestId, mapping_of, with_cyclone_header};
use super::participant::Participant;
use super::reader::{Body, Reader};
use super::turn::Turn;
use super::writer::{Address, Prove, Writer};
use crate::network::ServiceMapping;

/// How long a reply waits for its client's reader to be discovered.
const REPLY_PATIENCE: Duration = Duration::from_secs(10);
const RETIREMENT: Duration = Duration::from_millis(500);

pub(crate) type OnRequest = Arc<dyn Fn(Body, Requester, &Peer) + Send + Sync>;

/// Whom a reply is for.
#[derive(Clone, Copy)]
pub(crate) struct Requester {
    writer: Guid,
    id: RequestId,
}

impl Requester {
    fn may_own(&self, reader: Guid) -> bool {
        match self.id {
            RequestId::FastDds { client, .. } if client.is_reader() => client == reader,
            _ => reader.prefix() == self.writer.prefix(),
        }
    }
}

struct Reply {
    to: Requester,
    body: SampleBytes,
    expires: Instant,
}

pub(super) struct Server {
    pub(super) reader: Reader,
    pub(super) writer: Writer,
    /// `None` once the service is retiring.
    on_request: Option<OnRequest>,
    forced: Option<ServiceMapping>,
    /// A client may ask before it can hear the answer, which then waits here.
    held: Vec<Reply>,
}

impl Server {
    pub(super) fn new(
        participant: &Arc<Participant>,
        [requests, replies]: [Channel; 2],
        forced: Option<ServiceMapping>,
        on_request: OnRequest,
    ) -> Result<Self, Error> {
        let writer = Writer::new(participant, replies, SERVICE_QOS, Prove::Each, Duration::ZERO)?;
        let reader = Reader::new(participant, requests, SERVICE_QOS)?;
        Ok(Self { reader, writer, on_request: Some(on_request), forced, held: Vec::new() })
    }

    pub(super) fn reply(&mut self, to: Requester, body: SampleBytes) {
        let reply = Reply { to, body, expires: Instant::now() + REPLY_PATIENCE };
        if !self.send(&reply) {
            self.held.push(reply);
        }
    }

    pub(super) fn retire(&mut self) -> Option<OnRequest> {
        self.on_request.take()
    }

    /// Whether a retiring service's last reply has had time to arrive.
    pub(super) fn has_retired(&self, turn: &mut Turn) -> bool {
        self.on_request.is_none()
            && self.held.is_empty()
            && self.writer.last_write.is_none_or(|written| turn.has_passed(written + RETIREMENT))
    }

    pub(super) fn is_holding(&self) -> bool {
        !self.held.is_empty()
    }

    pub(super) fn advance(&mut self, turn: &mut Turn) {
        for reply in std::mem::take(&mut self.held) {
            if self.send(&reply) || !self.reader.matches.matched.contains(&reply.to.writer) {
                continue;
            }
            match turn.has_passed(reply.expires) {
                true => {
                    turn.drop_message(&self.writer.matches.channel, "its client reads no replies")
                }
                false => self.held.push(reply),
            }
        }
        for sample in self.reader.take(turn) {
            let Some(on_request) = self.on_request.clone() else { break };
            let (writer, client) = (sample.writer, self.reader.peer(sample.writer, turn));
            match RequestId::of_request(sample, mapping_of(writer, self.forced)) {
                Some((id, body)) => {
                    turn.defer(move || on_request(body, Requester { writer, id }, &client))
                }
                None => turn.drop_message(&self.reader.matches.channel, "it has no request header"),
            }
        }
    }

    /// Sends a reply if its client can hear it, and says whether it did.
    fn send(&mut self, Reply { to, body, .. }: &Reply) -> bool {
        let known = self.writer.matches.matched.iter().filter(|reader| to.may_own(**reader));
        let readers: Vec<_> = self.writer.reachable().filter(|it| to.may_own(*it)).collect();
        if readers.is_empty() || readers.len() < known.count() {
            return false;
        }
        match to.id {
            RequestId::FastDds { client, sequence } => {
                self.writer.write(body.clone(), Address::Related(client, sequence))
            }
            RequestId::Cyclone { client, sequence } => self
                .writer
                .write(with_cyclone_header(client, sequence, body), Address::Readers(readers)),
        };
        true
    }
}
