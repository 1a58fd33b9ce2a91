//! The serving side of a service.

use std::sync::Arc;
use std::time::{Duration, Instant};

use rustdds::GUID;
use rustdds::bytes::Bytes;

use tickwood_transport::Peer;

use super::channel::Channel;
use super::factory::Factory;
use super::identity::{RequestId, mapping_of};
use super::matches::participant_of;
use super::reader::Reader;
use super::writer::Writer;
use super::{Body, DdsError, SERVICE_QOS, Turn};
use crate::ServiceMapping;

/// How long a reply waits for its client's reader to be discovered.
const REPLY_PATIENCE: Duration = Duration::from_secs(10);
const RETIREMENT: Duration = Duration::from_millis(500);

pub(crate) type OnRequest = Arc<dyn Fn(Body, Requester, &Peer) + Send + Sync>;

/// Whom a reply is for.
#[derive(Clone, Copy)]
pub(crate) struct Requester {
    writer: GUID,
    id: RequestId,
}

impl Requester {
    fn may_own(&self, reader: GUID) -> bool {
        match self.id {
            RequestId::FastDds { client, .. } if client.entity_id.kind().is_reader() => {
                client == reader
            }
            _ => participant_of(reader) == participant_of(self.writer),
        }
    }
}

struct Reply {
    to: Requester,
    body: Bytes,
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
        factory: &Factory,
        name: &str,
        ros_type: &str,
        forced: Option<ServiceMapping>,
        on_request: OnRequest,
    ) -> Result<Self, DdsError> {
        let replies = Channel::replies(name, ros_type);
        let writer = Writer::new(factory, replies, SERVICE_QOS, Duration::ZERO)?;
        let reader = Reader::new(factory, Channel::requests(name, ros_type), SERVICE_QOS)?;
        Ok(Self { reader, writer, on_request: Some(on_request), forced, held: Vec::new() })
    }

    pub(super) fn reply(&mut self, to: Requester, body: Bytes) -> Result<(), DdsError> {
        let reply = Reply { to, body, expires: Instant::now() + REPLY_PATIENCE };
        if !self.send(&reply)? {
            self.held.push(reply);
        }
        Ok(())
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
        self.writer.advance(turn);
        for reply in std::mem::take(&mut self.held) {
            let has_left = !self.reader.matches.matched().contains(&reply.to.writer);
            match self.send(&reply) {
                Ok(sent) if sent || has_left => {}
                Ok(_) if !turn.has_passed(reply.expires) => self.held.push(reply),
                Ok(_) => {
                    turn.drop_message(&self.writer.matches.channel, "its client reads no replies")
                }
                Err(error) => turn.drop_message(&self.writer.matches.channel, error),
            }
        }
        for sample in self.reader.take(turn) {
            let Some(on_request) = self.on_request.clone() else { break };
            let (writer, client) = (sample.writer, self.reader.matches.peer(sample.writer));
            match RequestId::of_request(sample, mapping_of(writer, self.forced)) {
                Some((id, body)) => {
                    turn.defer(move || on_request(body, Requester { writer, id }, &client))
                }
                None => turn.drop_message(&self.reader.matches.channel, "it has no request header"),
            }
        }
    }

    /// Sends a reply if its client can hear it, and says whether it did.
    fn send(&mut self, reply: &Reply) -> Result<bool, DdsError> {
        let matched = self.writer.matches.matched();
        let readers: Vec<_> = matched.iter().copied().filter(|r| reply.to.may_own(*r)).collect();
        let reachable = self.writer.reachable().filter(|reader| reply.to.may_own(*reader)).count();
        if readers.is_empty() || reachable < readers.len() {
            return Ok(false);
        }
        let (payload, related) = reply.to.id.attach(&reply.body);
        if matched.iter().all(|reader| mapping_of(*reader, self.forced) == reply.to.id.mapping()) {
            self.writer.write(payload, related, None)?;
        } else {
            // Clients of the other vendor would take this reply for a malformed one.
            for reader in readers {
                self.writer.write(payload.clone(), related, Some(reader))?;
            }
        }
        Ok(true)
    }
}
