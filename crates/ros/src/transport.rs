//! The transport traits, over DDS.

use std::sync::Arc;
use std::time::Duration;

use tickwood_transport::raw::{
    Availability, Client, Guard, OnChange, OnMessage, OnReply, OnRequest, Publisher, Qos, Transport,
};
use tickwood_transport::{Error, Peer};

use crate::dds::{self, Dds};
use crate::error::refusal;
use crate::{Names, RosClock};

pub(crate) struct DdsTransport {
    pub(crate) dds: Arc<Dds>,
    pub(crate) names: Names,
    pub(crate) clock: RosClock,
}

impl Transport for DdsTransport {
    fn advertise(
        &self,
        topic: &str,
        ros_type: &str,
        qos: Qos,
    ) -> Result<Box<dyn Publisher>, Error> {
        let name = self.names.topic(topic).map_err(refusal)?;
        let id = self.dds.advertise(&name, ros_type, qos)?;
        Ok(Box::new(DdsPublisher { dds: self.dds.clone(), id }))
    }

    fn subscribe(
        &self,
        topic: &str,
        ros_type: &str,
        qos: Qos,
        on_message: OnMessage,
    ) -> Result<Guard, Error> {
        let name = self.names.topic(topic).map_err(refusal)?;
        let (dds, id) = (self.dds.clone(), self.dds.new_id());
        dds.subscribe(id, &name, ros_type, qos, &on_message)?;
        Ok(Guard::new(move || dds.unsubscribe(id)))
    }

    fn catch_up(&self) {
        self.dds.catch_up();
    }

    fn resolve(&self, topic: &str) -> String {
        self.names.topic(topic).unwrap_or_else(|_| topic.to_owned())
    }

    fn has_publisher(&self, topic: &str) -> bool {
        self.names.topic(topic).is_ok_and(|name| self.dds.has_publisher(&name))
    }

    fn subscriber_types(&self, topic: &str) -> Vec<String> {
        self.names.topic(topic).map_or(Vec::new(), |name| self.dds.subscriber_types(&name))
    }

    fn connect(
        &self,
        service: &str,
        ros_type: &str,
        on_change: OnChange,
    ) -> Result<Box<dyn Client>, Error> {
        let name = self.names.service(service).map_err(refusal)?;
        let index = self.dds.connect(&name, ros_type)?;
        let watcher = self.dds.new_id();
        self.dds.watch(index, watcher, &on_change);
        Ok(Box::new(DdsClient { dds: self.dds.clone(), index, watcher }))
    }

    fn serve(&self, service: &str, ros_type: &str, on_request: OnRequest) -> Result<Guard, Error> {
        let name = self.names.service(service).map_err(refusal)?;
        let (dds, id) = (self.dds.clone(), self.dds.new_id());
        let answering = dds.clone();
        let handler: dds::OnRequest = Arc::new(move |body, requester, client: &Peer| {
            let dds = answering.clone();
            let respond = move |reply: &[u8]| dds.reply(id, requester, reply);
            on_request(body.reader(), Box::new(respond), client);
        });
        dds.serve(id, &name, ros_type, &handler)?;
        Ok(Guard::new(move || dds.retire(id)))
    }

    fn dropped(&self, name: &str, why: &str) {
        self.dds.drops.add(name, why);
    }

    fn now(&self) -> Duration {
        self.clock.stamp()
    }
}

struct DdsPublisher {
    dds: Arc<Dds>,
    id: u64,
}

impl Publisher for DdsPublisher {
    fn publish(&self, body: &[u8]) -> Result<(), Error> {
        self.dds.publish(self.id, body)
    }

    fn retire(&self) {
        self.dds.retire_publication(self.id);
    }
}

impl Drop for DdsPublisher {
    fn drop(&mut self) {
        self.dds.release_publication(self.id);
    }
}

struct DdsClient {
    dds: Arc<Dds>,
    index: usize,
    watcher: u64,
}

impl Client for DdsClient {
    fn availability(&self) -> Availability {
        self.dds.availability(self.index)
    }

    fn call(&self, body: &[u8], on_reply: OnReply) -> Result<Guard, Error> {
        let (dds, index, id) = (self.dds.clone(), self.index, self.dds.new_id());
        dds.call(index, id, body, &on_reply)?;
        Ok(Guard::new(move || dds.forget(index, id)))
    }
}

impl Drop for DdsClient {
    fn drop(&mut self) {
        self.dds.unwatch(self.index, self.watcher);
    }
}
