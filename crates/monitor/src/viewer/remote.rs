//! Feeds a viewer from a Groot2 publisher.

use std::collections::HashMap;
use std::convert::Infallible;
use std::io;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use serde_json::Value;
use tokio::time::sleep;

use super::state::{LIVE_EVENTS, Mode, Run, ViewerState};
use crate::blackboards::Blackboards;
use crate::groot2::Client;
use crate::story::{History, Mark, UNKNOWN, Written};
use crate::transition::micros;
use crate::{Outline, lock};

const STATUS_PERIOD: Duration = Duration::from_millis(25);
const BLACKBOARD_PERIOD: Duration = Duration::from_millis(100);
const RETRY_PERIOD: Duration = Duration::from_millis(250);
/// A publisher that takes this long to answer is shown as stale.
const LATE: Duration = Duration::from_secs(1);

/// One tree of a publisher, through stalls and restarts.
struct Mirror {
    run: u32,
    started: Instant,
    outline: Outline,
    /// Of the publisher's process.
    publisher: Option<Vec<u8>>,
    /// Each node's place in an order with children first, in which results arise.
    ranks: Vec<usize>,
    /// By scope and key: the entry's number, and its value.
    entries: HashMap<(usize, String), (u32, Option<Value>)>,
}

/// Follows whatever publishes at `address`, through restarts and changes of tree.
pub(super) async fn follow(address: String, state: Arc<Mutex<ViewerState>>) -> io::Result<()> {
    let (mut mirror, mut warned) = (None, false);
    loop {
        let mut connected = false;
        let Err(error) = connect(&address, &state, &mut mirror, &mut connected).await;
        if let Some(mirror) = mirror.as_ref().filter(|_| connected) {
            mirror.mark_lost(&state);
            log::warn!("lost the Groot2 publisher at {address}: {error}; waiting for it");
        } else if !warned {
            log::warn!("no Groot2 publisher at {address}: {error}; waiting for one");
        }
        warned = true;
        sleep(RETRY_PERIOD).await;
    }
}

async fn connect(
    address: &str,
    state: &Mutex<ViewerState>,
    mirror: &mut Option<Mirror>,
    connected: &mut bool,
) -> io::Result<Infallible> {
    let mut client = Client::connect(address).await?;
    let outline = client.outline().await?;
    let names: Vec<_> =
        outline.scopes.iter().map(|scope| scope.blackboard_name().to_owned()).collect();
    let same = mirror.take().filter(|mirror| mirror.outline == outline);
    let mirror = mirror.insert(same.unwrap_or_else(|| Mirror::new(outline, address, state)));
    *connected = true;
    let mut blackboards_due = Instant::now();
    loop {
        let sample = async {
            let statuses = client.statuses().await?;
            if Instant::now() < blackboards_due {
                return io::Result::Ok((statuses, None));
            }
            let blackboards = client.blackboards(&names).await?;
            blackboards_due = Instant::now() + BLACKBOARD_PERIOD;
            Ok((statuses, blackboards))
        };
        let late = async {
            sleep(LATE).await;
            mirror.mark_stale(state);
            std::future::pending().await
        };
        let (statuses, blackboards) = tokio::select! {
            sample = sample => sample?,
            never = late => never,
        };
        if let Some(run) = lock(state).run(mirror.run) {
            mirror.resume(run, client.publisher());
            mirror.record_statuses(&mut run.history, statuses);
            blackboards.into_iter().for_each(|it| mirror.record_entries(&mut run.history, it));
        }
        sleep(STATUS_PERIOD).await;
    }
}

impl Mirror {
    fn new(outline: Outline, address: &str, state: &Mutex<ViewerState>) -> Self {
        let title = format!("{} at {address}", outline.scopes[0].id);
        let history = History::new(outline.clone(), LIVE_EVENTS);
        let mut ranks = vec![0; outline.nodes.len()];
        let (mut open, mut closed) = (Vec::new(), 0);
        let parents = outline.nodes.iter().map(|node| node.parent).chain([None]);
        for (index, parent) in parents.enumerate() {
            while let Some(node) = open.pop_if(|node| Some(*node) != parent) {
                (ranks[node], closed) = (closed, closed + 1);
            }
            open.push(index);
        }
        let run = lock(state).show(Run::new(title, Mode::Live, history));
        let (started, entries) = (Instant::now(), HashMap::new());
        Self { run, started, outline, publisher: None, ranks, entries }
    }

    fn mark_stale(&self, state: &Mutex<ViewerState>) {
        if let Some(run) = lock(state).run(self.run).filter(|run| run.mode == Mode::Live) {
            run.mode = Mode::Stale;
            run.history.remark("The publisher stopped answering.");
        }
    }

    /// A tree whose result was seen has ended. Any other may have gone on.
    fn mark_lost(&self, state: &Mutex<ViewerState>) {
        if let Some(run) = lock(state).run(self.run).filter(|run| run.history.ending.is_some()) {
            run.mode = Mode::Ended;
        }
        self.mark_stale(state);
    }

    fn resume(&mut self, run: &mut Run, publisher: Option<&[u8]>) {
        let (history, was_stale) = (&mut run.history, run.mode == Mode::Stale);
        history.record(Mark::Time(micros(self.started.elapsed())));
        run.mode = Mode::Live;
        if self.publisher.is_some() && self.publisher.as_deref() != publisher {
            (0..self.ranks.len()).for_each(|node| history.record_code(node as u32, 0));
            history.ending = None;
            history.remark("The publisher has restarted.");
        } else if was_stale {
            history.remark("The publisher answers again.");
        }
        self.publisher = publisher.map(<[u8]>::to_vec);
    }

    fn record_statuses(&self, history: &mut History, statuses: Vec<(u32, u8)>) {
        let known = |(uid, code)| Some((self.outline.index_of(uid)?, code));
        let mut changed: Vec<(usize, u8)> = statuses.into_iter().filter_map(known).collect();
        changed
            .retain(|&(node, code)| matches!(code, 0..=3 | 10..=13) && history.code(node) != code);
        // What has ended comes first, from the inside out; then what has begun, from the top.
        changed.sort_by_key(|&(node, code)| match code {
            1 => (true, node),
            _ => (false, self.ranks[node]),
        });
        for (node, code) in changed {
            // An idle node tells its last result, which no sample may have caught.
            if let 12 | 13 = code {
                history.record_code(node as u32, code - 10);
            }
            history.record_code(node as u32, code);
        }
    }

    /// Takes whole blackboards: an entry that they lack was unset.
    fn record_entries(&mut self, history: &mut History, mut blackboards: Blackboards) {
        for (scope, values) in blackboards.iter().enumerate() {
            for key in values.keys() {
                let entry = self.entries.len() as u32;
                self.entries.entry((scope, key.clone())).or_insert_with(|| {
                    history.record(Mark::Entry { entry, scope, key: key.clone() });
                    (entry, None)
                });
            }
        }
        for ((scope, key), (entry, known)) in &mut self.entries {
            let now = blackboards.get_mut(*scope).and_then(|values| values.remove(key));
            if now != *known {
                let value = now.as_ref().map_or(Written::Unset, Written::json);
                history.record(Mark::Write { writer: UNKNOWN, entry: *entry, value });
                *known = now;
            }
        }
    }
}
