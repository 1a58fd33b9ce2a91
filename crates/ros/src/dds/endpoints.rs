//! All of a node's readers and writers, kept in step with discovery.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::pin::Pin;
use std::task::Poll;
use std::time::{Duration, Instant};

use futures_core::Stream;
use rustdds::{DomainParticipantStatusEvent as Event, GUID, LostReason, StatusEvented};

use super::Turn;
use super::amnesia::Amnesia;
use super::client::Client;
use super::factory::Factory;
use super::graph::Graph;
use super::matches::{Gone, Matches, Participant, participant_of};
use super::raw::{RawReader, RawWriter};
use super::reader::Reader;
use super::server::Server;
use super::topics::{Publication, Subscription};
use super::writer::Writer;

/// Departures are reported by another thread than matches, and can overtake them.
const DEPARTURES_REMEMBERED: usize = 1024;
/// Long enough for discovery to have seen a twin.
const TWIN_LIFE: Duration = Duration::from_secs(1);

/// Short-lived copies of our endpoints.
///
/// `rustdds` remembers the endpoints of a peer whose lease ended, but does not match them again
/// when it returns. Creating an endpoint makes it go over all that it knows of that topic.
struct Twins {
    _readers: Vec<RawReader>,
    _writers: Vec<RawWriter>,
    expire: Instant,
}

/// Publications, subscriptions and clients live as long as the node, so that a tree that is
/// loaded again needs no new discovery, and what it published last still goes out.
pub(super) struct Endpoints {
    pub(super) publications: Vec<Publication>,
    pub(super) subscriptions: Vec<Subscription>,
    pub(super) clients: Vec<Client>,
    pub(super) servers: BTreeMap<u64, Server>,
    /// When a peer was last discovered.
    pub(super) last_meeting: Option<Instant>,
    graph: Graph,
    amnesia: Amnesia,
    twins: Option<Twins>,
    departed: VecDeque<Gone>,
    /// Departures that take effect once the last messages of the departed have been delivered.
    leaving: Vec<Gone>,
    warned: BTreeSet<String>,
    // Last, so that peers hear of each endpoint's end before the participant's.
    pub(super) factory: Factory,
}

impl Endpoints {
    pub(super) fn new(factory: Factory, graph: Graph, domain: u8) -> Self {
        Self {
            publications: Vec::new(),
            subscriptions: Vec::new(),
            clients: Vec::new(),
            servers: BTreeMap::new(),
            last_meeting: None,
            graph,
            amnesia: Amnesia::new(domain),
            twins: None,
            departed: VecDeque::new(),
            leaving: Vec::new(),
            warned: BTreeSet::new(),
            factory,
        }
    }

    pub(super) fn advance(&mut self, turn: &mut Turn) {
        // Fetching first means that every sample's writer has been judged before it is delivered.
        let leaving = std::mem::take(&mut self.leaving);
        self.readers().for_each(|reader| reader.fetch(&turn.waker));
        self.discover(turn);
        self.subscriptions.iter_mut().for_each(|subscription| subscription.advance(turn));
        self.clients.iter_mut().for_each(|client| client.deliver(turn));
        for gone in leaving {
            self.each_matches(|matches| matches.remove(gone, turn));
            self.clients.iter_mut().for_each(|client| client.lose(gone, turn));
        }
        self.clients.iter_mut().for_each(|client| client.advance(turn));
        self.servers.values_mut().for_each(|server| server.advance(turn));
        self.servers.retain(|_, server| !server.has_retired(turn));
        self.publications.iter_mut().for_each(|publication| publication.advance(turn));

        let mut guids = Vec::new();
        self.each_matches(|matches| {
            guids.extend(matches.channel.name.starts_with('/').then_some(matches.guid))
        });
        self.graph.advance(guids, turn);
        self.twins.take_if(|twins| turn.has_passed(twins.expire));
        if !self.leaving.is_empty() {
            turn.waker.wake_by_ref();
        }
    }

    /// Whether anything waits for a peer that is still being discovered.
    pub(super) fn is_holding(&self) -> bool {
        self.publications.iter().any(Publication::is_holding)
            || self.servers.values().any(Server::is_holding)
    }

    pub(super) fn writers(&mut self) -> impl Iterator<Item = &mut Writer> {
        (self.publications.iter_mut().map(|publication| &mut publication.writer))
            .chain(self.clients.iter_mut().map(|client| &mut client.writer))
            .chain(self.servers.values_mut().map(|server| &mut server.writer))
    }

    fn readers(&mut self) -> impl Iterator<Item = &mut Reader> {
        (self.subscriptions.iter_mut().map(|subscription| &mut subscription.reader))
            .chain(self.clients.iter_mut().map(|client| &mut client.reader))
            .chain(self.servers.values_mut().map(|server| &mut server.reader))
            .chain([&mut self.graph.reader])
    }

    fn each_matches(&mut self, mut visit: impl FnMut(&mut Matches)) {
        self.readers().for_each(|reader| visit(&mut reader.matches));
        self.writers().for_each(|writer| visit(&mut writer.matches));
        visit(&mut self.graph.writer.matches);
    }

    fn discover(&mut self, turn: &mut Turn) {
        let listener = self.factory.participant.status_listener();
        let mut events = listener.as_async_status_stream();
        while let Poll::Ready(Some(event)) = Pin::new(&mut events).poll_next(&mut turn.context()) {
            match event {
                Event::ReaderDetected { reader: remote }
                | Event::WriterDetected { writer: remote } => {
                    let mut reasons = Vec::new();
                    if !self.has_left(remote.guid) {
                        self.each_matches(|matches| {
                            reasons.extend(matches.detect(&remote).map(str::to_owned))
                        });
                    }
                    for reason in
                        reasons.into_iter().filter(|reason| self.warned.insert(reason.clone()))
                    {
                        log::warn!("{reason}");
                    }
                }
                Event::RemoteReaderMatched { local_writer: local, remote_reader: remote }
                | Event::RemoteWriterMatched { local_reader: local, remote_writer: remote }
                    if !self.has_left(remote) =>
                {
                    self.each_matches(|matches| {
                        if matches.guid == local {
                            matches.add(remote);
                        }
                    });
                }
                Event::ReaderLost { guid, .. } | Event::WriterLost { guid, .. } => {
                    self.depart(Gone::Endpoint(guid))
                }
                Event::ParticipantLost { id, reason } => {
                    let participant = participant_of(GUID { prefix: id, ..GUID::GUID_UNKNOWN });
                    self.depart(match reason {
                        LostReason::Disposed => Gone::Participant(participant),
                        LostReason::Timeout { .. } => Gone::TimedOut(participant),
                    });
                }
                Event::ParticipantDiscovered { dpd } => {
                    self.last_meeting = Some(turn.now);
                    self.welcome_back(participant_of(dpd.guid), turn)
                }
                _ => {}
            }
        }
    }

    fn has_left(&self, guid: GUID) -> bool {
        self.departed.iter().any(|gone| !matches!(gone, Gone::TimedOut(_)) && gone.covers(guid))
    }

    fn depart(&mut self, gone: Gone) {
        if self.departed.len() == DEPARTURES_REMEMBERED {
            self.departed.pop_front();
        }
        if let Gone::TimedOut(_) = gone {
            self.amnesia.induce();
        }
        self.departed.push_back(gone);
        self.leaving.push(gone);
    }

    fn welcome_back(&mut self, participant: Participant, turn: &Turn) {
        if !self.departed.contains(&Gone::TimedOut(participant)) {
            return;
        }
        let mut originals = Vec::new();
        self.each_matches(|matches| {
            originals.push((matches.is_writer(), matches.channel.clone(), matches.qos))
        });
        let (mut readers, mut writers) = (Vec::new(), Vec::new());
        for (is_writer, channel, qos) in originals {
            let created = if is_writer {
                self.factory.writer(channel, qos).map(|(writer, _)| writers.push(writer))
            } else {
                self.factory.reader(channel, qos).map(|(reader, _)| readers.push(reader))
            };
            if let Err(error) = created {
                log::warn!("cannot reconnect to a peer that has returned: {error}");
            }
        }
        self.twins =
            Some(Twins { _readers: readers, _writers: writers, expire: turn.now + TWIN_LIFE });
    }
}
