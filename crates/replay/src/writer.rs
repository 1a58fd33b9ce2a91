//! Saves frames on a thread of its own, so that a slow disk does not hold up a tick.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, SyncSender, TrySendError, sync_channel};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use serde::Serialize;

use crate::format::{Event, Frame, Header, Inputs};

/// With this many ticks unsaved, the recording ends: a gap would spoil all that follows.
const MAX_BACKLOG: usize = 16_384;
/// Closing gives up on a disk that takes no tick in so many polls, which is 5 s.
const MAX_IDLE_POLLS: u32 = 1_000;
const POLL: Duration = Duration::from_millis(5);

/// The tick thread's end of the queue.
#[derive(Default)]
pub(crate) struct Writer {
    file: PathBuf,
    /// `None` once the recording has ended.
    queue: Option<SyncSender<Frame>>,
    /// Whether a full queue holds up the tree instead of ending the recording.
    pub(crate) waits: bool,
    has_begun: bool,
    has_overflowed: bool,
    saved: Arc<AtomicU64>,
    thread: Option<JoinHandle<io::Result<()>>>,
}

impl Writer {
    pub(crate) fn start(file: &Path, header: Header) -> io::Result<Self> {
        let (queue, frames) = sync_channel(MAX_BACKLOG);
        let (target, saved) = (file.to_owned(), Arc::new(AtomicU64::new(0)));
        let count = saved.clone();
        let work = move || {
            save(&target, &header, &frames, &count).inspect_err(|cause| warn(&target, cause))
        };
        let thread = Some(thread::Builder::new().name("recorder".into()).spawn(work)?);
        Ok(Self { file: file.to_owned(), queue: Some(queue), saved, thread, ..Self::default() })
    }

    pub(crate) fn send(&mut self, frame: Frame) {
        let Some(queue) = &self.queue else { return };
        self.has_begun = true;
        let is_queued = match queue.try_send(frame) {
            Err(TrySendError::Full(frame)) if self.waits => queue.send(frame).is_ok(),
            Err(TrySendError::Full(_)) => {
                self.has_overflowed = true;
                warn(&self.file, &overflow());
                false
            }
            sent => sent.is_ok(),
        };
        self.queue.take_if(|_| !is_queued);
    }

    /// Marks the end, and waits for as long as the disk makes progress.
    pub(crate) fn close(&mut self) -> io::Result<()> {
        let Some(thread) = self.thread.take() else { return Ok(()) };
        let mut queue = self.queue.take().filter(|_| self.has_begun);
        let (mut saved, mut idle_polls) = (0, 0);
        while !thread.is_finished() {
            let end = Frame { end: true, ..Frame::default() };
            queue.take_if(|queue| !matches!(queue.try_send(end), Err(TrySendError::Full(_))));
            thread::sleep(POLL);
            let before = std::mem::replace(&mut saved, self.saved.load(Relaxed));
            idle_polls = if saved == before { idle_polls + 1 } else { 0 };
            if idle_polls == MAX_IDLE_POLLS {
                let cause = io::Error::other("the disk has taken nothing for 5 s");
                warn(&self.file, &cause);
                return Err(cause);
            }
        }
        thread.join().unwrap_or_else(|_| Err(io::Error::other("the writer panicked")))?;
        if self.has_overflowed { Err(overflow()) } else { Ok(()) }
    }
}

fn overflow() -> io::Error {
    io::Error::other(format!("the disk fell {MAX_BACKLOG} ticks behind"))
}

fn warn(file: &Path, cause: &io::Error) {
    log::warn!("recording to {} stopped: {cause}", file.display());
}

/// Writes until the sender is gone. The file is replaced only once there is a frame for it.
fn save(
    file: &Path,
    header: &Header,
    frames: &Receiver<Frame>,
    saved: &AtomicU64,
) -> io::Result<()> {
    let mut waiting = frames.iter().peekable();
    if waiting.peek().is_none() {
        return Ok(());
    }
    let mut out = BufWriter::new(File::create(file)?);
    write_line(&mut out, header)?;
    let mut packer = Packer::default();
    for first in waiting {
        for frame in std::iter::once(first).chain(frames.try_iter()) {
            write_line(&mut out, &packer.pack(frame))?;
            saved.fetch_add(1, Relaxed);
        }
        // What has reached the system survives a crash of this process.
        out.flush()?;
    }
    Ok(())
}

fn write_line(out: &mut impl Write, line: &impl Serialize) -> io::Result<()> {
    serde_json::to_writer(&mut *out, line)?;
    out.write_all(b"\n")
}

/// Leaves out what the reader knows from earlier lines.
#[derive(Default)]
struct Packer {
    previous: Frame,
    inputs: HashMap<u32, Inputs>,
}

impl Packer {
    fn pack(&mut self, mut frame: Frame) -> Frame {
        let tick = frame.tick;
        if tick.is_some() && self.previous.tick.is_some() {
            self.previous.tick = tick;
            if frame == self.previous {
                return Frame { tick, again: true, ..Frame::default() };
            }
        }
        self.previous.clone_from(&frame);
        for event in &mut frame.events {
            if let Event::Call(call) = event {
                let known = self.inputs.entry(call.node).or_default();
                call.inputs = call.inputs.take().filter(|inputs| inputs != known);
                call.inputs.iter().for_each(|inputs| known.clone_from(inputs));
            }
        }
        frame
    }
}
