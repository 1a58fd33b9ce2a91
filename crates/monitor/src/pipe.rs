//! Carries transitions from the tick thread to a writer thread.

use std::collections::HashMap;
use std::io;
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use rtrb::{Consumer, Producer, RingBuffer};
use tickwood::{Change, NodeId, Status};

use crate::{Error, Transition, lock};

/// How long a transition may wait in the queue, and so the most that `kill -9` can lose.
const WRITE_PERIOD: Duration = Duration::from_millis(20);
const BATCH_LEN: usize = 8192;
/// How long the tick thread sleeps at a time, when it waits for the writer.
const PAUSE: Duration = Duration::from_micros(200);

/// Where a pipe ends. Its methods run on the writer thread, and may block.
pub(crate) trait Sink {
    /// Stores a batch, which may be empty, so that it outlives the process.
    fn write(&mut self, batch: &[Transition]) -> io::Result<()>;

    fn finish(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// What became of the transitions given to a logger.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct LogReport {
    /// How many were written.
    pub written: u64,
    /// How many were lost, to a full queue or to `error`.
    pub dropped: u64,
    /// The error that stopped the writing, such as a full disk.
    pub error: Option<String>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct QueueOptions {
    pub(crate) capacity: usize,
    pub(crate) wait_when_full: bool,
}

impl Default for QueueOptions {
    fn default() -> Self {
        Self { capacity: 1 << 18, wait_when_full: false }
    }
}

/// The time of the next `len` changes in the queue.
#[derive(Clone, Copy)]
struct Stamp {
    time: Duration,
    len: usize,
}

/// The tick thread's end. Dropping it writes everything that is queued and joins the writer.
pub(crate) struct Pipe {
    // Fields drop in this order: the writer stops once the queue is abandoned.
    queue: Producer<Change>,
    /// It is as long as the queue, and its items leave before theirs, so it is never full.
    stamps: Producer<Stamp>,
    writer: Writer,
    wait_when_full: bool,
    backlog: Backlog,
}

impl Pipe {
    /// `open` runs on the writer thread. `name` is how warnings refer to the log.
    pub(crate) fn start<S: Sink>(
        name: String,
        options: QueueOptions,
        open: impl FnOnce() -> io::Result<S> + Send + 'static,
    ) -> Result<Self, Error> {
        let (queue, consumer) = RingBuffer::new(options.capacity);
        let (stamps, their_stamps) = RingBuffer::new(options.capacity);
        let report = Arc::new(Mutex::new(LogReport::default()));
        let drain =
            Drain { name, queue: consumer, stamps: their_stamps, report: Arc::clone(&report) };
        let thread = thread::Builder::new().name("tickwood-log".to_owned());
        let thread = thread.spawn(move || drain.run(open())).map_err(Error::Thread)?;
        Ok(Self {
            queue,
            stamps,
            writer: Writer { thread: Some(thread), report },
            wait_when_full: options.wait_when_full,
            backlog: Backlog::default(),
        })
    }

    pub(crate) fn report(&self) -> Arc<Mutex<LogReport>> {
        Arc::clone(&self.writer.report)
    }

    /// While the queue has room this is one copy. The writer leaves out what was SKIPPED.
    pub(crate) fn push(&mut self, time: Duration, changes: &[Change]) {
        if changes.is_empty() || self.try_push(time, changes) {
            return;
        }
        for &change in changes.iter().filter(|change| change.to != Status::Skipped) {
            if self.wait_when_full {
                self.push_waiting(time, change);
            } else {
                self.push_or_merge(time, change);
            }
        }
    }

    fn try_push(&mut self, time: Duration, changes: &[Change]) -> bool {
        self.backlog.latest.is_empty()
            && self.queue.push_entire_slice(changes).is_ok()
            && self.stamps.push(Stamp { time, len: changes.len() }).is_ok()
    }

    fn push_or_merge(&mut self, time: Duration, change: Change) {
        if !self.try_push(time, &[change]) {
            self.backlog.merge(time, change);
        }
    }

    /// Returns once the writer has taken all that is queued.
    pub(crate) fn wait_until_empty(&mut self) {
        while self.queue.slots() < self.queue.buffer().capacity() && !self.queue.is_abandoned() {
            self.writer.wake();
            thread::sleep(PAUSE);
        }
    }

    /// Call after each tick.
    pub(crate) fn catch_up(&mut self) {
        let (free, capacity) = (self.queue.slots(), self.queue.buffer().capacity());
        if free < capacity / 2 {
            self.writer.wake();
        }
        if !self.backlog.latest.is_empty() && free >= self.backlog.latest.len().min(capacity) {
            self.flush_backlog(Self::push_or_merge);
        }
    }

    fn flush_backlog(&mut self, push: fn(&mut Self, Duration, Change)) {
        let Backlog { latest, merged, .. } = std::mem::take(&mut self.backlog);
        lock(&self.writer.report).dropped += merged - latest.len() as u64;
        let mut kept: Vec<_> = latest.into_values().collect();
        kept.sort_unstable_by_key(|&(order, ..)| order);
        kept.into_iter().for_each(|(_, time, change)| push(self, time, change));
    }

    #[cold]
    fn push_waiting(&mut self, time: Duration, change: Change) {
        while !self.try_push(time, &[change]) && !self.queue.is_abandoned() {
            self.writer.wake();
            thread::sleep(PAUSE);
        }
    }
}

impl Drop for Pipe {
    fn drop(&mut self) {
        self.flush_backlog(Self::push_waiting);
    }
}

/// Each node's latest transition since the queue filled up. Writing these later means that a log
/// with a gap still leaves every node in its true status.
#[derive(Default)]
struct Backlog {
    latest: HashMap<NodeId, (u64, Duration, Change)>,
    merged: u64,
}

impl Backlog {
    #[cold]
    fn merge(&mut self, time: Duration, change: Change) {
        self.merged += 1;
        let kept = self.latest.entry(change.node).or_insert((0, time, change));
        (kept.0, kept.1, kept.2.to) = (self.merged, time, change.to);
    }
}

struct Writer {
    thread: Option<JoinHandle<()>>,
    report: Arc<Mutex<LogReport>>,
}

impl Writer {
    fn wake(&self) {
        self.thread.iter().for_each(|thread| thread.thread().unpark());
    }
}

impl Drop for Writer {
    fn drop(&mut self) {
        self.wake();
        if self.thread.take().is_some_and(|thread| thread.join().is_err()) {
            lock(&self.report).error = Some("the writer panicked".to_owned());
        }
    }
}

/// The writer thread's end.
struct Drain {
    name: String,
    queue: Consumer<Change>,
    stamps: Consumer<Stamp>,
    report: Arc<Mutex<LogReport>>,
}

impl Drain {
    fn run(mut self, sink: io::Result<impl Sink>) {
        let mut sink = sink.map_err(|error| self.fail(&error)).ok();
        let mut batch = Vec::new();
        let mut warned = false;
        loop {
            // Read before draining: whatever was pushed before the pipe closed is then seen.
            let closing = self.queue.is_abandoned();
            std::sync::atomic::fence(std::sync::atomic::Ordering::Acquire);
            self.take(&mut batch);
            if let Some(Err(error)) = sink.as_mut().map(|sink| sink.write(&batch)) {
                self.fail(&error);
                sink = None;
            }
            let dropped = self.count(batch.len() as u64, sink.is_some());
            if dropped > 0 && sink.is_some() && !closing && !std::mem::replace(&mut warned, true) {
                log::warn!("{}: writing cannot keep up; dropping transitions", self.name);
            }
            match (batch.len() >= BATCH_LEN, closing) {
                (true, _) => {}
                (false, false) => thread::park_timeout(WRITE_PERIOD),
                (false, true) => break,
            }
        }
        if let Some(Err(error)) = sink.as_mut().map(Sink::finish) {
            self.fail(&error);
        }
        let LogReport { written, dropped, .. } = *lock(&self.report);
        if dropped > 0 {
            log::warn!(
                "{}: {dropped} of {} transitions were dropped",
                self.name,
                written + dropped
            );
        }
    }

    /// Takes all that is queued, or at least `BATCH_LEN` transitions.
    fn take(&mut self, batch: &mut Vec<Transition>) {
        batch.clear();
        while batch.len() < BATCH_LEN
            && let Ok(Stamp { time, len }) = self.stamps.pop()
        {
            let changes = self.queue.read_chunk(len).into_iter().flatten();
            batch.extend(changes.filter_map(|change| Transition::of(time, change)));
        }
    }

    /// Returns how many have been dropped so far.
    fn count(&self, transitions: u64, written: bool) -> u64 {
        let report = &mut *lock(&self.report);
        *(if written { &mut report.written } else { &mut report.dropped }) += transitions;
        report.dropped
    }

    fn fail(&self, error: &io::Error) {
        log::warn!("{}: {error}; the tree carries on without this log", self.name);
        lock(&self.report).error = Some(error.to_string());
    }
}
