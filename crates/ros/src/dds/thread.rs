//! The network thread: its start, its loop and its end.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::task::{Wake, Waker};
use std::time::{Duration, Instant};

use tickwood_msg::Interfaces;
use tickwood_transport::{Error, Peer};

use super::endpoints::Endpoints;
use super::participant::Participant;
use super::turn::{Drops, Turn};
use crate::error::refusal;
use crate::lock;
use crate::names::Names;
use crate::network::Network;

/// Peers may discard a message that their program has not yet taken when its writer leaves.
const LINGER: Duration = Duration::from_millis(100);

/// Wakes the network thread.
#[derive(Default)]
struct Bell {
    rung: Mutex<bool>,
    changed: Condvar,
}

impl Wake for Bell {
    fn wake(self: Arc<Self>) {
        if !std::mem::replace(&mut *lock(&self.rung), true) {
            self.changed.notify_one();
        }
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
    /// Whether a pass is under way, whose samples may have left their outboxes but not the node.
    is_busy: Mutex<bool>,
    finished_pass: Condvar,
    /// Held while unhurried listeners are called, so that they get their messages in order.
    catching_up: Mutex<()>,
    waker: Waker,
    pub(crate) network: Network,
    /// Where the hashes of types come from.
    pub(crate) interfaces: Mutex<Interfaces>,
    pub(super) started: Instant,
    next_id: AtomicU64,
    pub(crate) drops: Arc<Drops>,
    /// It goes if a thread that the network needs ends.
    pub(crate) link: Peer,
}

impl Dds {
    pub(crate) fn start(names: Names, network: Network) -> Result<Arc<Self>, Error> {
        let bell = Arc::new(Bell::default());
        let waker = Waker::from(bell.clone());
        let endpoints =
            Endpoints::new(Participant::open(&network, waker.clone())?, names, &network)?;
        let dds = Arc::new(Self {
            endpoints: Mutex::new(Some(endpoints)),
            is_busy: Mutex::new(false),
            finished_pass: Condvar::new(),
            catching_up: Mutex::new(()),
            waker,
            network,
            interfaces: Mutex::new(Interfaces::new([]).with_ament_prefix_path()),
            started: Instant::now(),
            next_id: AtomicU64::new(0),
            drops: Arc::default(),
            link: Peer::default(),
        });
        let spinning = dds.clone();
        let thread = std::thread::Builder::new().name("tickwood-ros".into());
        thread.spawn(move || spinning.spin(&bell)).map_err(refusal)?;
        Ok(dds)
    }

    fn spin(&self, bell: &Bell) {
        while let Ok(true) = self.with(|all| all.participant.is_intact()) {
            let Ok(deadline) = catch_unwind(AssertUnwindSafe(|| self.pass())) else { break };
            bell.wait(deadline);
        }
        // Leaving the graph makes our servers abort this node's goals.
        let endpoints = lock(&self.endpoints).take();
        if endpoints.is_some() {
            drop(endpoints);
            log::error!("the ROS 2 network is lost: one of the node's DDS threads has ended");
            self.link.set_gone(true);
        }
        self.end_pass();
    }

    fn pass(&self) -> Option<Instant> {
        *lock(&self.is_busy) = true;
        let mut turn = Turn::new(self.waker.clone(), self.drops.clone());
        drop(self.with(|endpoints| endpoints.advance(&mut turn)));
        let deadline = turn.finish();
        self.catch_up();
        self.end_pass();
        deadline
    }

    /// Runs the callbacks of unhurried subscriptions.
    pub(crate) fn catch_up(&self) {
        let _in_order = lock(&self.catching_up);
        let mut turn = Turn::new(self.waker.clone(), self.drops.clone());
        drop(self.with(|all| all.subscriptions.iter_mut().for_each(|it| it.catch_up(&mut turn))));
        turn.finish();
    }

    fn end_pass(&self) {
        *lock(&self.is_busy) = false;
        self.finished_pass.notify_all();
    }

    /// Sends what is still queued, for at most `patience`, and leaves the network.
    pub(crate) fn stop(&self, patience: Duration) {
        // A goal that would not end may have used up all patience, and the last zero must go out.
        let patience = patience.max(LINGER);
        let deadline = Instant::now().checked_add(patience).unwrap_or(Instant::now() + LINGER);
        let has_more =
            |is_busy: &mut bool| *is_busy || self.with(Endpoints::is_holding).unwrap_or(false);
        drop(self.finished_pass.wait_timeout_while(lock(&self.is_busy), patience, has_more));
        let endpoints = lock(&self.endpoints).take();
        self.waker.wake_by_ref();
        let Some(mut endpoints) = endpoints else { return };
        endpoints.writers().for_each(|writer| writer.flush(deadline));
        if let Some(last_write) = endpoints.writers().filter_map(|writer| writer.last_write).max() {
            std::thread::sleep(LINGER.saturating_sub(last_write.elapsed()));
        }
    }

    pub(super) fn with<T>(&self, visit: impl FnOnce(&mut Endpoints) -> T) -> Result<T, Error> {
        let mut endpoints = lock(&self.endpoints);
        endpoints.as_mut().map(visit).ok_or_else(|| refusal("the node has shut down"))
    }

    /// Changes the endpoints, and has the network thread look at the result.
    pub(super) fn change<T>(
        &self,
        change: impl FnOnce(&mut Endpoints) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let changed = self.with(change)?;
        self.waker.wake_by_ref();
        changed
    }

    /// Like [`change`](Self::change), for a change that may add endpoints.
    pub(super) fn extend<T>(
        &self,
        change: impl FnOnce(&mut Endpoints) -> Result<T, Error>,
    ) -> Result<T, Error> {
        self.change(|all| {
            let before = all.count();
            let changed = change(all);
            all.have_changed |= all.count() != before;
            changed
        })
    }

    pub(crate) fn new_id(&self) -> u64 {
        self.next_id.fetch_add(1, Ordering::Relaxed)
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc::channel;
    use std::thread;

    use tickwood_transport::Qos;
    use tickwood_transport::msgs::Int32;

    use super::*;
    use crate::{Node, RosArgs};

    #[test]
    #[ignore = "it opens DDS sockets, and so runs in a network namespace"]
    fn an_unhurried_subscriber_gets_every_message_in_order_whoever_fetches_it() {
        let [talker, listener] = ["talker", "listener"].map(|name| {
            let network = Network { domain: 1, saves_cpu: true, ..Network::default() };
            Node::start_on(network, name, &RosArgs::default()).unwrap()
        });
        let ((sender, heard), qos) = (channel(), Qos::DEFAULT.unhurried());
        let hear = move |it: Int32| sender.send((it.data, thread::current().id())).unwrap();
        let _guard = listener.bus().subscribe("count", qos, hear).unwrap();
        let publisher = talker.bus().publisher("count", qos).unwrap();
        let (patience, this) = (Duration::from_secs(30), thread::current().id());

        publisher.publish(&Int32 { data: 0 }).unwrap();
        let (first, by) = heard.recv_timeout(patience).unwrap();
        assert!(first == 0 && by != this);

        let (started, mut caught_up) = (Instant::now(), 0);
        for data in 1..200 {
            publisher.publish(&Int32 { data }).unwrap();
            let (got, by) = loop {
                listener.bus().transport().catch_up();
                match heard.recv_timeout(Duration::from_millis(1)) {
                    Ok(message) => break message,
                    Err(_) => assert!(started.elapsed() < patience),
                }
            };
            assert_eq!(got, data);
            caught_up += usize::from(by == this);
        }
        assert!(caught_up > 0);
    }
}
