//! What a node's handles ask of its endpoints.

use std::time::Instant;

use rustdds::bytes::Bytes;

use tickwood_transport::Peer;

use super::channel::Channel;
use super::client::Client;
use super::server::Server;
use super::topics::{Publication, Subscription};
use super::{
    Availability, Body, DISCOVERY, Dds, DdsError, MATCHING, OnChange, OnMessage, OnReply,
    OnRequest, Qos, Requester,
};
use crate::MAX_MESSAGE_BYTES;

impl Dds {
    /// Returns the publication's index.
    pub(crate) fn advertise(
        &self,
        name: &str,
        ros_type: &str,
        qos: Qos,
    ) -> Result<usize, DdsError> {
        let channel = Channel::topic(name, ros_type);
        let discovery_ends = (self.started + DISCOVERY).max(Instant::now() + MATCHING);
        self.extend(|all| {
            find_or_add(
                &mut all.publications,
                |known| known.writer.matches.channel == channel && known.qos == qos,
                || Publication::new(&all.factory, channel.clone(), qos, discovery_ends),
            )
        })
    }

    pub(crate) fn publish(&self, publication: usize, body: &[u8]) -> Result<(), DdsError> {
        let body = sendable(body)?;
        self.change(|all| {
            let publication = &mut all.publications[publication];
            for subscription in all.subscriptions.iter_mut().filter(|s| s.hears(publication)) {
                subscription.receive(own_message(&body), Peer::default());
            }
            publication.publish(body)
        })
    }

    pub(crate) fn subscribe(
        &self,
        id: u64,
        name: &str,
        ros_type: &str,
        qos: Qos,
        listener: &OnMessage,
    ) -> Result<(), DdsError> {
        let channel = Channel::topic(name, ros_type);
        self.extend(|all| {
            let create = || {
                let mut subscription = Subscription::new(&all.factory, channel.clone(), qos)?;
                for publication in all.publications.iter().filter(|_| qos.latched) {
                    if subscription.hears(publication) {
                        publication.recent.iter().for_each(|body| {
                            subscription.receive(own_message(body), Peer::default())
                        });
                    }
                }
                Ok(subscription)
            };
            let is_shared = |known: &Subscription| {
                known.reader.matches.channel == channel && known.qos.with_depth(qos.depth) == qos
            };
            let index = find_or_add(&mut all.subscriptions, is_shared, create)?;
            all.subscriptions[index].listen(id, listener.clone());
            Ok(())
        })
    }

    pub(crate) fn unsubscribe(&self, id: u64) {
        drop(self.with(|all| {
            let removed = all
                .subscriptions
                .iter_mut()
                .flat_map(|s| s.listeners.extract_if(.., |l| l.0 == id));
            removed.collect::<Vec<_>>()
        }));
    }

    pub(crate) fn has_publisher(&self, name: &str) -> bool {
        let has = self.with(|all| {
            let mut readers = all.subscriptions.iter().map(|it| &it.reader.matches);
            all.publications.iter().any(|it| it.writer.matches.channel.name == name)
                || readers.any(|it| it.channel.name == name && it.known() > 0)
        });
        has.unwrap_or(false)
    }

    pub(crate) fn subscriber_types(&self, name: &str) -> Vec<String> {
        let types = self.with(|all| {
            let writers = all.publications.iter().map(|it| &it.writer.matches);
            let types = writers.filter(|it| it.channel.name == name).flat_map(|it| it.types());
            types.cloned().collect::<std::collections::BTreeSet<_>>()
        });
        types.unwrap_or_default().into_iter().collect()
    }

    /// Returns the client's index.
    pub(crate) fn connect(&self, name: &str, ros_type: &str) -> Result<usize, DdsError> {
        let channel = Channel::requests(name, ros_type);
        self.extend(|all| {
            find_or_add(
                &mut all.clients,
                |known| known.writer.matches.channel == channel,
                || Client::new(&all.factory, name, ros_type, self.network.service_mapping),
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
    ) -> Result<(), DdsError> {
        let body = sendable(body)?;
        self.with(|all| all.clients[client].call(id, &body, on_reply.clone()))?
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
    ) -> Result<(), DdsError> {
        self.extend(|all| {
            let forced = self.network.service_mapping;
            all.servers
                .insert(id, Server::new(&all.factory, name, ros_type, forced, on_request.clone())?);
            Ok(())
        })
    }

    pub(crate) fn reply(&self, server: u64, to: Requester, body: &[u8]) -> Result<(), DdsError> {
        let body = sendable(body)?;
        self.change(|all| {
            all.servers.get_mut(&server).map_or(Ok(()), |server| server.reply(to, body))
        })
    }

    /// Withdraws a service, once its last replies have arrived.
    pub(crate) fn retire(&self, server: u64) {
        drop(self.change(|all| Ok(all.servers.get_mut(&server).and_then(Server::retire))));
    }
}

fn sendable(body: &[u8]) -> Result<Bytes, DdsError> {
    if body.len() > MAX_MESSAGE_BYTES {
        return Err(DdsError(format!(
            "a message of {} bytes is over the limit of {MAX_MESSAGE_BYTES}",
            body.len()
        )));
    }
    Ok(Bytes::copy_from_slice(body))
}

fn own_message(body: &Bytes) -> Body {
    Body { bytes: body.to_vec(), big_endian: false }
}

fn find_or_add<T>(
    items: &mut Vec<T>,
    is_wanted: impl Fn(&T) -> bool,
    create: impl FnOnce() -> Result<T, DdsError>,
) -> Result<usize, DdsError> {
    if let Some(index) = items.iter().position(is_wanted) {
        return Ok(index);
    }
    items.push(create()?);
    Ok(items.len() - 1)
}
