//! Lets a peer whose lease has ended be discovered again, as after a gap in Wi-Fi.
//!
//! Other vendors repeat one announcement, with one sequence number. `rustdds` discards it as a
//! duplicate while it is among the last 64 announcements, which on a quiet network is for ten
//! minutes. A few empty participants on loopback, each greeting every other, push it out.

use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use super::participant;
use crate::Network;

/// Its square is more than 64.
const CROWD: usize = 9;
/// A node that exits because it has lost its server is gone before this is over.
const DELAY: Duration = Duration::from_secs(1);
const GREETING: Duration = Duration::from_secs(2);

/// Dropping it ends the work, and waits until the participants have said goodbye.
pub(super) struct Amnesia {
    domain: u8,
    running: Option<(Sender<()>, JoinHandle<()>)>,
}

impl Amnesia {
    pub(super) fn new(domain: u8) -> Self {
        Self { domain, running: None }
    }

    /// Forgets the announcements of all peers that are silent now.
    pub(super) fn induce(&mut self) {
        if self.running.as_ref().is_some_and(|(_, thread)| !thread.is_finished()) {
            return;
        }
        let network = Network { domain: self.domain, localhost_only: true, ..Network::default() };
        let (stop, stopped) = mpsc::channel();
        let thread = thread::Builder::new().name("tickwood-amnesia".into());
        match thread.spawn(move || crowd_in(&network, &stopped)) {
            Ok(thread) => self.running = Some((stop, thread)),
            Err(error) => log::warn!("a lost peer may not be noticed if it returns: {error}"),
        }
    }
}

impl Drop for Amnesia {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.running.take() {
            drop(stop);
            drop(thread.join());
        }
    }
}

fn crowd_in(network: &Network, stopped: &Receiver<()>) {
    let wait = |time| stopped.recv_timeout(time) == Err(RecvTimeoutError::Timeout);
    if wait(DELAY) {
        match (0..CROWD).map(|_| participant::open(network)).collect::<Result<Vec<_>, _>>() {
            Ok(_crowd) => _ = wait(GREETING),
            Err(error) => log::warn!("a lost peer may not be noticed if it returns: {error}"),
        }
    }
}
