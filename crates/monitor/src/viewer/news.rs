//! What a page does not have yet. A page keeps all that it gets, so it outlives the process.
//!
//! `web/api.js` describes the same fields.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use serde::{Serialize, Serializer};
use serde_json::{Value, json};
use tickwood_xml::PortModel;

use super::state::{Mode, Run, ViewerState};
use crate::story::{Event, Source};
use crate::{Outline, OutlineNode, lock};

/// The most of each that one reply holds, which bounds the time for which the state is locked.
const EVENTS: usize = 1 << 16;
const POSES: usize = 1 << 14;

/// How much of which run a page has. To the page it is just a text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Cursor {
    run: u64,
    event: u64,
    entry: u64,
    pose: u64,
    /// A hash of the state that it has.
    state: u64,
}

impl Cursor {
    fn parse(text: &str) -> Option<Self> {
        let mut numbers = text.split('.').map(str::parse);
        let mut next = || numbers.next()?.ok();
        Some(Self { run: next()?, event: next()?, entry: next()?, pose: next()?, state: next()? })
    }

    fn spell(self) -> String {
        let Self { run, event, entry, pose, state } = self;
        format!("{run}.{event}.{entry}.{pose}.{state}")
    }

    fn at_end(run: &Run, state: &Value) -> Self {
        let mut hasher = DefaultHasher::new();
        state.hash(&mut hasher);
        Self {
            run: run.id.into(),
            event: run.history.end(),
            entry: run.history.entry_names.len() as u64,
            pose: run.forgotten_poses + run.poses.len() as u64,
            state: hasher.finish(),
        }
    }
}

#[derive(Serialize)]
pub(super) struct News {
    /// What to ask with next.
    pub(super) cursor: String,
    run: u32,
    /// Given when the page must begin this run anew.
    opening: Option<Opening>,
    #[serde(serialize_with = "events")]
    events: Vec<Event>,
    entries: Value,
    poses: Vec<(u64, [f64; 3])>,
    state: Value,
    /// Whether more of this run is waiting.
    pub(super) more: bool,
    /// Whether no later run exists.
    latest: bool,
}

#[derive(Serialize)]
struct Opening {
    title: String,
    #[serde(serialize_with = "outline")]
    outline: Arc<Outline>,
    sources: Arc<Vec<Source>>,
    has_entries: bool,
    paths: Arc<Vec<Vec<[f64; 2]>>>,
    /// The position of the first event after the prologue.
    first: u64,
    /// How many events only stand for forgotten ones.
    prologue: usize,
}

impl News {
    /// `None` if the page has everything.
    pub(super) fn after(cursor: &str, viewer: &ViewerState) -> Option<Self> {
        let cursor = Cursor::parse(cursor).unwrap_or_default();
        let known = viewer.runs.iter().position(|run| u64::from(run.id) == cursor.run);
        let runs = viewer.runs.iter().enumerate().skip(known.unwrap_or(0));
        let mut runs = runs.map(|(index, run)| (run, index + 1 == viewer.runs.len()));
        runs.find_map(|(run, latest)| {
            let mut news = Self::of(run, cursor, latest)?;
            // An earlier tree that still runs must not keep the page from the latest one.
            if !latest && !news.more {
                let next = viewer.runs.iter().skip_while(|it| it.id != run.id).nth(1)?;
                news.cursor = Cursor { run: next.id.into(), event: !0, ..cursor }.spell();
            }
            Some(news)
        })
    }

    /// All of the latest run.
    pub(super) fn all(viewer: &ViewerState) -> Vec<Self> {
        let Some(run) = viewer.runs.back() else { return Vec::new() };
        std::iter::successors(Self::of(run, Cursor::default(), true), |news| {
            Self::of(run, Cursor::parse(&news.cursor).filter(|_| news.more)?, true)
        })
        .collect()
    }

    fn of(run: &Run, mut cursor: Cursor, latest: bool) -> Option<Self> {
        let (history, state) = (&run.history, state(run, latest));
        let end = Cursor::at_end(run, &state);
        if cursor == end {
            return None;
        }
        let (mut events, mut opening) = (Vec::new(), None);
        if cursor.run != end.run || !(history.first..=end.event).contains(&cursor.event) {
            cursor = Cursor { event: history.first, ..Cursor::default() };
            events = history.prologue();
            opening = Some(Opening {
                title: run.title.clone(),
                outline: Arc::clone(&history.outline),
                sources: Arc::clone(&run.sources),
                has_entries: run.has_entries,
                paths: Arc::clone(&run.paths),
                first: history.first,
                prologue: events.len(),
            });
        }
        let from = (cursor.event - history.first) as usize;
        let to = history.events.len().min(from + EVENTS);
        events.extend(history.events.range(from..to).cloned());
        let pose = cursor.pose.clamp(run.forgotten_poses, end.pose);
        let poses = run.poses.range((pose - run.forgotten_poses) as usize..);
        let poses: Vec<_> = poses.take(POSES).copied().collect();
        let next =
            Cursor { event: history.first + to as u64, pose: pose + poses.len() as u64, ..end };
        Some(Self {
            cursor: next.spell(),
            run: run.id,
            opening,
            events,
            entries: json!(history.entry_names[cursor.entry.min(end.entry) as usize..]),
            poses,
            state,
            more: next != end,
            latest,
        })
    }
}

fn state(run: &Run, latest: bool) -> Value {
    let control = run.debugger.as_ref().map(|debugger| debugger.describe());
    json!({
        "mode": if run.mode == Mode::Live && !latest { Mode::Stale } else { run.mode },
        // The robot brakes after the tree's last tick.
        "end": run.history.now.max(run.poses.back().map_or(0, |&(time, _)| time)),
        "ending": run.history.ending,
        "verdict": run.verdict,
        "warning": run.warning,
        "stall": run.inbox.as_ref().and_then(|inbox| lock(inbox).stall()),
        "control": control,
    })
}

fn events<S: Serializer>(events: &[Event], out: S) -> Result<S::Ok, S::Error> {
    Event::serialize_all(events, out)
}

fn outline<S: Serializer>(outline: &Outline, out: S) -> Result<S::Ok, S::Error> {
    let node = |node: &OutlineNode| {
        json!({
            "uid": node.uid, "id": node.id, "name": node.name, "path": node.path,
            "kind": node.kind.as_str(), "attributes": node.attributes,
            "parent": node.parent, "scope": node.scope,
        })
    };
    let port = |port: &PortModel| {
        json!({
            "name": port.name, "direction": port.direction.tag(), "type_name": port.type_name,
            "default": port.default, "description": port.description,
        })
    };
    let scopes = outline.scopes.iter().map(|scope| json!({"id": scope.id, "path": scope.path}));
    let models = (outline.models.iter()).map(
        |model| json!({"id": model.id, "ports": Value::from_iter(model.ports.iter().map(port))}),
    );
    out.collect_map([
        ("nodes", Value::from_iter(outline.nodes.iter().map(node))),
        ("scopes", Value::from_iter(scopes)),
        ("models", Value::from_iter(models)),
    ])
}
