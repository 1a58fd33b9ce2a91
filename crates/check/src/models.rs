//! What a `TreeNodesModel` says of a node, against how the node is used and registered.

use std::collections::{HashMap, HashSet};

use tickwood::xml::{Element, NodeModel, PortModel, suggest};
use tickwood::{Definition, Diagnostic, Document, NodeKind, Registry};

/// Each suggestion looks at every model, so only the first findings get one.
const SUGGESTIONS: usize = 200;

/// Drops the `unknown-node` findings about nodes that have a model, and adds the disagreements.
pub(crate) fn reconcile(
    mut findings: Vec<Diagnostic>,
    document: &Document,
    registry: &Registry,
) -> Vec<Diagnostic> {
    let nodes = || document.trees().flat_map(|tree| tree.root.walk());
    let unknown: HashMap<_, _> = (findings.iter().enumerate())
        .filter(|(_, finding)| finding.code == "unknown-node")
        .filter_map(|(index, finding)| Some((finding.span.clone()?, index)))
        .collect();
    let (mut modelled, mut disagreements) = (HashSet::new(), Vec::new());
    let mut compared = HashSet::new();
    let mut suggestions = 0..SUGGESTIONS;
    for node in nodes() {
        if node.kind == Some(NodeKind::SubTree) {
            disagreements.extend(undeclared_remaps(node, document));
            continue;
        }
        let model = document.model(&node.id).filter(|model| model.kind != NodeKind::SubTree);
        match (unknown.get(&node.span), model) {
            (Some(_), Some(model)) => {
                disagreements.extend(wrong_role(node, model));
                // A model of the registered node does not describe another team's namesake.
                if registry.get(&node.id).is_none() || stale_port(model, registry).is_some() {
                    modelled.insert(node.span.clone());
                }
            }
            (Some(&index), None) if suggestions.next().is_some() => {
                let ids = registry.ids().chain(document.models().map(|model| model.id.as_str()));
                let close = suggest(&node.id, ids).map(|id| format!("did you mean `{id}`?"));
                let fallback = || "if it is your own node, describe it with `--models`".to_owned();
                let help = &mut findings[index].help;
                *help = help.take().or(close).or_else(|| Some(fallback()));
            }
            (None, Some(model)) if compared.insert(&model.id) => {
                disagreements.extend(stale_port(model, registry).map(|port| {
                    let message =
                        format!("the registered `{}` has no port `{}`", model.id, port.name);
                    mismatch(message).at(port.span.as_ref().unwrap_or(&node.span))
                }));
            }
            _ => {}
        }
    }
    findings.retain(|finding| {
        finding.code != "unknown-node"
            || finding.span.as_ref().is_none_or(|span| !modelled.contains(span))
    });
    findings.extend(disagreements);
    findings
}

fn mismatch(message: String) -> Diagnostic {
    Diagnostic::warning("model-mismatch", message)
}

/// A port of `model` that the registered node of its ID lacks.
fn stale_port<'m>(model: &'m NodeModel, registry: &Registry) -> Option<&'m PortModel> {
    let lacking = |definition: &Definition| {
        let registered = definition.model(&model.id);
        model.ports.iter().find(|port| registered.port(&port.name).is_none())
    };
    let definition = registry.get(&model.id)?;
    lacking(definition).filter(|_| definition.namesake().is_none_or(|it| lacking(it).is_some()))
}

fn wrong_role(node: &Element, model: &NodeModel) -> Option<Diagnostic> {
    let count = node.children.len();
    let fits = match model.kind {
        NodeKind::Control => count > 0,
        NodeKind::Decorator => count == 1,
        _ => count == 0,
    };
    let use_here = match node.kind {
        _ if !fits && count == 1 => "has 1 child".to_owned(),
        _ if !fits => format!("has {count} children"),
        Some(kind) if kind != model.kind => format!("is written as `<{kind}>`"),
        _ => return None,
    };
    let message = format!("`{}` {use_here}, but its model is `<{}>`", node.id, model.kind);
    Some(mismatch(message).at(&node.span))
}

/// The loader reports these itself where the tree is missing.
fn undeclared_remaps(call: &Element, document: &Document) -> Vec<Diagnostic> {
    let model = document.tree(&call.id).and(document.subtree_model(&call.id));
    let Some(model) = model.filter(|model| !model.ports.is_empty()) else { return Vec::new() };
    let remaps = call.attributes.iter().filter(|it| it.name != "name" && !it.name.starts_with('_'));
    let undeclared = remaps.filter(|remap| model.port(&remap.name).is_none());
    undeclared
        .map(|remap| {
            mismatch(format!("the model of `{}` has no port `{}`", call.id, remap.name))
                .at(&remap.name_span)
                .suggesting(&remap.name, model.ports.iter().map(|port| port.name.as_str()))
        })
        .collect()
}
