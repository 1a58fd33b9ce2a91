//! The events of one run, up to a limit.

use std::collections::VecDeque;
use std::sync::Arc;

use serde::Serialize;
use tickwood::{Change, Status};

use super::causes::Causes;
use super::collector::{Batch, Mark};
use super::event::{Event, RUNNING, What, Written};
use super::reasons::Reasons;
use crate::Outline;

/// How much memory the past texts of one blackboard entry may take.
const ENTRY_BYTES: usize = 1 << 20;
/// How much memory reasons may take for each event of the limit, and at least.
const REASON_BYTES_PER_EVENT: usize = 4;
const MIN_REASON_BYTES: usize = 1 << 20;

#[derive(Clone, Debug, Serialize)]
pub(crate) struct EntryName {
    entry: u32,
    scope: usize,
    key: String,
}

/// A *position* counts the events that have happened, the forgotten ones included.
#[derive(Debug)]
pub(crate) struct History {
    pub(crate) outline: Arc<Outline>,
    /// The latest time that is known.
    pub(crate) now: u64,
    pub(crate) events: VecDeque<Event>,
    /// The position of the first of `events`.
    pub(crate) first: u64,
    pub(crate) entry_names: Vec<EntryName>,
    /// The position of the event that tells how the run ended, unless it has gone on since.
    pub(crate) ending: Option<u64>,
    pub(super) causes: Causes,
    limit: usize,
    /// Each node's code before `first`.
    first_codes: Vec<u8>,
    entries: Vec<EntryPast>,
    reasons: Reasons,
}

#[derive(Debug, Default)]
struct EntryPast {
    /// The last write before the first event.
    first: Option<Event>,
    /// The position and size of each text that is remembered.
    texts: VecDeque<(u64, usize)>,
    bytes: usize,
}

impl History {
    /// Keeps the last `limit` events.
    pub(crate) fn new(outline: Outline, limit: usize) -> Self {
        Self {
            now: 0,
            events: VecDeque::new(),
            first: 0,
            entry_names: Vec::new(),
            ending: None,
            causes: Causes::new(&outline),
            limit,
            first_codes: vec![0; outline.nodes.len()],
            entries: Vec::new(),
            reasons: Reasons::new(
                limit.saturating_mul(REASON_BYTES_PER_EVENT).max(MIN_REASON_BYTES),
            ),
            outline: Arc::new(outline),
        }
    }

    /// The memory of its events and their reasons, counted in events.
    pub(crate) fn weight(&self) -> usize {
        self.events.len() + self.reasons.bytes / size_of::<Event>()
    }

    /// The position of the next event.
    pub(crate) fn end(&self) -> u64 {
        self.first + self.events.len() as u64
    }

    pub(super) fn get(&self, position: u64) -> Option<&Event> {
        self.events.get(usize::try_from(position.checked_sub(self.first)?).ok()?)
    }

    /// Events that stand for the forgotten ones: each node's status and each entry's value.
    pub(crate) fn prologue(&self) -> Vec<Event> {
        let time = self.events.front().map_or(0, |event| event.time);
        let codes = (0..).zip(&self.first_codes).filter(|&(_, &code)| code != 0);
        let statuses =
            codes.map(|(node, &code)| Event { time, node, what: What::Status { code, cause: 0 } });
        self.entries.iter().filter_map(|entry| entry.first.clone()).chain(statuses).collect()
    }

    /// The last write of `entry` before `position`.
    pub(super) fn last_write(&self, entry: u32, position: u64) -> Option<&Event> {
        let earlier = self.events.range(..position.saturating_sub(self.first) as usize);
        let remembered = earlier.rev().find(|event| event.entry() == Some(entry));
        remembered.or_else(|| self.entries.get(entry as usize)?.first.as_ref())
    }

    /// The position at which the run of `node` that leads to `position` began, unless it is forgotten.
    pub(super) fn start_of(&self, node: u32, position: u64) -> Option<u64> {
        let code = |event: &Event| match event.what {
            What::Status { code, .. } if event.node == node => Some(code),
            _ => None,
        };
        let before = |end| (self.first..end).rev().filter_map(|at| Some((at, self.get(at)?)));
        let seen = match before(position).find_map(|(at, event)| Some((at, code(event)?))) {
            Some((at, RUNNING)) => at,
            None if self.first_codes[node as usize] == RUNNING => return None,
            _ => position,
        };
        // A status is known only once the node returns, after what it and its children have done.
        let is_own = |event: &Event| self.contains(node, event.node) && code(event).is_none();
        Some(before(seen).take_while(|(_, event)| is_own(event)).last().map_or(seen, |(at, _)| at))
    }

    /// Empties `batch`.
    pub(crate) fn absorb(&mut self, batch: &mut Batch) {
        let mut done = 0;
        for (before, mark) in batch.marks.drain(..) {
            self.record_changes(&batch.changes[std::mem::replace(&mut done, before)..before]);
            self.record(mark);
        }
        self.record_changes(&batch.changes[done..]);
        batch.clear();
    }

    fn record_changes(&mut self, changes: &[Change]) {
        for &Change { node, from, to, .. } in changes {
            self.record_change(node.index() as u32, from, to);
        }
    }

    pub(crate) fn record(&mut self, mark: Mark) {
        match mark {
            // A wall clock can step back, and seeking needs order.
            Mark::Time(time) => self.now = self.now.max(time),
            Mark::Found(node, status) => self.record_change(node, Status::Idle, status),
            Mark::Reason(node, text) => self.causes.give_reason(node, text),
            Mark::Guard(node, guard) => self.causes.give_guard(node, guard),
            Mark::Halting(node) => self.causes.begin_halt(node),
            Mark::HaltingAll => self.causes.begin_halt_of_all(),
            Mark::Rest => self.causes.rest(),
            Mark::Error(node, text) => self.record_error(node, text),
            Mark::Entry { entry, scope, key } => {
                self.entry_names.push(EntryName { entry, scope, key });
            }
            Mark::Write { writer, entry, value } => self.record_write(writer, entry, value),
        }
    }

    pub(crate) fn remark(&mut self, text: impl Into<String>) {
        self.push(super::UNKNOWN, What::Remark(Arc::new(text.into())));
    }

    fn record_write(&mut self, writer: u32, entry: u32, value: Written) {
        let (what, position) = (value.into_event(entry), self.end());
        if self.entries.len() <= entry as usize {
            self.entries.resize_with(entry as usize + 1, EntryPast::default);
        }
        if let What::Json { text: Some(text), .. } = &what {
            let past = &mut self.entries[entry as usize];
            let size = 64 + text.len();
            past.texts.push_back((position, size));
            past.bytes += size;
            while let Some((oldest, size)) = past.texts.pop_front_if(|_| past.bytes > ENTRY_BYTES) {
                past.bytes -= size;
                let event =
                    oldest.checked_sub(self.first).and_then(|at| self.events.get_mut(at as usize));
                if let Some(Event { what: What::Json { text, .. }, .. }) = event {
                    *text = None;
                }
            }
        }
        self.push(writer, what);
    }

    #[inline]
    pub(super) fn push(&mut self, node: u32, what: What) {
        if self.events.len() == self.limit
            && let Some(oldest) = self.events.pop_front()
        {
            self.first += 1;
            match (&oldest.what, oldest.entry()) {
                (&What::Status { code, .. }, _) => self.first_codes[oldest.node as usize] = code,
                (What::Reason(text), _) => self.reasons.release(text),
                (_, Some(entry)) => self.entries[entry as usize].first = Some(oldest),
                _ => {}
            }
        }
        if let What::Reason(text) = &what {
            self.reasons.admit(text, &mut self.events, self.first);
        }
        self.events.push_back(Event { time: self.now, node, what });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn history(limit: usize) -> History {
        let xml = r#"<root><BehaviorTree ID="M">
            <Sequence _uid="1"><A _uid="2"/><B _uid="3"/></Sequence></BehaviorTree></root>"#;
        History::new(Outline::from_xml(xml).unwrap(), limit)
    }

    fn write(history: &mut History, entry: u32, value: Written) {
        history.record(Mark::Write { writer: 1, entry, value });
    }

    #[test]
    fn the_prologue_stands_for_what_is_forgotten() {
        let mut history = history(10);
        history.record_change(2, Status::Idle, Status::Running);
        write(&mut history, 0, Written::Number(7.0));
        (0..25).for_each(|n| write(&mut history, 1, Written::Number(n.into())));
        assert_eq!((history.first, history.events.len()), (17, 10));
        let prologue: Vec<_> =
            history.prologue().into_iter().map(|it| (it.node, it.what)).collect();
        let expected = [
            (1, What::Number { entry: 0, value: 7.0 }),
            (1, What::Number { entry: 1, value: 14.0 }),
            (2, What::Status { code: 1, cause: 0 }),
        ];
        assert_eq!(prologue, expected);
    }

    /// Fails 3000 times, `repeats` times in each way, and counts the texts and their uses.
    fn remembered_reasons(limit: usize, repeats: usize) -> (usize, usize) {
        let mut history = history(limit);
        for turn in 0..3000 {
            history.record(Mark::Reason(1, format!("{:02000}", turn / repeats)));
            history.record_change(1, Status::Idle, Status::Failure);
            history.record_change(1, Status::Failure, Status::Idle);
        }
        let reasons = history.events.iter().filter_map(|event| match &event.what {
            What::Reason(text) if text.len() == 2000 => Some(text),
            _ => None,
        });
        let mut reasons: Vec<_> = reasons.collect();
        assert_eq!(reasons.last().unwrap().parse(), Ok(2999 / repeats));
        let uses = reasons.len();
        reasons.dedup();
        let bytes = reasons.iter().map(|text| 96 + text.capacity()).sum::<usize>();
        assert_eq!(history.reasons.bytes, bytes);
        (reasons.len(), uses)
    }

    #[test]
    fn reasons_keep_to_a_budget_in_which_a_repeated_one_counts_once() {
        for repeats in [1, 2] {
            let (texts, _) = remembered_reasons(1 << 16, repeats);
            assert!((250..=500).contains(&texts), "{texts}");
        }
        assert_eq!(remembered_reasons(1 << 16, 3000), (1, 3000));
        assert_eq!(remembered_reasons(30, 1), (10, 10));
        assert_eq!(remembered_reasons(usize::MAX, 1), (3000, 3000));
    }

    #[test]
    fn an_old_text_is_forgotten_but_its_write_is_not() {
        let mut history = history(usize::MAX);
        (0..1000).for_each(|_| write(&mut history, 0, Written::Json("x".repeat(1984))));
        let is_kept = |event: &&Event| matches!(event.what, What::Json { text: Some(_), .. });
        assert_eq!(history.events.iter().rev().take_while(is_kept).count(), 512);
        assert_eq!(history.last_write(0, 1).unwrap().what, What::Json { entry: 0, text: None });
    }
}
