//! Joins a Groot2 publisher to a tree.

use std::fmt;
use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use tickwood::{
    Blackboard, Change, Handle, Interceptor, NodeInfo, Observer, ObserverId, Outcome, Status, Tree,
};
use tokio::sync::broadcast;

use super::hooks::{AFTER_TICK, BEFORE_TICK, Place};
use super::publisher::Publisher;
use super::sockets::Sockets;
use crate::blackboards::Sampler;
use crate::service::Service;
use crate::transition::changes_to_present;
use crate::{Error, Outline};

/// How many notifications wait for a slow subscriber.
const NOTIFICATIONS: usize = 1024;
/// How long a server that is finished waits for its clients, and how often it looks.
const LAST_CALL: Duration = Duration::from_secs(1);
const LAST_CALL_PERIOD: Duration = Duration::from_millis(5);

/// Lets Groot2 watch a tree, stop it at breakpoints and replace its results.
///
/// ```
/// use tickwood::Registry;
/// use tickwood_monitor::Groot2Server;
///
/// let xml = r#"<root BTCPP_format="4"><BehaviorTree><AlwaysSuccess/></BehaviorTree></root>"#;
/// let mut tree = Registry::new().load_text(xml)?.instantiate();
/// let groot2 = Groot2Server::bind("127.0.0.1:0".parse()?)?.attach(&mut tree)?;
/// println!("connect Groot2 to {}", groot2.address());
/// tree.tick()?;
/// groot2.detach(&mut tree);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[must_use = "nothing is served until it is attached"]
pub struct Groot2Server {
    sockets: Sockets,
    give_way: Box<dyn Fn() -> bool + Send>,
}

impl Groot2Server {
    /// Takes the port of `address` and the next one. Port 0 picks two free neighbours.
    ///
    /// There is no password, so use a loopback address unless the network is trusted.
    pub fn bind(address: SocketAddr) -> Result<Self, Error> {
        Ok(Self { sockets: Sockets::bind(address)?, give_way: Box::new(|| false) })
    }

    /// A breakpoint always gives way to [`Handle::halt`]. This adds another reason, such as a
    /// signal; it is polled on the tick thread while the tree is held.
    pub fn give_way_when(self, condition: impl Fn() -> bool + Send + 'static) -> Self {
        Self { give_way: Box::new(condition), ..self }
    }

    /// Starts answering.
    pub fn attach(self, tree: &mut Tree) -> Result<AttachedGroot2, Error> {
        let outline = Outline::from(tree.blueprint());
        outline.require_16_bit_uids("Groot2's protocol")?;
        let publisher = Arc::new(Publisher::new(outline));
        let mut sampler = Sampler::new(tree);
        publisher.set_time(tree.clock().now());
        publisher.update_blackboards(sampler.sample(tree.blackboard(), true));
        publisher.apply(Duration::ZERO, &changes_to_present(tree));

        let Self { sockets, give_way } = self;
        let (address, handle) = (sockets.address, tree.handle());
        let reached = broadcast::Sender::new(NOTIFICATIONS);
        let serve = sockets.serve(Arc::clone(&publisher), reached.clone());
        let _service = Service::start("tickwood-groot2", serve)?;
        let observer =
            tree.observe(Feed { publisher, sampler, reached, handle, give_way, _service });
        Ok(AttachedGroot2 { observer, address })
    }
}

impl fmt::Debug for Groot2Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Groot2Server({})", self.sockets.address)
    }
}

/// Names a tree's Groot2 server. Dropping this changes nothing: the tree owns the server.
#[derive(Debug)]
pub struct AttachedGroot2 {
    observer: ObserverId<Feed>,
    address: SocketAddr,
}

impl AttachedGroot2 {
    /// Where it takes requests.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Goes on serving the tree's last state, also after the tree is gone, until the result is dropped.
    pub fn outlive(self, tree: &mut Tree) -> Box<dyn Send> {
        Box::new(tree.remove_observer(self.observer))
    }

    /// Closes the server that a reload has taken off its tree, and gives the address, which is free.
    pub fn close_after(self, reloaded: &mut tickwood::Reloaded) -> SocketAddr {
        drop(reloaded.take_observer(self.observer));
        self.address
    }

    /// As [`detach`](Self::detach), for a tree that has ended: it first waits up to 1 s for the
    /// clients that poll the statuses to fetch the last ones. Stop the robot before.
    pub fn finish(self, tree: &mut Tree) {
        let Some(feed) = tree.remove_observer(self.observer) else { return };
        feed.publisher.is_final.store(true, Ordering::Release);
        let since = Instant::now();
        while Arc::strong_count(&feed.publisher.pollers) > 1 && since.elapsed() < LAST_CALL {
            std::thread::sleep(LAST_CALL_PERIOD);
        }
    }

    /// Removes every hook, and returns once both ports are free.
    pub fn detach(self, tree: &mut Tree) {
        drop(tree.remove_observer(self.observer));
    }
}

struct Feed {
    publisher: Arc<Publisher>,
    sampler: Sampler,
    reached: broadcast::Sender<u32>,
    handle: Handle,
    give_way: Box<dyn Fn() -> bool + Send>,
    _service: Service,
}

impl Feed {
    fn publish(&mut self, blackboard: &Blackboard, urgent: bool) {
        self.publisher.update_blackboards(self.sampler.sample(blackboard, urgent));
    }

    fn pass(&mut self, position: u8, node: NodeInfo, blackboard: &Blackboard) -> Option<Outcome> {
        let place = Place { position, uid: node.uid().get() };
        if !self.publisher.hooks.is_active(place) {
            return None;
        }
        self.publish(blackboard, true);
        // It fails only if nobody has subscribed.
        let _ = self.reached.send(place.uid);
        self.publisher.hooks.pass(place, || {
            self.handle.heartbeat();
            self.handle.is_halt_requested() || (self.give_way)()
        })
    }
}

impl Observer for Feed {
    fn tick_started(&mut self, time: Duration, _: &Blackboard) {
        self.publisher.set_time(time);
    }

    fn takes_batches(&self) -> bool {
        true
    }

    fn changes(&mut self, time: Duration, changes: &[Change]) {
        self.publisher.apply(time, changes);
    }

    fn tick_ended(&mut self, _: Result<Status, &tickwood::Error>, blackboard: &Blackboard) {
        self.publish(blackboard, false);
    }

    fn halted(&mut self, _: Duration, blackboard: &Blackboard) {
        self.publish(blackboard, true);
    }

    fn interceptor(&mut self) -> Option<&mut dyn Interceptor> {
        self.publisher.hooks.any().then_some(self)
    }
}

impl Interceptor for Feed {
    fn before_node(
        &mut self,
        node: NodeInfo<'_>,
        status: Status,
        blackboard: &mut Blackboard,
    ) -> Option<Outcome> {
        // BehaviorTree.CPP passes over a node that has finished and was not reset since.
        if status.is_finished() { None } else { self.pass(BEFORE_TICK, node, blackboard) }
    }

    fn after_node(
        &mut self,
        node: NodeInfo<'_>,
        _: Status,
        blackboard: &mut Blackboard,
    ) -> Option<Outcome> {
        self.pass(AFTER_TICK, node, blackboard)
    }
}
