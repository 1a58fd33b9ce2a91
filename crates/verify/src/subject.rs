//! The tree under verification, loaded as `trace` will load it for a counterexample.

use std::collections::BTreeSet;
use std::time::Instant;

use tickwood::{
    Blueprint, Diagnostic, Diagnostics, Document, NodeInfo, NodeKind, Registry, Status, Tree,
    mock::{Calls, Mock, Mocks},
};

use crate::{Options, environment::Environment, midway::resumable_leaves};

pub(crate) struct Subject {
    pub(crate) options: Options,
    /// When the verification began.
    pub(crate) began: Instant,
    pub(crate) blueprint: Blueprint,
    /// The user's mocks, and one for the ID of every other leaf that reaches outside the tree.
    pub(crate) mocks: Mocks,
    pub(crate) environment: Environment,
    /// From [`resumable_leaves`].
    pub(crate) resumable: Vec<bool>,
    /// The registry without mocks, and the document, from which a counterexample is replayed.
    registry: Registry,
    document: Document,
}

/// Whether the explorer chooses what it, or its sensor, returns.
pub(crate) fn reaches_outside(node: NodeInfo<'_>) -> bool {
    node.is_leaf() && !node.is_pure() || node.sensor_answers().is_some()
}

/// Whether it calls a tree that is not loaded.
pub(crate) fn is_missing(node: NodeInfo<'_>) -> bool {
    node.kind() == NodeKind::SubTree && !node.is_known()
}

pub(crate) fn refusal(message: impl Into<String>) -> Diagnostic {
    Diagnostic::error("verify", message)
}

fn load(
    registry: &Registry,
    document: &Document,
    mocks: &Mocks,
    options: &Options,
) -> Result<(Blueprint, Calls), Diagnostics> {
    let mut registry = registry.clone();
    let calls = mocks.register(&mut registry, document)?;
    let explain = |finding: Diagnostic| match finding.code {
        "unknown-node" if finding.help.is_none() => finding.with_help(
            "only leaves may be unknown; a mock with this ID stands in for all below it too",
        ),
        _ => finding,
    };
    match registry.load(document, options.tree.as_deref()) {
        Ok(blueprint) => Ok((blueprint, calls)),
        Err(findings) => Err(findings.into_iter().map(explain).collect()),
    }
}

impl Subject {
    pub(crate) fn load(
        registry: &Registry,
        document: &Document,
        options: &Options,
    ) -> Result<Self, Diagnostics> {
        let began = Instant::now();
        let analysis = registry.analyze(document, options.tree.as_deref());
        // A mock may stand in for what is at fault.
        let is_faulty = analysis.diagnostics.has_errors() && options.mocks.is_empty();
        let Some(original) = analysis.blueprint.filter(|_| !is_faulty) else {
            return Err(analysis.diagnostics.into_iter().filter(Diagnostic::is_error).collect());
        };
        let outward = || original.nodes().filter(|&node| node.is_leaf() && !node.is_pure());
        let mut mocks = options.mocks.clone();
        mocks.timeline.clear();
        for id in outward().map(NodeInfo::id).collect::<BTreeSet<_>>() {
            if mocks.get(id).is_none() {
                mocks.insert(id, Mock::returning([Status::Success]));
            }
        }
        let (blueprint, _) = load(registry, document, &mocks, options)?;
        if let Some(node) =
            blueprint.nodes().find(|&node| !reaches_outside(node) && !node.is_pure())
        {
            let message = format!(
                "`{}` is not registered as pure, so its runs cannot be explored",
                node.id()
            );
            return Err(refusal(message).at(node.span()).into());
        }
        let environment = Environment::new(&blueprint, &original, options)?;
        Ok(Self {
            options: options.clone(),
            began,
            resumable: resumable_leaves(&blueprint),
            blueprint,
            mocks,
            environment,
            registry: registry.clone(),
            document: document.clone(),
        })
    }

    /// A tree in which `mocks` act, as they would in `trace`.
    pub(crate) fn mocked(&self, mocks: &Mocks) -> Option<(Tree, Calls)> {
        let (blueprint, calls) = load(&self.registry, &self.document, mocks, &self.options).ok()?;
        Some((blueprint.instantiate().allowing_pauses(), calls))
    }

    pub(crate) fn assumptions(&self) -> Vec<String> {
        let Options { lateness, restart, invariants, .. } = &self.options;
        let mut all = self.environment.assumptions.clone();
        all.push(format!("a tick comes at most {lateness:?} after a timer's deadline"));
        let runs = if *restart { "starts again whenever it finishes" } else { "runs once" };
        all.push(format!("the tree {runs}, and may be halted after any tick"));
        if !invariants.is_empty() {
            all.push("an invariant counts only once the entries that it needs have values".into());
        }
        all
    }
}
