//! Describes a loaded tree, so that a replay can load it with none of its leaves' code.

use std::collections::BTreeMap;

use tickwood::xml::{NodeModel, PortModel, Span, write_models};
use tickwood::{Blueprint, Direction, Document, NodeInfo, NodeKind};

use crate::entries::entry_of;
use crate::format::{FORMAT, Header, Node, SourceFile, VERSION, is_recorded};

impl Header {
    pub(crate) fn document(&self) -> Result<Document, tickwood::Diagnostics> {
        Document::from_sources(self.files.iter().map(|file| (&*file.name, &*file.text)))
    }

    pub(crate) fn of(document: &Document, blueprint: &Blueprint) -> Self {
        let source =
            |file: &Span| SourceFile { name: file.file().to_owned(), text: file.text().to_owned() };
        let is_in_no_source = |model: &&NodeModel| {
            let file = model.span.as_ref().map(|span| span.file());
            !document.sources().iter().any(|source| Some(source.file()) == file)
        };
        let mut nodes: Vec<_> = blueprint.nodes().map(Node::of).collect();
        let leaves = leaf_models(blueprint, &mut nodes);
        let subtrees = document.models().filter(|model| model.kind == NodeKind::SubTree);
        Self {
            format: FORMAT.into(),
            version: VERSION,
            tree: blueprint.tree_id().to_owned(),
            files: document.sources().iter().map(source).collect(),
            models: write_models(leaves.iter().chain(subtrees.filter(is_in_no_source))),
            enums: blueprint.enums().map(|(name, value)| (name.to_owned(), value)).collect(),
            distro: blueprint.nodes().find_map(|node| node.distro()).map(str::to_owned),
            nodes,
        }
    }
}

/// Whether two leaves can share a model. A port that any attribute would make sets none apart.
fn are_alike(a: NodeInfo<'_>, b: NodeInfo<'_>) -> bool {
    fn declared(node: NodeInfo<'_>) -> impl Iterator<Item = (&str, Direction, Option<&str>)> {
        let is_declared = |port: &&PortModel| {
            port.direction != Direction::InOut || port.type_name.is_some() || port.default.is_some()
        };
        let ports = node.ports().map(|port| port.model()).filter(is_declared);
        ports.map(|port| (port.name.as_str(), port.direction, port.default.as_deref()))
    }
    a.has_errors_as_failure() == b.has_errors_as_failure() && declared(a).eq(declared(b))
}

/// The ports of the recorded leaves: a model for each ID, and a further one for each kind of
/// stand-in that has taken the place of only some nodes. Those `nodes` are given its name.
fn leaf_models(blueprint: &Blueprint, nodes: &mut [Node]) -> Vec<NodeModel> {
    let mut leaves: Vec<_> = blueprint.nodes().filter(|&node| is_recorded(node)).collect();
    leaves.sort_by_key(|leaf| leaf.is_substituted());
    let mut by_id = BTreeMap::<&str, Vec<(NodeInfo<'_>, NodeModel)>>::new();
    for leaf in leaves {
        let kinds = by_id.entry(leaf.id()).or_default();
        let index = kinds.iter().position(|(first, _)| are_alike(*first, leaf));
        let index = index.unwrap_or_else(|| {
            let id = match kinds.is_empty() {
                true => leaf.id().to_owned(),
                false => format!("{} #{}", leaf.id(), leaf.uid()),
            };
            let is_condition = leaf.kind() == NodeKind::Condition;
            let kind = if is_condition { NodeKind::Condition } else { NodeKind::Action };
            kinds.push((leaf, NodeModel::new(id, kind)));
            kinds.len() - 1
        });
        let model = &mut kinds[index].1;
        add_ports(&mut model.ports, leaf, blueprint);
        nodes[leaf.uid().index()].model = (index > 0).then(|| model.id.clone());
    }
    by_id.into_values().flatten().map(|(_, model)| model).collect()
}

fn add_ports(ports: &mut Vec<PortModel>, leaf: NodeInfo<'_>, blueprint: &Blueprint) {
    for port in leaf.ports() {
        let index = ports.iter().position(|known| known.name == port.name()).unwrap_or_else(|| {
            ports.push(port.model().clone());
            ports.len() - 1
        });
        ports[index].description.clear();
        // A type that is only for show must not bind the entry in a replay.
        let entry = entry_of(leaf, port).and_then(|entry| blueprint.blackboard().entry(entry));
        if entry.is_some_and(|entry| entry.type_name().is_none()) {
            ports[index].type_name = None;
        }
    }
}
