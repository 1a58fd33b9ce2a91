//! What a viewer shows now: written by its source, read by its web server.

use std::sync::Arc;
use std::time::{Duration, Instant};

use serde::Serialize;

use super::history::History;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Mode {
    /// There is no tree yet, or its publisher cannot be reached.
    #[default]
    Waiting,
    Live,
    Ended,
    Replay,
}

#[derive(Debug, Default)]
pub(super) struct ViewerState {
    /// Changes whenever the page must load the tree again.
    pub(super) generation: u32,
    pub(super) title: String,
    pub(super) mode: Mode,
    pub(super) history: Option<History>,
    pub(super) paths: Arc<Vec<Vec<[f64; 2]>>>,
    /// The time on the watched tree's clock at which the history starts.
    pub(super) origin: Duration,
    /// When a page last fetched a frame, and the mode that it saw.
    pub(super) last_seen: Option<(Instant, Mode)>,
}

impl ViewerState {
    /// Replaces the tree, and returns its generation.
    pub(super) fn show(&mut self, title: String, mode: Mode, history: History) -> u32 {
        // Random, so that a page left open notices a new process on the same port.
        self.generation = fastrand::u32(1..);
        (self.title, self.mode, self.history) = (title, mode, Some(history));
        self.generation
    }

    /// `None` once another tree is shown.
    pub(super) fn history_of(&mut self, generation: u32) -> Option<&mut History> {
        self.history.as_mut().filter(|_| self.generation == generation)
    }

    pub(super) fn set_mode(&mut self, generation: u32, mode: Mode) {
        if self.generation == generation {
            self.mode = mode;
        }
    }
}
