//! The node's DDS participant, and how it finds its peers.

use std::net::Ipv4Addr;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::Waker;
use std::thread::JoinHandle;
use std::time::Duration;

use tickwood_transport::Error;
use zerodds_dcps::runtime::{DcpsRuntime, RuntimeConfig};
use zerodds_discovery::sedp::{CacheCaps, DiscoveredEndpointsCache};
use zerodds_foundation::observability::{Event, Sink};
use zerodds_rtps::dialect::DirectedAddressing;
use zerodds_rtps::publication_data::data_representation::XCDR;
use zerodds_rtps::wire_types::{GuidPrefix, Locator, VendorId, spdp_unicast_port};

use super::arrivals::Arrivals;
use super::guid::{KNOWN_VENDORS, Prefix};
use super::timers::Timers;
use crate::error::refusal;
use crate::limits::MAX_MESSAGE_BYTES;
use crate::lock;
use crate::network::Network;

/// How long other vendors' nodes wait for us when we fall silent. It is Cyclone's own default.
const LEASE: Duration = Duration::from_secs(10);
/// Often enough that lost announcements do not end the lease, and that a peer soon finds us again.
const ANNOUNCE_PERIOD: Duration = Duration::from_millis(1500);
/// How many of a host's participants are asked directly, for when multicast does not reach them.
const LOCAL_PARTICIPANTS: u32 = 64;
const STATIC_PEER_PARTICIPANTS: u32 = 32;
/// The readers, and the writers, that are remembered of one peer. A container of nodes is one peer.
const ENDPOINTS_PER_PEER: usize = 16_384;
/// Lets a burst of lost fragments be asked for, and repaired, in one go.
const REPAIR_DELAY: Duration = Duration::from_millis(1);
const RECEIVE_BUFFER_BYTES: usize = 8 << 20;
/// A large message's header: its encapsulation, and a request's identity.
const HEADER_BYTES: usize = 64;
/// Three that receive, and one for timers. Each holds the runtime for as long as it runs.
const LIBRARY_THREADS: usize = 4;

pub(super) struct Participant {
    pub(super) runtime: Arc<DcpsRuntime>,
    pub(super) prefix: Prefix,
    /// Wakes the node's network thread.
    pub(super) waker: Waker,
    /// Set when an endpoint's matches, or another of its statuses, have changed.
    pub(super) has_news: Arc<AtomicBool>,
    pub(super) arrivals: Arc<Arrivals>,
    /// Heeded only by a node that [saves CPU](Network::saves_cpu).
    pub(super) timers: Arc<Timers>,
    timers_thread: Option<JoinHandle<()>>,
}

impl Participant {
    pub(super) fn open(network: &Network, waker: Waker) -> Result<Self, Error> {
        let prefix = Prefix::random();
        let runtime =
            DcpsRuntime::start(network.domain.into(), GuidPrefix(prefix.0), config(network))
                .map_err(refusal)?;
        *lock(&runtime.sedp).cache_mut() = DiscoveredEndpointsCache::new(CacheCaps {
            max_publications_per_participant: ENDPOINTS_PER_PEER,
            max_subscriptions_per_participant: ENDPOINTS_PER_PEER,
        });
        // Cyclone ignores a gap that does not name its participant, and a restarted peer would take
        // what was meant for its predecessor on the same port.
        let addressed = runtime
            .user_writer_behaviour()
            .with_directed_addressing(DirectedAddressing::PrefixEveryDatagram);
        for vendor in KNOWN_VENDORS {
            runtime.set_vendor_rtps_behaviour(VendorId(vendor), addressed);
        }
        let has_news = Arc::new(AtomicBool::new(true));
        let (on_status, news) = (waker.clone(), has_news.clone());
        runtime.add_status_hook(Arc::new(move || {
            news.store(true, Ordering::SeqCst);
            on_status.wake_by_ref();
        }));
        runtime.set_discoverable(true);
        let (arrivals, timers, timers_thread) = Default::default();
        let mut opened = Self { runtime, prefix, waker, has_news, arrivals, timers, timers_thread };
        if network.saves_cpu {
            let (timers, runtime) = (opened.timers.clone(), opened.runtime.clone());
            let thread = std::thread::Builder::new().name("tickwood-timers".into());
            opened.timers_thread =
                Some(thread.spawn(move || timers.run(runtime)).map_err(refusal)?);
        }
        Ok(opened)
    }

    /// Whether all of the library's threads still run. It does not say so itself.
    pub(super) fn is_intact(&self) -> bool {
        Arc::strong_count(&self.runtime) > LIBRARY_THREADS
    }
}

impl Drop for Participant {
    fn drop(&mut self) {
        // First, so that no announcement follows our farewell.
        self.timers.stop();
        drop(self.timers_thread.take().map(JoinHandle::join));
        self.runtime.shutdown();
    }
}

fn config(network: &Network) -> RuntimeConfig {
    let domain = u32::from(network.domain);
    let hosts = network.static_peers.iter().map(|host| (*host, STATIC_PEER_PARTICIPANTS));
    let peers =
        hosts.chain([(Ipv4Addr::LOCALHOST, LOCAL_PARTICIPANTS)]).flat_map(|(host, count)| {
            let ports = (0..count).map(move |index| spdp_unicast_port(domain, index));
            let ports = ports.filter(|port| u16::try_from(*port).is_ok());
            ports.map(move |port| Locator::udp_v4(host.octets(), port))
        });
    let is_alone = zerodds_transport_udp::eligible_ipv4_interfaces().is_empty();
    let is_local = network.localhost_only && network.static_peers.is_empty() || is_alone;
    let mut config = RuntimeConfig {
        multicast_interface: if is_local { Ipv4Addr::LOCALHOST } else { Ipv4Addr::UNSPECIFIED },
        spdp_multicast_send: is_local || !network.localhost_only,
        initial_peers: peers.collect(),
        discoverable: false,
        user_multicast: false,
        participant_lease_duration: LEASE,
        spdp_period: ANNOUNCE_PERIOD,
        nack_response_delay: REPAIR_DELAY,
        reader_heartbeat_response_delay: Duration::ZERO,
        max_reassembly_sample_bytes: MAX_MESSAGE_BYTES + HEADER_BYTES,
        // Fast DDS announces a size for unbounded types too, and then sends more.
        reader_honor_data_max_size_serialized: false,
        // It also greets a new writer with an acknowledgement that the standard calls invalid.
        accept_empty_acknack_base_zero: true,
        data_representation_offer: vec![XCDR],
        external_tick: network.saves_cpu,
        user_data: b"enclave=/;".into(),
        observability: Arc::new(DebugLog),
        ..RuntimeConfig::default()
    };
    // A connected socket loses the datagram that follows one to a closed port.
    config.udp.connected_cache_enabled = false;
    config.udp.recv_buffer_size = Some(RECEIVE_BUFFER_BYTES);
    config
}

struct DebugLog;

impl Sink for DebugLog {
    fn record(&self, event: &Event) {
        let details = event.attrs.iter().map(|attribute| (attribute.key, &attribute.value));
        log::debug!("{} {:?}", event.name, details.collect::<Vec<_>>());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    #[ignore = "it opens DDS sockets, and so runs in a network namespace"]
    fn the_end_of_any_one_of_the_librarys_threads_would_be_noticed() {
        for saves_cpu in [false, true] {
            let network = Network { saves_cpu, ..Network::default() };
            let participant = Participant::open(&network, Waker::noop().clone()).unwrap();
            let holders = (0..100).map(|_| {
                std::thread::sleep(Duration::from_millis(1));
                Arc::strong_count(&participant.runtime)
            });
            assert_eq!(holders.min(), Some(LIBRARY_THREADS + 1));
            assert!(participant.is_intact());
            participant.runtime.shutdown();
            assert!(!participant.is_intact());
        }
    }
}
