//! What an exploration shows beside its verdict.

use std::collections::{BTreeMap, HashSet};

use tickwood::{Diagnostic, NodeInfo, ScopeId, Status};

use crate::{Verdict, explore::Explorer, subject::Subject};

/// Why a verdict may come from what was assumed, rather than from the tree.
pub(crate) fn about_assumptions(subject: &Subject, verdict: &Verdict) -> Vec<Diagnostic> {
    let warning = |keys: &[String], code, what: &str, help| {
        let message = || format!("{what} `{}`", keys.join("`, `"));
        (!keys.is_empty()).then(|| Diagnostic::warning(code, message()).with_help(help))
    };
    let guessed = warning(
        &Vec::from_iter(subject.environment.found.guessed.clone()),
        "guessed-values",
        "only guesses were tried for what leaves write to",
        "declare the values with --output KEY=V1,V2",
    );
    let mut keys = BTreeMap::<_, Vec<_>>::new();
    let blackboard = subject.blueprint.blackboard();
    for entry in subject.environment.unwritten.iter().filter_map(|&it| blackboard.entry(it)) {
        keys.entry(entry.scope()).or_default().push(entry.key().to_owned());
    }
    let unwritten = warning(
        &keys.remove(&ScopeId::ROOT).unwrap_or_default(),
        "never-written",
        "the tree reads, but never writes,",
        "declare what the program writes with --set KEY=VALUE or --input KEY=V1,V2",
    );
    let mut seen = HashSet::new();
    let in_subtrees = subject.blueprint.nodes().filter_map(|node| {
        let warning = warning(
            keys.get(&node.inner_scope()?)?,
            "never-written",
            &format!("the subtree `{}` reads, but never writes,", node.id()),
            "a subtree has its own entries: pass them as KEY=\"{KEY}\"",
        );
        Some(warning?.at(node.span())).filter(|warning| seen.insert(warning.clone()))
    });
    // Any other verdict names the guesses itself.
    let guessed = guessed.filter(|_| matches!(verdict, Verdict::Violated(_)));
    guessed.into_iter().chain(unwritten).chain(in_subtrees).collect()
}

/// What only a complete exploration shows.
pub(crate) fn find(subject: &Subject, explorer: &mut Explorer<'_>) -> Vec<Diagnostic> {
    let mut warnings = never_run(subject, &explorer.monitor().ran);
    warnings.extend(dead_end(subject, explorer));
    for (script, entry) in explorer.monitor().passed_over() {
        let key = subject.blueprint.blackboard().entry(entry).map_or("", |entry| entry.key());
        let message = format!("`{script}` was not checked after ticks that left `{key}` unset");
        let help = format!("give it a first value with --set {key}=VALUE");
        warnings.push(Diagnostic::warning("unchecked-invariant", message).with_help(help));
    }
    for &(uid, index) in &explorer.runners.main.decisions.lock().unset_inputs {
        let node = subject.blueprint.node(uid.get());
        let leaf_model = subject.environment.leaf_models[uid.index()].as_ref();
        warnings.extend(node.zip(leaf_model).map(|(node, leaf_model)| {
            let (name, port) = (node.name(), &leaf_model.needs[index].0);
            let message =
                format!("`{name}` may read its port `{port}` before the entry is written");
            about(node, "unset-input", message)
        }));
    }
    warnings
}

fn about(node: NodeInfo<'_>, code: &'static str, message: String) -> Diagnostic {
    Diagnostic::warning(code, message).at(node.span()).in_node(node.path())
}

/// The outermost nodes that no run ticks.
fn never_run(subject: &Subject, ran: &[bool]) -> Vec<Diagnostic> {
    let has_run = |node: NodeInfo<'_>| ran[node.uid().index()];
    let outermost = subject
        .blueprint
        .nodes()
        .filter(|&node| !has_run(node) && node.parent().is_none_or(has_run));
    outermost
        .map(|node| about(node, "never-runs", format!("`{}` can never run", node.name())))
        .collect()
}

/// The earliest state from which no run finishes.
fn dead_end(subject: &Subject, explorer: &mut Explorer<'_>) -> Option<Diagnostic> {
    let can_finish = explorer.graph.can_finish();
    let stuck = explorer.reached.iter().find(|reached| !can_finish[reached.vertex as usize])?;
    if stuck.depth == 0 {
        let message = "the tree can never finish".into();
        return Some(about(subject.blueprint.root(), "never-finishes", message));
    }
    let tree = &mut explorer.runners.main.tree;
    tree.restore(&explorer.graph.vertices[stuck.vertex as usize].key.snapshot);
    let last_running = tree.statuses().iter().rposition(|&status| status == Status::Running);
    let node = subject.blueprint.nodes().nth(last_running.unwrap_or(0))?;
    let message = format!(
        "some runs can never finish: the shortest is trapped after tick {}, in `{}`",
        stuck.depth,
        node.name()
    );
    Some(about(node, "never-finishes", message))
}
