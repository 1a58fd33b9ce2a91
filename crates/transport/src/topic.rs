//! Typed topics.

use std::collections::VecDeque;
use std::marker::PhantomData;
use std::sync::{Arc, Mutex};
use std::task::Waker;

use crate::cdr::{self, Decode, Encode};
use crate::{Bus, Error, Guard, Message, Peer, Qos, lock, raw, remember};

impl Bus {
    /// A publisher on `topic`.
    pub fn publisher<T: Message>(&self, topic: &str, qos: Qos) -> Result<Publisher<T>, Error> {
        self.publisher_as(topic, T::TYPE, qos)
    }

    /// The same, with the type's name given at run time.
    pub fn publisher_as<T: Encode>(
        &self,
        topic: &str,
        ros_type: &str,
        qos: Qos,
    ) -> Result<Publisher<T>, Error> {
        Ok(Publisher(self.transport.advertise(topic, ros_type, qos)?.into(), PhantomData))
    }

    /// Calls `on_message` for each message on `topic`. Malformed ones are dropped and counted.
    pub fn subscribe<T: Message>(
        &self,
        topic: &str,
        qos: Qos,
        on_message: impl Fn(T) + Send + Sync + 'static,
    ) -> Result<Guard, Error> {
        self.subscribe_as(topic, T::TYPE, qos, on_message)
    }

    /// The same, with the type's name given at run time.
    pub fn subscribe_as<T: Decode + 'static>(
        &self,
        topic: &str,
        ros_type: &str,
        qos: Qos,
        on_message: impl Fn(T) + Send + Sync + 'static,
    ) -> Result<Guard, Error> {
        self.subscribe_with_peer(topic, ros_type, qos, move |message, _| on_message(message))
    }

    /// The same, and tells who has published each message.
    pub fn subscribe_with_peer<T: Decode + 'static>(
        &self,
        topic: &str,
        ros_type: &str,
        qos: Qos,
        on_message: impl Fn(T, &Peer) + Send + Sync + 'static,
    ) -> Result<Guard, Error> {
        let decode = self.decoder(topic);
        let on_message: raw::OnMessage = Arc::new(move |body, publisher| {
            if let Ok(message) = decode(body) {
                on_message(message, publisher);
            }
        });
        self.transport.subscribe(topic, ros_type, qos, on_message)
    }

    /// Keeps the last `qos.depth` messages of `topic` until they are taken.
    pub fn inbox<T: Message>(&self, topic: &str, qos: Qos) -> Result<Inbox<T>, Error> {
        let queue = Arc::new(Mutex::new(Queue { messages: VecDeque::new(), waker: None }));
        let filled = queue.clone();
        let _guard = self.subscribe(topic, qos, move |message| {
            let mut queue = lock(&filled);
            if queue.messages.len() >= qos.depth {
                queue.messages.pop_front();
            }
            queue.messages.push_back(message);
            let waker = queue.waker.clone();
            drop(queue);
            waker.into_iter().for_each(Waker::wake);
        })?;
        Ok(Inbox { queue, _guard })
    }
}

/// Sends messages on a topic. Clones are the same publisher.
pub struct Publisher<T>(Arc<dyn raw::Publisher>, PhantomData<fn(&T)>);

impl<T: Encode> Publisher<T> {
    /// Queues a message.
    pub fn publish(&self, message: &T) -> Result<(), Error> {
        self.0.publish(&cdr::to_bytes(message)?)
    }
}

impl<T> Clone for Publisher<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone(), PhantomData)
    }
}

/// A subscription that is polled.
pub struct Inbox<T> {
    queue: Arc<Mutex<Queue<T>>>,
    _guard: Guard,
}

struct Queue<T> {
    messages: VecDeque<T>,
    waker: Option<Waker>,
}

impl<T> Inbox<T> {
    /// Takes the oldest message.
    pub fn take(&self) -> Option<T> {
        lock(&self.queue).messages.pop_front()
    }

    /// Takes the newest message, and discards the others.
    pub fn take_latest(&self) -> Option<T> {
        lock(&self.queue).messages.drain(..).next_back()
    }

    /// Has every later message wake `waker`.
    pub fn set_waker(&self, waker: &Waker) {
        remember(&mut lock(&self.queue).waker, waker);
    }
}
