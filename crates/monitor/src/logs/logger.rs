//! Chooses a log's destination, and joins it to a tree.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;
use std::{fmt, io};

use tickwood::{ObserverId, Tree};

use super::btlog::BtlogSink;
use super::text::TextSink;
use super::trace::TraceSink;
use crate::pipe::{Pipe, QueueOptions, Sink};
use crate::tap::Tap;
use crate::{Error, LogReport, Outline, Transition, lock, unix_time};

const EXTENSIONS: &str = cfg_select! {
    feature = "sqlite" => ".btlog, .db3, .json or .txt",
    _ => ".btlog, .json or .txt",
};

type Callback = Box<dyn FnMut(&Outline, &[Transition]) -> io::Result<()> + Send>;

/// A log of every transition, written on a thread of its own.
///
/// ```
/// use tickwood::Registry;
/// use tickwood_monitor::{LogFile, Logger};
///
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("run.btlog");
/// let xml = r#"<root BTCPP_format="4"><BehaviorTree><AlwaysSuccess/></BehaviorTree></root>"#;
/// let mut tree = Registry::new().load_text(xml)?.instantiate();
/// let log = Logger::file(&path)?.attach(&mut tree)?;
/// tree.tick()?;
/// assert_eq!(log.detach(&mut tree).dropped, 0);
/// assert_eq!(LogFile::read(&path)?.transitions.len(), 2);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[must_use = "nothing is logged until it is attached"]
pub struct Logger {
    name: String,
    destination: Destination,
    queue: QueueOptions,
    origin: Option<Duration>,
}

enum Destination {
    Console,
    File { path: PathBuf, format: Format, replace: bool },
    Custom(Callback),
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Format {
    Btlog,
    #[cfg(feature = "sqlite")]
    Sqlite,
    Trace,
    Text,
}

impl Logger {
    /// Prints a line per transition on standard output.
    pub fn console() -> Self {
        Self::new("standard output".to_owned(), Destination::Console)
    }

    /// Writes the format that the extension names: `.btlog`, `.db3` or `.btdb`, `.json`, and
    /// `.txt` or `.log`. The file is created, or replaced, by [`attach`](Self::attach).
    pub fn file(path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::for_file(path.as_ref(), true)
    }

    /// Like [`file`](Self::file), but attaching fails if the file exists.
    pub fn new_file(path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::for_file(path.as_ref(), false)
    }

    /// Hands transitions to `write`, in batches and on the log's thread, where it may block. An
    /// error ends the log, with a warning under `name`.
    pub fn custom(
        name: &str,
        write: impl FnMut(&Outline, &[Transition]) -> io::Result<()> + Send + 'static,
    ) -> Self {
        Self::new(name.to_owned(), Destination::Custom(Box::new(write)))
    }

    fn new(name: String, destination: Destination) -> Self {
        Self { name, destination, queue: QueueOptions::default(), origin: None }
    }

    fn for_file(path: &Path, replace: bool) -> Result<Self, Error> {
        let path = path.to_owned();
        let format = match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("btlog") => Format::Btlog,
            #[cfg(feature = "sqlite")]
            Some("db3" | "btdb") => Format::Sqlite,
            Some("json") => Format::Trace,
            Some("txt" | "log") => Format::Text,
            _ => return Err(Error::UnknownFormat { path, expected: EXTENSIONS }),
        };
        Ok(Self::new(path.display().to_string(), Destination::File { path, format, replace }))
    }

    /// How many transitions may wait to be written, from 1 to 2^26; by default 262,144.
    pub fn capacity(mut self, transitions: usize) -> Self {
        self.queue.capacity = transitions.clamp(1, 1 << 26);
        self
    }

    /// Makes the tree wait, instead of dropping transitions, when the queue is full. That suits
    /// a virtual clock, and no robot.
    pub fn wait_when_full(mut self, wait: bool) -> Self {
        self.queue.wait_when_full = wait;
        self
    }

    /// Makes its times count from `origin` on the tree's clock, so that they agree with those of
    /// other monitors. By default they count from [`attach`](Self::attach).
    pub fn count_from(mut self, origin: Duration) -> Self {
        self.origin = Some(origin);
        self
    }

    /// Starts the log. It begins with the nodes that are not IDLE.
    pub fn attach(self, tree: &mut Tree) -> Result<AttachedLog, Error> {
        let now = tree.clock().now();
        let origin = self.origin.unwrap_or(now);
        let started = unix_time().saturating_sub(now.saturating_sub(origin));
        let pipe = self.open(Outline::from(tree.blueprint()), started)?;
        let report = pipe.report();
        let tap = Tap::new(tree, pipe, origin);
        Ok(AttachedLog { observer: tree.observe(tap), report })
    }

    fn open(self, outline: Outline, started: Duration) -> Result<Pipe, Error> {
        let Self { name, destination, queue, .. } = self;
        let (path, format, replace) = match destination {
            Destination::File { path, format, replace } => (path, format, replace),
            Destination::Console => {
                return Pipe::start(name, queue, || Ok(TextSink::new(io::stdout(), outline)));
            }
            Destination::Custom(write) => {
                return Pipe::start(name, queue, || Ok(CustomSink { outline, write }));
            }
        };
        if format == Format::Btlog {
            outline.require_16_bit_uids("a .btlog")?;
        }
        let file = if replace { File::create(&path) } else { File::create_new(&path) };
        let file = file.map_err(|cause| Error::File { path: path.clone(), cause })?;
        match format {
            Format::Btlog => {
                Pipe::start(name, queue, move || BtlogSink::new(file, &outline, started))
            }
            #[cfg(feature = "sqlite")]
            Format::Sqlite => {
                // Closing it later would release the locks that SQLite takes on the same file.
                drop(file);
                Pipe::start(name, queue, move || {
                    super::sqlite::SqliteSink::new(&path, &outline, started)
                })
            }
            Format::Trace => Pipe::start(name, queue, || TraceSink::new(file, outline)),
            Format::Text => Pipe::start(name, queue, || Ok(TextSink::new(file, outline))),
        }
    }
}

impl fmt::Debug for Logger {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Logger({})", self.name)
    }
}

struct CustomSink {
    outline: Outline,
    write: Callback,
}

impl Sink for CustomSink {
    fn write(&mut self, batch: &[Transition]) -> io::Result<()> {
        if batch.is_empty() { Ok(()) } else { (self.write)(&self.outline, batch) }
    }
}

/// Names a log that a tree is writing. Dropping this changes nothing: the tree owns the log.
#[derive(Debug)]
pub struct AttachedLog {
    observer: ObserverId<Tap>,
    report: Arc<Mutex<LogReport>>,
}

impl AttachedLog {
    /// The counts so far. They are final once the tree has been dropped.
    pub fn report(&self) -> LogReport {
        lock(&self.report).clone()
    }

    /// Waits until the log's thread has taken every transition that is queued.
    pub fn wait_for_writer(&self, tree: &mut Tree) {
        if let Some(tap) = tree.observer_mut(self.observer) {
            tap.pipe.wait_until_empty();
        }
    }

    /// Writes what is queued and closes the log. Halt the tree first to have the halt in it.
    pub fn detach(self, tree: &mut Tree) -> LogReport {
        drop(tree.remove_observer(self.observer));
        self.report()
    }
}
