//! The readers and writers that peers have announced.

use std::collections::BTreeMap;

use tickwood_transport::Qos;
use zerodds_qos::{DeadlineQosPolicy, DurabilityKind, LivelinessQosPolicy, ReliabilityKind};
use zerodds_rtps::publication_data::data_representation::XCDR;

use super::channel::{Channel, display_type};
use super::guid::Guid;
use super::participant::Participant;
use crate::lock;

/// A peer's reader or writer.
pub(super) struct Remote {
    pub(super) guid: Guid,
    pub(super) dds_type: String,
    pub(super) is_latched: bool,
    is_reliable: bool,
    has_xcdr1: bool,
    /// A policy that it asks for, and that we never offer.
    demand: Option<&'static str>,
}

#[derive(Default)]
pub(super) struct Discovery {
    generation: u64,
    by_topic: BTreeMap<String, Vec<Remote>>,
}

impl Discovery {
    pub(super) fn is_outdated(&self, participant: &Participant) -> bool {
        self.generation != participant.runtime.discovery_generation()
    }

    /// Reads the announcements again if they have changed, and says whether they had.
    pub(super) fn refresh(&mut self, participant: &Participant) -> bool {
        let generation = participant.runtime.discovery_generation();
        if std::mem::replace(&mut self.generation, generation) == generation {
            return false;
        }
        let sedp = lock(&participant.runtime.sedp);
        let has_xcdr1 = |all: &[i16]| all.is_empty() || all.contains(&XCDR);
        let writers = sedp.cache().publications().map(|it| &it.data).map(|it| {
            let remote = Remote {
                guid: Guid(it.key.to_bytes()),
                dds_type: it.type_name.clone(),
                is_latched: it.durability != DurabilityKind::Volatile,
                is_reliable: it.reliability.kind == ReliabilityKind::Reliable,
                has_xcdr1: has_xcdr1(it.data_representation.get(..1).unwrap_or_default()),
                demand: None,
            };
            (&it.topic_name, remote)
        });
        let readers = sedp.cache().subscriptions().map(|it| &it.data).map(|it| {
            let deadline = (it.deadline != DeadlineQosPolicy::default()).then_some("deadline");
            let liveliness =
                (it.liveliness != LivelinessQosPolicy::default()).then_some("liveliness");
            let remote = Remote {
                guid: Guid(it.key.to_bytes()),
                dds_type: it.type_name.clone(),
                is_latched: it.durability != DurabilityKind::Volatile,
                is_reliable: it.reliability.kind == ReliabilityKind::Reliable,
                has_xcdr1: has_xcdr1(&it.data_representation),
                demand: deadline.or(liveliness),
            };
            (&it.topic_name, remote)
        });
        self.by_topic.clear();
        for (topic, remote) in writers.chain(readers) {
            self.by_topic.entry(topic.clone()).or_default().push(remote);
        }
        true
    }

    pub(super) fn readers(&self, topic: &str) -> impl Iterator<Item = &Remote> {
        self.by_topic.get(topic).into_iter().flatten().filter(|remote| remote.guid.is_reader())
    }

    pub(super) fn writers(&self, topic: &str) -> impl Iterator<Item = &Remote> {
        self.by_topic.get(topic).into_iter().flatten().filter(|remote| !remote.guid.is_reader())
    }
}

impl Remote {
    /// Why our counterpart on `channel` cannot talk to it.
    pub(super) fn mismatch(&self, channel: &Channel, qos: Qos) -> Option<String> {
        let name = channel.display_name();
        if self.dds_type != channel.dds_type {
            let (theirs, ours) = (display_type(&self.dds_type), display_type(&channel.dds_type));
            return Some(format!(
                "wrong type on `{name}`: a peer uses `{theirs}`, but this node uses `{ours}`"
            ));
        }
        let ours = ("this node", qos.reliable, qos.latched);
        let theirs = ("a peer", self.is_reliable, self.is_latched);
        let ((writer, is_reliable, is_latched), (reader, wants_reliable, wants_latched)) =
            if self.guid.is_reader() { (ours, theirs) } else { (theirs, ours) };
        let detail = if wants_reliable && !is_reliable {
            format!("{writer} offers best-effort reliability, but {reader} requests reliable")
        } else if wants_latched && !is_latched {
            format!(
                "{writer} offers volatile durability, but {reader} requests transient-local (latched)"
            )
        } else if !self.has_xcdr1 {
            "a peer's data representation excludes XCDR1, which ROS 2 uses".to_owned()
        } else {
            format!("{writer} does not offer the {} policy that {reader} requests", self.demand?)
        };
        Some(format!("incompatible QoS on `{name}`: {detail}"))
    }
}
