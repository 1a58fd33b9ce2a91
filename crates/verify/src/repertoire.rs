//! What one leaf may return and write.

use std::collections::BTreeSet;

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
    /// Input ports whose entries the tree writes somewhere, but perhaps too late.
    pub(crate) needs: Vec<(String, EntryId)>,
}

/// A port of a stand-in that is bound to an entry.
pub(crate) struct Link<'a> {
    port: &'a str,
    pub(crate) entry: EntryId,
    /// `None` without a model.
    pub(crate) direction: Option<Direction>,
    is_bool: bool,
}

/// `original` is the node as it was before a mock took its place, and with it the ports' directions.
pub(crate) fn links<'a>(
    node: NodeInfo<'a>,
    original: NodeInfo<'a>,
) -> impl Iterator<Item = Link<'a>> {
    node.ports().filter_map(move |port| {
        let Binding::Entry(entry) = port.binding() else { return None };
        let model =
            original.ports().find(|known| known.name() == port.name()).unwrap_or(port).model();
        let is_modelled = model.span.is_some()
            || model.type_name.is_some()
            || model.direction != Direction::InOut;
        let is_bool = model.type_name.as_deref() == Some("bool");
        Some(Link {
            port: port.name(),
            entry,
            direction: is_modelled.then_some(model.direction),
            is_bool,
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
        self.assumptions.insert(format!(
            "`{}` sets `{key}` to one of {} when it succeeds, and may on any other tick",
            node.id(),
            listed(&values)
        ));
        values
    }

    pub(crate) fn repertoire(
        &mut self,
        node: NodeInfo<'_>,
        original: NodeInfo<'_>,
        mock: Option<&Mock>,
    ) -> Result<Repertoire, Diagnostic> {
        let mut steps = results(original, mock);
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
        let needs = links(node, original).filter(|link| {
            let may_be_written = self.usage.writes_any || self.provided.contains(&link.entry);
            link.direction == Some(Direction::Input) && may_be_written
        });
        Ok(Repertoire {
            steps,
            needs: needs.map(|link| (link.port.to_owned(), link.entry)).collect(),
        })
    }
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
