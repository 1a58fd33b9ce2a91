//! The remote endpoints that one local reader or writer has met.

use std::collections::BTreeSet;

use tickwood_transport::Qos;

use super::channel::Channel;
use super::discovery::{Discovery, Remote};
use super::guid::Guid;

pub(super) struct Matches {
    pub(super) guid: Guid,
    pub(super) channel: Channel,
    pub(super) qos: Qos,
    pub(super) matched: BTreeSet<Guid>,
    /// The DDS types of the endpoints on our topic that we cannot talk to, each with the reason.
    pub(super) refused: Vec<(String, String)>,
    pub(super) latched: BTreeSet<Guid>,
}

impl Matches {
    pub(super) fn new(guid: Guid, channel: Channel, qos: Qos) -> Self {
        let (matched, refused, latched) = Default::default();
        Self { guid, channel, qos, matched, refused, latched }
    }

    /// Judges the peers' endpoints on our topic.
    pub(super) fn review(&mut self, discovery: &Discovery) {
        let remotes: Vec<&Remote> = match self.guid.is_reader() {
            true => discovery.writers(&self.channel.topic).collect(),
            false => discovery.readers(&self.channel.topic).collect(),
        };
        let refusal =
            |it: &&Remote| Some((it.dds_type.clone(), it.mismatch(&self.channel, self.qos)?));
        self.refused = remotes.iter().filter_map(refusal).collect();
        self.latched = remotes.iter().filter(|it| it.is_latched).map(|it| it.guid).collect();
    }

    pub(super) fn refusal(&self) -> Option<&str> {
        self.refused.first().map(|(_, reason)| reason.as_str())
    }
}
