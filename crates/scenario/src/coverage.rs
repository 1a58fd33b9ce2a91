//! Which nodes ran, and which of their outcomes were seen.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fmt;
use std::path::PathBuf;

use tickwood::xml::{Element, Span};
use tickwood::{Document, Outcome, Registry};

use crate::format::Happening;
use crate::run::Run;
use crate::timeline::printable;

/// What any number of scenarios have exercised of the trees that they run, subtrees included.
///
/// A node is an XML element, however often its subtree is used. It displays as a list of gaps.
#[derive(Clone, Debug, Default)]
pub struct Coverage {
    /// By real path and offset, since scenario files can reach one tree under several names.
    nodes: BTreeMap<(PathBuf, usize), Node>,
}

#[derive(Clone, Debug)]
struct Node {
    name: String,
    span: Span,
    ran: bool,
    /// Each outcome that it can have, and whether it had it.
    outcomes: Vec<(Outcome, bool)>,
}

/// A part of a whole. It displays as `3/4 (75.0%)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Share {
    /// How many were exercised.
    pub covered: usize,
    /// How many there are.
    pub total: usize,
}

impl Share {
    fn of(items: impl Iterator<Item = bool> + Clone) -> Self {
        Self {
            total: items.clone().count(),
            covered: items.filter(|is_covered| *is_covered).count(),
        }
    }

    /// From 0 to 100. All of nothing is covered.
    pub fn percent(self) -> f64 {
        if self.total == 0 { 100.0 } else { 100.0 * self.covered as f64 / self.total as f64 }
    }
}

impl fmt::Display for Share {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // Rounded down, so that a gap never shows as 100%.
        let percent = (self.percent() * 10.0).floor() / 10.0;
        write!(f, "{}/{} ({percent:.1}%)", self.covered, self.total)
    }
}

/// The nodes of the tree `id` and of all that it uses, also those below a mock.
fn reachable<'d>(document: &'d Document, id: &'d str) -> Vec<&'d Element> {
    let (mut nodes, mut pending, mut seen) = (Vec::new(), vec![id], HashSet::from([id]));
    while let Some(id) = pending.pop() {
        let Some(tree) = document.tree(id) else { continue };
        nodes.extend(tree.root.walk());
        pending.extend(tree.calls().filter(|id| seen.insert(id)));
    }
    nodes
}

impl Coverage {
    pub(crate) fn add(&mut self, document: &Document, registry: &Registry, run: &Run) {
        let mut possible = HashMap::<&Span, Vec<_>>::new();
        for (node, outcome) in tickwood_check::possible_outcomes(document, registry) {
            possible.entry(&node.span).or_default().push((outcome, false));
        }
        let mut real_paths = HashMap::new();
        let mut key = |span: &Span| {
            let real = || std::fs::canonicalize(span.file()).unwrap_or_else(|_| span.file().into());
            let path = real_paths.entry(span.file().to_owned()).or_insert_with(real);
            (path.clone(), span.range().start)
        };
        for node in reachable(document, run.blueprint.tree_id()) {
            self.nodes.entry(key(&node.span)).or_insert_with(|| Node {
                name: node.name().to_owned(),
                span: node.span.clone(),
                ran: false,
                outcomes: possible.remove(&node.span).unwrap_or_default(),
            });
        }
        let mut seen = vec![[false; 5]; run.blueprint.nodes().len()];
        for event in &run.events {
            seen[event.node.index()][event.what as usize] = true;
        }
        for (info, seen) in run.blueprint.nodes().zip(seen) {
            let Some(node) = self.nodes.get_mut(&key(info.span())) else { continue };
            node.ran |= seen[Happening::Start as usize];
            for (outcome, was_seen) in &mut node.outcomes {
                *was_seen |= match outcome {
                    Outcome::Success => seen[Happening::Success as usize],
                    Outcome::Failure => seen[Happening::Failure as usize],
                };
            }
        }
    }

    /// The nodes that were started.
    pub fn nodes(&self) -> Share {
        Share::of(self.nodes.values().map(|node| node.ran))
    }

    /// The successes and failures that were seen, of those that the nodes can have.
    pub fn outcomes(&self) -> Share {
        Share::of(self.nodes.values().flat_map(|node| &node.outcomes).map(|&(_, seen)| seen))
    }
}

impl fmt::Display for Coverage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for node in self.nodes.values() {
            let missing: Vec<_> = node.outcomes.iter().filter(|(_, seen)| !seen).collect();
            let gap = match missing[..] {
                _ if !node.ran => "ran",
                [] => continue,
                [(Outcome::Success, _)] => "succeeded",
                [(Outcome::Failure, _)] => "failed",
                _ => "finished",
            };
            writeln!(f, "{}: `{}` never {gap}", node.span, printable(&node.name))?;
        }
        Ok(())
    }
}
