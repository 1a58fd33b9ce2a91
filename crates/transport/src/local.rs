//! The in-process transport.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use crate::cdr::Reader;
use crate::raw::{self, OnChange, OnMessage, OnReply, OnRequest, Transport};
use crate::{Availability, Error, Guard, Peer, Qos, lock};

/// Connects the endpoints of one process, by ROS 2's rules for types and QoS. Clones share them.
///
/// It has no threads and takes no time: what a call causes is delivered, in order, before the
/// outermost call returns. Runs on a virtual clock are therefore repeatable.
#[derive(Clone)]
pub struct Local {
    state: Arc<Mutex<State>>,
    clock: Arc<dyn Fn() -> Duration + Send + Sync>,
}

type Delivery = Box<dyn FnOnce() + Send>;
/// The last messages of a latched publisher.
type History = VecDeque<Arc<[u8]>>;

#[derive(Default)]
struct State {
    last_id: u64,
    publishers: BTreeMap<u64, (Endpoint, History)>,
    subscribers: BTreeMap<u64, (Endpoint, OnMessage)>,
    clients: BTreeMap<u64, (Endpoint, OnChange)>,
    servers: BTreeMap<u64, (Endpoint, OnRequest)>,
    /// Unanswered calls, each with its server.
    calls: BTreeMap<u64, (u64, OnReply)>,
    deliveries: VecDeque<Delivery>,
    is_delivering: bool,
    dropped: u64,
}

#[derive(Clone)]
struct Endpoint {
    name: String,
    ros_type: String,
    qos: Qos,
    peer: Peer,
}

fn absolute(name: &str) -> String {
    format!("/{}", name.trim_start_matches('/'))
}

impl Endpoint {
    fn new(name: &str, ros_type: &str, qos: Qos) -> Self {
        Self { name: absolute(name), ros_type: ros_type.into(), qos, peer: Peer::default() }
    }

    fn reaches(&self, receiver: &Self) -> bool {
        self.name == receiver.name && self.mismatch(receiver).is_none()
    }

    /// Why a receiver of the same name cannot hear this sender.
    fn mismatch(&self, receiver: &Self) -> Option<String> {
        let name = self.name.split("/_action/").next().unwrap_or_default();
        let (ours, theirs) = (&self.ros_type, &receiver.ros_type);
        if self.name != receiver.name {
            None
        } else if ours != theirs {
            let [ours, theirs] = [ours, theirs].map(|t| t.trim_end_matches("_SendGoal"));
            Some(format!("wrong type on `{name}`: `{ours}` is sent, but `{theirs}` is expected"))
        } else if receiver.qos.reliable && !self.qos.reliable {
            Some(format!("incompatible QoS on `{name}`: the publisher is not reliable"))
        } else if receiver.qos.latched && !self.qos.latched {
            Some(format!("incompatible QoS on `{name}`: the publisher is not latched"))
        } else {
            None
        }
    }
}

impl State {
    fn new_id(&mut self) -> u64 {
        self.last_id += 1;
        self.last_id
    }

    fn server_for(&self, client: &Endpoint) -> Option<(u64, OnRequest)> {
        let mut servers = self.servers.iter();
        let (id, (_, on_request)) = servers.find(|(_, (server, _))| client.reaches(server))?;
        Some((*id, on_request.clone()))
    }

    fn depart(&mut self, endpoint: &Endpoint) {
        let peer = endpoint.peer.clone();
        self.deliveries.push_back(Box::new(move || peer.set_gone(true)));
    }

    fn tell_clients(&mut self, service: &str) {
        for (_, on_change) in self.clients.values().filter(|(client, _)| client.name == service) {
            let on_change = on_change.clone();
            self.deliveries.push_back(Box::new(move || on_change()));
        }
    }
}

fn delivery(on_message: &OnMessage, body: &Arc<[u8]>, from: &Endpoint) -> Delivery {
    let (on_message, body, peer) = (on_message.clone(), body.clone(), from.peer.clone());
    Box::new(move || on_message(Reader::new(&body, false), &peer))
}

fn warn_of(mismatches: impl Iterator<Item = String>) {
    mismatches.for_each(|mismatch| log::warn!("{mismatch}"));
}

impl Local {
    /// A transport whose stamps are all zero.
    pub fn new() -> Self {
        Self::with_clock(|| Duration::ZERO)
    }

    /// A transport that takes its stamps from `now`.
    pub fn with_clock(now: impl Fn() -> Duration + Send + Sync + 'static) -> Self {
        Self { state: Arc::default(), clock: Arc::new(now) }
    }

    /// How many malformed messages have been dropped.
    pub fn dropped_count(&self) -> u64 {
        lock(&self.state).dropped
    }

    /// Changes the state, then delivers what is due, unless a caller further up already does.
    fn change<T>(&self, change: impl FnOnce(&mut State) -> T) -> T {
        /// Lets deliveries go on after a callback has panicked.
        struct Unwind<'a>(&'a Mutex<State>);
        impl Drop for Unwind<'_> {
            fn drop(&mut self) {
                lock(self.0).is_delivering = false;
            }
        }

        let mut state = lock(&self.state);
        let changed = change(&mut state);
        if !std::mem::replace(&mut state.is_delivering, true) {
            while let Some(deliver) = state.deliveries.pop_front() {
                drop(state);
                let unwind = Unwind(&self.state);
                deliver();
                std::mem::forget(unwind);
                state = lock(&self.state);
            }
            state.is_delivering = false;
        }
        changed
    }

    /// What `remove` returns is dropped outside the lock.
    fn guard<T>(&self, remove: impl FnOnce(&mut State) -> T + Send + Sync + 'static) -> Guard {
        let local = self.clone();
        Guard::new(move || drop(local.change(remove)))
    }
}

impl Default for Local {
    fn default() -> Self {
        Self::new()
    }
}

impl Transport for Local {
    fn advertise(
        &self,
        topic: &str,
        ros_type: &str,
        qos: Qos,
    ) -> Result<Box<dyn raw::Publisher>, Error> {
        let endpoint = Endpoint::new(topic, ros_type, qos);
        let id = self.change(|state| {
            warn_of(state.subscribers.values().filter_map(|(other, _)| endpoint.mismatch(other)));
            let id = state.new_id();
            state.publishers.insert(id, (endpoint, History::new()));
            id
        });
        let _guard = self
            .guard(move |state| state.publishers.remove(&id).inspect(|(it, _)| state.depart(it)));
        Ok(Box::new(Publisher { local: self.clone(), id, _guard }))
    }

    fn subscribe(
        &self,
        topic: &str,
        ros_type: &str,
        qos: Qos,
        on_message: OnMessage,
    ) -> Result<Guard, Error> {
        let endpoint = Endpoint::new(topic, ros_type, qos);
        let id = self.change(|state| {
            warn_of(state.publishers.values().filter_map(|(other, _)| other.mismatch(&endpoint)));
            for (publisher, history) in state.publishers.values() {
                if qos.latched && publisher.reaches(&endpoint) {
                    state
                        .deliveries
                        .extend(history.iter().map(|body| delivery(&on_message, body, publisher)));
                }
            }
            let id = state.new_id();
            state.subscribers.insert(id, (endpoint, on_message));
            id
        });
        Ok(self.guard(move |state| state.subscribers.remove(&id)))
    }

    fn resolve(&self, topic: &str) -> String {
        Endpoint::new(topic, "", Qos::DEFAULT).name
    }

    fn has_publisher(&self, topic: &str) -> bool {
        let name = absolute(topic);
        lock(&self.state).publishers.values().any(|(publisher, _)| publisher.name == name)
    }

    fn subscriber_types(&self, topic: &str) -> Vec<String> {
        let (name, state) = (absolute(topic), lock(&self.state));
        let hearers = state.subscribers.values().filter(|(subscriber, _)| subscriber.name == name);
        let types: BTreeSet<_> = hearers.map(|(subscriber, _)| &subscriber.ros_type).collect();
        types.into_iter().cloned().collect()
    }

    fn connect(
        &self,
        service: &str,
        ros_type: &str,
        on_change: OnChange,
    ) -> Result<Box<dyn raw::Client>, Error> {
        let endpoint = Endpoint::new(service, ros_type, Qos::DEFAULT);
        let id = self.change(|state| {
            let id = state.new_id();
            state.clients.insert(id, (endpoint.clone(), on_change));
            id
        });
        let _guard =
            self.guard(move |state| state.clients.remove(&id).inspect(|(it, _)| state.depart(it)));
        Ok(Box::new(Client { local: self.clone(), endpoint, _guard }))
    }

    fn serve(&self, service: &str, ros_type: &str, on_request: OnRequest) -> Result<Guard, Error> {
        let endpoint = Endpoint::new(service, ros_type, Qos::DEFAULT);
        let name = endpoint.name.clone();
        let id = self.change(|state| {
            let id = state.new_id();
            state.servers.insert(id, (endpoint, on_request));
            state.tell_clients(&name);
            id
        });
        Ok(self.guard(move |state| {
            let shown = name.split("/_action/").next().unwrap_or_default();
            for (_, (_, on_reply)) in state.calls.extract_if(.., |_, call| call.0 == id) {
                let reason = format!("the server of `{shown}` was lost: it shut down");
                state.deliveries.push_back(Box::new(move || on_reply(Err(reason))));
            }
            state.tell_clients(&name);
            state.servers.remove(&id)
        }))
    }

    fn dropped(&self, name: &str, why: &str) {
        lock(&self.state).dropped += 1;
        log::warn!("dropped a message on `{name}`: {why}");
    }

    fn is_local(&self) -> bool {
        true
    }

    fn now(&self) -> Duration {
        (self.clock)()
    }
}

struct Publisher {
    local: Local,
    id: u64,
    _guard: Guard,
}

impl raw::Publisher for Publisher {
    fn publish(&self, body: &[u8]) -> Result<(), Error> {
        let body = Arc::from(body);
        self.local.change(|state| {
            let Some((publisher, history)) = state.publishers.get_mut(&self.id) else { return };
            let hearers = state.subscribers.values().filter(|(other, _)| publisher.reaches(other));
            state
                .deliveries
                .extend(hearers.map(|(_, on_message)| delivery(on_message, &body, publisher)));
            if publisher.qos.latched {
                if history.len() >= publisher.qos.depth {
                    history.pop_front();
                }
                history.push_back(body);
            }
        });
        Ok(())
    }
}

struct Client {
    local: Local,
    endpoint: Endpoint,
    _guard: Guard,
}

impl raw::Client for Client {
    fn availability(&self) -> Availability {
        let state = lock(&self.local.state);
        if state.server_for(&self.endpoint).is_some() {
            return Availability::Ready;
        }
        let mismatch = state.servers.values().find_map(|(other, _)| self.endpoint.mismatch(other));
        mismatch.map_or(Availability::Absent, Availability::Mismatch)
    }

    fn call(&self, body: &[u8], on_reply: OnReply) -> Result<Guard, Error> {
        let (local, body) = (self.local.clone(), body.to_vec());
        let id = self.local.change(|state| {
            let (server, on_request) = state.server_for(&self.endpoint)?;
            let id = state.new_id();
            state.calls.insert(id, (server, on_reply.clone()));
            let respond = Box::new(move |reply: &[u8]| {
                let reply = reply.to_vec();
                local.change(|state| {
                    if let Some((_, on_reply)) = state.calls.remove(&id) {
                        let deliver = move || on_reply(Ok(Reader::new(&reply, false)));
                        state.deliveries.push_back(Box::new(deliver));
                    }
                });
                Ok(())
            });
            let client = self.endpoint.peer.clone();
            let deliver = move || on_request(Reader::new(&body, false), respond, &client);
            state.deliveries.push_back(Box::new(deliver));
            Some(id)
        });
        let no_server = || Error::Transport(format!("`{}` has no server", self.endpoint.name));
        let id = id.ok_or_else(no_server)?;
        Ok(self.local.guard(move |state| state.calls.remove(&id)))
    }
}
