//! One moment of a history, as the page draws it.
//!
//! The page keeps no history, so its work depends on the size of the tree alone.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::history::{Change, History};

const RECENT_CHANGES: usize = 40;
const ACTIVITY_BARS: u64 = 160;
const TRAIL_POINTS: usize = 400;

/// With neither `time` nor `position`, asks for the latest moment.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(super) struct FrameQuery {
    time: Option<u64>,
    position: Option<usize>,
    /// Moves on from there to a neighbouring change.
    step: Option<Step>,
    /// Limits `step` and the recent changes to one node.
    node: Option<u32>,
    /// The blackboards to include, separated by commas.
    scopes: String,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Step {
    Back,
    Forward,
}

#[derive(Debug, Serialize)]
pub(super) struct Frame<'a> {
    start: u64,
    end: u64,
    time: u64,
    position: usize,
    changes: usize,
    /// One hexadecimal digit per node: its display code.
    statuses: String,
    /// Latest first, each with the position just after it.
    recent: Vec<(usize, Change)>,
    /// How many changes fall in each equal part of the timeline.
    activity: Vec<usize>,
    blackboards: BTreeMap<usize, Vec<(&'a str, &'a str, u64)>>,
    /// The robot's poses so far, ending with its current one.
    trail: Vec<[f64; 3]>,
}

impl<'a> Frame<'a> {
    pub(super) fn new(history: &'a History, query: &FrameQuery) -> Self {
        let (start, end) = (history.start(), history.end);
        let (position, time) = locate(history, query);
        let earlier = history.changes.range(..history.offset(position)).enumerate().rev();
        let bar_end = |bar: u64| {
            start + (u128::from(end - start) * u128::from(bar) / u128::from(ACTIVITY_BARS)) as u64
        };
        let mut counted = history.forgotten;
        let poses = history.poses.partition_point(|&(at, _)| at <= time);
        let stride = poses.div_ceil(TRAIL_POINTS).next_power_of_two();
        let trail = (0..poses).step_by(stride).chain(poses.checked_sub(1));
        Self {
            start,
            end,
            time,
            position,
            changes: history.last_position(),
            statuses: (history.statuses_at(position).into_iter())
                .map(|code| char::from_digit(code.into(), 16).unwrap_or('0'))
                .collect(),
            recent: (earlier.filter(|(_, change)| query.includes(change)).take(RECENT_CHANGES))
                .map(|(offset, change)| (history.forgotten + offset + 1, *change))
                .collect(),
            activity: (1..=ACTIVITY_BARS)
                .map(|bar| history.position_at(bar_end(bar)))
                .map(|reached| reached - std::mem::replace(&mut counted, reached))
                .collect(),
            blackboards: (query.scopes.split(',').filter_map(|scope| scope.parse().ok()))
                .map(|scope| (scope, history.blackboard_at(scope, time)))
                .collect(),
            trail: trail.map(|index| history.poses[index].1).collect(),
        }
    }
}

impl FrameQuery {
    fn includes(&self, change: &Change) -> bool {
        self.node.is_none_or(|node| node == change.node)
    }
}

/// The position and time that a query means.
fn locate(history: &History, query: &FrameQuery) -> (usize, u64) {
    let time = query.time.unwrap_or(u64::MAX).clamp(history.start(), history.end);
    let position = query.position.unwrap_or_else(|| history.position_at(time));
    let (changes, offset) = (&history.changes, history.offset(position));
    let included = |change| query.includes(change);
    let offset = match query.step {
        None if query.position.is_none() => return (position, time),
        None => offset,
        Some(Step::Forward) => {
            changes.range(offset..).position(included).map_or(offset, |ahead| offset + ahead + 1)
        }
        Some(Step::Back) => changes
            .range(..offset.saturating_sub(1))
            .rposition(included)
            .map_or(0, |found| found + 1),
    };
    let time = offset.checked_sub(1).map_or(history.start(), |last| changes[last].time);
    (history.forgotten + offset, time)
}
