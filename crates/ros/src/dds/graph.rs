//! The node's entry in the ROS graph, which `ros2 node list` and `ros2 node info` show.
//!
//! An endpoint's ID (GID) has 24 bytes up to Humble and 16 from Iron on, under one type name.
//! Humble cannot decode the short form, so the node first listens for the form that its peers use.

use std::time::{Duration, Instant};

use rustdds::GUID;

use super::channel::Channel;
use super::factory::Factory;
use super::matches::participant_of;
use super::reader::Reader;
use super::writer::Writer;
use super::{DdsError, Qos, Turn};
use crate::Names;

/// How long a reader waits for the entry when no peer shows which form it uses.
const PATIENCE: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum GidSize {
    Humble = 24,
    Iron = 16,
}

impl GidSize {
    /// After a short GID comes the number of nodes; a long one is padded with zeros there.
    fn of_entry(entry: &[u8]) -> Option<Self> {
        let after_guid = entry.get(16..24)?;
        Some(if after_guid == [0; 8] { Self::Humble } else { Self::Iron })
    }
}

pub(super) struct Graph {
    pub(super) reader: Reader,
    pub(super) writer: Writer,
    names: Names,
    participant: GUID,
    assumed: GidSize,
    seen: Option<GidSize>,
    first_reader: Option<Instant>,
    published: Option<(GidSize, Vec<GUID>)>,
}

impl Graph {
    pub(super) fn new(
        factory: &Factory,
        names: Names,
        assume_humble: bool,
    ) -> Result<Self, DdsError> {
        let ros_type = "rmw_dds_common/msg/ParticipantEntitiesInfo";
        let channel = Channel::topic("ros_discovery_info", ros_type);
        let qos = Qos::LATCHED;
        Ok(Self {
            reader: Reader::new(factory, channel.clone(), qos)?,
            writer: Writer::new(factory, channel, qos, Duration::ZERO)?,
            names,
            participant: rustdds::RTPSEntity::guid(&factory.participant),
            assumed: if assume_humble { GidSize::Humble } else { GidSize::Iron },
            seen: None,
            first_reader: None,
            published: None,
        })
    }

    pub(super) fn advance(&mut self, endpoints: Vec<GUID>, turn: &mut Turn) {
        // Nodes like this one adapt to their peers, so they are no evidence.
        let vendor = participant_of(self.participant);
        let is_foreign = |guid: GUID| participant_of(guid)[..2] != vendor[..2];
        for sample in self.reader.take(turn) {
            // Later distributions read the long form harmlessly, so one Humble peer decides.
            if is_foreign(sample.writer) && self.seen != Some(GidSize::Humble) {
                self.seen = GidSize::of_entry(&sample.body.bytes).or(self.seen);
            }
        }
        if self.writer.matches.matched().iter().any(|reader| is_foreign(*reader)) {
            self.first_reader.get_or_insert(turn.now);
        }
        let has_waited = self.first_reader.is_some_and(|since| turn.has_passed(since + PATIENCE));
        let Some(size) = self.seen.or(has_waited.then_some(self.assumed)) else { return };
        if self.published.as_ref().is_none_or(|last| last.0 != size || last.1 != endpoints) {
            let entry = entry(self.participant, &self.names, &endpoints, size);
            if let Err(error) = self.writer.write(entry.into(), None, None) {
                turn.drop_message(&self.writer.matches.channel, error);
            }
            self.published = Some((size, endpoints));
        }
    }
}

/// A `ParticipantEntitiesInfo` with one node. Every part is a multiple of four bytes long.
fn entry(participant: GUID, names: &Names, endpoints: &[GUID], size: GidSize) -> Vec<u8> {
    let padded = |bytes: &[u8], length: usize| [bytes, &vec![0; length - bytes.len()]].concat();
    let count = |count: usize| (count as u32).to_le_bytes().to_vec();
    let gid = |guid: &GUID| padded(&guid.to_bytes(), size as usize);
    let text = |text: &str| {
        [count(text.len() + 1), padded(text.as_bytes(), (text.len() + 1).next_multiple_of(4))]
            .concat()
    };
    let gids = |guids: Vec<&GUID>| {
        [count(guids.len()), guids.into_iter().flat_map(gid).collect()].concat()
    };
    let (writers, readers) = endpoints.iter().partition(|guid| guid.entity_id.kind().is_writer());
    [
        gid(&participant),
        count(1),
        text(names.namespace()),
        text(names.name()),
        gids(readers),
        gids(writers),
    ]
    .concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_entry_shows_its_gid_size() {
        let names = Names::new("pilot", "/", Vec::new());
        for size in [GidSize::Humble, GidSize::Iron] {
            let entry = entry(GUID::from_bytes([1; 16]), &names, &[], size);
            assert_eq!(GidSize::of_entry(&entry), Some(size));
        }
        let iron_without_nodes = [&[1; 16][..], &[0; 4]].concat();
        assert_eq!(GidSize::of_entry(&iron_without_nodes), None);
    }
}
