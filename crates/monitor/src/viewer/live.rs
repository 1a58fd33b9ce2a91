//! Feeds a viewer from a tree in this process.

use std::io;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tickwood::{Blackboard, Observer, ObserverId, PortValue, Status, Tree};

use super::history::{History, LIVE_CHANGES};
use super::state::{Mode, ViewerState};
use crate::blackboards::{Sampler, Update};
use crate::pipe::{Pipe, QueueOptions, Sink};
use crate::tap::Tap;
use crate::transition::{display_code, micros};
use crate::{Error, Outline, Transition, lock};

/// While this many copies of entries wait for the history, no more are made.
const WAITING_UPDATES: usize = 1 << 14;
/// Likewise for lists and users' types, which can be large.
const WAITING_OBJECTS: usize = 64;

/// Names a tree's link to a [`Viewer`](crate::Viewer). Dropping this changes nothing.
#[derive(Debug)]
pub struct AttachedViewer(ObserverId<Feed>);

impl AttachedViewer {
    /// Stops feeding the viewer, which keeps what it has been shown.
    pub fn detach(self, tree: &mut Tree) {
        drop(tree.remove_observer(self.0));
    }
}

pub(super) fn attach(
    state: &Arc<Mutex<ViewerState>>,
    tree: &mut Tree,
) -> Result<AttachedViewer, Error> {
    let history = History::new(Outline::from(tree.blueprint()), LIVE_CHANGES);
    let generation = lock(state).show(tree.blueprint().tree_id().to_owned(), Mode::Live, history);
    let inbox = Arc::<Mutex<Inbox>>::default();
    let sink = HistorySink { state: Arc::clone(state), generation, inbox: Arc::clone(&inbox) };
    let pipe = Pipe::start("the viewer".to_owned(), QueueOptions::default(), || Ok(sink))?;
    let tap = Tap::new(tree, pipe);
    lock(state).origin = tap.origin;
    let mut feed = Feed { now: tap.origin, tap, sampler: Sampler::new(tree), inbox };
    feed.publish(tree.blackboard(), true);
    Ok(AttachedViewer(tree.observe(feed)))
}

/// What the tick thread has for the history besides transitions. Times are in microseconds.
#[derive(Default)]
struct Inbox {
    now: u64,
    updates: Vec<(u64, Update)>,
    objects: usize,
}

struct Feed {
    tap: Tap,
    sampler: Sampler,
    now: Duration,
    inbox: Arc<Mutex<Inbox>>,
}

impl Feed {
    fn publish(&mut self, blackboard: &Blackboard, urgent: bool) {
        let Inbox { now, updates, objects } = &mut *lock(&self.inbox);
        *now = micros(self.now.saturating_sub(self.tap.origin));
        if urgent || (updates.len() < WAITING_UPDATES && *objects < WAITING_OBJECTS) {
            for update in self.sampler.sample(blackboard, urgent) {
                *objects += usize::from(matches!(update.value, Some(tickwood::Value::Object(_))));
                updates.push((*now, update));
            }
        }
    }
}

impl Observer for Feed {
    fn tick_started(&mut self, time: Duration, _: &Blackboard) {
        self.now = time;
    }

    #[inline]
    fn transition(&mut self, transition: &tickwood::Transition<'_>) {
        self.tap.transition(transition);
    }

    fn tick_ended(&mut self, result: Result<Status, &tickwood::Error>, blackboard: &Blackboard) {
        self.tap.tick_ended(result, blackboard);
        self.publish(blackboard, false);
    }

    fn halted(&mut self, time: Duration, blackboard: &Blackboard) {
        self.tap.halted(time, blackboard);
        self.now = time;
        self.publish(blackboard, true);
    }
}

struct HistorySink {
    state: Arc<Mutex<ViewerState>>,
    generation: u32,
    inbox: Arc<Mutex<Inbox>>,
}

impl Sink for HistorySink {
    fn write(&mut self, batch: &[Transition]) -> io::Result<()> {
        let Inbox { now, updates, .. } = std::mem::take(&mut *lock(&self.inbox));
        let updates: Vec<_> = (updates.into_iter())
            .map(|(time, Update { scope, key, value })| {
                (time, scope, key, value.as_ref().map(PortValue::to_json))
            })
            .collect();
        if let Some(history) = lock(&self.state).history_of(self.generation) {
            for &Transition { time, uid, from, to } in batch {
                history.record_status(micros(time), uid, display_code(from, to));
            }
            for (time, scope, key, value) in updates {
                history.record_entry(time, scope, key, value);
            }
            history.end = history.end.max(now);
        }
        Ok(())
    }

    fn finish(&mut self) -> io::Result<()> {
        lock(&self.state).set_mode(self.generation, Mode::Ended);
        Ok(())
    }
}
