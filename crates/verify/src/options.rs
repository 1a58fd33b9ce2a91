//! What to check, under which assumptions, and how far.

use std::{num::NonZeroUsize, time::Duration};

use tickwood::{Json, mock::Mocks};

/// The properties, assumptions and bounds of a verification. Run-time errors are always looked for.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// The tree, if not the document's main one.
    pub tree: Option<String>,
    /// Scripts over the main tree's entries that must be true after every tick.
    pub invariants: Vec<String>,
    /// Groups of node names or IDs, of which no two may be active at once, even within a tick.
    pub exclusive: Vec<Vec<String>>,
    /// Pairs of node names or IDs: the first may start only once the second has succeeded.
    pub only_after: Vec<(String, String)>,
    /// Entries that are written before the first tick, as a person would type them.
    pub initial: Vec<(String, String)>,
    /// Entries that may be written from outside before any tick, with their possible values.
    pub inputs: Vec<(String, Vec<Json>)>,
    /// Entries that leaves write, with their possible values. A leaf does so whenever it succeeds,
    /// and may on any other tick.
    pub outputs: Vec<(String, Vec<Json>)>,
    /// A plain mock narrows a leaf to the results that it lists, in any order. One with a script or
    /// a delay runs as it is written.
    pub mocks: Mocks,
    /// Whether a finished tree starts again.
    pub restart: bool,
    /// How long after a timer's deadline the next tick comes at the latest.
    pub lateness: Duration,
    /// The bound on states.
    pub max_states: usize,
    /// The bound on the time spent.
    pub max_time: Duration,
    /// The bound on the memory that states take, in bytes.
    pub max_memory: usize,
    /// The most threads to search with: by default, one for each core. The results are the same.
    pub threads: NonZeroUsize,
}

/// A value as a person would type it, for [`Options::initial`]: a text has no quotes.
pub fn as_typed(value: &Json) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

impl Default for Options {
    fn default() -> Self {
        Self {
            tree: None,
            invariants: Vec::new(),
            exclusive: Vec::new(),
            only_after: Vec::new(),
            initial: Vec::new(),
            inputs: Vec::new(),
            outputs: Vec::new(),
            mocks: Mocks::new(),
            restart: false,
            lateness: Duration::from_millis(10),
            max_states: 1_000_000,
            max_time: Duration::from_secs(8),
            max_memory: 512 << 20,
            threads: std::thread::available_parallelism().unwrap_or(NonZeroUsize::MIN),
        }
    }
}
