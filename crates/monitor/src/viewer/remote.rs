//! Feeds a viewer from a Groot2 publisher.

use std::convert::Infallible;
use std::io;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use tokio::time::sleep;

use super::history::{History, LIVE_CHANGES};
use super::state::{Mode, ViewerState};
use crate::groot2::Client;
use crate::lock;
use crate::transition::micros;

const STATUS_PERIOD: Duration = Duration::from_millis(25);
const BLACKBOARD_PERIOD: Duration = Duration::from_millis(100);
const RETRY_PERIOD: Duration = Duration::from_millis(250);

/// Follows whatever publishes at `address`, through restarts and changes of tree.
pub(super) async fn follow(address: String, state: Arc<Mutex<ViewerState>>) -> io::Result<()> {
    let mut warned = false;
    loop {
        let mut generation = None;
        let Err(error) = mirror(&address, &state, &mut generation).await;
        if let Some(generation) = generation {
            lock(&state).set_mode(generation, Mode::Waiting);
            log::warn!("lost the Groot2 publisher at {address}: {error}; waiting for it");
        } else if !warned {
            log::warn!("no Groot2 publisher at {address}: {error}; waiting for one");
        }
        warned = true;
        sleep(RETRY_PERIOD).await;
    }
}

async fn mirror(
    address: &str,
    state: &Mutex<ViewerState>,
    shown: &mut Option<u32>,
) -> io::Result<Infallible> {
    let mut client = Client::connect(address).await?;
    let outline = client.outline().await?;
    let names: Vec<_> =
        outline.scopes.iter().map(|scope| scope.blackboard_name().to_owned()).collect();
    let title = format!("{} at {address}", outline.scopes[0].id);
    let generation =
        *shown.insert(lock(state).show(title, Mode::Live, History::new(outline, LIVE_CHANGES)));
    let started = Instant::now();
    let mut blackboards_due = started;
    loop {
        let statuses = client.statuses().await?;
        let mut blackboards = None;
        if blackboards_due <= Instant::now() {
            blackboards = client.blackboards(&names).await?;
            blackboards_due = Instant::now() + BLACKBOARD_PERIOD;
        }
        let time = micros(started.elapsed());
        if let Some(history) = lock(state).history_of(generation) {
            statuses.into_iter().for_each(|(uid, code)| history.record_status(time, uid, code));
            history.record_blackboards(time, blackboards.unwrap_or_default());
        }
        sleep(STATUS_PERIOD).await;
    }
}
