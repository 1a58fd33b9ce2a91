//! A DDS writer that knows which readers will really hear it.
//!
//! Matching is one-sided: when we match a reader, it may not have matched us yet, and a volatile
//! reader never gets what was written in between. Its first acknowledgement proves that it has.
//! So that there is something to acknowledge, a writer starts by spending a sequence number on a
//! sample addressed to nobody, which readers see only as a gap.

use std::collections::BTreeMap;
use std::pin::Pin;
use std::sync::Arc;
use std::time::{Duration, Instant};

use rustdds::bytes::Bytes;
use rustdds::{GUID, SampleIdentity, Timestamp, WriteOptionsBuilder};

use super::channel::Channel;
use super::factory::Factory;
use super::matches::Matches;
use super::raw::RawWriter;
use super::{DdsError, Qos, Turn};

/// Acknowledgements can only be awaited from all readers at once, and a dead reader stays matched
/// until its lease ends. Among several, a reader therefore counts as reachable after this long.
const UNPROVEN_GRACE: Duration = Duration::from_secs(1);

#[derive(Clone, Copy)]
enum Reach {
    Unproven { since: Instant },
    Settling { until: Instant },
    Reachable,
}

/// A wait for acknowledgements, and the readers that it vouches for.
struct Proof {
    acknowledged: Pin<Box<dyn Future<Output = ()> + Send>>,
    readers: Vec<GUID>,
}

pub(super) struct Writer {
    pub(super) matches: Matches,
    raw: Arc<RawWriter>,
    pub(super) last_write: Option<Instant>,
    readers: BTreeMap<GUID, Reach>,
    proof: Option<Proof>,
    /// Time allowed after the proof, for the matches that cannot be observed.
    settle: Duration,
}

impl Writer {
    pub(super) fn new(
        factory: &Factory,
        channel: Channel,
        qos: Qos,
        settle: Duration,
    ) -> Result<Self, DdsError> {
        let (raw, matches) = factory.writer(channel, qos)?;
        let (raw, readers) = (Arc::new(raw), BTreeMap::new());
        let mut writer = Self { matches, raw, last_write: None, readers, proof: None, settle };
        // A latched writer needs no proof, and would replay the empty sample to late joiners.
        if qos.reliable && !qos.latched {
            writer.write(Bytes::from_static(&[0; 4]), None, Some(GUID::GUID_UNKNOWN))?;
            writer.last_write = None;
        }
        Ok(writer)
    }

    /// Queues a sample for one reader or for all, and returns its sequence number. Never blocks.
    pub(super) fn write(
        &mut self,
        body: Bytes,
        related: Option<SampleIdentity>,
        only: Option<GUID>,
    ) -> Result<i64, DdsError> {
        let mut options = WriteOptionsBuilder::new()
            .source_timestamp(Timestamp::now())
            .related_sample_identity_opt(related);
        if let Some(reader) = only {
            options = options.to_single_reader(reader);
        }
        self.last_write = Some(Instant::now());
        let written = self.raw.write_with_options(body, options.build());
        let name = self.matches.channel.display_name();
        let refused = |_| DdsError(format!("a reader of `{name}` has stopped acknowledging"));
        Ok(written.map_err(refused)?.sequence_number.into())
    }

    /// Waits until every reader has acknowledged what was written, for at most `patience`.
    pub(super) fn flush(&self, patience: Duration) {
        // A dead or refused reader never does, and the live ones have long had their turn by then.
        let limit = if self.matches.matched().is_empty() { Duration::ZERO } else { UNPROVEN_GRACE };
        let waited = self.last_write.map_or(limit, |written| written.elapsed());
        drop(self.raw.wait_for_acknowledgments(patience.min(limit.saturating_sub(waited))));
    }

    /// The readers that will get what is written now.
    pub(super) fn reachable(&self) -> impl Iterator<Item = GUID> {
        let readers = self.readers.iter().filter(|(_, reach)| matches!(reach, Reach::Reachable));
        readers.map(|(guid, _)| *guid).filter(|guid| self.matches.matched().contains(guid))
    }

    pub(super) fn advance(&mut self, turn: &mut Turn) {
        let matched = self.matches.matched();
        self.readers.retain(|guid, _| matched.contains(guid));
        for guid in matched {
            self.readers.entry(*guid).or_insert(Reach::Unproven { since: turn.now });
        }
        self.collect_proofs(turn);
        let is_crowded = self.matches.known() > 1;
        for reach in self.readers.values_mut() {
            let due = match *reach {
                Reach::Unproven { since } if is_crowded => since + UNPROVEN_GRACE,
                Reach::Settling { until } => until,
                Reach::Unproven { .. } | Reach::Reachable => continue,
            };
            if turn.has_passed(due) {
                *reach = Reach::Reachable;
            }
        }
    }

    fn collect_proofs(&mut self, turn: &mut Turn) {
        while let Some(mut proof) = self.proof.take().or_else(|| self.start_proof()) {
            if proof.acknowledged.as_mut().poll(&mut turn.context()).is_pending() {
                self.proof = Some(proof);
                return;
            }
            for guid in proof.readers {
                if let Some(reach @ Reach::Unproven { .. }) = self.readers.get_mut(&guid) {
                    *reach = Reach::Settling { until: turn.now + self.settle };
                }
            }
        }
    }

    fn start_proof(&self) -> Option<Proof> {
        let unproven = self.readers.iter().filter(|(_, r)| matches!(r, Reach::Unproven { .. }));
        let readers: Vec<_> = unproven.map(|(guid, _)| *guid).collect();
        if readers.is_empty() {
            return None;
        }
        let raw = Arc::clone(&self.raw);
        let acknowledged =
            Box::pin(async move { drop(raw.async_wait_for_acknowledgments().await) });
        Some(Proof { acknowledged, readers })
    }
}
