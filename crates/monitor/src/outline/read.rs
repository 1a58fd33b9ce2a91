//! Reads the annotated XML of a log or a Groot2 publisher.

use std::collections::{HashMap, VecDeque};

use quick_xml::Reader;
use quick_xml::escape::unescape;
use quick_xml::events::{BytesStart, Event};
use tickwood_xml::{Direction, NodeKind, NodeModel, PortModel};

use super::capture::is_structural;
use super::{Outline, OutlineNode, Scope};

/// Elements refer to their children by index, so that no depth of nesting recurses.
#[derive(Default)]
struct Element {
    tag: String,
    attributes: Vec<(String, String)>,
    children: Vec<usize>,
    escaped_text: String,
}

impl Element {
    fn new(start: &BytesStart) -> quick_xml::Result<Self> {
        let mut attributes = Vec::new();
        for attribute in start.attributes().with_checks(false) {
            let attribute = attribute?;
            attributes.push((attribute.key.0.to_owned(), unescape(&attribute.value)?.into_owned()));
        }
        Ok(Self { tag: start.name().0.to_owned(), attributes, ..Self::default() })
    }

    fn get(&self, name: &str) -> Option<&str> {
        self.attributes.iter().find(|(key, _)| key == name).map(|(_, value)| value.as_str())
    }

    fn text_of(&self, name: &str) -> String {
        self.get(name).unwrap_or_default().to_owned()
    }
}

impl Outline {
    pub(crate) fn from_xml(xml: &str) -> Result<Self, String> {
        let elements = parse(xml).map_err(|error| format!("the tree's XML is damaged: {error}"))?;
        let tagged = |tag: &'static str| elements.iter().filter(move |element| element.tag == tag);
        let models: Vec<NodeModel> = tagged("TreeNodesModel")
            .flat_map(|list| &list.children)
            .filter_map(|&index| model(&elements, &elements[index]))
            .collect();
        let (nodes, scopes) = expand(&elements, tagged("BehaviorTree"), &models)?;
        let outline = Self::new(nodes, scopes, models);
        match outline.index_of_uid.len() {
            0 => Err("the tree's XML has no nodes".to_owned()),
            distinct if distinct < outline.nodes.len() => {
                Err("two nodes of the tree's XML have the same _uid".to_owned())
            }
            _ => Ok(outline),
        }
    }
}

fn parse(xml: &str) -> quick_xml::Result<Vec<Element>> {
    let mut reader = Reader::from_str(xml);
    reader.config_mut().expand_empty_elements = true;
    let mut elements = vec![Element::default()];
    let mut open = Vec::new();
    loop {
        let next = elements.len();
        let current = &mut elements[open.last().copied().unwrap_or(0)];
        match reader.read_event()? {
            Event::Start(start) => {
                current.children.push(next);
                open.push(next);
                elements.push(Element::new(&start)?);
            }
            Event::End(_) => drop(open.pop()),
            Event::Text(text) => current.escaped_text.push_str(&text),
            Event::GeneralRef(entity) => current.escaped_text.extend(["&", &entity, ";"]),
            Event::Eof => return Ok(elements),
            _ => {}
        }
    }
}

fn model(elements: &[Element], element: &Element) -> Option<NodeModel> {
    let port = |element: &Element| {
        let mut port = PortModel::new(element.text_of("name"), Direction::from_tag(&element.tag)?);
        port.type_name = element.get("type").map(str::to_owned);
        port.default = element.get("default").map(str::to_owned);
        port.description = unescape(&element.escaped_text).unwrap_or_default().into_owned();
        Some(port)
    };
    let mut model = NodeModel::new(element.text_of("ID"), NodeKind::from_tag(&element.tag)?);
    model.ports = element.children.iter().filter_map(|&index| port(&elements[index])).collect();
    Some(model)
}

/// Hangs each subtree instance under the `<SubTree>` with its path. An instance is used once, so
/// the result is never larger than the XML.
fn expand<'a>(
    elements: &[Element],
    mut trees: impl Iterator<Item = &'a Element>,
    models: &[NodeModel],
) -> Result<(Vec<OutlineNode>, Vec<Scope>), String> {
    let main = trees.next().ok_or("the tree's XML has no <BehaviorTree>")?;
    let mut instances: HashMap<_, VecDeque<_>> = HashMap::new();
    for tree in trees {
        instances.entry(tree.get("_fullpath")).or_default().push_back(tree);
    }
    let kinds: HashMap<_, _> = models.iter().map(|model| (&*model.id, model.kind)).collect();
    let scope_of =
        |tree: &Element| Scope { id: tree.text_of("ID"), path: tree.text_of("_fullpath") };

    let mut nodes = Vec::new();
    let mut scopes = vec![scope_of(main)];
    let mut pending: Vec<_> =
        main.children.first().map(|&root| (root, None, 0)).into_iter().collect();
    while let Some((index, parent, scope)) = pending.pop() {
        let element = &elements[index];
        let kind = match (element.tag.as_str(), element.children.len()) {
            ("SubTree", _) => NodeKind::SubTree,
            (tag, _) if kinds.contains_key(tag) => kinds[tag],
            (_, 0) => NodeKind::Action,
            (_, 1) => NodeKind::Decorator,
            _ => NodeKind::Control,
        };
        let parent_of_children = Some(nodes.len());
        nodes.push(node(element, kind, parent, (scope, &scopes[scope]))?);
        let (mut holder, mut scope) = (element, scope);
        if kind == NodeKind::SubTree
            && let Some(tree) =
                instances.get_mut(&element.get("_fullpath")).and_then(VecDeque::pop_front)
        {
            (holder, scope) = (tree, scopes.len());
            scopes.push(scope_of(tree));
        }
        pending
            .extend(holder.children.iter().rev().map(|&child| (child, parent_of_children, scope)));
    }
    Ok((nodes, scopes))
}

fn node(
    element: &Element,
    kind: NodeKind,
    parent: Option<usize>,
    (scope, Scope { path: scope_path, .. }): (usize, &Scope),
) -> Result<OutlineNode, String> {
    let uid = (element.get("_uid").and_then(|uid| uid.parse().ok()))
        .ok_or_else(|| format!("a <{}> in the tree's XML has no _uid", element.tag))?;
    let prefix = if scope_path.is_empty() { String::new() } else { format!("{scope_path}/") };
    let (id, name, path) = if kind == NodeKind::SubTree {
        // A subtree's name is written only as the last part of its path.
        let path = element.text_of("_fullpath");
        let name = path.strip_prefix(&prefix).unwrap_or(&path);
        let name = name.strip_suffix(&format!("::{uid}")).unwrap_or(name).to_owned();
        (element.text_of("ID"), name, path)
    } else {
        let name = element.get("name").unwrap_or(&element.tag).to_owned();
        let suffix = if name == element.tag { format!("::{uid}") } else { String::new() };
        let path = format!("{prefix}{name}{suffix}");
        (element.tag.clone(), name, path)
    };
    let mut attributes = element.attributes.clone();
    attributes.retain(|(key, _)| !is_structural(key));
    Ok(OutlineNode { uid, id, name, path, kind, attributes, parent, scope })
}
