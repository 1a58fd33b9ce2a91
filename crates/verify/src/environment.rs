//! All that lies outside the tree: its leaves, and what others may write.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::{HashMap, HashSet};
use tickwood::{Blackboard, Blueprint, Diagnostic, Direction, EntryId, Json, NodeInfo, ScopeId};

use crate::{
    Options,
    leaf_model::{Found, LeafModel, Link, Planner, links, listed},
    monitor::Monitor,
    subject::{is_missing, reaches_outside, refusal},
    usage::Usage,
};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Writer {
    /// The program, before any tick. Unless the entry has a first value, before the first too.
    Outside,
    /// The tree, which clears a leaf's error when it starts again. That is not certain if the entry
    /// may have its value from elsewhere.
    Restart { is_certain: bool },
}

/// An entry that is written between ticks.
pub(crate) struct Input {
    pub(crate) key: String,
    pub(crate) entry: EntryId,
    pub(crate) values: Vec<Json>,
    pub(crate) writer: Writer,
}

pub(crate) struct Environment {
    /// By [`tickwood::NodeId::index`]; `None` for a node that runs as it is.
    pub(crate) leaf_models: Vec<Option<LeafModel>>,
    pub(crate) inputs: Vec<Input>,
    pub(crate) found: Found,
    /// The entries that the tree's logic or its leaves read, and that nothing writes.
    pub(crate) unwritten: Vec<EntryId>,
    pub(crate) assumptions: Vec<String>,
}

pub(crate) fn unknown_key(key: &str, blackboard: &Blackboard) -> Diagnostic {
    let keys = blackboard.entries().filter(|it| it.scope() == ScopeId::ROOT).map(|it| it.key());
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
    let written = values.iter().try_for_each(|value| trial.set_json(entry, value));
    written.map_err(|why| refusal(why.to_string()))
}

/// Tells one element from all others, also in another load of the same document.
fn place(node: NodeInfo<'_>) -> (&str, usize) {
    (node.span().file(), node.span().range().start)
}

impl Environment {
    /// `original` is the same tree as `blueprint`, without mocks.
    pub(crate) fn new(
        blueprint: &Blueprint,
        original: &Blueprint,
        options: &Options,
    ) -> Result<Self, Diagnostic> {
        let blackboard = blueprint.blackboard();
        let mut inputs = inputs(blackboard, options)?;
        let real_entries = original.blackboard();
        let originals: HashMap<_, _> = original
            .nodes()
            .filter(|&node| node.is_leaf())
            .map(|node| (place(node), node))
            .collect();
        let outward = || {
            let leaves = blueprint.nodes().filter(|&node| reaches_outside(node));
            leaves.map(|node| (node, originals.get(&place(node)).copied().unwrap_or(node)))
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
        let mut sources = HashMap::default();
        for (node, original) in outward() {
            for link in links(node, original) {
                if link.direction.is_none() && !provided.contains(&link.entry) {
                    sources.entry(link.entry).or_insert((node.id(), link.port));
                }
            }
        }
        let found = Found::default();
        let mut planner = Planner { blackboard, usage, declared, provided, needed, sources, found };

        let mut leaf_models = vec![None; blueprint.nodes().len()];
        let mut by_results = BTreeMap::<String, BTreeSet<&str>>::new();
        for (node, original) in outward() {
            let results = match options.mocks.of(node) {
                Some(mock) if !mock.is_plain() && !mock.from.is_empty() => {
                    let name = node.name();
                    let message =
                        format!("the mock of `{name}` has `from` with a script or a delay");
                    return Err(refusal(message));
                }
                Some(mock) if !mock.is_plain() => "leaves act as their mocks say".to_owned(),
                mock => {
                    let leaf_model = planner.leaf_model(node, original, mock)?;
                    if mock.is_none() || !is_missing(original) {
                        planner.note_hidden_writes(node, original, real_entries);
                    }
                    let hidden = hidden_nodes(original, options).filter(|_| mock.is_none());
                    planner.found.unknowns.extend(hidden);
                    let statuses: BTreeSet<_> =
                        leaf_model.steps.iter().map(|step| step.status).collect();
                    leaf_models[node.uid().index()] = Some(leaf_model);
                    let outputs = if mock.is_some() { ", with their mocks' outputs" } else { "" };
                    let what = if node.is_leaf() { "leaves return" } else { "nodes' sensors give" };
                    format!("{what} any of {} on each tick{outputs}", listed(statuses))
                }
            };
            by_results.entry(results).or_default().insert(node.id());
        }
        let leaves = by_results
            .into_iter()
            .map(|(results, ids)| format!("these {results}: {}", listed(ids)));
        let outside: Vec<_> = inputs
            .iter()
            .map(|Input { key, values, .. }| {
                let is_given = options.initial.iter().any(|(given, _)| given == key);
                let first = if is_given { "" } else { ", and is before the first" };
                format!("before any tick, `{key}` may be set to one of {}{first}", listed(values))
            })
            .collect();
        if options.restart {
            inputs.extend(clearings(&all_links().collect::<Vec<_>>(), &mut planner, options));
        }
        let initial =
            options.initial.iter().map(|(key, value)| format!("`{key}` starts as {value}"));
        let mut assumptions: Vec<_> =
            leaves.chain(planner.found.assumptions.clone()).chain(initial).chain(outside).collect();
        assumptions.push("no leaf raises an error, not even over an input without a value".into());
        assumptions.push("nothing else writes an entry that the tree's own nodes read".into());
        let leaves_write: HashSet<_> =
            all_links().filter(|link| link.direction.is_none()).map(|link| link.entry).collect();
        let unwritten = blackboard.entries().filter(|entry| {
            let id = entry.id();
            let is_written = planner.provided.contains(&id) || leaves_write.contains(&id);
            let Usage { decisive, noticed, writes_any, .. } = &planner.usage;
            // Where any entry may be written, the exploration tells which inputs lack a value.
            let is_needed = planner.needed.contains(&id) && !writes_any;
            (decisive.contains(&id) || noticed.contains(&id) || is_needed) && !is_written
        });
        let unwritten = unwritten.map(|entry| entry.id()).collect();
        Ok(Self { leaf_models, inputs, found: planner.found, unwritten, assumptions })
    }
}

/// A subtree that is not loaded may hold the nodes that a property names, unless it is one of them.
fn hidden_nodes(node: NodeInfo<'_>, options: &Options) -> Option<String> {
    let names_nodes = !options.exclusive.is_empty() || !options.only_after.is_empty();
    (is_missing(node) && names_nodes && !Monitor::watches(node, options)).then(|| {
        format!("the subtree `{}` is not loaded, and may hold the nodes that are named", node.id())
    })
}

/// The entries that a restart clears, as far as they matter.
fn clearings(links: &[Link<'_>], planner: &mut Planner<'_>, options: &Options) -> Vec<Input> {
    let (mut clearings, mut seen) = (Vec::new(), HashSet::default());
    for link in links {
        let Some((cleared, entry)) = link.cleared.zip(planner.blackboard.entry(link.entry)) else {
            continue;
        };
        let key = entry.key();
        if !planner.matters(link.entry) || !seen.insert(link.entry) {
            continue;
        }
        // A counterexample can write only the main tree's entries.
        if entry.scope() != ScopeId::ROOT {
            planner.found.unknowns.insert(format!("a restart clears a subtree's entry `{key}`"));
            continue;
        }
        let writes = |other: &Link<'_>| {
            other.entry == link.entry
                && other.cleared.is_none()
                && other.direction != Some(Direction::Input)
        };
        let text = crate::as_typed(cleared);
        let Usage { written, noticed, writes_any, .. } = &planner.usage;
        let is_certain = !(*writes_any
            || written.contains(&link.entry)
            || noticed.contains(&link.entry)
            || links.iter().any(writes)
            || options.inputs.iter().any(|(given, _)| given == key)
            || options.initial.iter().any(|(given, first)| given == key && *first != text));
        let (values, writer) = (vec![cleared.clone()], Writer::Restart { is_certain });
        clearings.push(Input { key: key.to_owned(), entry: link.entry, values, writer });
    }
    clearings
}

fn inputs(blackboard: &Blackboard, options: &Options) -> Result<Vec<Input>, Diagnostic> {
    let input = |(key, values): &(String, Vec<Json>)| {
        let entry =
            blackboard.find(ScopeId::ROOT, key).ok_or_else(|| unknown_key(key, blackboard))?.id();
        check_values(key, entry, values, blackboard)?;
        Ok(Input { key: key.clone(), entry, values: values.clone(), writer: Writer::Outside })
    };
    options.inputs.iter().map(input).collect()
}
