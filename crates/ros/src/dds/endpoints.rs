//! All of a node's readers and writers, kept in step with discovery.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use tickwood_transport::Error;

use super::client::Client;
use super::discovery::Discovery;
use super::graph::Graph;
use super::guid::Prefix;
use super::heartbeat::Heartbeat;
use super::matches::Matches;
use super::participant::Participant;
use super::reader::Reader;
use super::server::Server;
use super::timers::DISCOVERY_SETTLES;
use super::topics::{Publication, Subscription};
use super::turn::Turn;
use super::writer::Writer;
use crate::names::Names;
use crate::network::Network;

/// For a change of matches that the library has not told of. It would follow one that it has.
const REFRESH_AFTER_NEWS: Duration = Duration::from_millis(100);
const REFRESH_ANYWAY: Duration = Duration::from_secs(2);

/// Publications, subscriptions and clients live as long as the node, so that a tree that is
/// loaded again needs no new discovery, and what it published last still goes out.
/// Only a retired publication goes earlier.
pub(super) struct Endpoints {
    pub(super) participant: Arc<Participant>,
    pub(super) discovery: Discovery,
    pub(super) publications: BTreeMap<u64, Publication>,
    pub(super) subscriptions: Vec<Subscription>,
    pub(super) clients: Vec<Client>,
    pub(super) servers: BTreeMap<u64, Server>,
    /// Whether endpoints have been added or removed since the last pass.
    pub(super) have_changed: bool,
    pub(super) holds_requests: bool,
    /// When the matches were last read, and which of our own nodes were alive then.
    refreshed: (Instant, BTreeSet<Prefix>),
    last_news: Instant,
    heartbeat: Heartbeat,
    graph: Graph,
    warned: BTreeSet<String>,
}

impl Endpoints {
    pub(super) fn new(
        participant: Participant,
        names: Names,
        network: &Network,
    ) -> Result<Self, Error> {
        let participant = Arc::new(participant);
        Ok(Self {
            // Peers meet endpoints in order, so one that can send us a goal sends us its beats too.
            heartbeat: Heartbeat::new(&participant)?,
            graph: Graph::new(&participant, names, network.is_iron_or_later)?,
            participant,
            discovery: Discovery::default(),
            publications: BTreeMap::new(),
            subscriptions: Vec::new(),
            clients: Vec::new(),
            servers: BTreeMap::new(),
            have_changed: true,
            holds_requests: false,
            refreshed: (Instant::now(), BTreeSet::new()),
            last_news: Instant::now(),
            warned: BTreeSet::new(),
        })
    }

    pub(super) fn advance(&mut self, turn: &mut Turn) {
        let is_over = |_: &u64, it: &mut Publication| it.is_retired && it.holders == 0;
        self.have_changed |= self.publications.extract_if(.., is_over).count() > 0;
        let (arrived, mut heard) = (self.participant.arrivals.take(), Vec::new());
        self.readers().for_each(|reader| reader.listen(arrived, &mut heard));
        turn.alive = self.heartbeat.advance(heard, turn);
        if self.may_have_other_peers(turn) {
            self.readers().for_each(|reader| reader.refresh(turn));
            self.writers().for_each(|writer| writer.refresh(turn));
            // After fetching, so that every sample's writer has been judged before it is delivered.
            if self.discovery.refresh(&self.participant) | std::mem::take(&mut self.have_changed) {
                self.review(turn);
            }
        } else {
            self.writers().filter(|it| !it.is_settled).for_each(|writer| writer.refresh(turn));
        }
        self.subscriptions.iter_mut().for_each(|subscription| subscription.advance(turn));
        self.clients.iter_mut().for_each(|client| client.advance(turn));
        if !self.holds_requests {
            self.servers.values_mut().for_each(|server| server.advance(turn));
        }
        self.publications.values_mut().for_each(|publication| publication.advance(turn));
        self.graph.advance(turn);
        self.writers().for_each(|writer| writer.send(turn));
        let retired = self.servers.extract_if(.., |_, server| server.has_retired(turn));
        self.have_changed = retired.count() > 0;
    }

    /// Asking the library for every endpoint's matches is most of a pass, and most passes are for
    /// one message between peers that know each other.
    fn may_have_other_peers(&mut self, turn: &Turn) -> bool {
        let (at, alive) = &self.refreshed;
        let has_news = self.participant.has_news.swap(false, Ordering::SeqCst)
            || self.have_changed
            || self.discovery.is_outdated(&self.participant);
        if has_news {
            self.last_news = turn.now;
            self.participant.timers.follow_discovery();
        }
        let is_settling = *at < self.last_news + DISCOVERY_SETTLES;
        let may = has_news
            || turn.now >= *at + if is_settling { REFRESH_AFTER_NEWS } else { REFRESH_ANYWAY }
            || turn.alive != *alive
            || self.readers().any(|reader| reader.has_stranger());
        if may {
            self.refreshed = (turn.now, turn.alive.clone());
        }
        may
    }

    pub(super) fn count(&self) -> usize {
        self.publications.len() + self.subscriptions.len() + self.clients.len() + self.servers.len()
    }

    /// Whether anything waits to be sent, or for a peer that is still being discovered.
    pub(super) fn is_holding(&mut self) -> bool {
        self.writers().any(|writer| !writer.outbox.is_empty())
            || self.publications.values().any(Publication::is_holding)
            || self.servers.values().any(Server::is_holding)
    }

    /// Topics come first, so that a robot is told to stop before a client hears that it has.
    pub(super) fn writers(&mut self) -> impl Iterator<Item = &mut Writer> {
        (self.publications.values_mut().map(|publication| &mut publication.writer))
            .chain(self.clients.iter_mut().map(|client| &mut client.writer))
            .chain(self.servers.values_mut().map(|server| &mut server.writer))
            .chain([&mut self.graph.writer, &mut self.heartbeat.writer])
    }

    fn readers(&mut self) -> impl Iterator<Item = &mut Reader> {
        (self.subscriptions.iter_mut().map(|subscription| &mut subscription.reader))
            .chain(self.clients.iter_mut().map(|client| &mut client.reader))
            .chain(self.servers.values_mut().map(|server| &mut server.reader))
            .chain([&mut self.graph.reader, &mut self.heartbeat.reader])
    }

    /// Judges the peers' endpoints, warns of those that are of no use, and lists our own.
    fn review(&mut self, turn: &mut Turn) {
        let discovery = std::mem::take(&mut self.discovery);
        let (mut guids, mut spoken, mut refused) = (Vec::new(), BTreeSet::new(), Vec::new());
        let mut review = |matches: &mut Matches| {
            matches.review(&discovery);
            let channel = &matches.channel;
            guids.extend(channel.name.starts_with('/').then_some(matches.guid));
            let side = (channel.topic.clone(), matches.guid.is_reader());
            spoken.insert((side.clone(), channel.dds_type.clone()));
            for (dds_type, reason) in &matches.refused {
                let other_type = (*dds_type != channel.dds_type).then(|| dds_type.clone());
                refused.push((other_type.map(|it| (side.clone(), it)), reason.clone()));
            }
        };
        self.readers().for_each(|reader| review(&mut reader.matches));
        self.writers().for_each(|writer| review(&mut writer.matches));
        (self.discovery, self.graph.endpoints) = (discovery, guids);
        for (other_type, reason) in refused {
            // Another of our endpoints on the topic may have the peer's type.
            if !other_type.is_some_and(|it| spoken.contains(&it))
                && self.warned.insert(reason.clone())
            {
                turn.defer(move || log::warn!("{reason}"));
            }
        }
    }
}
