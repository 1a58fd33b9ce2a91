//! Output that waits for its reader on a thread of its own.
//!
//! A pager, a paused terminal or a stalled SSH session blocks whoever writes to it. That must not
//! be the thread that would stop a robot.

use std::io::{self, Write};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::{self, Sender};

/// Beyond this, messages are dropped and counted.
const MOST_BYTES: usize = 16 << 20;

type Job = Box<dyn FnOnce() + Send>;

static QUEUE: OnceLock<Sender<Job>> = OnceLock::new();
static WAITING_BYTES: AtomicUsize = AtomicUsize::new(0);
static DROPPED: AtomicUsize = AtomicUsize::new(0);

#[derive(Clone, Copy)]
pub(super) enum Stream {
    Out,
    Error,
}

/// From now on, `write` never blocks.
pub(super) fn start() -> io::Result<()> {
    let (queue, jobs) = mpsc::channel::<Job>();
    std::thread::Builder::new()
        .name("output".into())
        .spawn(|| jobs.into_iter().for_each(|job| job()))?;
    QUEUE.get_or_init(|| queue);
    Ok(())
}

pub(super) fn write(stream: Stream, text: Vec<u8>) {
    let Some(queue) = QUEUE.get() else { return stream.write(&text) };
    if WAITING_BYTES.load(Relaxed) > MOST_BYTES {
        DROPPED.fetch_add(1, Relaxed);
    } else {
        WAITING_BYTES.fetch_add(text.len(), Relaxed);
        let _ = queue.send(Box::new(move || emit(stream, &text)));
    }
}

/// Blocks until everything so far is written.
pub(super) fn flush() {
    let (mark, reached) = mpsc::channel::<()>();
    if QUEUE.get().is_some_and(|queue| queue.send(Box::new(|| drop(mark))).is_ok()) {
        let _ = reached.recv();
    }
}

fn emit(stream: Stream, text: &[u8]) {
    stream.write(text);
    let has_caught_up = WAITING_BYTES.fetch_sub(text.len(), Relaxed) == text.len();
    if has_caught_up && let count @ 1.. = DROPPED.swap(0, Relaxed) {
        let warning = format!("warning: {count} messages were dropped while nobody read\n");
        Stream::Error.write(warning.as_bytes());
    }
}

impl Stream {
    /// A stream that has gone away is no reason to stop a robot, and there is nowhere to say so.
    fn write(self, text: &[u8]) {
        let _ = match self {
            Self::Out => io::stdout().write_all(text),
            Self::Error => io::stderr().write_all(text),
        };
    }
}
