//! Which DDS network a node joins, as ROS 2's environment variables describe it.

use std::net::{Ipv4Addr, SocketAddr, ToSocketAddrs};

use crate::error::Error;

/// Above this, a domain's UDP ports do not fit in sixteen bits.
const MAX_DOMAIN: u8 = 232;

/// How a service's reply names its request.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ServiceMapping {
    /// As `rmw_fastrtps` does it: beside the message, as inline QoS.
    FastDds,
    /// As `rmw_cyclonedds` does it: in sixteen bytes before the message.
    Cyclone,
}

/// Where a node looks for peers. The default is domain 0, on every interface.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Network {
    /// The DDS domain, from 0 to 232.
    pub domain: u8,
    /// Whether discovery stays on this machine.
    pub localhost_only: bool,
    /// The mapping to use with every peer, instead of choosing by each peer's DDS vendor.
    pub service_mapping: Option<ServiceMapping>,
    /// Hosts whose nodes are looked for directly, where multicast does not reach.
    pub static_peers: Vec<Ipv4Addr>,
    /// Whether the peers are known to be newer than Humble, whose node graph has another layout.
    pub is_iron_or_later: bool,
    /// Whether DDS's timers run every 25 ms while something waits for them, and else every 100 ms,
    /// instead of every 5 ms and after each datagram. That saves a node with many endpoints much
    /// CPU, but it repairs a loss that much later.
    pub saves_cpu: bool,
}

impl Network {
    /// Reads `ROS_DOMAIN_ID`, `ROS_LOCALHOST_ONLY`, `ROS_AUTOMATIC_DISCOVERY_RANGE`, `ROS_DISTRO`,
    /// `ROS_STATIC_PEERS` and `TICKWOOD_SERVICE_MAPPING`.
    pub fn from_env() -> Result<Self, Error> {
        Self::from_variables(|name| Some(std::env::var_os(name)?.to_string_lossy().into_owned()))
    }

    fn from_variables(variable: impl Fn(&str) -> Option<String>) -> Result<Self, Error> {
        let text = |name| variable(name).unwrap_or_default().trim().to_ascii_lowercase();
        let refuse = |name, expected| Error::Environment {
            name,
            value: variable(name).unwrap_or_default(),
            expected,
        };
        let domain = match text("ROS_DOMAIN_ID").as_str() {
            "" => 0,
            number => (number.parse().ok().filter(|domain| *domain <= MAX_DOMAIN))
                .ok_or_else(|| refuse("ROS_DOMAIN_ID", "a number from 0 to 232"))?,
        };
        let localhost_only = match text("ROS_LOCALHOST_ONLY").as_str() {
            "1" => true,
            "" | "0" => match text("ROS_AUTOMATIC_DISCOVERY_RANGE").as_str() {
                "localhost" => true,
                "" | "subnet" | "system_default" => false,
                _ => {
                    let expected = "LOCALHOST, SUBNET or SYSTEM_DEFAULT";
                    return Err(refuse("ROS_AUTOMATIC_DISCOVERY_RANGE", expected));
                }
            },
            _ => return Err(refuse("ROS_LOCALHOST_ONLY", "0 or 1")),
        };
        let service_mapping = match text("TICKWOOD_SERVICE_MAPPING").as_str() {
            "" => None,
            "fastdds" => Some(ServiceMapping::FastDds),
            "cyclone" => Some(ServiceMapping::Cyclone),
            _ => return Err(refuse("TICKWOOD_SERVICE_MAPPING", "fastdds or cyclone")),
        };
        let static_peers = text("ROS_STATIC_PEERS").split(';').filter_map(resolve).collect();
        if !text("ROS_DISCOVERY_SERVER").is_empty() {
            log::warn!("ROS_DISCOVERY_SERVER is ignored; ROS_STATIC_PEERS names hosts directly");
        }
        if text("RMW_IMPLEMENTATION").contains("zenoh") {
            log::warn!("RMW_IMPLEMENTATION names Zenoh, but this node speaks only DDS");
        }
        // ROS 2 security cannot be provided, and must not be dropped where it is demanded.
        if text("ROS_SECURITY_ENABLE") == "true" && text("ROS_SECURITY_STRATEGY") == "enforce" {
            return Err(refuse(
                "ROS_SECURITY_STRATEGY",
                "Permissive, as DDS Security is not supported",
            ));
        }
        let is_iron_or_later = matches!(
            text("ROS_DISTRO").as_str(),
            "iron" | "jazzy" | "kilted" | "lyrical" | "rolling"
        );
        Ok(Self {
            domain,
            localhost_only,
            service_mapping,
            static_peers,
            is_iron_or_later,
            saves_cpu: false,
        })
    }
}

/// A host that is switched off may have no address, and must not keep the robot from starting.
fn resolve(host: &str) -> Option<Ipv4Addr> {
    let host = Some(host.trim()).filter(|host| !host.is_empty())?;
    let found =
        (host, 0).to_socket_addrs().into_iter().flatten().find_map(|address| match address {
            SocketAddr::V4(address) => Some(*address.ip()),
            SocketAddr::V6(_) => None,
        });
    if found.is_none() {
        log::warn!("`{host}` in ROS_STATIC_PEERS has no IPv4 address, and is left out");
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    fn network(variables: &[(&str, &str)]) -> Result<Network, Error> {
        let find = |name: &str| variables.iter().find(|(key, _)| *key == name);
        Network::from_variables(|name| Some(find(name)?.1.to_owned()))
    }

    #[test]
    fn either_variable_keeps_discovery_on_this_machine() {
        assert_eq!(network(&[("ROS_DOMAIN_ID", "")]).unwrap(), Network::default());
        let range = "ROS_AUTOMATIC_DISCOVERY_RANGE";
        assert!(network(&[("ROS_LOCALHOST_ONLY", "1"), (range, "SUBNET")]).unwrap().localhost_only);
        assert!(
            network(&[("ROS_LOCALHOST_ONLY", "0"), (range, "LOCALHOST")]).unwrap().localhost_only
        );
    }

    #[test]
    fn static_peers_are_separated_by_semicolons() {
        let peers = network(&[("ROS_STATIC_PEERS", "10.0.0.7; 10.0.0.8;")]).unwrap().static_peers;
        assert_eq!(peers, [Ipv4Addr::new(10, 0, 0, 7), Ipv4Addr::new(10, 0, 0, 8)]);
    }

    #[test]
    fn only_a_known_distribution_counts_as_later_than_humble() {
        for (distro, is_later) in [("Jazzy", true), ("humble", false), ("", false), ("mine", false)]
        {
            assert_eq!(network(&[("ROS_DISTRO", distro)]).unwrap().is_iron_or_later, is_later);
        }
    }

    #[test]
    fn a_setting_that_cannot_be_honoured_is_refused_by_name() {
        assert_eq!(network(&[("ROS_DOMAIN_ID", " 232")]).unwrap().domain, 232);
        for (name, value) in [
            ("ROS_DOMAIN_ID", "233"),
            ("ROS_DOMAIN_ID", "-1"),
            ("ROS_LOCALHOST_ONLY", "yes"),
            ("ROS_AUTOMATIC_DISCOVERY_RANGE", "OFF"),
            ("TICKWOOD_SERVICE_MAPPING", "connext"),
        ] {
            let message = network(&[(name, value)]).unwrap_err().to_string();
            assert!(message.contains(name) && message.contains(value), "{message}");
        }
    }
}
