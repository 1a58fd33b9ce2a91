//! Notes what a tree does, as cheaply as it can: this runs on the tick thread.

use std::collections::{BTreeMap, HashMap};
use std::time::Duration;

use tickwood::{
    Blackboard, Change, Entry, EntryId, ErrorKind, JournalMark, NodeInfo, Note, Observer, ScopeId,
    Status, Tree, Value,
};

use super::event::{GUARDS, OUTSIDE, TEXT_LEN, UNKNOWN, Written, shortened};
use crate::allowance::Allowance;
use crate::transition::micros;

/// While this many lists and users' types wait, no more are copied. They can be large.
const WAITING_OBJECTS: usize = 64;

/// What has happened since a history was last brought up to date.
#[derive(Debug, Default)]
pub(crate) struct Batch {
    pub(super) changes: Vec<Change>,
    /// Each with the number of changes before it.
    pub(super) marks: Vec<(usize, Mark)>,
    objects: usize,
}

/// Anything but a change of status. Nodes are indices.
#[derive(Debug)]
pub(crate) enum Mark {
    Time(u64),
    /// The node had this status when the story began.
    Found(u32, Status),
    Reason(u32, String),
    Guard(u32, u8),
    Halting(u32),
    HaltingAll,
    /// A tick, or a halt of the whole tree, is over.
    Rest,
    Error(u32, String),
    Entry {
        entry: u32,
        scope: usize,
        key: String,
    },
    Write {
        writer: u32,
        entry: u32,
        value: Written,
    },
}

impl Batch {
    pub(crate) fn len(&self) -> usize {
        self.changes.len() + self.marks.len()
    }

    /// Does the slow part of recording it, which needs no history and so no lock.
    pub(crate) fn spell(&mut self) {
        for (_, mark) in &mut self.marks {
            if let Mark::Write { value, .. } = mark {
                value.spell();
            }
        }
    }

    pub(super) fn clear(&mut self) {
        self.changes.clear();
        self.marks.clear();
        self.objects = 0;
    }

    fn mark(&mut self, mark: Mark) {
        self.marks.push((self.changes.len(), mark));
    }
}

#[derive(Debug)]
pub(crate) struct Collector {
    pub(crate) batch: Batch,
    /// The time on the tree's clock from which the story counts.
    origin: Duration,
    now: Duration,
    /// The place of each of the tree's scopes. A shared blackboard has others too.
    scopes: HashMap<ScopeId, usize>,
    seen: JournalMark,
    is_named: Vec<bool>,
    /// `None` if lists and users' types are never copied.
    allowance: Option<Allowance>,
    /// The entries whose latest values are still to be copied, with their writers.
    owed: BTreeMap<EntryId, u32>,
}

impl Collector {
    pub(crate) fn new(tree: &mut Tree, origin: Duration, copies_objects: bool) -> Self {
        tree.blackboard_mut().keep_journal();
        let mut collector = Self {
            batch: Batch::default(),
            origin,
            now: origin,
            scopes: tree.blueprint().scopes().zip(0..).collect(),
            seen: JournalMark::default(),
            is_named: Vec::new(),
            allowance: copies_objects.then(Allowance::default),
            owed: BTreeMap::new(),
        };
        let found = (0..).zip(tree.statuses()).filter(|&(_, status)| status != Status::Idle);
        found.for_each(|(node, status)| collector.batch.mark(Mark::Found(node, status)));
        // Nodes of a tree that is under way may have written its entries.
        let writer = if collector.batch.len() == 0 { OUTSIDE } else { UNKNOWN };
        let blackboard = tree.blackboard();
        let _ = blackboard.written_since(&mut collector.seen);
        let subtrees = tree.blueprint().nodes().filter_map(|it| Some((it.inner_scope()?, it)));
        let subtrees: HashMap<_, _> = subtrees.collect();
        for entry in blackboard.entries().filter(|entry| entry.value().is_some()) {
            // A subtree's literal attributes are written when the tree is made.
            let gives =
                |node: &&NodeInfo| node.attributes().iter().any(|it| it.name == entry.key());
            let giver = subtrees.get(&entry.scope()).filter(|_| writer == OUTSIDE).filter(gives);
            collector.copy(giver.map_or(writer, |node| node.uid().index() as u32), entry, true);
        }
        collector
    }

    pub(crate) fn note_writes(&mut self, writer: u32, blackboard: &Blackboard) {
        for entry in blackboard.written_since(&mut self.seen) {
            self.copy(writer, entry, false);
        }
    }

    /// Copies the values that were passed over, if there is time for it now or if `urgent`.
    pub(crate) fn catch_up(&mut self, blackboard: &Blackboard, urgent: bool) {
        while !self.owed.is_empty()
            && (urgent || self.may_copy_object())
            && let Some((entry, writer)) = self.owed.pop_first()
        {
            blackboard.entry(entry).into_iter().for_each(|entry| self.copy(writer, entry, true));
        }
    }

    fn may_copy_object(&self) -> bool {
        self.batch.objects < WAITING_OBJECTS
            && self.allowance.as_ref().is_some_and(Allowance::has_time)
    }

    fn copy(&mut self, writer: u32, entry: Entry, urgent: bool) {
        let index = entry.id().index();
        if !self.is_named.get(index).is_some_and(|&is_named| is_named) {
            let (scope, key) = match self.scopes.get(&entry.scope()) {
                Some(&scope) => (scope, entry.key().to_owned()),
                None if entry.scope() == ScopeId::ROOT => (0, format!("@{}", entry.key())),
                None => return,
            };
            self.is_named.resize(self.is_named.len().max(index + 1), false);
            self.is_named[index] = true;
            self.batch.mark(Mark::Entry { entry: index as u32, scope, key });
        }
        self.owed.remove(&entry.id());
        let value = match entry.value() {
            None => Written::Unset,
            Some(Value::Text(text)) => {
                Written::Value(Value::Text(text[..text.floor_char_boundary(TEXT_LEN + 4)].into()))
            }
            Some(object @ Value::Object(_)) => {
                let may_copy = urgent || self.may_copy_object();
                match &mut self.allowance {
                    None => Written::NotCopied,
                    Some(allowance) if may_copy => {
                        self.batch.objects += 1;
                        Written::Value(allowance.spend(|| object.clone()))
                    }
                    Some(_) => {
                        self.owed.insert(entry.id(), writer);
                        Written::NotCopied
                    }
                }
            }
            Some(plain) => Written::Value(plain.clone()),
        };
        self.batch.mark(Mark::Write { writer, entry: index as u32, value });
    }

    fn set_time(&mut self, time: Duration) {
        if std::mem::replace(&mut self.now, time) != time {
            self.batch.mark(Mark::Time(micros(time.saturating_sub(self.origin))));
        }
    }

    fn note_error(&mut self, error: &tickwood::Error) {
        if !matches!(error.kind(), ErrorKind::Interrupted | ErrorKind::Paused) {
            let node = error.node().map_or(0, |node| node.index() as u32);
            self.batch.mark(Mark::Error(node, shortened(error.kind().to_string())));
        }
    }
}

impl Observer for Collector {
    fn takes_batches(&self) -> bool {
        true
    }

    fn tick_started(&mut self, time: Duration, blackboard: &Blackboard) {
        self.set_time(time);
        self.note_writes(OUTSIDE, blackboard);
    }

    fn changes(&mut self, time: Duration, changes: &[Change]) {
        self.set_time(time);
        self.batch.changes.extend_from_slice(changes);
    }

    fn note(&mut self, node: NodeInfo<'_>, note: Note<'_>) {
        let node = node.uid().index() as u32;
        match note {
            Note::Reason(text) => self.batch.mark(Mark::Reason(node, shortened(text.to_string()))),
            Note::Guard(name) => {
                let guard = (0..).zip(GUARDS).find(|&(_, known)| known == name);
                guard.into_iter().for_each(|(guard, _)| self.batch.mark(Mark::Guard(node, guard)));
            }
            Note::Halting => self.batch.mark(Mark::Halting(node)),
            Note::Error(error) => self.note_error(error),
            _ => {}
        }
    }

    fn written(&mut self, writer: Option<NodeInfo<'_>>, blackboard: &Blackboard) {
        self.note_writes(writer.map_or(OUTSIDE, |node| node.uid().index() as u32), blackboard);
    }

    fn tick_ended(&mut self, result: Result<Status, &tickwood::Error>, blackboard: &Blackboard) {
        self.note_writes(UNKNOWN, blackboard);
        match result {
            Ok(_) => self.batch.mark(Mark::Rest),
            Err(error) => self.note_error(error),
        }
        self.catch_up(blackboard, !matches!(result, Ok(Status::Running)));
    }

    fn halt_started(&mut self, blackboard: &Blackboard) {
        self.note_writes(OUTSIDE, blackboard);
        self.batch.mark(Mark::HaltingAll);
    }

    fn halted(&mut self, time: Duration, blackboard: &Blackboard) {
        self.set_time(time);
        self.note_writes(UNKNOWN, blackboard);
        self.batch.mark(Mark::Rest);
        self.catch_up(blackboard, true);
    }
}
