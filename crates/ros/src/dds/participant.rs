//! Opens a DDS participant that its peers can answer.
//!
//! A participant's ID fixes two UDP ports. `rustdds` takes the first ID whose discovery port is
//! free. If another program has that ID's data port, it listens elsewhere, but its writers still
//! announce the taken port and so never hear an acknowledgement. Fast DDS picks its two ports
//! separately, and brings that about when both start at once.

use std::fs;
use std::net::Ipv4Addr;

use rustdds::{DomainParticipant, DomainParticipantBuilder};

use super::DdsError;
use crate::Network;

const ATTEMPTS: usize = 16;

pub(super) fn open(network: &Network) -> Result<DomainParticipant, DdsError> {
    // Each keeps its ID from being chosen again.
    let mut deaf = Vec::new();
    for _ in 0..ATTEMPTS {
        let mut builder = DomainParticipantBuilder::new(network.domain.into());
        if network.localhost_only {
            builder = builder.with_only_networks([Ipv4Addr::LOCALHOST]);
        }
        let participant = builder.build()?;
        if is_another_programs(data_port(&participant)) != Some(true) {
            return Ok(participant);
        }
        deaf.push(participant);
    }
    Err(DdsError(format!("other programs use the UDP ports of domain {}", network.domain)))
}

/// The well-known port of the RTPS specification.
fn data_port(participant: &DomainParticipant) -> u32 {
    7411 + 250 * u32::from(participant.domain_id()) + 2 * u32::from(participant.participant_id())
}

/// `None` if the system does not tell: only Linux does.
fn is_another_programs(port: u32) -> Option<bool> {
    let (sockets, suffix) = (fs::read_to_string("/proc/net/udp").ok()?, format!(":{port:04X}"));
    let inode = sockets.lines().find_map(|line| {
        let mut columns = line.split_whitespace();
        columns.nth(1).filter(|address| address.ends_with(&suffix)).and(columns.nth(7))
    })?;
    let socket = format!("socket:[{inode}]");
    let descriptors = fs::read_dir("/proc/self/fd").ok()?.flatten();
    let mut ours = descriptors.filter_map(|entry| fs::read_link(entry.path()).ok());
    Some(!ours.any(|target| target.as_os_str() == socket.as_str()))
}
