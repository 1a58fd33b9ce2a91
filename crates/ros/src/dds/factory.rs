//! Creates readers and writers on one DDS participant.

use rustdds::policy::{Durability, History, Reliability, ResourceLimits};
use rustdds::{
    DomainParticipant, Publisher, QosPolicies, RTPSEntity, Subscriber, Topic, TopicKind,
};

use super::channel::Channel;
use super::matches::Matches;
use super::raw::{RawReader, RawWriter};
use super::{DdsError, Qos, participant};
use crate::Network;

/// Samples that a writer keeps for a reader that has stopped acknowledging. Writing fails beyond
/// this, so it has to outlast the lease of a dead subscriber of a fast topic.
const UNACKNOWLEDGED_SAMPLES: i32 = 65_536;
/// `rustdds` replays all that a latched writer has kept, so that one keeps less.
const UNACKNOWLEDGED_LATCHED_SAMPLES: i32 = 8192;

pub(super) struct Factory {
    publisher: Publisher,
    subscriber: Subscriber,
    pub(super) participant: DomainParticipant,
}

impl Factory {
    pub(super) fn new(network: &Network) -> Result<Self, DdsError> {
        let participant = participant::open(network)?;
        Ok(Self {
            publisher: participant.create_publisher(&QosPolicies::qos_none())?,
            subscriber: participant.create_subscriber(&QosPolicies::qos_none())?,
            participant,
        })
    }

    pub(super) fn reader(
        &self,
        channel: Channel,
        qos: Qos,
    ) -> Result<(RawReader, Matches), DdsError> {
        let policies = policies(qos).build();
        let topic = self.topic(&channel, &policies)?;
        let reader =
            self.subscriber.create_simple_datareader_no_key(&topic, Some(policies.clone()))?;
        let matches = Matches::new(reader.guid(), channel, qos, policies);
        Ok((reader, matches))
    }

    pub(super) fn writer(
        &self,
        channel: Channel,
        qos: Qos,
    ) -> Result<(RawWriter, Matches), DdsError> {
        // The topic's limits size the cache of its readers, so the writer's must not be among them.
        let topic = self.topic(&channel, &policies(qos).build())?;
        let max_samples =
            if qos.latched { UNACKNOWLEDGED_LATCHED_SAMPLES } else { UNACKNOWLEDGED_SAMPLES };
        let limits =
            ResourceLimits { max_samples, max_instances: 1, max_samples_per_instance: max_samples };
        let policies = policies(qos).resource_limits(limits).build();
        let writer = self.publisher.create_datawriter_no_key(&topic, Some(policies.clone()))?;
        let matches = Matches::new(writer.guid(), channel, qos, policies);
        Ok((writer, matches))
    }

    fn topic(&self, channel: &Channel, qos: &QosPolicies) -> Result<Topic, DdsError> {
        let (name, dds_type) = (channel.topic.clone(), channel.dds_type.clone());
        Ok(self.participant.create_topic(name, dds_type, qos, TopicKind::NoKey)?)
    }
}

fn policies(qos: Qos) -> rustdds::QosPolicyBuilder {
    let reliable = Reliability::Reliable { max_blocking_time: rustdds::Duration::ZERO };
    let depth = qos.depth.clamp(1, UNACKNOWLEDGED_LATCHED_SAMPLES as usize) as i32;
    QosPolicies::builder()
        .reliability(if qos.reliable { reliable } else { Reliability::BestEffort })
        .durability(if qos.latched { Durability::TransientLocal } else { Durability::Volatile })
        .history(History::KeepLast { depth })
}
