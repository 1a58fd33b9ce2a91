//! What a viewer shows: written by its sources, read by its web server.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Mutex, Weak};
use std::time::{Duration, Instant};

use serde::Serialize;

use super::debugger::Debugger;
use super::live::{Inbox, Link};
use crate::story::{History, Source};

/// How many events a live viewer remembers of a run, and of all earlier runs: 64 MiB of each.
/// A run's failure reasons take up to 8 MiB more.
pub(super) const LIVE_EVENTS: usize = 1 << 21;
const RUNS: usize = 32;
const POSES: usize = 1 << 19;
const PAGES: usize = 256;
/// A page that has not asked for this long was closed. An open one asks twice a second.
const PAGE_SILENCE: Duration = Duration::from_secs(5);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Mode {
    Live,
    /// The tree may have gone on, but its statuses no longer arrive.
    Stale,
    Ended,
    Replay,
}

/// One tree, from when it was first shown.
#[derive(Debug)]
pub(super) struct Run {
    /// Random, so that a page left open notices a new process on the same port.
    pub(super) id: u32,
    pub(super) title: String,
    pub(super) mode: Mode,
    pub(super) history: History,
    /// Empty unless the tree runs here.
    pub(super) sources: Arc<Vec<Source>>,
    pub(super) has_entries: bool,
    pub(super) paths: Arc<Vec<Vec<[f64; 2]>>>,
    /// Time, and x, y and heading.
    pub(super) poses: VecDeque<(u64, [f64; 3])>,
    pub(super) forgotten_poses: u64,
    /// The time on the watched tree's clock at which the history starts.
    pub(super) origin: Duration,
    /// How the program says that it ended, where the tree cannot know.
    pub(super) verdict: Option<String>,
    /// What is missing from it.
    pub(super) warning: Option<String>,
    pub(super) inbox: Option<Arc<Mutex<Inbox>>>,
    pub(super) debugger: Option<Arc<Debugger>>,
}

impl Run {
    pub(super) fn new(title: String, mode: Mode, history: History) -> Self {
        Self {
            id: fastrand::u32(1..),
            title,
            mode,
            history,
            sources: Arc::default(),
            has_entries: true,
            paths: Arc::default(),
            poses: VecDeque::new(),
            forgotten_poses: 0,
            origin: Duration::ZERO,
            verdict: None,
            warning: None,
            inbox: None,
            debugger: None,
        }
    }

    pub(super) fn record_pose(&mut self, time: u64, pose: [f64; 3]) {
        if self.poses.back().is_some_and(|&(last_time, last)| last == pose || time < last_time) {
            return;
        }
        if self.poses.len() == POSES {
            self.poses.pop_front();
            self.forgotten_poses += 1;
        }
        self.poses.push_back((time, pose));
    }
}

#[derive(Debug, Default)]
pub(super) struct ViewerState {
    /// The oldest first.
    pub(super) runs: VecDeque<Run>,
    pub(super) paths: Arc<Vec<Vec<[f64; 2]>>>,
    /// The way from the tree that was watched last.
    pub(super) feeding: Weak<Link>,
    /// What a page must know to control a tree.
    pub(super) key: Option<String>,
    /// When each page last asked, and the cursor up to which it had everything.
    pages: HashMap<u32, (Instant, String)>,
}

impl ViewerState {
    /// Moves the pages on to `run`, and returns its ID.
    pub(super) fn show(&mut self, run: Run) -> u32 {
        let kept = |runs: &VecDeque<Run>| -> usize {
            runs.iter().map(|run| run.history.weight() + run.poses.len()).sum()
        };
        while self.runs.len() >= RUNS || self.runs.len() > 1 && kept(&self.runs) > LIVE_EVENTS {
            self.runs.pop_front();
        }
        let id = run.id;
        self.runs.push_back(Run { paths: Arc::clone(&self.paths), ..run });
        id
    }

    /// `None` once it is forgotten.
    pub(super) fn run(&mut self, id: u32) -> Option<&mut Run> {
        self.runs.iter_mut().rev().find(|run| run.id == id)
    }

    pub(super) fn note_page(&mut self, page: u32, cursor: &str) {
        self.pages.retain(|_, (asked, _)| asked.elapsed() < PAGE_SILENCE);
        if self.pages.len() < PAGES || self.pages.contains_key(&page) {
            self.pages.insert(page, (Instant::now(), cursor.to_owned()));
        }
    }

    /// The cursor of each open page.
    pub(super) fn cursors(&self) -> impl Iterator<Item = &str> {
        let open = self.pages.values().filter(|(asked, _)| asked.elapsed() < PAGE_SILENCE);
        open.map(|(_, cursor)| cursor.as_str())
    }
}
