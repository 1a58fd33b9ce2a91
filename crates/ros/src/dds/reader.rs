//! A DDS reader of raw samples, which knows whether their writers are still there.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::mpsc::Receiver;
use std::time::{Duration, Instant, SystemTime};

use tickwood_transport::{Error, Peer, Qos, cdr};
use zerodds_dcps::runtime::{UserReaderConfig, UserSample};
use zerodds_dcps::sample_bytes::SampleBytes;
use zerodds_rtps::header_extension::HeTimestamp;

use super::arrivals::{Backlog, Marks};
use super::channel::Channel;
use super::guid::{Guid, Prefix};
use super::matches::Matches;
use super::participant::Participant;
use super::turn::Turn;
use super::writer::durability;
use crate::error::refusal;

/// A latched writer may leave it to a volatile reader to skip its history, which the library does
/// not do. Only the writer's stamp tells history from news. Its clock may be behind ours, so the
/// stamp counts only for as long as a new reader takes to meet the writers that were already there.
const HISTORY_ARRIVES_WITHIN: Duration = Duration::from_secs(3);

/// A CDR body, without its encapsulation header.
#[derive(Clone)]
pub(crate) struct Body {
    pub(crate) bytes: SampleBytes,
    pub(crate) big_endian: bool,
}

impl Body {
    pub(crate) fn reader(&self) -> cdr::Reader<'_> {
        cdr::Reader::new(&self.bytes, self.big_endian)
    }
}

pub(super) struct Sample {
    pub(super) body: Body,
    pub(super) writer: Guid,
    pub(super) sequence: i64,
    /// The request that it names in its inline QoS.
    pub(super) related: Option<(Guid, i64)>,
}

pub(super) struct Reader {
    pub(super) matches: Matches,
    participant: Arc<Participant>,
    arrivals: Receiver<UserSample>,
    mark: Marks,
    backlog: Arc<Backlog>,
    /// Each with its writer's stamp.
    fetched: Vec<(Sample, Option<HeTimestamp>)>,
    heard: Vec<Prefix>,
    peers: BTreeMap<Guid, Peer>,
    created: SystemTime,
    history_ends: Instant,
}

impl Reader {
    pub(super) fn new(
        participant: &Arc<Participant>,
        channel: Channel,
        qos: Qos,
    ) -> Result<Self, Error> {
        let (created, history_ends) = (SystemTime::now(), Instant::now() + HISTORY_ARRIVES_WITHIN);
        let config = UserReaderConfig {
            topic_name: channel.topic.clone(),
            type_name: channel.dds_type.clone(),
            user_data: channel.user_data(),
            reliable: qos.reliable,
            durability: durability(qos),
            ..UserReaderConfig::default()
        };
        let (entity, arrivals) =
            participant.runtime.register_user_reader_kind(config, false).map_err(refusal)?;
        let (mark, backlog) = (participant.arrivals.new_reader(), Arc::new(Backlog::default()));
        let (waker, marked, waiting) =
            (participant.waker.clone(), participant.arrivals.clone(), backlog.clone());
        let on_arrival = Arc::new(move || {
            marked.mark(mark);
            if waiting.add_is_due() {
                waker.wake_by_ref();
            }
        });
        participant.runtime.set_user_reader_arrival_hook(entity, Some(on_arrival));
        Ok(Self {
            matches: Matches::new(participant.prefix.with(entity), channel, qos),
            participant: participant.clone(),
            arrivals,
            mark,
            backlog,
            fetched: Vec::new(),
            heard: Vec::new(),
            peers: BTreeMap::new(),
            created,
            history_ends,
        })
    }

    /// Sets whether a few samples may wait for the network thread's next pass, instead of waking it.
    pub(super) fn set_unhurried(&self, is_unhurried: bool) {
        self.backlog.set_unhurried(is_unhurried);
    }

    /// Adds those of our own nodes from which samples have come since the last call to `heard`.
    pub(super) fn listen(&mut self, arrived: Marks, heard: &mut Vec<Prefix>) {
        if arrived.include(self.mark) {
            self.fetch();
        }
        heard.append(&mut self.heard);
    }

    /// Whether it has fetched a sample of a writer that it does not know yet.
    pub(super) fn has_stranger(&self) -> bool {
        self.fetched.iter().any(|(sample, _)| !self.matches.matched.contains(&sample.writer))
    }

    pub(super) fn fetch(&mut self) {
        self.backlog.clear();
        for arrival in self.arrivals.try_iter() {
            if let UserSample::Alive {
                payload: bytes,
                big_endian,
                writer_guid,
                source_timestamp,
                source_sequence_number: sequence,
                related_sample_identity: related,
                ..
            } = arrival
            {
                let related =
                    related.map(|id| (Guid(id.writer_guid), id.sequence_number.cast_signed()));
                let (body, writer) = (Body { bytes, big_endian }, Guid(writer_guid));
                if writer.prefix().is_tickwood() && !self.heard.contains(&writer.prefix()) {
                    self.heard.push(writer.prefix());
                }
                self.fetched.push((Sample { body, writer, sequence, related }, source_timestamp));
            }
        }
    }

    /// Notes which writers have come and gone. What those sent last is fetched by then.
    pub(super) fn refresh(&mut self, turn: &mut Turn) {
        let (runtime, entity) = (&self.participant.runtime, self.matches.guid.entity());
        // The library keeps these lists until they are taken.
        drop(runtime.take_reader_unmatched_writers(entity));
        drop(runtime.take_reader_lost_liveliness_writers(entity));
        let matched = runtime.user_reader_matched_writer_guids(entity);
        self.matches.matched = matched.into_iter().map(Guid).collect();
        self.peers.retain(|writer, peer| {
            let is_matched = self.matches.matched.contains(writer);
            let is_gone = !is_matched || turn.is_silent(writer.prefix());
            if is_gone != peer.is_gone() {
                let peer = peer.clone();
                turn.defer(move || peer.set_gone(is_gone));
            }
            is_matched
        });
        self.fetch();
    }

    /// How many of its writers have been lost because their leases ended.
    pub(super) fn expired_leases(&self) -> u64 {
        self.participant.runtime.user_reader_liveliness_status(self.matches.guid.entity()).2
    }

    pub(super) fn peer(&mut self, writer: Guid, turn: &Turn) -> Peer {
        // The next pass tells whether it has just come or just gone.
        if !self.matches.matched.contains(&writer) {
            turn.waker.wake_by_ref();
        }
        self.peers.entry(writer).or_default().clone()
    }

    /// The fetched samples, less unwanted history.
    pub(super) fn take(&mut self, turn: &Turn) -> Vec<Sample> {
        if self.fetched.is_empty() {
            return Vec::new();
        }
        let skips_history = !self.matches.qos.latched && turn.now < self.history_ends;
        let is_history = |writer, stamp: HeTimestamp| {
            let nanoseconds = (u64::from(stamp.fraction) * 1_000_000_000) >> 32;
            let since_epoch =
                Duration::from_secs(stamp.seconds.into()) + Duration::from_nanos(nanoseconds);
            self.matches.latched.contains(&writer)
                && SystemTime::UNIX_EPOCH + since_epoch < self.created
        };
        let wanted = self.fetched.drain(..).filter(|(sample, stamp)| {
            !(skips_history && stamp.is_some_and(|stamp| is_history(sample.writer, stamp)))
        });
        wanted.map(|(sample, _)| sample).collect()
    }
}

impl Drop for Reader {
    fn drop(&mut self) {
        self.participant.runtime.remove_user_reader(self.matches.guid.entity());
    }
}
