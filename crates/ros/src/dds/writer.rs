//! A DDS writer that knows which readers will really hear it.
//!
//! Matching is one-sided: when we match a reader, it may not have matched us yet, and a volatile
//! reader never gets what was written in between. Its first acknowledgement proves that it has.
//! So that there is something to acknowledge, the writer spends a sequence number on a sample
//! addressed to nobody, which readers see only as a gap.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::time::{Duration, Instant};

use tickwood_transport::{Error, Qos};
use zerodds_dcps::runtime::UserWriterConfig;
use zerodds_dcps::sample_bytes::SampleBytes;
use zerodds_qos::{DurabilityKind, ResourceLimitsQosPolicy};
use zerodds_rtps::inline_qos::SampleIdentityBytes;
use zerodds_rtps::wire_types;

use super::channel::Channel;
use super::guid::Guid;
use super::matches::Matches;
use super::participant::Participant;
use super::turn::Turn;
use crate::error::refusal;

/// Acknowledgements can only be awaited from all readers at once, and a dead reader stays matched
/// until its lease ends. Among several, a reader therefore counts as reachable after this long.
const UNPROVEN_GRACE: Duration = Duration::from_secs(1);
/// The library does not tell of acknowledgements, so an awaited one is looked for this often.
const PROOF_POLL: Duration = Duration::from_millis(5);

/// Whom a sample is for.
pub(super) enum Address {
    All,
    Readers(Vec<Guid>),
    /// All readers, with a request's identity as inline QoS. The library cannot send that to some.
    Related(Guid, i64),
}

/// Which readers have to be proven.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Prove {
    Each,
    /// Only until one is reachable, since a gap takes a message's place in a short history.
    First,
}

#[derive(Clone, Copy)]
enum Reach {
    Unproven { since: Instant, is_asked: bool },
    Settling { until: Instant },
    Reachable,
}

pub(super) struct Writer {
    pub(super) matches: Matches,
    participant: Arc<Participant>,
    /// Sending can block on a slow link, so only the network thread does it, and without a lock.
    pub(super) outbox: VecDeque<(SampleBytes, Address)>,
    /// How many samples have gone from the outbox to the library, which numbers them from one.
    sent: i64,
    pub(super) last_write: Option<Instant>,
    readers: BTreeMap<Guid, Reach>,
    /// Whether no reader is still to be proven.
    pub(super) is_settled: bool,
    prove: Prove,
    /// Time allowed after the proof, for the matches that cannot be observed.
    settle: Duration,
}

pub(super) fn durability(qos: Qos) -> DurabilityKind {
    if qos.latched { DurabilityKind::TransientLocal } else { DurabilityKind::Volatile }
}

impl Writer {
    pub(super) fn new(
        participant: &Arc<Participant>,
        channel: Channel,
        qos: Qos,
        prove: Prove,
        settle: Duration,
    ) -> Result<Self, Error> {
        let config = UserWriterConfig {
            topic_name: channel.topic.clone(),
            type_name: channel.dds_type.clone(),
            user_data: channel.user_data(),
            reliable: qos.reliable,
            durability: durability(qos),
            ..UserWriterConfig::default()
        };
        let runtime = &participant.runtime;
        let entity = runtime.register_user_writer_kind(config, false).map_err(refusal)?;
        runtime.set_user_writer_history_depth(entity, qos.depth).map_err(refusal)?;
        let (unlimited, no_wait) =
            (ResourceLimitsQosPolicy::default(), zerodds_qos::Duration::ZERO);
        runtime.set_user_writer_resource_limits(entity, unlimited, no_wait).map_err(refusal)?;
        Ok(Self {
            matches: Matches::new(participant.prefix.with(entity), channel, qos),
            participant: participant.clone(),
            outbox: VecDeque::new(),
            sent: 0,
            last_write: None,
            readers: BTreeMap::new(),
            is_settled: true,
            prove,
            settle,
        })
    }

    /// Queues a sample, and returns the sequence number that it will have.
    pub(super) fn write(&mut self, body: SampleBytes, to: Address) -> i64 {
        self.last_write = Some(Instant::now());
        self.outbox.push_back((body, to));
        self.sent + self.outbox.len() as i64
    }

    /// Has the network thread send what is queued.
    pub(super) fn send(&mut self, turn: &mut Turn) {
        let is_urgent = self.matches.qos.reliable && !self.matches.qos.is_unhurried;
        while let Some((body, to)) = self.outbox.pop_front() {
            self.sent += 1;
            let (participant, entity) = (self.participant.clone(), self.matches.guid.entity());
            let (drops, name) = (turn.drops.clone(), self.matches.channel.name.clone());
            turn.defer_sending(move || {
                let runtime = &participant.runtime;
                let written = match to {
                    Address::All => runtime.write_user_sample_borrowed(entity, &body),
                    Address::Readers(readers) => {
                        let convert = |reader: Guid| wire_types::Guid::from_bytes(reader.0);
                        let readers: Vec<_> = readers.into_iter().map(convert).collect();
                        runtime.write_user_sample_to_readers(entity, &body, &readers).map(drop)
                    }
                    Address::Related(client, sequence) => {
                        let id = SampleIdentityBytes::new(client.0, sequence.cast_unsigned());
                        runtime.write_user_sample_related(entity, &body, id).map(drop)
                    }
                };
                written.unwrap_or_else(|error| drops.add(&name, error));
                if is_urgent {
                    participant.timers.see_through(entity);
                }
            });
        }
    }

    /// Waits until every reader has acknowledged what was written, but not beyond `deadline`.
    pub(super) fn flush(&self, deadline: Instant) {
        let Some(written) = self.last_write else { return };
        // A dead reader never does, and the live ones have long had their turn by then.
        let deadline = deadline.min(written + UNPROVEN_GRACE);
        let entity = self.matches.guid.entity();
        self.participant.timers.see_through(entity);
        self.participant.runtime.await_user_writer_acknowledged(entity, deadline);
    }

    /// The readers that will get what is written now.
    pub(super) fn reachable(&self) -> impl Iterator<Item = Guid> {
        let readers = self.readers.iter().filter(|(_, reach)| matches!(reach, Reach::Reachable));
        readers.map(|(guid, _)| *guid)
    }

    /// Notes which readers have come, proven themselves and gone.
    pub(super) fn refresh(&mut self, turn: &mut Turn) {
        let (runtime, entity) = (&self.participant.runtime, self.matches.guid.entity());
        let matched = runtime.user_writer_matched_reader_guids(entity);
        self.matches.matched = matched.into_iter().map(Guid).collect();
        self.readers.retain(|guid, _| self.matches.matched.contains(guid));
        for guid in &self.matches.matched {
            self.readers
                .entry(*guid)
                .or_insert(Reach::Unproven { since: turn.now, is_asked: false });
        }

        let own = self.participant.prefix;
        let needs_proof =
            self.prove == Prove::Each || self.reachable().all(|reader| reader.prefix() == own);
        let is_awaited = |reach: &Reach| matches!(reach, Reach::Unproven { is_asked: true, .. });
        let is_acknowledged =
            self.readers.values().any(is_awaited) && runtime.user_writer_all_acknowledged(entity);
        let (is_crowded, mut must_ask) = (self.readers.len() > 1, false);
        for reach in self.readers.values_mut() {
            if is_awaited(reach) && is_acknowledged {
                *reach = Reach::Settling { until: turn.now + self.settle };
            }
            let due = match reach {
                Reach::Unproven { since, is_asked } => {
                    if needs_proof {
                        must_ask |= !std::mem::replace(is_asked, true);
                        turn.has_passed(turn.now + PROOF_POLL.max(since.elapsed() / 10));
                    }
                    is_crowded.then_some(*since + UNPROVEN_GRACE)
                }
                Reach::Settling { until } => Some(*until),
                Reach::Reachable => None,
            };
            if due.is_some_and(|due| turn.has_passed(due)) {
                *reach = Reach::Reachable;
            }
        }
        self.is_settled = self.readers.values().all(|reach| matches!(reach, Reach::Reachable));
        turn.has_refreshed = true;
        // A latched writer needs no proof: it keeps its messages for late readers.
        if must_ask && self.matches.qos.reliable && !self.matches.qos.latched {
            self.outbox.push_back((vec![0; 4].into(), Address::Readers(Vec::new())));
        }
    }
}

impl Drop for Writer {
    fn drop(&mut self) {
        self.participant.runtime.remove_user_writer(self.matches.guid.entity());
    }
}
