//! The outline of a tree that runs here.

use std::collections::BTreeMap;

use tickwood::{Blueprint, NodeInfo};
use tickwood_xml::{Direction, NodeKind, NodeModel, PortModel};

use super::{Outline, OutlineNode, Scope};

impl From<&Blueprint> for Outline {
    fn from(blueprint: &Blueprint) -> Self {
        let nodes: Vec<_> = blueprint.nodes().map(describe).collect();
        let main = Scope { id: blueprint.tree_id().to_owned(), path: String::new() };
        let subtrees = (nodes.iter().filter(|node| node.kind == NodeKind::SubTree))
            .map(|node| Scope { id: node.id.clone(), path: node.path.clone() });
        let scopes = std::iter::once(main).chain(subtrees).collect();
        Self::new(nodes, scopes, models(blueprint))
    }
}

fn describe(node: NodeInfo) -> OutlineNode {
    let written = node.attributes().iter().filter(|attribute| !is_structural(&attribute.name));
    let mut attributes: Vec<_> =
        written.map(|each| (each.name.clone(), each.value.clone())).collect();
    for port in node.ports().map(|port| port.model()) {
        if let Some(default) = &port.default
            && attributes.iter().all(|(name, _)| *name != port.name)
        {
            attributes.push((port.name.clone(), default.clone()));
        }
    }
    OutlineNode {
        uid: node.uid().get(),
        id: node.id().to_owned(),
        name: node.name().to_owned(),
        path: node.path(),
        kind: node.kind(),
        attributes,
        parent: node.parent().map(|parent| parent.uid().index()),
        scope: node.scope_number(),
    }
}

/// Whether an attribute is one that the annotated XML writes itself.
pub(super) fn is_structural(attribute: &str) -> bool {
    matches!(attribute, "ID" | "name" | "_uid" | "_fullpath")
}

/// One for each ID in use. As in BehaviorTree.CPP, all subtrees share one.
fn models(blueprint: &Blueprint) -> Vec<NodeModel> {
    let mut models = BTreeMap::new();
    for node in blueprint.nodes() {
        if node.kind() == NodeKind::SubTree {
            models.entry("SubTree").or_insert_with(subtree_model);
            continue;
        }
        let model =
            models.entry(node.id()).or_insert_with(|| NodeModel::new(node.id(), node.kind()));
        // Nodes that take any attribute, such as mocks, differ in their ports.
        for port in node.ports() {
            if model.port(port.name()).is_none() {
                model.ports.push(port.model().clone());
            }
        }
    }
    models.into_values().collect()
}

fn subtree_model() -> NodeModel {
    let mut autoremap = PortModel::new("_autoremap", Direction::Input);
    (autoremap.type_name, autoremap.default) = (Some("bool".to_owned()), Some("false".to_owned()));
    let mut model = NodeModel::new("SubTree", NodeKind::SubTree);
    model.ports.push(autoremap);
    model
}
