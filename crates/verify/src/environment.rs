//! All that lies outside the tree: what each leaf may return and write, and what others may write.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::{HashMap, HashSet};
use tickwood::{
    Binding, Blackboard, Blueprint, Diagnostic, Direction, EntryId, Json, NodeInfo, NodeKind,
    ScopeId, Status,
    mock::{Mock, Step},
    xml::Span,
};

use crate::{
    Options,
    subject::{is_leaf, refusal},
    usage::Usage,
};

/// The most that one tick of one leaf may choose from.
const MAX_STEPS: usize = 4096;

/// What a stand-in may do.
#[derive(Clone, Debug)]
pub(crate) struct Repertoire {
    pub(crate) steps: Vec<Step>,
    /// Input ports whose entries the tree writes somewhere, but perhaps too late.
    pub(crate) needs: Vec<(String, EntryId)>,
}

/// An entry that is written from outside.
pub(crate) struct Input {
    pub(crate) key: String,
    pub(crate) entry: EntryId,
    pub(crate) values: Vec<Json>,
}

pub(crate) struct Environment {
    /// By [`tickwood::NodeId::index`]; `None` for a node that runs as it is.
    pub(crate) repertoires: Vec<Option<Repertoire>>,
    pub(crate) inputs: Vec<Input>,
    /// Entries of which only the presence matters. Leaves write 0 to them.
    pub(crate) tokens: HashSet<EntryId>,
    /// The keys for whose values nothing but a guess was tried.
    pub(crate) guessed: Vec<String>,
    pub(crate) assumptions: Vec<String>,
}

/// A port of a stand-in that is bound to an entry.
struct Link<'a> {
    port: &'a str,
    entry: EntryId,
    /// `None` without a model.
    direction: Option<Direction>,
    is_bool: bool,
}

/// `original` is the node as it was before a mock took its place, and with it the ports' directions.
fn links<'a>(node: NodeInfo<'a>, original: NodeInfo<'a>) -> impl Iterator<Item = Link<'a>> {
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

fn listed<T: ToString>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

pub(crate) fn unknown_key(key: &str, blackboard: &Blackboard) -> Diagnostic {
    let keys = blackboard
        .entries()
        .filter(|entry| entry.scope() == ScopeId::ROOT)
        .map(|entry| entry.key());
    refusal(format!("nothing in the main tree uses an entry `{key}`")).suggesting(key, keys)
}

fn check_values(
    key: &str,
    entry: EntryId,
    values: &[Json],
    blackboard: &Blackboard,
) -> Result<(), Diagnostic> {
    if values.is_empty() {
        return Err(refusal(format!("`{key}` needs at least one value")));
    }
    let mut trial = blackboard.clone();
    values
        .iter()
        .try_for_each(|value| trial.set_json(entry, value))
        .map_err(|why| refusal(why.to_string()))
}

/// Decides what leaves write.
struct Planner<'a> {
    blackboard: &'a Blackboard,
    usage: Usage,
    declared: HashMap<EntryId, &'a [Json]>,
    /// Entries that get a value by some known means.
    provided: HashSet<EntryId>,
    /// Entries that a leaf reads through a port of its model.
    needed: HashSet<EntryId>,
    tokens: HashSet<EntryId>,
    guessed: BTreeSet<String>,
    assumptions: BTreeSet<String>,
}

impl Planner<'_> {
    /// The values that a leaf writes through `link` when it succeeds.
    fn values(&mut self, node: NodeInfo<'_>, link: &Link<'_>) -> Vec<Json> {
        let key = self.blackboard.entry(link.entry).map_or("", |entry| entry.key());
        let is_decisive = self.usage.reads_any || self.usage.decisive.contains(&link.entry);
        let is_noticed = self.usage.noticed.contains(&link.entry);
        let values = match (link.direction, self.declared.get(&link.entry)) {
            (Some(Direction::Input), _) => return Vec::new(),
            (_, Some(values)) => values.to_vec(),
            (None, _) if self.provided.contains(&link.entry) => {
                if is_decisive || is_noticed {
                    self.assumptions
                        .insert(format!("`{}`, which has no model, only reads `{key}`", node.id()));
                }
                return Vec::new();
            }
            _ if is_decisive && link.is_bool => vec![false.into(), true.into()],
            _ if is_decisive => {
                self.guessed.insert(key.to_owned());
                vec![0.into(), 1.into()]
            }
            _ if is_noticed || link.direction.is_some() && self.needed.contains(&link.entry) => {
                self.tokens.insert(link.entry);
                return vec![0.into()];
            }
            _ => return Vec::new(),
        };
        self.assumptions.insert(format!(
            "when `{}` succeeds, it sets `{key}` to one of {}",
            node.id(),
            listed(&values)
        ));
        values
    }

    fn repertoire(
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
            if steps.len() * values.len() > MAX_STEPS {
                let message =
                    format!("`{}` has more than {MAX_STEPS} combinations of outputs", node.id());
                return Err(refusal(message).at(node.span()));
            }
            let with_each_value = |step: Step| match step.status {
                Status::Success if !values.is_empty() => {
                    let writing = |value: &Json| {
                        let mut step = step.clone();
                        step.outputs.insert(link.port.to_owned(), value.clone());
                        step
                    };
                    values.iter().map(writing).collect()
                }
                _ => vec![step],
            };
            steps = steps.into_iter().flat_map(with_each_value).collect();
        }
        let needs = links(node, original).filter(|link| {
            link.direction == Some(Direction::Input) && self.provided.contains(&link.entry)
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

impl Environment {
    pub(crate) fn new(
        blueprint: &Blueprint,
        originals: &HashMap<&Span, NodeInfo<'_>>,
        options: &Options,
    ) -> Result<Self, Diagnostic> {
        let blackboard = blueprint.blackboard();
        let inputs = inputs(blackboard, options)?;
        let outward = || {
            let leaves = blueprint.nodes().filter(|&node| is_leaf(node) && !node.is_pure());
            leaves.map(|node| (node, originals.get(node.span()).copied().unwrap_or(node)))
        };
        let all_links = || outward().flat_map(|(node, original)| links(node, original));

        let mut declared = HashMap::default();
        for (key, values) in &options.outputs {
            let named = |entry| blackboard.entry(entry).is_some_and(|entry| entry.key() == key);
            let mut writers = all_links()
                .filter(|link| link.direction != Some(Direction::Input) && named(link.entry))
                .peekable();
            if writers.peek().is_none() {
                return Err(refusal(format!("no leaf has an output port for an entry `{key}`")));
            }
            for link in writers {
                if declared.insert(link.entry, values.as_slice()).is_none() {
                    check_values(key, link.entry, values, blackboard)?;
                }
            }
        }
        let usage = Usage::of(blueprint, options);
        let initial =
            options.initial.iter().filter_map(|(key, _)| blackboard.find(ScopeId::ROOT, key));
        let filled = blackboard.entries().filter(|entry| entry.value().is_some()).chain(initial);
        let outputs =
            all_links().filter(|link| link.direction.is_some_and(|way| way != Direction::Input));
        let mut provided = usage.written.clone();
        provided.extend(filled.map(|entry| entry.id()).chain(outputs.map(|link| link.entry)));
        provided.extend(inputs.iter().map(|input| input.entry));
        let needed = all_links()
            .filter(|link| link.direction == Some(Direction::Input))
            .map(|link| link.entry)
            .collect();
        let (tokens, guessed, assumptions) = Default::default();
        let mut planner =
            Planner { blackboard, usage, declared, provided, needed, tokens, guessed, assumptions };

        let mut repertoires = vec![None; blueprint.nodes().len()];
        let mut by_results = BTreeMap::<String, BTreeSet<&str>>::new();
        for (node, original) in outward() {
            let results = match options.mocks.of(node) {
                Some(mock) if !mock.is_plain() && !mock.from.is_empty() => {
                    return Err(refusal(format!(
                        "the mock of `{}` has `from` with a script or a delay",
                        node.name()
                    )));
                }
                Some(mock) if !mock.is_plain() => "act as their mocks say".to_owned(),
                mock => {
                    let repertoire = planner.repertoire(node, original, mock)?;
                    let statuses: BTreeSet<_> =
                        repertoire.steps.iter().map(|step| step.status).collect();
                    repertoires[node.uid().index()] = Some(repertoire);
                    let outputs = if mock.is_some() { ", with their mocks' outputs" } else { "" };
                    format!("return any of {} on each tick{outputs}", listed(statuses))
                }
            };
            by_results.entry(results).or_default().insert(node.id());
        }
        let leaves = by_results
            .into_iter()
            .map(|(results, ids)| format!("these leaves {results}: {}", listed(ids)));
        let outside = inputs.iter().map(|input| {
            format!(
                "before any tick, `{}` may be set to one of {}",
                input.key,
                listed(&input.values)
            )
        });
        let initial =
            options.initial.iter().map(|(key, value)| format!("`{key}` starts as {value}"));
        let mut assumptions: Vec<_> =
            leaves.chain(planner.assumptions).chain(initial).chain(outside).collect();
        assumptions.push("nothing else writes an entry that the tree's own nodes read".into());
        let (tokens, guessed) = (planner.tokens, planner.guessed.into_iter().collect());
        Ok(Self { repertoires, inputs, tokens, guessed, assumptions })
    }
}

fn inputs(blackboard: &Blackboard, options: &Options) -> Result<Vec<Input>, Diagnostic> {
    let input = |(key, values): &(String, Vec<Json>)| {
        let entry =
            blackboard.find(ScopeId::ROOT, key).ok_or_else(|| unknown_key(key, blackboard))?.id();
        check_values(key, entry, values, blackboard)?;
        Ok(Input { key: key.clone(), entry, values: values.clone() })
    };
    options.inputs.iter().map(input).collect()
}
