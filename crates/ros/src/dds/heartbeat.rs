//! Notices within seconds that one of our own nodes has died or been cut off.
//!
//! A DDS lease that short would make other vendors' nodes forget us in every gap of the Wi-Fi.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use tickwood_transport::{Error, Qos};

use super::channel::Channel;
use super::guid::Prefix;
use super::participant::Participant;
use super::reader::Reader;
use super::turn::Turn;
use super::writer::{Address, Prove, Writer};

const PERIOD: Duration = Duration::from_millis(200);
/// Silence is counted in our own beats, so that a node that was paused does not blame its peers.
const SILENT_BEATS: u32 = 10;

pub(super) struct Heartbeat {
    pub(super) reader: Reader,
    pub(super) writer: Writer,
    due: Instant,
    listeners: usize,
    /// For each of our live nodes, how often we have beaten since we last heard from it.
    missed: BTreeMap<Prefix, u32>,
}

impl Heartbeat {
    pub(super) fn new(participant: &Arc<Participant>) -> Result<Self, Error> {
        let channel = Channel::topic("tickwood_heartbeat", "std_msgs/msg/Empty");
        let qos = Qos::BEST_EFFORT;
        Ok(Self {
            reader: Reader::new(participant, channel.clone(), qos)?,
            writer: Writer::new(participant, channel, qos, Prove::First, Duration::ZERO)?,
            due: Instant::now(),
            listeners: 0,
            missed: BTreeMap::new(),
        })
    }

    /// Beats if that is due, and returns the nodes that were heard of late. Any sample counts as a
    /// sign of life, so that a node is known to be there when its first request arrives.
    pub(super) fn advance(&mut self, heard: Vec<Prefix>, turn: &mut Turn) -> BTreeSet<Prefix> {
        drop(self.reader.take(turn));
        let listeners = self.writer.matches.matched.len();
        let has_newcomer = std::mem::replace(&mut self.listeners, listeners) < listeners;
        let is_due = turn.has_passed(self.due);
        if is_due {
            self.due = turn.now + PERIOD;
            turn.has_passed(self.due);
            self.missed.values_mut().for_each(|missed| *missed += 1);
            self.missed.retain(|_, missed| *missed < SILENT_BEATS);
        }
        if is_due || has_newcomer {
            self.writer.outbox.push_back((vec![0].into(), Address::All));
        }
        self.missed.extend(heard.into_iter().map(|node| (node, 0)));
        self.missed.keys().copied().collect()
    }
}
