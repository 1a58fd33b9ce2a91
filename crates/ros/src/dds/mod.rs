//! Topics and services of CDR bytes over DDS, with ROS 2's conventions.
//!
//! One thread per node follows discovery and runs the callbacks. It sleeps until `rustdds` or a
//! deadline wakes it. Other threads only queue samples, and never wait for the network.

mod amnesia;
mod channel;
mod client;
mod endpoints;
mod factory;
mod graph;
mod identity;
mod matches;
mod operations;
mod participant;
mod raw;
mod reader;
mod server;
mod topics;
mod turn;
mod writer;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::task::{Wake, Waker};
use std::time::{Duration, Instant};

use tickwood_transport::raw::{Availability, OnChange, Qos};

pub(crate) use self::client::OnReply;
use self::endpoints::Endpoints;
use self::factory::Factory;
use self::graph::Graph;
pub(crate) use self::raw::Body;
pub(crate) use self::server::{OnRequest, Requester};
pub(crate) use self::topics::OnMessage;
pub(crate) use self::turn::Drops;
use self::turn::Turn;
use crate::{Names, Network, lock};

/// How long a new node takes to meet the peers that were already there, with a wide margin.
const DISCOVERY: Duration = Duration::from_secs(2);
/// The same for a new publisher of a node that knows its peers.
const MATCHING: Duration = Duration::from_millis(300);
/// Fast DDS loses our earlier endpoints for good if we announce a new one while it is still
/// meeting us. So a starting node, which makes many, leaves this much time after each meeting.
const HANDSHAKE: Duration = Duration::from_millis(100);
/// Peers may discard a message that their program has not yet taken when its writer leaves.
const LINGER: Duration = Duration::from_millis(100);

/// Deeper than ROS 2's ten, as every client's replies share one reader's history.
const SERVICE_QOS: Qos = Qos::DEFAULT.with_depth(256);

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(crate) struct DdsError(String);

impl From<rustdds::dds::CreateError> for DdsError {
    fn from(error: rustdds::dds::CreateError) -> Self {
        Self(error.to_string())
    }
}

/// Wakes the network thread.
#[derive(Default)]
struct Bell {
    rung: Mutex<bool>,
    changed: Condvar,
}

impl Wake for Bell {
    fn wake(self: Arc<Self>) {
        *lock(&self.rung) = true;
        self.changed.notify_one();
    }
}

impl Bell {
    fn wait(&self, deadline: Option<Instant>) {
        let timeout =
            deadline.map_or(Duration::MAX, |due| due.saturating_duration_since(Instant::now()));
        let waited = self.changed.wait_timeout_while(lock(&self.rung), timeout, |rung| !*rung);
        *waited.unwrap_or_else(PoisonError::into_inner).0 = false;
    }
}

/// One DDS participant. Names given to it are absolute.
///
/// Callbacks may call back into it, and so are neither run nor dropped while it is locked.
pub(crate) struct Dds {
    /// `None` once the node has left the network.
    endpoints: Mutex<Option<Endpoints>>,
    advanced: Condvar,
    waker: Waker,
    pub(crate) network: Network,
    started: Instant,
    next_id: AtomicU64,
    pub(crate) drops: Arc<Drops>,
}

impl Dds {
    pub(crate) fn start(names: Names, network: Network) -> Result<Arc<Self>, DdsError> {
        let factory = Factory::new(&network)?;
        std::thread::sleep(HANDSHAKE);
        let graph = Graph::new(&factory, names, network.assume_humble)?;
        let bell = Arc::new(Bell::default());
        let dds = Arc::new(Self {
            endpoints: Mutex::new(Some(Endpoints::new(factory, graph, network.domain))),
            advanced: Condvar::new(),
            waker: bell.clone().into(),
            network,
            started: Instant::now(),
            next_id: AtomicU64::new(0),
            drops: Arc::default(),
        });
        let spinning = dds.clone();
        let thread = std::thread::Builder::new().name("tickwood-ros".into());
        thread.spawn(move || spinning.spin(&bell)).map_err(|error| DdsError(error.to_string()))?;
        Ok(dds)
    }

    fn spin(&self, bell: &Bell) {
        loop {
            let mut turn = Turn::new(self.waker.clone(), self.drops.clone());
            if self.with(|endpoints| endpoints.advance(&mut turn)).is_err() {
                return;
            }
            self.advanced.notify_all();
            for callback in turn.callbacks {
                // The panic has been reported, and goals must still be cancelled.
                drop(catch_unwind(AssertUnwindSafe(callback)));
            }
            bell.wait(turn.deadline);
        }
    }

    /// Sends what is still queued, for at most `patience`, and leaves the network.
    pub(crate) fn stop(&self, patience: Duration) {
        let started = Instant::now();
        let left = || patience.saturating_sub(started.elapsed());
        let is_holding =
            |all: &mut Option<Endpoints>| all.as_ref().is_some_and(Endpoints::is_holding);
        let waited = self.advanced.wait_timeout_while(lock(&self.endpoints), patience, is_holding);
        let endpoints = waited.unwrap_or_else(PoisonError::into_inner).0.take();
        self.waker.wake_by_ref();
        let Some(mut endpoints) = endpoints else { return };
        let mut last_write = None;
        for writer in endpoints.writers().filter(|writer| writer.last_write.is_some()) {
            last_write = last_write.max(writer.last_write);
            writer.flush(left());
        }
        if let Some(last_write) = last_write {
            std::thread::sleep(LINGER.saturating_sub(last_write.elapsed()));
        }
    }

    fn with<T>(&self, visit: impl FnOnce(&mut Endpoints) -> T) -> Result<T, DdsError> {
        let mut endpoints = lock(&self.endpoints);
        endpoints.as_mut().map(visit).ok_or_else(|| DdsError("the node has shut down".into()))
    }

    /// Changes the endpoints, and has the network thread look at the result.
    fn change<T>(
        &self,
        change: impl FnOnce(&mut Endpoints) -> Result<T, DdsError>,
    ) -> Result<T, DdsError> {
        let changed = self.with(change)?;
        self.waker.wake_by_ref();
        changed
    }

    /// Like [`change`](Self::change), for a change that may add endpoints.
    fn extend<T>(
        &self,
        change: impl FnOnce(&mut Endpoints) -> Result<T, DdsError>,
    ) -> Result<T, DdsError> {
        // Later, the caller may be a tick, which must not wait.
        while self.started.elapsed() < DISCOVERY
            && let Some(meeting) = self.with(|all| all.last_meeting)?
            && let Some(rest) = HANDSHAKE.checked_sub(meeting.elapsed())
        {
            std::thread::sleep(rest);
        }
        self.change(change)
    }

    pub(crate) fn new_id(&self) -> u64 {
        self.next_id.fetch_add(1, Ordering::Relaxed)
    }
}
