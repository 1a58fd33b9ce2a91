//! Runs the loader's checks and every lint on all the trees of a document.

use std::collections::HashSet;
use std::path::PathBuf;

use tickwood::xml::{Folder, Severity, TreeDef};
use tickwood::{Diagnostic, Diagnostics, Document, Promise, Registry, limits};

use crate::{allow, control_flow, models, stale_guards, text_order, unwritten, waiting_guards};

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
                findings.extend(unwritten::check(blueprint, document, &self.given));
                findings.extend(text_order::check(blueprint));
                findings.extend(stale_guards::check(blueprint));
                findings.extend(waiting_guards::check(blueprint));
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

    /// Checks files and folders, each on its own or all `together`, with the nodes that `models`
    /// describes. It also gives the number of files.
    ///
    /// # Errors
    /// A folder cannot be listed, or has no tree file.
    pub fn check_paths(
        &self,
        paths: &[PathBuf],
        models: &Document,
        together: bool,
    ) -> Result<(Diagnostics, usize), Diagnostic> {
        let (folders, mut files): (Vec<_>, Vec<_>) = paths.iter().partition(|path| path.is_dir());
        let folders = folders.into_iter().map(|path| Folder::open_all(&[path]));
        let folders = folders.collect::<Result<Vec<_>, _>>()?;
        let count = files.len() + folders.iter().flat_map(Folder::files).count();
        let (joined, apart) = folders.split_at(if together { folders.len() } else { 0 });
        files.extend(joined.iter().flat_map(Folder::files));
        let projects = files.chunks(if together { count.max(1) } else { 1 }).map(|project| {
            let mut document = Document::default();
            let errors = project.iter().filter_map(|file| document.add_file(file).err());
            let errors: Diagnostics = errors.flatten().collect();
            (document, errors)
        });
        let mut findings = Diagnostics::default();
        for (mut document, errors) in projects.chain(apart.iter().flat_map(Folder::documents)) {
            document.add_models_of(models);
            // A tree that did not load would also be reported as missing.
            let is_news = |finding: &Diagnostic| {
                errors.is_empty() || !matches!(finding.code, "no-main-tree" | "unknown-tree")
            };
            let lints = self.check(&document).into_iter().filter(is_news);
            findings.extend(errors.iter().cloned().chain(lints));
        }
        Ok((findings.without_repeats(), count))
    }
}

/// Only a warning, as the tree may be in a file that is loaded along with this one.
fn missing_main_tree(document: &Document) -> Option<Diagnostic> {
    let is_empty = document.trees().next().is_none() && document.models().next().is_none();
    let mut finding = document.main_tree(None).err()?;
    finding.severity = Severity::Warning;
    (is_empty || document.main_tree_id().is_some()).then_some(finding)
}

/// The main tree, those that no tree uses, and one of each cycle: together they reach every tree.
fn outermost_trees(document: &Document) -> Vec<&TreeDef> {
    let trees = || document.trees().map(|tree| &**tree);
    let used: HashSet<_> = trees().flat_map(TreeDef::calls).collect();
    let main = document.main_tree(None).ok().map(|tree| &**tree);
    let unused = trees().filter(|tree| !used.contains(tree.id.as_str()));
    let mut reached = HashSet::new();
    let mut outermost = Vec::new();
    for tree in main.into_iter().chain(unused).chain(trees()) {
        if reached.insert(&tree.id) {
            outermost.push(tree);
            let mut pending = vec![tree];
            while let Some(caller) = pending.pop() {
                let callees = caller.calls().filter_map(|id| document.tree(id)).map(|it| &**it);
                pending.extend(callees.filter(|next| reached.insert(&next.id)));
            }
        }
    }
    outermost
}

/// Also drops repeats, which a subtree draws once for each use.
fn in_file_order(mut findings: Vec<Diagnostic>) -> Diagnostics {
    let mut seen = HashSet::new();
    findings.retain(|finding| seen.insert((finding.span.clone(), finding.message.clone())));
    fn place(finding: &Diagnostic) -> Option<(&str, usize)> {
        finding.span.as_ref().map(|span| (span.file(), span.range().start))
    }
    findings.sort_by(|a, b| place(a).cmp(&place(b)));
    findings.into_iter().collect()
}
