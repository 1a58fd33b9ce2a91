//! Feeds a viewer from a tree in this process.

use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tickwood::{
    Blackboard, Change, Handle, Interceptor, NodeInfo, Note, Observer, ObserverId, Outcome, Status,
    Tree,
};

use super::debugger::{Debugger, Place};
use super::state::{LIVE_EVENTS, Mode, Run, ViewerState};
use crate::story::{Batch, Collector, History, PAGE, Source};
use crate::{Error, Outline, lock};

const RECORD_PERIOD: Duration = Duration::from_millis(20);
/// A tree that gets this far ahead records its own events, so that none is lost. On a real clock
/// that takes seconds in which the recording thread does not run.
const WAITING: usize = 1 << 20;
/// A tick that lasts this long is shown as stalled.
const STALL: Duration = Duration::from_secs(1);

/// Names a tree's link to a [`Viewer`](crate::Viewer). Dropping this changes nothing.
#[derive(Debug)]
pub struct AttachedViewer(ObserverId<Feed>);

impl AttachedViewer {
    /// Stops feeding the viewer, which keeps what it has been shown.
    pub fn detach(self, tree: &mut Tree) {
        drop(tree.remove_observer(self.0));
    }
}

/// What the tick thread has for the history.
#[derive(Debug)]
pub(super) struct Inbox {
    collector: Collector,
    /// When the tick or halt that is under way began.
    busy_since: Option<Instant>,
    handle: Handle,
}

impl Inbox {
    pub(super) fn stall(&self) -> Option<Value> {
        let lasted = self.busy_since.map(|since| since.elapsed()).filter(|&it| it >= STALL)?;
        let node = self.handle.activity().and_then(|activity| activity.node?.checked_sub(1));
        Some(json!({"seconds": lasted.as_secs(), "node": node}))
    }
}

/// The way from an inbox to its run.
#[derive(Debug)]
pub(super) struct Link {
    state: Arc<Mutex<ViewerState>>,
    run: u32,
    inbox: Arc<Mutex<Inbox>>,
    /// Locked for all of a recording, which keeps two threads' batches in order.
    spare: Mutex<Batch>,
}

impl Link {
    fn record(&self) {
        let batch = &mut *lock(&self.spare);
        std::mem::swap(batch, &mut lock(&self.inbox).collector.batch);
        batch.spell();
        match lock(&self.state).run(self.run) {
            Some(run) => run.history.absorb(batch),
            None => *batch = Batch::default(),
        }
    }
}

/// A running tree that takes the place of a running one of its name has been loaded anew.
fn close_for_reload(state: &Mutex<ViewerState>, title: &str) -> bool {
    let link = lock(state).feeding.upgrade();
    link.iter().for_each(|link| link.record());
    let mut state = lock(state);
    let is_replaced = |run: &&mut Run| run.title == title && run.history.ending.is_none();
    let Some(run) = state.runs.back_mut().filter(is_replaced) else { return false };
    (run.mode, run.verdict) = (Mode::Ended, Some("reloaded".to_owned()));
    true
}

pub(super) struct Feed {
    link: Arc<Link>,
    debugger: Option<Arc<Debugger>>,
    recorder: Option<(Sender<()>, JoinHandle<()>)>,
    /// What the run is, once this is dropped.
    last_mode: Mode,
}

impl Feed {
    pub(super) fn start(
        state: &Arc<Mutex<ViewerState>>,
        tree: &mut Tree,
        origin: Duration,
        debugger: Option<Debugger>,
        last_mode: Mode,
    ) -> Result<Self, Error> {
        let (collector, handle) = (Collector::new(tree, origin, true), tree.handle());
        let inbox = Arc::new(Mutex::new(Inbox { collector, busy_since: None, handle }));
        let (blueprint, debugger) = (tree.blueprint(), debugger.map(Arc::new));
        let limit = if last_mode == Mode::Replay { usize::MAX } else { LIVE_EVENTS };
        let history = History::new(Outline::from(blueprint), limit);
        let mut run = Run::new(blueprint.tree_id().to_owned(), Mode::Live, history);
        (run.sources, run.origin) = (Arc::new(Source::of_each(blueprint)), origin);
        (run.inbox, run.debugger) = (Some(Arc::clone(&inbox)), debugger.clone());
        run.history.absorb(&mut lock(&inbox).collector.batch);

        if tree.status() == Status::Running && close_for_reload(state, &run.title) {
            run.history.remark("The tree was reloaded.");
        }
        let run = lock(state).show(run);

        let link = Arc::new(Link { state: Arc::clone(state), run, inbox, spare: Mutex::default() });
        lock(state).feeding = Arc::downgrade(&link);
        let (alive, dropped) = mpsc::channel();
        let recording = Arc::clone(&link);
        let thread = thread::Builder::new().name("tickwood-viewer".to_owned()).spawn(move || {
            while dropped.recv_timeout(RECORD_PERIOD) == Err(RecvTimeoutError::Timeout) {
                recording.record();
            }
        });
        let recorder = Some((alive, thread.map_err(Error::Thread)?));
        Ok(Self { link, debugger, recorder, last_mode })
    }

    pub(super) fn attach(self, tree: &mut Tree) -> AttachedViewer {
        AttachedViewer(tree.observe(self))
    }

    #[inline]
    fn tell(&self, hook: impl FnOnce(&mut Inbox)) {
        let mut inbox = lock(&self.link.inbox);
        hook(&mut inbox);
        if inbox.collector.batch.len() >= WAITING {
            drop(inbox);
            self.link.record();
        }
    }

    fn take_writes(&self, debugger: &Debugger, blackboard: &mut Blackboard) {
        if debugger.write(blackboard) {
            self.tell(|inbox| inbox.collector.note_writes(PAGE, blackboard));
        }
    }

    pub(super) fn hold(&self, place: Place, blackboard: &mut Blackboard) -> Option<Outcome> {
        let debugger = self.debugger.as_ref()?;
        let was_busy = lock(&self.link.inbox).busy_since.take().is_some();
        self.tell(|inbox| inbox.collector.catch_up(blackboard, true));
        // The page must have all that led here by the time it hears of the hold.
        self.link.record();
        let outcome = debugger.hold(place, || self.take_writes(debugger, blackboard));
        lock(&self.link.inbox).busy_since = was_busy.then(Instant::now);
        outcome
    }
}

impl Drop for Feed {
    fn drop(&mut self) {
        if let Some((alive, thread)) = self.recorder.take() {
            drop(alive);
            // A panic there has been printed already, and must not reach the tree.
            let _ = thread.join();
        }
        self.link.record();
        if let Some(run) = lock(&self.link.state).run(self.link.run) {
            (run.mode, run.inbox, run.debugger) = (self.last_mode, None, None);
        }
    }
}

impl Observer for Feed {
    fn takes_batches(&self) -> bool {
        true
    }

    fn tick_started(&mut self, time: Duration, blackboard: &Blackboard) {
        self.tell(|inbox| {
            inbox.busy_since = Some(Instant::now());
            inbox.collector.tick_started(time, blackboard);
        });
    }

    fn changes(&mut self, time: Duration, changes: &[Change]) {
        self.tell(|inbox| inbox.collector.changes(time, changes));
    }

    fn note(&mut self, node: NodeInfo<'_>, note: Note<'_>) {
        self.tell(|inbox| inbox.collector.note(node, note));
    }

    fn written(&mut self, writer: Option<NodeInfo<'_>>, blackboard: &Blackboard) {
        self.tell(|inbox| inbox.collector.written(writer, blackboard));
    }

    fn tick_ended(&mut self, result: Result<Status, &tickwood::Error>, blackboard: &Blackboard) {
        self.tell(|inbox| {
            inbox.busy_since = None;
            inbox.collector.tick_ended(result, blackboard);
        });
    }

    fn halt_started(&mut self, blackboard: &Blackboard) {
        self.tell(|inbox| {
            inbox.busy_since = Some(Instant::now());
            inbox.collector.halt_started(blackboard);
        });
    }

    fn halted(&mut self, time: Duration, blackboard: &Blackboard) {
        self.tell(|inbox| {
            inbox.busy_since = None;
            inbox.collector.halted(time, blackboard);
        });
    }

    fn interceptor(&mut self) -> Option<&mut dyn Interceptor> {
        self.debugger.is_some().then_some(self)
    }
}

impl Interceptor for Feed {
    fn before_node(
        &mut self,
        node: NodeInfo<'_>,
        status: Status,
        blackboard: &mut Blackboard,
    ) -> Option<Outcome> {
        let (debugger, node) = (self.debugger.as_ref()?, node.uid().index() as u32);
        self.take_writes(debugger, blackboard);
        let stops = debugger.stops_at(node, status != Status::Running);
        stops.then(|| self.hold(Place::Before(node), blackboard))?
    }
}
