//! A node's half of the bond by which `nav2_lifecycle_manager` knows that it is alive.

use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::action::GoalId;
use crate::msgs::Header;
use crate::{Bus, Error, Message, Publisher, Qos};

/// The silence after which Nav2's manager gives a node up, in seconds. It is sent only to be seen.
const TIMEOUT: f32 = 4.0;

#[derive(Serialize, Deserialize)]
struct Status {
    header: Header,
    id: String,
    instance_id: String,
    active: bool,
    heartbeat_timeout: f32,
    heartbeat_period: f32,
}

impl Message for Status {
    const TYPE: &'static str = "bond/msg/Status";
}

/// Sends heartbeats on `bond`, from a thread of its own and in real time. Dropping it breaks it.
///
/// Like Nav2's servers, a node goes on when its manager dies, so it listens to no heartbeat.
pub struct Bond {
    bus: Bus,
    id: String,
    statuses: Publisher<Status>,
    beating: Option<(Sender<()>, JoinHandle<()>)>,
}

impl Bond {
    /// The time between heartbeats, unless `bond_heartbeat_period` gives another.
    pub const DEFAULT_PERIOD: Duration = Duration::from_millis(100);

    /// A bond that is silent so far. Make it early: the manager allows little time for discovery.
    pub fn new(bus: &Bus, node_name: &str) -> Result<Self, Error> {
        let statuses = bus.publisher("bond", Qos::DEFAULT.with_depth(5).unhurried())?;
        Ok(Self { bus: bus.clone(), id: node_name.to_owned(), statuses, beating: None })
    }

    /// Whether it is sending heartbeats.
    pub fn is_formed(&self) -> bool {
        self.beating.is_some()
    }

    /// Starts the heartbeats, unless they have started or `period` is zero.
    pub fn form(&mut self, period: Duration) {
        if self.is_formed() || period.is_zero() {
            return;
        }
        let (bus, statuses) = (self.bus.clone(), self.statuses.clone());
        let mut status = Status {
            header: Header::default(),
            id: self.id.clone(),
            instance_id: GoalId::random().to_string(),
            active: true,
            heartbeat_timeout: TIMEOUT,
            heartbeat_period: period.as_secs_f32(),
        };
        let (alive, dropped) = mpsc::channel();
        let beat = move || {
            loop {
                status.header.stamp = bus.now().into();
                if let Err(error) = statuses.publish(&status) {
                    log::debug!("a heartbeat of the bond was not sent: {error}");
                }
                if !status.active {
                    return;
                }
                status.active = dropped.recv_timeout(period) == Err(RecvTimeoutError::Timeout);
            }
        };
        match thread::Builder::new().name("bond".into()).spawn(beat) {
            Ok(thread) => self.beating = Some((alive, thread)),
            Err(error) => log::error!("cannot form the bond: {error}"),
        }
    }

    /// Tells the manager that the bond has ended, and falls silent.
    pub fn sever(&mut self) {
        if let Some((alive, thread)) = self.beating.take() {
            drop(alive);
            let _ = thread.join();
        }
    }
}

impl Drop for Bond {
    fn drop(&mut self) {
        self.sever();
    }
}
