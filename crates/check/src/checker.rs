//! Runs the loader's checks and every lint on all the trees of a document.

use std::collections::{HashMap, HashSet};

use tickwood::xml::{Severity, TreeDef};
use tickwood::{Blueprint, Diagnostic, Diagnostics, Document, NodeKind, Promise, Registry, limits};

use crate::{allow, control_flow, models, text_order, unwritten};

/// Nodes that one document may expand to, over all its outermost trees.
const TOTAL_NODES: usize = 4 * limits::NODES;
/// What a tree counts for that the loader refuses to expand: refusing can take a walk of the file.
const REFUSAL_COST: usize = TOTAL_NODES / 50;

/// Finds what cannot run, and what probably does not do what was meant.
#[derive(Clone, Debug)]
pub struct Checker<'r> {
    registry: &'r Registry,
    given: Vec<String>,
}

impl<'r> Checker<'r> {
    /// A checker that knows the nodes of `registry`, and those that a document has models of.
    pub fn new(registry: &'r Registry) -> Self {
        Self { registry, given: Vec::new() }
    }

    /// Says that the program which runs the tree writes the root entry `key`.
    #[must_use]
    pub fn given(mut self, key: impl Into<String>) -> Self {
        self.given.push(key.into());
        self
    }

    /// Every finding about every tree, the document's own warnings included, in file order.
    /// A comment `<!-- tickwood: allow(CODE) -->` drops a warning on the element below it.
    pub fn check(&self, document: &Document) -> Diagnostics {
        let mut findings = document.warnings().to_vec();
        findings.extend(missing_main_tree(document));
        let mut timing = control_flow::Timing::default();
        let mut expanded = 0;
        for tree in outermost_trees(document) {
            if expanded > TOTAL_NODES {
                let message = format!(
                    "the trees together are past the limit of {TOTAL_NODES} expanded nodes; \
                     `{}` and those after it were not checked",
                    tree.id
                );
                findings.push(Diagnostic::error("too-large", message).at(&tree.span));
                break;
            }
            let analysis = self.registry.analyze(document, Some(&tree.id));
            findings.extend(analysis.diagnostics);
            expanded += analysis.blueprint.as_ref().map_or(REFUSAL_COST, |it| it.nodes().len());
            if let Some(blueprint) = &analysis.blueprint {
                findings.extend(self.lint(document, blueprint));
                for node in blueprint.nodes() {
                    if node.promises(Promise::NeverRunning) {
                        timing.instant.insert(node.span().clone());
                    } else if node.promises(Promise::NeverFails)
                        && node.promises(Promise::KeepsSucceeding)
                    {
                        timing.settling.insert(node.span().clone());
                    }
                }
            }
        }
        findings.extend(control_flow::check(document, self.registry, &timing));
        let mut findings = models::reconcile(findings, document, self.registry);
        allow::apply(&mut findings, document);
        in_file_order(findings)
    }

    fn lint(&self, document: &Document, blueprint: &Blueprint) -> Vec<Diagnostic> {
        let mut findings = unwritten::check(blueprint, document, &self.given);
        findings.extend(text_order::check(blueprint));
        findings.extend(crate::stale_guards::check(blueprint));
        findings.extend(crate::waiting_guards::check(blueprint));
        findings
    }
}

/// Only a warning, as the tree may be in a file that is loaded along with this one.
fn missing_main_tree(document: &Document) -> Option<Diagnostic> {
    let is_empty = document.trees().next().is_none() && document.models().next().is_none();
    let mut finding = document.main_tree(None).err()?;
    finding.severity = Severity::Warning;
    (is_empty || document.main_tree_id().is_some()).then_some(finding)
}

fn callees<'d>(document: &'d Document, tree: &'d TreeDef) -> impl Iterator<Item = &'d TreeDef> {
    let calls = tree.root.walk().filter(|node| node.kind == Some(NodeKind::SubTree));
    calls.filter_map(|call| document.tree(&call.id).map(|callee| &**callee))
}

/// The main tree, those that no tree uses, and one of each cycle: together they reach every tree.
fn outermost_trees(document: &Document) -> Vec<&TreeDef> {
    let trees = || document.trees().map(|tree| &**tree);
    let used: HashSet<&str> =
        trees().flat_map(|tree| callees(document, tree)).map(|tree| tree.id.as_str()).collect();
    let main = document.main_tree(None).ok().map(|tree| &**tree);
    let unused = trees().filter(|tree| !used.contains(tree.id.as_str()));
    let mut reached = HashSet::new();
    let mut outermost = Vec::new();
    for tree in main.into_iter().chain(unused).chain(trees()) {
        if reached.insert(&tree.id) {
            outermost.push(tree);
            let mut pending = vec![tree];
            while let Some(caller) = pending.pop() {
                pending.extend(callees(document, caller).filter(|next| reached.insert(&next.id)));
            }
        }
    }
    outermost
}

/// Also drops repeats, which a subtree draws once for each use.
fn in_file_order(findings: Vec<Diagnostic>) -> Diagnostics {
    let mut unique = HashMap::new();
    for (index, finding) in findings.into_iter().enumerate() {
        unique.entry((finding.span.clone(), finding.message.clone())).or_insert((index, finding));
    }
    let mut findings: Vec<_> = unique.into_values().collect();
    fn place((index, finding): &(usize, Diagnostic)) -> (Option<(&str, usize)>, usize) {
        (finding.span.as_ref().map(|span| (span.file(), span.range().start)), *index)
    }
    findings.sort_unstable_by(|a, b| place(a).cmp(&place(b)));
    findings.into_iter().map(|(_, finding)| finding).collect()
}
