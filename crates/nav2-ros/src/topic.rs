//! Clients and subscriptions whose names a port may give.

use std::sync::{Arc, Mutex};

use tickwood::{Context, Error, Result};
use tickwood_transport::cdr::Decode;
use tickwood_transport::{Bus, Guard, Qos};

use crate::io::Io;
use crate::lock;

type Open<T> = Box<dyn Fn(&str) -> Result<T, tickwood_transport::Error> + Send>;

/// Opened when the tree is built, so that discovery is over by the first tick, and anew whenever
/// the port gives another name.
pub(crate) struct Named<T> {
    port: &'static str,
    usual: &'static str,
    open: Open<T>,
    opened: Option<(String, T)>,
}

impl<T> Named<T> {
    pub(crate) fn new(
        io: &Io,
        (port, usual): (&'static str, &'static str),
        open: impl Fn(&str) -> Result<T, tickwood_transport::Error> + Send + 'static,
    ) -> Result<Self> {
        let mut named = Self { port, usual, open: Box::new(open), opened: None };
        let name = io.literal(port).unwrap_or(usual);
        if !name.is_empty() {
            named.at(name)?;
        }
        Ok(named)
    }

    fn at(&mut self, name: &str) -> Result<&T> {
        let opened = match self.opened.take().filter(|(known, _)| known == name) {
            Some(same) => same,
            None => (name.to_owned(), (self.open)(name).map_err(Error::other)?),
        };
        Ok(&self.opened.insert(opened).1)
    }

    pub(crate) fn get(&mut self, io: &Io, cx: &Context) -> Result<&T> {
        // Most are named once and for all, and are asked for in every tick.
        if let Some(name) = io.literal(self.port).filter(|name| !name.is_empty()) {
            return self.at(name);
        }
        match io.text(self.port, cx)?.as_deref().unwrap_or(self.usual) {
            "" => Err(Error::other(format!("port `{}` gives no name", self.port))),
            name => self.at(name),
        }
    }

    pub(crate) fn name(&self) -> &str {
        self.opened.as_ref().map_or(self.usual, |(name, _)| name)
    }
}

struct Subscription<T> {
    newest: Arc<Mutex<Option<T>>>,
    _guard: Guard,
}

impl<T: Decode + Send + 'static> Subscription<T> {
    fn new(
        bus: &Bus,
        topic: &str,
        ros_type: &str,
        qos: Qos,
    ) -> Result<Self, tickwood_transport::Error> {
        let newest = Arc::new(Mutex::new(None));
        let filled = newest.clone();
        let take = move |message| *lock(&filled) = Some(message);
        Ok(Self { newest, _guard: bus.subscribe_as(topic, ros_type, qos, take)? })
    }
}

/// The newest message of a topic.
pub(crate) struct Latest<T>(Named<Arc<Subscription<T>>>);

impl<T: Decode + Clone + Send + 'static> Latest<T> {
    /// For a state of the robot, which holds from one tree to the next.
    pub(crate) fn new(
        io: &Io,
        naming: (&'static str, &'static str),
        ros_type: &'static str,
        qos: Qos,
    ) -> Result<Self> {
        let stack = io.stack.clone();
        let open = move |topic: &str| {
            stack.shared_topic(topic, || Subscription::new(stack.bus(), topic, ros_type, qos))
        };
        Named::new(io, naming, open).map(Self)
    }

    /// For orders, which are not meant for a tree that is built after them.
    pub(crate) fn from_now_on(io: &Io, topic: &str, ros_type: &'static str) -> Result<Self> {
        let (bus, topic) = (io.stack.bus().clone(), topic.to_owned());
        let open =
            move |_: &str| Subscription::new(&bus, &topic, ros_type, Qos::DEFAULT).map(Arc::new);
        Named::new(io, ("", ros_type), open).map(Self)
    }

    pub(crate) fn get(&mut self, io: &Io, cx: &Context) -> Result<Option<T>> {
        Ok(lock(&self.0.get(io, cx)?.newest).clone())
    }
}
