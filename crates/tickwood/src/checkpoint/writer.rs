//! The thread that writes the newest capture. One that a slow disk leaves no time for is dropped.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    io, mem,
    path::{Path, PathBuf},
    sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError},
    thread,
    time::Duration,
};

use super::{
    capture::Capture,
    entries::{CopiedEntry, Stored, StoredEntry},
    file::{Checkpoint, StoredNode, shape},
};
use crate::{EntryId, Handle, NodeId, PortValue, ScopeId, Status, identity::Labels, state::Reader};

/// The least time between two writes for a change of place, which spares flash memory.
const SHORTEST_GAP: Duration = Duration::from_millis(50);
/// The time after which other changes are written.
const LONGEST_GAP: Duration = Duration::from_secs(1);
/// How long the tick thread waits for the disk, where it has to.
const PATIENCE: Duration = Duration::from_secs(20);

/// How soon a delivery is to be written.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Haste {
    #[default]
    Later,
    Soon,
    AtOnce,
    /// At once, and the tree is then woken.
    Awaited,
}

pub(super) struct Delivery {
    pub(super) capture: Capture,
    /// After a halt, the nodes for which it counts, with all below them.
    pub(super) only: Option<Vec<NodeId>>,
    pub(super) entries: Vec<(EntryId, CopiedEntry)>,
}

/// The newest state, or what has changed of it.
#[derive(Default)]
struct Run {
    whole: Option<Capture>,
    since_halt: Option<(Capture, Vec<NodeId>)>,
    entries: BTreeMap<EntryId, CopiedEntry>,
}

#[derive(Default)]
struct Mail {
    news: Run,
    haste: Haste,
    delivered: u64,
    /// The last delivery that is on the disk, and the last that was tried.
    saved: u64,
    tried: u64,
    failure: Option<io::Error>,
    is_closed: bool,
}

#[derive(Default)]
struct Shared {
    mail: Mutex<Mail>,
    changed: Condvar,
}

impl Shared {
    fn mail(&self) -> MutexGuard<'_, Mail> {
        self.mail.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn wait(&self, timeout: Duration, is_due: impl Fn(&Mail) -> bool) -> MutexGuard<'_, Mail> {
        let waited = self.changed.wait_timeout_while(self.mail(), timeout, |mail| !is_due(mail));
        waited.unwrap_or_else(PoisonError::into_inner).0
    }
}

/// The tick thread's end.
pub(super) struct Outbox(Arc<Shared>);

impl Outbox {
    pub(super) fn start(file: &Path, handle: Handle) -> io::Result<Self> {
        let (shared, file) = (Arc::<Shared>::default(), file.to_owned());
        let (run, written, lost, labels) = Default::default();
        let writer =
            Writer { shared: Arc::clone(&shared), file, handle, run, written, lost, labels };
        thread::Builder::new().name("checkpoints".into()).spawn(|| writer.work())?;
        Ok(Self(shared))
    }

    /// Gives its number.
    pub(super) fn deliver(
        &self,
        Delivery { capture, only, entries }: Delivery,
        haste: Haste,
    ) -> u64 {
        let mut mail = self.0.mail();
        match only {
            Some(only) => mail.news.since_halt = Some((capture, only)),
            None => (mail.news.whole, mail.news.since_halt) = (Some(capture), None),
        }
        mail.news.entries.extend(entries);
        mail.delivered += 1;
        if haste > mail.haste {
            mail.haste = haste;
            self.0.changed.notify_all();
        }
        mail.delivered
    }

    pub(super) fn has_saved(&self, number: u64) -> bool {
        self.0.mail().saved >= number
    }

    pub(super) fn wait_for(&self, number: u64) -> io::Result<()> {
        let mail = self.0.wait(PATIENCE, |mail| mail.tried >= number);
        match &mail.failure {
            _ if mail.saved >= number => Ok(()),
            Some(cause) => Err(io::Error::new(cause.kind(), cause.to_string())),
            None => Err(io::Error::other(format!("the disk has not taken it within {PATIENCE:?}"))),
        }
    }

    pub(super) fn close(&mut self) -> io::Result<()> {
        let mut mail = self.0.mail();
        if mem::replace(&mut mail.is_closed, true) {
            return Ok(());
        }
        // An empty delivery, so that a write that has failed is tried once more.
        mail.delivered += 1;
        let last = mail.delivered;
        drop(mail);
        self.0.changed.notify_all();
        self.wait_for(last)
    }
}

impl Drop for Outbox {
    fn drop(&mut self) {
        // The writer has logged its error.
        let _ = self.close();
    }
}

struct Writer {
    shared: Arc<Shared>,
    file: PathBuf,
    handle: Handle,
    run: Run,
    written: Option<Checkpoint>,
    /// The entries that were named for a value that cannot be stored.
    lost: BTreeSet<EntryId>,
    /// Those of the tree in `written`.
    labels: Option<Labels>,
}

impl Writer {
    fn work(mut self) {
        loop {
            drop(self.shared.wait(SHORTEST_GAP, |it| it.is_closed || it.haste >= Haste::AtOnce));
            let mut mail =
                self.shared.wait(LONGEST_GAP, |it| it.is_closed || it.haste >= Haste::Soon);
            let (news, haste) = (mem::take(&mut mail.news), mem::take(&mut mail.haste));
            let (number, is_last, is_saved) =
                (mail.delivered, mail.is_closed, mail.saved == mail.delivered);
            drop(mail);
            let result = if is_saved { Ok(()) } else { self.write(news) };
            let mut mail = self.shared.mail();
            // The caller reports the failure of the first.
            let is_news = mail.failure.is_none() && mail.saved > 0;
            (mail.tried, mail.saved) = (number, if result.is_ok() { number } else { mail.saved });
            let warning = result.as_ref().err().filter(|_| is_news).map(io::Error::to_string);
            mail.failure = result.err();
            drop(mail);
            self.shared.changed.notify_all();
            if let Some(cause) = warning {
                log::warn!("the checkpoint {} is falling behind: {cause}", self.file.display());
            }
            if haste == Haste::Awaited {
                self.handle.wake();
            }
            if is_last {
                return;
            }
        }
    }

    fn write(&mut self, news: Run) -> io::Result<()> {
        if let Some(whole) = news.whole {
            let is_same_tree =
                |old: &Capture| Arc::ptr_eq(&old.blueprint.loaded, &whole.blueprint.loaded);
            if !self.run.whole.as_ref().is_some_and(is_same_tree) {
                (self.labels, self.written) = (None, None);
            }
            (self.run.whole, self.run.since_halt) = (Some(whole), None);
        }
        self.run.since_halt = news.since_halt.or(self.run.since_halt.take());
        self.run.entries.extend(news.entries);
        let Some(checkpoint) = self.checkpoint() else { return Ok(()) };
        if self.written.as_ref() != Some(&checkpoint) {
            checkpoint.write(&self.file)?;
            self.written = Some(checkpoint);
        }
        Ok(())
    }

    fn checkpoint(&mut self) -> Option<Checkpoint> {
        let Run { whole, since_halt, entries } = &self.run;
        let whole = whole.as_ref()?;
        let blueprint = &whole.blueprint;
        let labels = self.labels.get_or_insert_with(|| Labels::of(blueprint));
        // An edit may have taken over between the last tick and the halt.
        let since_halt = since_halt.as_ref();
        let newest = since_halt.map_or(whole, |(capture, _)| capture);
        let since_halt =
            since_halt.filter(|_| Arc::ptr_eq(&newest.blueprint.loaded, &blueprint.loaded));
        let nodes = blueprint.nodes().filter_map(|node| {
            let halted = since_halt.and_then(|(capture, only)| {
                let outermost = only
                    .iter()
                    .filter(|&&it| blueprint.structure.info(it).contains(node.uid))
                    .min()?;
                Some((capture, *outermost))
            });
            let mut stored = halted.map_or(whole, |(capture, _)| capture).node(node.uid.index());
            if halted.is_some_and(|(_, outermost)| outermost == node.uid) {
                stored.status = whole.marks[stored.index].status;
            }
            (!stored.is_blank()).then(|| StoredNode { path: labels.path(node), ..stored })
        });
        let scopes: HashMap<_, _> = blueprint.scopes().zip(0..).collect();
        let entries = entries.iter().filter_map(|(&id, entry)| {
            let scope = scopes.get(&entry.scope).copied();
            let is_ours = scope.is_some() || entry.scope == ScopeId::ROOT;
            let stored = is_ours.then(|| StoredEntry::of(entry, scope, blueprint))?;
            if let Some(Stored::Lost(what)) = &stored.value
                && self.lost.insert(id)
            {
                let key = &stored.key;
                log::warn!("the entry `{key}` holds {what}, which a checkpoint cannot store");
            }
            Some(stored)
        });
        Some(Checkpoint {
            tree: blueprint.tree_id().to_owned(),
            ending: whole.ending,
            is_finished: whole.is_finished,
            goals: newest.goals.clone(),
            host_state: newest.host_state.clone(),
            nodes: nodes.collect(),
            entries: entries.collect(),
            shape: self
                .written
                .as_ref()
                .map_or_else(|| shape(blueprint, labels), |it| it.shape.clone()),
        })
    }
}

impl Capture {
    fn node(&self, index: usize) -> StoredNode {
        let mark = self.marks[index];
        let starts = index.checked_sub(1).map_or([0; 4], |before| self.marks[before].ends);
        let part = |list: usize| starts[list] as usize..mark.ends[list] as usize;
        let mut numbers = Reader::of(&self.listed.bytes[part(0)], &[], &[], &[]);
        let fields = std::iter::from_fn(|| (!numbers.bytes.is_empty()).then(|| numbers.number()));
        StoredNode {
            path: String::new(),
            index,
            status: mark.status,
            restarts: mark.is_unknown && mark.status == Status::Running,
            fields: fields.collect(),
            values: self.listed.objects[part(1)].iter().map(PortValue::to_json).collect(),
            timers: self.listed.timers[part(2)]
                .iter()
                .map(|it| it.saturating_sub(self.now))
                .collect(),
            seen: self.listed.watches[part(3)].iter().map(|(_, seen)| *seen).collect(),
        }
    }
}

impl StoredNode {
    /// Whether it is what a reader makes of nothing.
    fn is_blank(&self) -> bool {
        let are_zero = self.fields.iter().all(|&it| it == 0) && self.seen.iter().all(|&it| it == 0);
        self.status == Status::Idle && are_zero && self.values.is_empty()
    }
}
