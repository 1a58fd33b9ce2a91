//! What one leaf may return and write.

use std::{collections::BTreeSet, ops::Range};

use foldhash::{HashMap, HashSet};
use tickwood::{
    Binding, Blackboard, Diagnostic, Direction, EntryId, Json, NodeInfo, NodeKind, Status,
    mock::{Mock, Step},
};

use crate::{subject::refusal, usage::Usage};

/// The most that one tick of one leaf may choose from.
const MAX_STEPS: usize = 4096;

/// What a stand-in may do.
#[derive(Clone, Debug)]
pub(crate) struct Repertoire {
    pub(crate) steps: Vec<Step>,
    /// If the tick that starts the leaf has steps of its own, how many. They come first.
    pub(crate) starts: Option<usize>,
    /// Input ports whose entries the tree writes somewhere, but perhaps too late.
    pub(crate) needs: Vec<(String, EntryId)>,
}

impl Repertoire {
    /// The places of the steps from which one tick chooses.
    pub(crate) fn choices(&self, is_start: bool) -> Range<usize> {
        match self.starts {
            Some(starts) if is_start => 0..starts,
            starts => starts.unwrap_or(0)..self.steps.len(),
        }
    }
}

/// A port of a stand-in that is bound to an entry.
pub(crate) struct Link<'a> {
    port: &'a str,
    pub(crate) entry: EntryId,
    /// `None` without a model.
    pub(crate) direction: Option<Direction>,
    is_bool: bool,
    is_failure_reason: bool,
}

/// `original` is the node as it was before a mock took its place, and with it the ports' directions.
pub(crate) fn links<'a>(
    node: NodeInfo<'a>,
    original: NodeInfo<'a>,
) -> impl Iterator<Item = Link<'a>> {
    node.ports().filter_map(move |port| {
        let Binding::Entry(entry) = port.binding() else { return None };
        let real = original.ports().find(|known| known.name() == port.name()).unwrap_or(port);
        let model = real.model();
        let is_modelled = model.span.is_some()
            || model.type_name.is_some()
            || model.direction != Direction::InOut;
        let is_bool = model.type_name.as_deref() == Some("bool");
        Some(Link {
            port: port.name(),
            entry,
            direction: is_modelled.then_some(model.direction),
            is_bool,
            is_failure_reason: real.is_failure_reason(),
        })
    })
}

pub(crate) fn listed<T: ToString>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

/// Decides what leaves write.
pub(crate) struct Planner<'a> {
    pub(crate) blackboard: &'a Blackboard,
    pub(crate) usage: Usage,
    pub(crate) declared: HashMap<EntryId, &'a [Json]>,
    /// Entries that get a value by some known means.
    pub(crate) provided: HashSet<EntryId>,
    /// Entries that a leaf reads through a port of its model.
    pub(crate) needed: HashSet<EntryId>,
    pub(crate) tokens: HashSet<EntryId>,
    pub(crate) guessed: BTreeSet<String>,
    pub(crate) assumptions: BTreeSet<String>,
}

impl Planner<'_> {
    fn matters(&self, entry: EntryId) -> bool {
        let Usage { reads_any, decisive, noticed, .. } = &self.usage;
        *reads_any || decisive.contains(&entry) || noticed.contains(&entry)
    }

    /// The values that a leaf writes through `link`.
    fn values(&mut self, node: NodeInfo<'_>, link: &Link<'_>) -> Vec<Json> {
        let key = self.blackboard.entry(link.entry).map_or("", |entry| entry.key());
        let is_decisive = self.usage.reads_any || self.usage.decisive.contains(&link.entry);
        let is_noticed = self.usage.noticed.contains(&link.entry);
        let values = match (link.direction, self.declared.get(&link.entry)) {
            (Some(Direction::Input), _) => return Vec::new(),
            (_, Some(values)) => values.to_vec(),
            (None, _) if self.provided.contains(&link.entry) => {
                if self.matters(link.entry) {
                    self.assumptions.insert(format!(
                        "`{}`, which has no model, only reads `{key}` (else: --output {key}=V1,V2)",
                        node.id()
                    ));
                }
                return Vec::new();
            }
            _ if is_decisive && link.is_bool => vec![false.into(), true.into()],
            _ if is_decisive => {
                self.guessed.insert(key.to_owned());
                match self.usage.texts.get(&link.entry) {
                    Some(texts) => {
                        texts.iter().map(String::as_str).chain([""]).map(Json::from).collect()
                    }
                    None => vec![0.into(), 1.into()],
                }
            }
            _ if is_noticed || link.direction.is_some() && self.needed.contains(&link.entry) => {
                self.tokens.insert(link.entry);
                return vec![0.into()];
            }
            _ => return Vec::new(),
        };
        let (id, list) = (node.id(), listed(&values));
        self.assumptions.insert(match link.is_failure_reason {
            true => format!(
                "`{id}` empties `{key}` when it starts, and sets it to one of {list} when it fails"
            ),
            false => format!(
                "`{id}` sets `{key}` to one of {list} when it succeeds, and may on any other tick"
            ),
        });
        values
    }

    pub(crate) fn repertoire(
        &mut self,
        node: NodeInfo<'_>,
        original: NodeInfo<'_>,
        mock: Option<&Mock>,
    ) -> Result<Repertoire, Diagnostic> {
        let (mut steps, mut reasons) = (results(original, mock), Vec::new());
        for link in links(node, original) {
            let is_mocked = steps.iter().any(|step| step.outputs.contains_key(link.port));
            if is_mocked && !self.declared.contains_key(&link.entry) {
                continue;
            }
            let values = self.values(node, &link);
            if values.is_empty() {
                continue;
            }
            // Error codes are written on failure, and feedback while running.
            let on_any_tick = self.matters(link.entry);
            if steps.len() * values.len() > MAX_STEPS {
                let message =
                    format!("`{}` has more than {MAX_STEPS} combinations of outputs", node.id());
                return Err(refusal(message).at(node.span()));
            }
            if link.is_failure_reason {
                steps = steps.into_iter().flat_map(|it| with_reasons(it, &link, &values)).collect();
                reasons.push(link.port);
                continue;
            }
            let with_each_value = |step: Step| {
                let succeeds = step.status == Status::Success;
                let writing = |value: &Json| {
                    let mut step = step.clone();
                    step.outputs.insert(link.port.to_owned(), value.clone());
                    step
                };
                let written = values.iter().filter(|_| succeeds || on_any_tick).map(writing);
                (!succeeds).then(|| step.clone()).into_iter().chain(written).collect::<Vec<_>>()
            };
            steps = steps.into_iter().flat_map(with_each_value).collect();
        }
        let starts = (!reasons.is_empty()).then_some(steps.len());
        if starts.is_some() {
            let polls = steps.clone();
            for step in &mut steps {
                for &port in &reasons {
                    step.outputs.entry(port).or_insert_with(|| "".into());
                }
            }
            steps.extend(polls);
        }
        let needs = links(node, original).filter(|link| {
            let may_be_written = self.usage.writes_any || self.provided.contains(&link.entry);
            link.direction == Some(Direction::Input) && may_be_written
        });
        Ok(Repertoire {
            steps,
            starts,
            needs: needs.map(|link| (link.port.to_owned(), link.entry)).collect(),
        })
    }
}

/// `step` with each of `values` as its reason, if it fails.
fn with_reasons(step: Step, link: &Link<'_>, values: &[Json]) -> Vec<Step> {
    let giving = |value: &Json| {
        let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        let mut step = step.clone();
        step.outputs.insert(link.port.to_owned(), text.into());
        step
    };
    if step.status == Status::Failure { values.iter().map(giving).collect() } else { vec![step] }
}

/// What a leaf may return, with the outputs that its mock lists.
fn results(original: NodeInfo<'_>, mock: Option<&Mock>) -> Vec<Step> {
    let Some(mock) = mock else {
        let is_instant = original.kind() == NodeKind::Condition || original.is_synchronous();
        let statuses = [Status::Success, Status::Failure, Status::Running];
        return statuses.into_iter().take(if is_instant { 2 } else { 3 }).map(Step::from).collect();
    };
    let waits = mock.from.keys().next().is_some_and(|&first| first > 0).then_some(Status::Running);
    let timed = mock.from.values().copied().chain(waits).map(Step::from);
    let mut steps = Vec::new();
    for mut step in mock.statuses.iter().cloned().chain(timed) {
        for (port, value) in mock.outputs.iter().filter(|_| step.status == Status::Success) {
            step.outputs.entry(port).or_insert_with(|| value.clone());
        }
        if steps.len() <= MAX_STEPS && !steps.contains(&step) {
            steps.push(step);
        }
    }
    steps
}
