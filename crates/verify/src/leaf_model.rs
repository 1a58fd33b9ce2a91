//! What one leaf may return and write.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};
use tickwood::{
    Binding, Blackboard, Diagnostic, Direction, EntryId, Json, NodeInfo, NodeKind, PortValue,
    Promise, Status,
    mock::{Mock, Step},
    xml::Attribute,
};

use crate::{
    as_typed,
    subject::{is_missing, refusal},
    usage::Usage,
};

/// The most that one tick of one leaf may choose from.
const MAX_STEPS: usize = 4096;

/// What a stand-in may do.
#[derive(Clone, Debug)]
pub(crate) struct LeafModel {
    pub(crate) steps: Vec<Step>,
    /// If the tick that starts the leaf has steps of its own, how many. They come first.
    pub(crate) starts: Option<usize>,
    /// Whether it succeeds for ever once it has.
    pub(crate) keeps_succeeding: bool,
    /// Input ports whose entries the tree writes somewhere, but perhaps too late.
    pub(crate) needs: Vec<(String, EntryId)>,
}

/// Where a leaf stands when it is ticked.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Phase {
    pub(crate) is_start: bool,
    pub(crate) must_succeed: bool,
}

impl LeafModel {
    /// The places of the steps from which one tick chooses.
    pub(crate) fn choices(&self, phase: Phase) -> impl Iterator<Item = usize> + Clone {
        let places = match self.starts {
            Some(starts) if phase.is_start => 0..starts,
            starts => starts.unwrap_or(0)..self.steps.len(),
        };
        places.filter(move |&at| !phase.must_succeed || self.steps[at].status == Status::Success)
    }
}

/// A port of a stand-in that is bound to an entry.
pub(crate) struct Link<'a> {
    pub(crate) port: &'a str,
    pub(crate) entry: EntryId,
    /// `None` without a model.
    pub(crate) direction: Option<Direction>,
    is_bool: bool,
    is_failure_reason: bool,
    /// What the leaf writes when it starts, and the tree when it starts again.
    pub(crate) cleared: Option<&'a Json>,
    /// Whether the leaf may succeed without writing it.
    is_optional: bool,
    /// The results, other than SUCCESS, with which the leaf may write it.
    also_with: &'static [Status],
    is_true_on_success: bool,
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
            cleared: real.cleared_value(),
            is_optional: model.direction == Direction::InOut || real.is_sometimes_written(),
            also_with: match () {
                () if original.promises(Promise::WritesOnlyOnSuccess) => &[],
                () if original.promises(Promise::WritesOnlyAtEnd)
                    && !real.is_sometimes_written() =>
                {
                    &[Status::Failure]
                }
                () => &[Status::Failure, Status::Running, Status::Skipped],
            },
            is_true_on_success: is_bool
                && port.name() == "success"
                && original.promises(Promise::ReportsSuccess),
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
    /// For an entry that only a port without a model can fill, the ID and name of the first such port.
    pub(crate) sources: HashMap<EntryId, (&'a str, &'a str)>,
    pub(crate) found: Found,
}

/// What the planner has had to assume.
#[derive(Default)]
pub(crate) struct Found {
    /// Entries of which only the presence matters. Leaves write 0 to them.
    pub(crate) tokens: HashSet<EntryId>,
    /// The keys for whose values nothing but a guess was tried.
    pub(crate) guessed: BTreeSet<String>,
    /// What may happen, but is not explored.
    pub(crate) unknowns: BTreeSet<String>,
    pub(crate) assumptions: BTreeSet<String>,
}

impl Planner<'_> {
    pub(crate) fn matters(&self, entry: EntryId) -> bool {
        let Usage { reads_any, decisive, noticed, .. } = &self.usage;
        *reads_any || decisive.contains(&entry) || noticed.contains(&entry)
    }

    /// The values that a leaf writes through `link`, and whether it may succeed without.
    fn values(&mut self, node: NodeInfo<'_>, link: &Link<'_>) -> Option<(Vec<Json>, bool)> {
        let (id, port) = (node.id(), link.port);
        let key = self.blackboard.entry(link.entry).map_or("", |entry| entry.key());
        let is_decisive = self.usage.reads_any || self.usage.decisive.contains(&link.entry);
        let is_noticed = self.usage.noticed.contains(&link.entry);
        // The tree needs the entry's value, so the one port that can give it is an output.
        let source = self.sources.get(&link.entry).filter(|_| is_decisive);
        let is_optional = link.is_optional && source != Some(&(id, port));
        let mut doubt = || {
            let unknown =
                format!("the port `{port}` of `{id}` has no model, and may write `{key}`");
            self.found.unknowns.insert(unknown);
        };
        let values = match (link.direction, self.declared.get(&link.entry)) {
            (Some(Direction::Input), _) => return None,
            (_, Some(values)) => {
                // Then this port, and not the first, may be the one that fills the entry.
                if source.is_some() && is_optional {
                    doubt();
                }
                values.to_vec()
            }
            (None, _) if self.provided.contains(&link.entry) => {
                if is_decisive || is_noticed {
                    doubt();
                }
                return None;
            }
            _ if is_decisive && link.is_bool => vec![false.into(), true.into()],
            _ if is_decisive => {
                self.found.guessed.insert(key.to_owned());
                match (self.usage.shapes.guesses(link.entry), self.usage.texts.get(&link.entry)) {
                    (Some(with_parts), _) => with_parts,
                    (None, Some(texts)) => {
                        texts.iter().map(String::as_str).chain([""]).map(Json::from).collect()
                    }
                    (None, None) => vec![0.into(), 1.into()],
                }
            }
            _ if is_noticed || link.direction.is_some() && self.needed.contains(&link.entry) => {
                self.found.tokens.insert(link.entry);
                return Some((vec![0.into()], is_optional));
            }
            _ => return None,
        };
        let list = listed(&values);
        self.found.assumptions.insert(match () {
            () if link.is_failure_reason => format!(
                "`{id}` empties `{key}` when it starts, and sets it to one of {list} when it fails"
            ),
            () if is_optional => format!("`{id}` may set `{key}` to one of {list} on any tick"),
            () if link.also_with.contains(&Status::Running) => format!(
                "`{id}` sets `{key}` to one of {list} when it succeeds, and may on any other tick"
            ),
            () if link.is_true_on_success => format!("`{id}` sets `{key}` to true when it succeeds, and may to one of {list} when it fails"),
            () if link.also_with.is_empty() => format!("`{id}` sets `{key}` to one of {list} when it succeeds"),
            () => format!("`{id}` sets `{key}` to one of {list} when it succeeds, and may when it fails"),
        });
        Some((values, is_optional))
    }

    /// Notes the writes of `original` that its stand-in, `node`, cannot make.
    pub(crate) fn note_hidden_writes(
        &mut self,
        node: NodeInfo<'_>,
        original: NodeInfo<'_>,
        real: &Blackboard,
    ) {
        let entries = || self.blackboard.entries().filter(|entry| self.matters(entry.id()));
        let mut keys = Vec::new();
        let shares_all =
            |it: &Attribute| it.name == "_autoremap" && bool::parse(&it.value) != Ok(false);
        let mut writes_any = is_missing(original) && original.attributes().iter().any(shares_all);
        for port in original.ports() {
            let is_linked = links(node, original).any(|link| link.port == port.name());
            match port.binding() {
                Binding::Entry(entry) if port.direction() != Direction::Input && !is_linked => {
                    keys.extend(real.entry(entry).map(|entry| entry.key().to_owned()));
                }
                Binding::Script(script) => {
                    let written = script.writes().into_iter().filter_map(|(it, _)| real.entry(it));
                    keys.extend(written.map(|entry| entry.key().to_owned()));
                }
                Binding::Indirect(_) => writes_any = true,
                _ => {}
            }
            match port.written_keys() {
                Some(named) => keys.extend(named),
                None => writes_any = true,
            }
        }
        if (writes_any || !keys.is_empty())
            && let Some(entry) =
                entries().find(|it| writes_any || keys.iter().any(|key| key == it.key()))
        {
            let unknown =
                format!("`{}` may write `{}`, which no attribute gives it", node.id(), entry.key());
            self.found.unknowns.insert(unknown);
        }
    }

    pub(crate) fn leaf_model(
        &mut self,
        node: NodeInfo<'_>,
        original: NodeInfo<'_>,
        mock: Option<&Mock>,
    ) -> Result<LeafModel, Diagnostic> {
        let (mut steps, mut cleared) = (results(original, mock), Vec::new());
        let too_many = || {
            let message =
                format!("`{}` has more than {MAX_STEPS} combinations of outputs", node.id());
            refusal(message).at(node.span())
        };
        if steps.len() > MAX_STEPS {
            return Err(too_many());
        }
        for link in links(node, original) {
            let is_mocked = steps.iter().any(|step| step.outputs.contains_key(link.port));
            if is_mocked && !self.declared.contains_key(&link.entry) {
                continue;
            }
            let Some((values, is_optional)) = self.values(node, &link) else { continue };
            // Error codes are written on failure, and feedback while running.
            let also_with = if self.matters(link.entry) { link.also_with } else { &[] };
            if steps.len() * values.len() > MAX_STEPS {
                return Err(too_many());
            }
            cleared.extend(link.cleared.map(|value| (link.port, value)));
            let with_each_value = |step: Step| {
                let writing = |value: &Json| {
                    let mut step = step.clone();
                    let value =
                        if link.is_failure_reason { as_typed(value).into() } else { value.clone() };
                    step.outputs.insert(link.port.to_owned(), value);
                    step
                };
                // What it may write, and whether it may write nothing.
                let (values, may_skip) = match step.status {
                    Status::Failure if link.is_failure_reason => (&values[..], false),
                    _ if link.is_failure_reason => (&[][..], true),
                    Status::Success if link.is_true_on_success => {
                        (&[Json::Bool(true)][..], is_optional)
                    }
                    Status::Success => (&values[..], is_optional),
                    status if also_with.contains(&status) => (&values[..], true),
                    _ => (&[][..], true),
                };
                let (written, unwritten) =
                    (values.iter().map(writing), may_skip.then(|| step.clone()));
                unwritten.into_iter().chain(written).collect::<Vec<_>>()
            };
            steps = steps.into_iter().flat_map(with_each_value).collect();
        }
        let starts = (!cleared.is_empty()).then_some(steps.len());
        if starts.is_some() {
            let polls = steps.clone();
            for step in &mut steps {
                for &(port, value) in &cleared {
                    step.outputs.entry(port).or_insert_with(|| value.clone());
                }
            }
            steps.extend(polls);
        }
        let needs = links(node, original).filter(|link| {
            let may_be_written = self.usage.writes_any || self.provided.contains(&link.entry);
            link.direction == Some(Direction::Input) && may_be_written
        });
        Ok(LeafModel {
            steps,
            starts,
            keeps_succeeding: mock.is_none() && original.promises(Promise::KeepsSucceeding),
            needs: needs.map(|link| (link.port.to_owned(), link.entry)).collect(),
        })
    }
}

/// What a leaf may return, with the outputs that its mock lists.
fn results(original: NodeInfo<'_>, mock: Option<&Mock>) -> Vec<Step> {
    let Some(mock) = mock else {
        if let Some(answers) = original.sensor_answers() {
            return answers.iter().copied().map(Step::from).collect();
        }
        let is_instant =
            original.kind() == NodeKind::Condition || original.promises(Promise::NeverRunning);
        let fails = (!original.promises(Promise::NeverFails)).then_some(Status::Failure);
        let statuses = [Some(Status::Success), fails, (!is_instant).then_some(Status::Running)];
        return statuses.into_iter().flatten().map(Step::from).collect();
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
