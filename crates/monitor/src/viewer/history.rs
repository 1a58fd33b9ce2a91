//! Everything that the timeline can be moved to.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use serde::Serialize;
use serde_json::Value;

use crate::Outline;

/// How many status changes a live viewer remembers: 32 MiB of them.
pub(super) const LIVE_CHANGES: usize = 1 << 21;
/// How much memory the past values of one blackboard entry may take.
const ENTRY_BYTES: usize = 1 << 20;
/// A value is shown up to this many bytes.
const VALUE_LEN: usize = 2048;
const POSES: usize = 1 << 19;

/// Times are in microseconds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub(super) struct Change {
    pub(super) time: u64,
    /// An index into the outline's nodes.
    pub(super) node: u32,
    /// A display code.
    pub(super) code: u8,
}

/// A *position* counts the changes that have happened, the forgotten ones included.
#[derive(Debug)]
pub(super) struct History {
    pub(super) outline: Arc<Outline>,
    /// The latest time that is known.
    pub(super) end: u64,
    pub(super) changes: VecDeque<Change>,
    pub(super) forgotten: usize,
    /// Time, and x, y and heading.
    pub(super) poses: VecDeque<(u64, [f64; 3])>,
    limit: usize,
    statuses: Vec<u8>,
    /// The statuses before every `stride`th change, so that seeking replays few.
    keyframes: VecDeque<Vec<u8>>,
    stride: usize,
    blackboards: Vec<BTreeMap<String, Entry>>,
}

impl History {
    /// Keeps at least the last `limit` changes.
    pub(super) fn new(outline: Outline, limit: usize) -> Self {
        let statuses = vec![0; outline.nodes.len()];
        Self {
            end: 0,
            changes: VecDeque::new(),
            forgotten: 0,
            poses: VecDeque::new(),
            limit,
            keyframes: VecDeque::from([statuses.clone()]),
            stride: statuses.len().max(4096),
            statuses,
            blackboards: outline.scopes.iter().map(|_| BTreeMap::new()).collect(),
            outline: Arc::new(outline),
        }
    }

    pub(super) fn record_status(&mut self, time: u64, uid: u32, code: u8) {
        let Some(node) = self.outline.index_of(uid) else { return };
        self.end = self.end.max(time);
        if std::mem::replace(&mut self.statuses[node], code) == code {
            return;
        }
        // A wall clock can step back, and seeking needs order.
        let time = self.changes.back().map_or(time, |last| time.max(last.time));
        self.changes.push_back(Change { time, node: node as u32, code });
        if self.changes.len().is_multiple_of(self.stride) {
            self.keyframes.push_back(self.statuses.clone());
        }
        if self.changes.len() >= self.limit.saturating_add(self.stride) {
            self.changes.drain(..self.stride);
            self.keyframes.pop_front();
            self.forgotten += self.stride;
        }
    }

    pub(super) fn record_entry(
        &mut self,
        time: u64,
        scope: usize,
        key: String,
        value: Option<Value>,
    ) {
        self.end = self.end.max(time);
        self.blackboards[scope].entry(key).or_default().record(time, value);
    }

    /// Takes whole blackboards: an entry that they lack was unset.
    #[cfg(feature = "groot2")]
    pub(super) fn record_blackboards(
        &mut self,
        time: u64,
        blackboards: crate::blackboards::Blackboards,
    ) {
        self.end = self.end.max(time);
        for (entries, mut values) in self.blackboards.iter_mut().zip(blackboards) {
            for (key, entry) in &mut *entries {
                entry.record(time, values.remove(key));
            }
            for (key, value) in values {
                entries.entry(key).or_default().record(time, Some(value));
            }
        }
    }

    pub(super) fn record_pose(&mut self, time: u64, pose: [f64; 3]) {
        if self.poses.back().is_some_and(|&(last_time, last)| last == pose || time < last_time) {
            return;
        }
        if self.poses.len() == POSES {
            self.poses.pop_front();
        }
        self.poses.push_back((time, pose));
    }

    /// The earliest time that is remembered.
    pub(super) fn start(&self) -> u64 {
        self.changes.front().filter(|_| self.forgotten > 0).map_or(0, |first| first.time)
    }

    pub(super) fn last_position(&self) -> usize {
        self.forgotten + self.changes.len()
    }

    pub(super) fn position_at(&self, time: u64) -> usize {
        self.forgotten + self.changes.partition_point(|change| change.time <= time)
    }

    /// How many of `changes` lie before a position.
    pub(super) fn offset(&self, position: usize) -> usize {
        position.saturating_sub(self.forgotten).min(self.changes.len())
    }

    pub(super) fn statuses_at(&self, position: usize) -> Vec<u8> {
        let offset = self.offset(position);
        let keyframe = offset / self.stride;
        let mut statuses = self.keyframes[keyframe].clone();
        for change in self.changes.range(keyframe * self.stride..offset) {
            statuses[change.node as usize] = change.code;
        }
        statuses
    }

    /// Each key of a scope, its value as JSON text, and when it got that value.
    pub(super) fn blackboard_at(&self, scope: usize, time: u64) -> Vec<(&str, &str, u64)> {
        let entries = self.blackboards.get(scope).into_iter().flatten();
        entries
            .filter_map(|(key, Entry { past, .. })| {
                let (since, text) =
                    &past[past.partition_point(|(since, _)| *since <= time).checked_sub(1)?];
                Some((key.as_str(), text.as_deref()?, *since))
            })
            .collect()
    }
}

/// The values that one blackboard entry has had. `None` means that it was unset.
#[derive(Debug, Default)]
struct Entry {
    current: Option<Value>,
    past: VecDeque<(u64, Option<Box<str>>)>,
    bytes: usize,
}

impl Entry {
    fn record(&mut self, time: u64, value: Option<Value>) {
        if value == self.current {
            return;
        }
        let size = |text: &Option<Box<str>>| 40 + text.as_deref().map_or(0, str::len);
        let text = value.as_ref().map(shortened);
        self.current = value;
        self.bytes += size(&text);
        self.past.push_back((time, text));
        while let Some((_, oldest)) = self.past.pop_front_if(|_| self.bytes > ENTRY_BYTES) {
            self.bytes -= size(&oldest);
        }
    }
}

fn shortened(value: &Value) -> Box<str> {
    let mut text = value.to_string();
    if text.len() > VALUE_LEN {
        text.truncate(text.floor_char_boundary(VALUE_LEN));
        text.push('…');
    }
    text.into()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn history(limit: usize) -> History {
        let xml = r#"<root><BehaviorTree ID="M">
            <Sequence _uid="1"><A _uid="2"/><B _uid="3"/></Sequence></BehaviorTree></root>"#;
        History::new(Outline::from_xml(xml).unwrap(), limit)
    }

    #[test]
    fn seeking_agrees_with_replaying_after_old_changes_are_forgotten() {
        let mut random = fastrand::Rng::with_seed(5);
        let mut history = history(10_000);
        let mut expected = vec![vec![0; 3]];
        for time in 1..40_000 {
            let (node, code) = (random.usize(..3), random.u8(..4));
            let mut statuses = expected.last().unwrap().clone();
            statuses[node] = code;
            expected.push(statuses);
            history.record_status(time, node as u32 + 1, code);
        }
        assert!((10_000..15_000).contains(&history.changes.len()));
        for time in (history.start()..40_000).step_by(97) {
            assert_eq!(history.statuses_at(history.position_at(time)), expected[time as usize]);
        }
    }

    #[test]
    fn an_entry_has_the_value_of_the_time_asked_for() {
        let mut history = history(10);
        for (time, value) in [(10, Some(json!(1))), (20, Some(json!("x"))), (30, None)] {
            history.record_entry(time, 0, "a".to_owned(), value);
        }
        assert_eq!(history.blackboard_at(0, 5), []);
        assert_eq!(history.blackboard_at(0, 19), [("a", "1", 10)]);
        assert_eq!(history.blackboard_at(0, 20), [("a", "\"x\"", 20)]);
        assert_eq!(history.blackboard_at(0, 30), []);
    }
}
