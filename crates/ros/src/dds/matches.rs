//! The remote endpoints that one local reader or writer has met.

use std::collections::{BTreeMap, BTreeSet};

use rustdds::policy::Durability;
use rustdds::qos::QosPolicyId;
use rustdds::{EndpointDescription, GUID, QosPolicies};

use tickwood_transport::Peer;

use super::channel::{Channel, display_type};
use super::{Qos, Turn};

/// The first twelve bytes of a GUID, which all endpoints of a participant share.
pub(super) type Participant = [u8; 12];

pub(super) fn participant_of(guid: GUID) -> Participant {
    let [participant @ .., _, _, _, _] = guid.to_bytes();
    participant
}

/// Endpoints that have left the network.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Gone {
    Endpoint(GUID),
    Participant(Participant),
    /// Silent for longer than its lease. Unlike the others, it may come back.
    TimedOut(Participant),
}

impl Gone {
    pub(super) fn covers(self, guid: GUID) -> bool {
        match self {
            Self::Endpoint(gone) => gone == guid,
            Self::Participant(gone) | Self::TimedOut(gone) => gone == participant_of(guid),
        }
    }
}

pub(super) struct Matches {
    pub(super) guid: GUID,
    pub(super) channel: Channel,
    pub(super) qos: Qos,
    policies: QosPolicies,
    matched: BTreeSet<GUID>,
    /// Endpoints on our topic that we cannot talk to, and why.
    refused: BTreeMap<GUID, String>,
    latched: BTreeSet<GUID>,
    types: BTreeMap<GUID, String>,
    peers: BTreeMap<GUID, Peer>,
}

impl Matches {
    pub(super) fn new(guid: GUID, channel: Channel, qos: Qos, policies: QosPolicies) -> Self {
        let (matched, refused, latched, types, peers) = Default::default();
        Self { guid, channel, qos, policies, matched, refused, latched, types, peers }
    }

    pub(super) fn is_writer(&self) -> bool {
        self.guid.entity_id.kind().is_writer()
    }

    /// Judges a discovered endpoint. Returns the reason if it is ours but cannot be talked to.
    pub(super) fn detect(&mut self, remote: &EndpointDescription) -> Option<&str> {
        let is_counterpart = remote.guid.entity_id.kind().is_writer() != self.is_writer();
        if !is_counterpart || remote.topic_name != self.channel.topic {
            return None;
        }
        self.types.insert(remote.guid, display_type(&remote.type_name));
        if remote.qos.durability() > Some(Durability::Volatile) {
            self.latched.insert(remote.guid);
        }
        let reason = self.wrong_type(remote).or_else(|| self.wrong_qos(remote))?;
        Some(self.refused.entry(remote.guid).or_insert(reason))
    }

    pub(super) fn add(&mut self, remote: GUID) {
        // `rustdds` matches by topic name alone, whatever the type.
        if !self.refuses(remote) {
            self.matched.insert(remote);
        }
    }

    pub(super) fn remove(&mut self, gone: Gone, turn: &mut Turn) {
        for (_, peer) in self.peers.extract_if(.., |guid, _| gone.covers(*guid)) {
            turn.defer(move || peer.set_gone(true));
        }
        self.types.retain(|guid, _| !gone.covers(*guid));
        self.matched.retain(|guid| !gone.covers(*guid));
        self.refused.retain(|guid, _| !gone.covers(*guid));
        self.latched.retain(|guid| !gone.covers(*guid));
    }

    pub(super) fn peer(&mut self, remote: GUID) -> Peer {
        self.peers.entry(remote).or_default().clone()
    }

    pub(super) fn types(&self) -> impl Iterator<Item = &String> {
        self.types.values()
    }

    pub(super) fn matched(&self) -> &BTreeSet<GUID> {
        &self.matched
    }

    pub(super) fn refuses(&self, remote: GUID) -> bool {
        self.refused.contains_key(&remote)
    }

    pub(super) fn is_latched(&self, remote: GUID) -> bool {
        self.latched.contains(&remote)
    }

    pub(super) fn refusal(&self) -> Option<&str> {
        self.refused.values().next().map(String::as_str)
    }

    /// How many endpoints are on the topic, usable or not.
    pub(super) fn known(&self) -> usize {
        self.matched.len() + self.refused.len()
    }

    fn wrong_type(&self, remote: &EndpointDescription) -> Option<String> {
        (remote.type_name != self.channel.dds_type).then(|| {
            let (theirs, ours) =
                (display_type(&remote.type_name), display_type(&self.channel.dds_type));
            let name = self.channel.display_name();
            format!("wrong type on `{name}`: a peer uses `{theirs}`, but this node uses `{ours}`")
        })
    }

    fn wrong_qos(&self, remote: &EndpointDescription) -> Option<String> {
        let (policy, writer, reader) = if self.is_writer() {
            (self.policies.compliance_failure_wrt(&remote.qos)?, "this node", "a peer")
        } else {
            (remote.qos.compliance_failure_wrt(&self.policies)?, "a peer", "this node")
        };
        let detail = match policy {
            QosPolicyId::Reliability => {
                format!("{writer} offers best-effort reliability, but {reader} requests reliable")
            }
            QosPolicyId::Durability => format!(
                "{writer} offers volatile durability, but {reader} requests transient-local (latched)"
            ),
            QosPolicyId::Representation => {
                "a peer's data representation excludes XCDR1, which ROS 2 uses".to_owned()
            }
            other => format!("{writer} does not offer the {other:?} policy that {reader} requests"),
        };
        Some(format!("incompatible QoS on `{}`: {detail}", self.channel.display_name()))
    }
}
