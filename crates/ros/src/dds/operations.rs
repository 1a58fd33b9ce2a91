//! What a node's handles ask of its endpoints.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use tickwood_transport::raw::{OnChange, OnMessage, OnReply};
use tickwood_transport::{Availability, Error, Peer, Qos};
use zerodds_dcps::sample_bytes::SampleBytes;

use super::channel::{Channel, dds_topic, display_type};
use super::client::Client;
use super::reader::Body;
use super::server::{OnRequest, Requester, Server};
use super::thread::Dds;
use super::topics::{Listener, Publication, Subscription};
use crate::limits::MAX_MESSAGE_BYTES;
use crate::lock;

/// How long a new node takes to meet the peers that were already there, with a wide margin.
const DISCOVERY: Duration = Duration::from_secs(2);
/// The same for a new publisher of a node that knows its peers.
const MATCHING: Duration = Duration::from_millis(300);
/// A node does not put off its exit until these have found a subscriber.
const UNAWAITED_TOPICS: [&str; 2] = ["/rosout", "/parameter_events"];

impl Dds {
    /// Returns the publication's ID, which stays valid until it is released.
    pub(crate) fn advertise(&self, name: &str, ros_type: &str, qos: Qos) -> Result<u64, Error> {
        let channel = self.hashed(Channel::topic(name, ros_type));
        let discovery_ends = match UNAWAITED_TOPICS.contains(&name) {
            true => Instant::now(),
            false => (self.started + DISCOVERY).max(Instant::now() + MATCHING),
        };
        self.extend(|all| {
            let is_shared =
                |known: &Publication| known.writer.matches.channel == channel && known.qos == qos;
            if let Some((id, known)) = all.publications.iter_mut().find(|(_, it)| is_shared(it)) {
                (known.holders, known.is_retired) = (known.holders + 1, false);
                return Ok(*id);
            }
            let (id, fresh) =
                (self.new_id(), Publication::new(&all.participant, channel, qos, discovery_ends)?);
            all.publications.insert(id, fresh);
            Ok(id)
        })
    }

    /// Has a publication removed once all its holders have released it.
    pub(crate) fn retire_publication(&self, id: u64) {
        drop(self.with(|all| all.publications.get_mut(&id).map(|it| it.is_retired = true)));
    }

    pub(crate) fn release_publication(&self, id: u64) {
        drop(self.change(|all| Ok(all.publications.get_mut(&id).map(|it| it.holders -= 1))));
    }

    pub(crate) fn publish(&self, id: u64, body: &[u8]) -> Result<(), Error> {
        let body = sendable(body)?;
        self.change(|all| {
            let Some(publication) = all.publications.get_mut(&id) else { return Ok(()) };
            for subscription in all.subscriptions.iter_mut().filter(|s| s.hears(publication)) {
                subscription.receive(own_message(&body), Peer::default());
            }
            publication.publish(body);
            Ok(())
        })
    }

    pub(crate) fn subscribe(
        &self,
        id: u64,
        name: &str,
        ros_type: &str,
        qos: Qos,
        listener: &OnMessage,
    ) -> Result<(), Error> {
        let channel = self.hashed(Channel::topic(name, ros_type));
        self.extend(|all| {
            let create = || {
                let mut subscription = Subscription::new(&all.participant, channel.clone(), qos)?;
                for publication in all.publications.values().filter(|_| qos.latched) {
                    if subscription.hears(publication) {
                        publication.recent.iter().for_each(|body| {
                            subscription.receive(own_message(body), Peer::default())
                        });
                    }
                }
                Ok(subscription)
            };
            let is_shared = |known: &Subscription| {
                known.reader.matches.channel == channel
                    && (known.qos.reliable, known.qos.latched) == (qos.reliable, qos.latched)
            };
            let index = find_or_add(&mut all.subscriptions, is_shared, create)?;
            let (on_message, is_unhurried) = (listener.clone(), qos.is_unhurried);
            all.subscriptions[index].listen(Listener { id, on_message, is_unhurried });
            Ok(())
        })
    }

    pub(crate) fn unsubscribe(&self, id: u64) {
        drop(self.with(|all| all.subscriptions.iter_mut().find_map(|it| it.remove(id))));
    }

    pub(crate) fn has_publisher(&self, name: &str) -> bool {
        let has = self.with(|all| {
            all.publications.values().any(|own| own.writer.matches.channel.name == name)
                || all.discovery.writers(&dds_topic(name)).next().is_some()
        });
        has.unwrap_or(false)
    }

    pub(crate) fn subscriber_types(&self, name: &str) -> Vec<String> {
        let types = self.with(|all| {
            let own = all.subscriptions.iter().map(|own| &own.reader.matches.channel);
            let own = own.filter(|channel| channel.name == name).map(|channel| &channel.dds_type);
            let topic = dds_topic(name);
            let all = own.chain(all.discovery.readers(&topic).map(|remote| &remote.dds_type));
            all.map(|dds_type| display_type(dds_type)).collect::<BTreeSet<_>>()
        });
        types.unwrap_or_default().into_iter().collect()
    }

    /// Returns the client's index.
    pub(crate) fn connect(&self, name: &str, ros_type: &str) -> Result<usize, Error> {
        let channels = Channel::service(name, ros_type).map(|it| self.hashed(it));
        self.extend(|all| {
            find_or_add(
                &mut all.clients,
                |known| known.writer.matches.channel == channels[0],
                || Client::new(&all.participant, channels.clone(), self.network.service_mapping),
            )
        })
    }

    pub(crate) fn availability(&self, client: usize) -> Availability {
        self.with(|all| all.clients[client].availability()).unwrap_or(Availability::Absent)
    }

    pub(crate) fn watch(&self, client: usize, id: u64, watcher: &OnChange) {
        drop(self.with(|all| all.clients[client].watchers.push((id, watcher.clone()))));
    }

    pub(crate) fn unwatch(&self, client: usize, id: u64) {
        drop(self.with(|all| {
            all.clients[client].watchers.extract_if(.., |w| w.0 == id).collect::<Vec<_>>()
        }));
    }

    pub(crate) fn call(
        &self,
        client: usize,
        id: u64,
        body: &[u8],
        on_reply: &OnReply,
    ) -> Result<(), Error> {
        let body = sendable(body)?;
        self.change(|all| all.clients[client].call(id, &body, on_reply.clone()))
    }

    pub(crate) fn forget(&self, client: usize, call: u64) {
        drop(self.with(|all| all.clients[client].forget(call)));
    }

    pub(crate) fn serve(
        &self,
        id: u64,
        name: &str,
        ros_type: &str,
        on_request: &OnRequest,
    ) -> Result<(), Error> {
        self.extend(|all| {
            let (channels, forced) = (
                Channel::service(name, ros_type).map(|it| self.hashed(it)),
                self.network.service_mapping,
            );
            all.servers
                .insert(id, Server::new(&all.participant, channels, forced, on_request.clone())?);
            Ok(())
        })
    }

    pub(crate) fn reply(&self, server: u64, to: Requester, body: &[u8]) -> Result<(), Error> {
        let body = sendable(body)?;
        self.change(|all| {
            if let Some(server) = all.servers.get_mut(&server) {
                server.reply(to, body);
            }
            Ok(())
        })
    }

    /// Leaves requests waiting, or has them served.
    pub(crate) fn hold_requests(&self, holds_requests: bool) {
        drop(self.change(|all| Ok(std::mem::replace(&mut all.holds_requests, holds_requests))));
    }

    fn hashed(&self, channel: Channel) -> Channel {
        channel.hashed(&mut lock(&self.interfaces))
    }

    /// Withdraws a service, once its last replies have arrived.
    pub(crate) fn retire(&self, server: u64) {
        drop(self.change(|all| Ok(all.servers.get_mut(&server).and_then(Server::retire))));
    }
}

fn sendable(body: &[u8]) -> Result<SampleBytes, Error> {
    if body.len() > MAX_MESSAGE_BYTES {
        return Err(Error::Transport(format!(
            "a message of {} bytes is over the limit of {MAX_MESSAGE_BYTES}",
            body.len()
        )));
    }
    Ok(std::sync::Arc::<[u8]>::from(body).into())
}

fn own_message(body: &SampleBytes) -> Body {
    Body { bytes: body.clone(), big_endian: false }
}

fn find_or_add<T>(
    items: &mut Vec<T>,
    is_wanted: impl Fn(&T) -> bool,
    create: impl FnOnce() -> Result<T, Error>,
) -> Result<usize, Error> {
    if let Some(index) = items.iter().position(is_wanted) {
        return Ok(index);
    }
    items.push(create()?);
    Ok(items.len() - 1)
}
