//! `--watch`: noticing that files have changed, and letting their tree take over a running one.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::{Duration, SystemTime};

use anyhow::Context;
use tickwood::{Edit, Reload, Reloaded, Tree};
use tickwood_replay::Reloading;
use tickwood_server::Loaded;

use crate::{OrExit, Result, Stop, console};

const POLL: Duration = Duration::from_millis(100);
/// Files that do not load are read again after so many polls: what they lack may be a new file.
const RETRY_POLLS: u32 = 10;

/// Some files, and what is made of them.
pub(crate) trait Source: Send + 'static {
    fn files(&self) -> Vec<PathBuf>;

    /// Reads the files again, and gives the findings of an edit that does not load.
    fn refresh(&mut self) -> Result<()>;
}

/// Refreshes a [`Source`] on a thread of its own, until it is dropped.
pub(crate) struct FileWatch {
    _alive: Sender<()>,
}

impl FileWatch {
    /// The source was last read no earlier than `since`.
    pub(crate) fn start(mut source: impl Source, since: SystemTime) -> Result<Self> {
        let stamps = |files: &[PathBuf]| -> Vec<_> {
            let stamp =
                |file: &PathBuf| file.metadata().and_then(|it| Ok((it.modified()?, it.len()))).ok();
            files.iter().map(stamp).collect()
        };
        let (_alive, dropped) = mpsc::channel();
        let watch = move || {
            let mut files = source.files();
            let mut seen = stamps(&files);
            let mut is_due = seen.iter().flatten().any(|(modified, _)| *modified > since);
            let (mut fault, mut polls) = (None, 0_u32);
            while dropped.recv_timeout(POLL) == Err(RecvTimeoutError::Timeout) {
                polls = polls.wrapping_add(1);
                let now = stamps(&files);
                // An editor may still be writing, so the files must rest for one poll.
                if now != seen {
                    (seen, is_due) = (now, true);
                } else if std::mem::take(&mut is_due)
                    || fault.is_some() && polls.is_multiple_of(RETRY_POLLS)
                {
                    let failure = source.refresh().err();
                    let before =
                        std::mem::replace(&mut fault, failure.as_ref().map(ToString::to_string));
                    if let Some(failure) = failure.filter(|_| fault != before) {
                        crate::process::report(failure);
                        console::note("the edit does not load, so nothing has changed");
                    }
                    if files != source.files() {
                        files = source.files();
                        seen = stamps(&files);
                    }
                }
            }
        };
        let spawned = thread::Builder::new().name("watch".into()).spawn(watch);
        spawned.context("cannot watch the files").or_error().map(|_| Self { _alive })
    }
}

type Latest = Box<dyn Fn(&Tree) -> Option<Arc<Loaded>> + Send>;
type Prepared = (tickwood::Result<Edit>, Option<Reloading>);

/// Keeps one running tree up to date. Only the taking over happens on the tick thread.
pub(crate) struct Editor {
    latest: Latest,
    /// The version that was last taken in hand.
    known: Option<Arc<Loaded>>,
    recording: Option<Reloading>,
    preparing: Option<JoinHandle<Prepared>>,
    ready: Option<(Edit, Option<Reloading>)>,
    /// The threads that close the old trees' logs.
    closing: Vec<JoinHandle<()>>,
}

impl Editor {
    /// For the tree of `running`. `latest` gives the newest version that loads.
    pub(crate) fn new(
        running: &Arc<Loaded>,
        recording: Option<Reloading>,
        latest: impl Fn(&Tree) -> Option<Arc<Loaded>> + Send + 'static,
    ) -> Self {
        let (latest, known) = (Box::new(latest), Some(running.clone()));
        Self { latest, known, recording, preparing: None, ready: None, closing: Vec::new() }
    }

    /// Call it before each tick. After an edit has taken over, `renew` attaches the monitors anew.
    pub(crate) fn apply(
        &mut self,
        tree: &mut Tree,
        stop: &Stop,
        renew: impl FnOnce(&mut Tree, &mut Reloaded),
    ) -> tickwood::Result<()> {
        if tree.is_cleaning_up() || stop.is_requested() {
            return Ok(());
        }
        match self.preparing.take_if(|thread| thread.is_finished()).map(JoinHandle::join) {
            Some(Ok((Ok(edit), recording))) => self.ready = Some((edit, recording)),
            Some(Ok((Err(error), _))) => refuse(&error),
            Some(Err(_)) => refuse(&tickwood::Error::other("a node panicked while it was built")),
            None => {}
        }
        if let Some((edit, recording)) = self.ready.take() {
            let was_offered = edit.was_offered();
            let reload = match &recording {
                Some(recording) => recording.reload(tree, edit)?,
                None => tree.reload(edit)?,
            };
            match reload {
                Reload::Done(mut reloaded) => {
                    let (kept, halted) =
                        (console::listed(reloaded.kept()), console::listed(reloaded.halted()));
                    let id = tree.blueprint().tree_id();
                    console::note(format_args!("reloaded `{id}`: kept {kept}; halted {halted}"));
                    stop.watch(tree);
                    renew(tree, &mut reloaded);
                    self.closing.retain(|thread| !thread.is_finished());
                    self.closing.extend(thread::Builder::new().spawn(|| drop(reloaded)));
                }
                Reload::Waiting(edit) => {
                    if !was_offered {
                        console::note("the edit removes a `Finally`, and waits for its clean-up");
                    }
                    self.ready = Some((edit, recording));
                }
                Reload::Outdated => self.known = None,
                Reload::Refused(error) => refuse(&error),
            }
        }
        self.prepare(tree);
        Ok(())
    }

    fn prepare(&mut self, tree: &Tree) {
        let is_news =
            |it: &Arc<Loaded>| self.known.as_ref().is_none_or(|known| !Arc::ptr_eq(known, it));
        let Some(loaded) = (self.latest)(tree).filter(is_news).filter(|_| self.preparing.is_none())
        else {
            return;
        };
        let (reloader, mut recording) = (tree.reloader(), self.recording.clone());
        let old = self.known.replace(loaded.clone());
        let prepare = move || {
            drop(old);
            let edit = match &mut recording {
                Some(recording) => {
                    recording.prepare(&reloader, &loaded.document, &loaded.blueprint)
                }
                None => reloader.prepare(&loaded.blueprint),
            };
            (edit, recording)
        };
        let spawned = thread::Builder::new().name("edit".into()).spawn(prepare);
        self.preparing = spawned.map_err(|cause| refuse(&cause.into())).ok();
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        self.closing.drain(..).for_each(|thread| drop(thread.join()));
    }
}

fn refuse(error: &tickwood::Error) {
    console::report([&error.to_diagnostic()]);
    console::note("the edit cannot take over, so nothing has changed");
}
