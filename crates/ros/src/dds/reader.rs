//! A DDS reader of raw samples.

use std::task::Waker;

use rustdds::{GUID, SampleIdentity};

use super::channel::Channel;
use super::factory::Factory;
use super::matches::Matches;
use super::raw::{Body, RawReader};
use super::{DdsError, Qos, Turn};

pub(super) struct Sample {
    pub(super) body: Body,
    pub(super) writer: GUID,
    pub(super) sequence: i64,
    pub(super) related: Option<SampleIdentity>,
}

pub(super) struct Reader {
    pub(super) matches: Matches,
    raw: RawReader,
    fetched: Vec<Result<Sample, String>>,
}

impl Reader {
    pub(super) fn new(factory: &Factory, channel: Channel, qos: Qos) -> Result<Self, DdsError> {
        let (raw, matches) = factory.reader(channel, qos)?;
        // Readers of one topic share a cache, whose old samples a volatile reader must not see.
        while !qos.latched && !matches!(raw.try_take_one(), Ok(None)) {}
        Ok(Self { matches, raw, fetched: Vec::new() })
    }

    /// Moves what has arrived out of `rustdds`, which forgets it when its writer leaves.
    pub(super) fn fetch(&mut self, waker: &Waker) {
        self.raw.set_waker(Some(waker.clone()));
        while let Some(taken) = self.raw.try_take_one().transpose() {
            self.fetched.push(taken.map_err(|error| error.to_string()).map(|change| Sample {
                writer: change.writer_guid,
                sequence: change.sequence_number.into(),
                related: change.related_sample_identity(),
                body: change.sample,
            }));
        }
    }

    /// The fetched samples, less those that are unusable or come from a refused writer.
    pub(super) fn take(&mut self, turn: &mut Turn) -> Vec<Sample> {
        let usable = |fetched: Result<Sample, String>| {
            let sample =
                fetched.map_err(|why| turn.drop_message(&self.matches.channel, why)).ok()?;
            (!self.matches.refuses(sample.writer)).then_some(sample)
        };
        self.fetched.drain(..).filter_map(usable).collect()
    }
}
