//! A DDS reader of raw samples.

use std::task::Waker;
use std::time::{Duration, Instant};

use rustdds::{GUID, SampleIdentity, Timestamp};

use super::channel::Channel;
use super::factory::Factory;
use super::matches::Matches;
use super::raw::{Body, RawReader};
use super::{DdsError, Qos, Turn};

/// A latched writer may leave it to a volatile reader to skip its history, and `rustdds` does not.
/// Only the writer's stamp tells history from news. Its clock may be behind ours, so the stamp
/// counts only for as long as a new reader takes to meet the writers that were already there.
const HISTORY_ARRIVES_WITHIN: Duration = Duration::from_secs(3);

pub(super) struct Sample {
    pub(super) body: Body,
    pub(super) writer: GUID,
    pub(super) sequence: i64,
    pub(super) related: Option<SampleIdentity>,
    pub(super) predates_reader: bool,
}

pub(super) struct Reader {
    pub(super) matches: Matches,
    raw: RawReader,
    fetched: Vec<Result<Sample, String>>,
    created: Timestamp,
    history_ends: Instant,
}

impl Reader {
    pub(super) fn new(factory: &Factory, channel: Channel, qos: Qos) -> Result<Self, DdsError> {
        let (created, history_ends) = (Timestamp::now(), Instant::now() + HISTORY_ARRIVES_WITHIN);
        let (raw, matches) = factory.reader(channel, qos)?;
        // Readers of one topic share a cache, whose old samples a volatile reader must not see.
        while !qos.latched && !matches!(raw.try_take_one(), Ok(None)) {}
        Ok(Self { matches, raw, fetched: Vec::new(), created, history_ends })
    }

    /// Moves what has arrived out of `rustdds`, which forgets it when its writer leaves.
    pub(super) fn fetch(&mut self, waker: &Waker) {
        self.raw.set_waker(Some(waker.clone()));
        while let Some(taken) = self.raw.try_take_one().transpose() {
            self.fetched.push(taken.map_err(|error| error.to_string()).map(|change| Sample {
                writer: change.writer_guid,
                sequence: change.sequence_number.into(),
                related: change.related_sample_identity(),
                predates_reader:
                    change.write_options.source_timestamp().is_some_and(|at| at < self.created),
                body: change.sample,
            }));
        }
    }

    /// The fetched samples, less those that are unusable, unwanted history, or from a refused writer.
    pub(super) fn take(&mut self, turn: &mut Turn) -> Vec<Sample> {
        let skips_history = !self.matches.qos.latched && turn.now < self.history_ends;
        let usable = |fetched: Result<Sample, String>| {
            let sample =
                fetched.map_err(|why| turn.drop_message(&self.matches.channel, why)).ok()?;
            let is_history = sample.predates_reader && self.matches.is_latched(sample.writer);
            (!(skips_history && is_history || self.matches.refuses(sample.writer)))
                .then_some(sample)
        };
        self.fetched.drain(..).filter_map(usable).collect()
    }
}
