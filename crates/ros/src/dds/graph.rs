//! The node's entry in the ROS graph, which `ros2 node list` and `ros2 node info` show.
//!
//! An endpoint's ID (GID) has 24 bytes up to Humble and 16 from Iron on, under one type name.
//! A Humble node can die of the short form, so that is used only on evidence: a peer's own entry,
//! or `ROS_DISTRO`.

use std::sync::Arc;
use std::time::{Duration, Instant};

use tickwood_transport::{Error, Qos};
use zerodds_rtps::wire_types::EntityId;

use super::channel::Channel;
use super::guid::Guid;
use super::participant::Participant;
use super::reader::Reader;
use super::turn::Turn;
use super::writer::{Address, Prove, Writer};
use crate::names::Names;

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
    pub(super) endpoints: Vec<Guid>,
    names: Names,
    participant: Guid,
    assumed: GidSize,
    seen: Option<GidSize>,
    first_reader: Option<Instant>,
    published: Option<(GidSize, Vec<Guid>)>,
}

impl Graph {
    pub(super) fn new(
        participant: &Arc<Participant>,
        names: Names,
        is_iron_or_later: bool,
    ) -> Result<Self, Error> {
        let ros_type = "rmw_dds_common/msg/ParticipantEntitiesInfo";
        let channel = Channel::topic("ros_discovery_info", ros_type);
        let qos = Qos::LATCHED;
        Ok(Self {
            reader: Reader::new(participant, channel.clone(), qos)?,
            writer: Writer::new(participant, channel, qos, Prove::First, Duration::ZERO)?,
            endpoints: Vec::new(),
            names,
            participant: participant.prefix.with(EntityId::PARTICIPANT),
            assumed: if is_iron_or_later { GidSize::Iron } else { GidSize::Humble },
            seen: None,
            first_reader: None,
            published: None,
        })
    }

    pub(super) fn advance(&mut self, turn: &mut Turn) {
        // Nodes like this one adapt to their peers, so they are no evidence.
        let is_foreign = |guid: Guid| !guid.prefix().is_tickwood();
        for sample in self.reader.take(turn) {
            // Later distributions read the long form harmlessly, so one Humble peer decides.
            if is_foreign(sample.writer) && self.seen != Some(GidSize::Humble) {
                self.seen = GidSize::of_entry(&sample.body.bytes).or(self.seen);
            }
        }
        if self.writer.matches.matched.iter().any(|reader| is_foreign(*reader)) {
            self.first_reader.get_or_insert(turn.now);
        }
        let has_waited = self.first_reader.is_some_and(|since| turn.has_passed(since + PATIENCE));
        let Some(size) = self.seen.or(has_waited.then_some(self.assumed)) else { return };
        if self.published.as_ref().is_none_or(|last| last.0 != size || last.1 != self.endpoints) {
            let entry = entry(self.participant, &self.names, &self.endpoints, size);
            self.writer.outbox.push_back((entry.into(), Address::All));
            self.published = Some((size, self.endpoints.clone()));
        }
    }
}

/// A `ParticipantEntitiesInfo` with one node. Every part is a multiple of four bytes long.
fn entry(participant: Guid, names: &Names, endpoints: &[Guid], size: GidSize) -> Vec<u8> {
    let padded = |bytes: &[u8], length: usize| [bytes, &vec![0; length - bytes.len()]].concat();
    let count = |count: usize| (count as u32).to_le_bytes().to_vec();
    let gid = |guid: &Guid| padded(&guid.0, size as usize);
    let text = |text: &str| {
        [count(text.len() + 1), padded(text.as_bytes(), (text.len() + 1).next_multiple_of(4))]
            .concat()
    };
    let gids = |guids: Vec<&Guid>| {
        [count(guids.len()), guids.into_iter().flat_map(gid).collect()].concat()
    };
    let (writers, readers) = endpoints.iter().partition(|guid| !guid.is_reader());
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
            let entry = entry(Guid([1; 16]), &names, &[], size);
            assert_eq!(GidSize::of_entry(&entry), Some(size));
        }
        let iron_without_nodes = [&[1; 16][..], &[0; 4]].concat();
        assert_eq!(GidSize::of_entry(&iron_without_nodes), None);
    }
}
