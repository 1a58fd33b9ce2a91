//! Records what enters a tree from outside, and reruns the tree on it, tick for tick.
//!
//! What enters is the clock, writes between ticks, and the results and outputs of every leaf that
//! is not [pure](tickwood::Definition::pure). A [`Recorder`] saves those together with the XML. A
//! [`Replay`] feeds them to the same tree or to an edited one, and finds the first [`Divergence`].
//!
//! ```
//! use tickwood::{Document, Outcome, Registry};
//! use tickwood_replay::{Recorder, Recording, Verdict};
//!
//! # let folder = tempfile::tempdir()?;
//! # let file = folder.path().join("run.jsonl");
//! let document = Document::from_text(r#"<root><BehaviorTree><Dock/></BehaviorTree></root>"#)?;
//! let mut registry = Registry::new();
//! registry.add_fn("Dock", |()| Ok(Outcome::from(fastrand::bool())));
//! let (mut tree, recorder) = Recorder::start(&document, &registry.load(&document, None)?, &file)?;
//! tree.tick()?;
//! drop(tree);
//! recorder.finish()?;
//!
//! // `Dock` need not be registered: the recording stands in for it.
//! let mut replay = Recording::open(&file)?.replay(Registry::new())?;
//! assert!(matches!(replay.run()?, Verdict::Same(_)));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod entries;
mod error;
mod format;
mod header;
mod recorder;
mod recording;
mod replay;
mod stand_in;
mod verdict;
mod writer;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use error::Error;
pub use recorder::{Recorder, Reloading};
pub use recording::Recording;
pub use replay::Replay;
pub use verdict::{Agreement, Divergence, Verdict};

/// A panic in a leaf is part of what is recorded.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
