//! The `<TreeNodesModel>`: what editors know of each kind of node.

use std::fmt;

use crate::entities::encode;
use crate::syntax::Tag;
use crate::{Diagnostic, Diagnostics, Span, v3};

/// The role of a node in a tree.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum NodeKind {
    /// A leaf that does something.
    Action,
    /// A leaf that answers a question at once.
    Condition,
    /// A node with one or more children.
    Control,
    /// A node with exactly one child.
    Decorator,
    /// A use of another tree.
    SubTree,
}

impl NodeKind {
    /// The name of the XML tag, such as `Action`.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Action => "Action",
            Self::Condition => "Condition",
            Self::Control => "Control",
            Self::Decorator => "Decorator",
            Self::SubTree => "SubTree",
        }
    }

    /// The kind that an XML tag names.
    pub fn from_tag(name: &str) -> Option<Self> {
        [Self::Action, Self::Condition, Self::Control, Self::Decorator, Self::SubTree]
            .into_iter()
            .find(|kind| kind.as_str() == name)
    }
}

impl fmt::Display for NodeKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

/// Which way data flows through a port.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Direction {
    /// The node reads it.
    Input,
    /// The node writes it.
    Output,
    /// The node reads and writes it.
    InOut,
}

impl Direction {
    /// The XML tag that declares such a port, such as `input_port`.
    pub fn tag(self) -> &'static str {
        match self {
            Self::Input => "input_port",
            Self::Output => "output_port",
            Self::InOut => "inout_port",
        }
    }

    /// The direction that an XML tag declares.
    pub fn from_tag(name: &str) -> Option<Self> {
        match name {
            "input_port" => Some(Self::Input),
            "output_port" => Some(Self::Output),
            "inout_port" | "bidirectional_port" => Some(Self::InOut),
            _ => None,
        }
    }
}

/// The description of a port.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PortModel {
    /// The attribute that sets it.
    pub name: String,
    /// Whether the node reads or writes it.
    pub direction: Direction,
    /// Its type as C++ spells it, such as `std::string`.
    pub type_name: Option<String>,
    /// What holds when the attribute is left out.
    pub default: Option<String>,
    /// What it is for; may be empty.
    pub description: String,
    /// Where it is declared, if in a file.
    pub span: Option<Span>,
}

impl PortModel {
    /// A port without type, default or description.
    pub fn new(name: impl Into<String>, direction: Direction) -> Self {
        let (name, description) = (name.into(), String::new());
        Self { name, direction, type_name: None, default: None, description, span: None }
    }
}

/// The description of a kind of node, or of a subtree's ports.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct NodeModel {
    /// The ID by which trees use it.
    pub id: String,
    /// Its role.
    pub kind: NodeKind,
    /// Its ports, in the order declared.
    pub ports: Vec<PortModel>,
    /// What it does; may be empty.
    pub description: String,
    /// Where it is declared, if in a file.
    pub span: Option<Span>,
}

impl NodeModel {
    /// A model without ports or description.
    pub fn new(id: impl Into<String>, kind: NodeKind) -> Self {
        Self { id: id.into(), kind, ports: Vec::new(), description: String::new(), span: None }
    }

    /// The port called `name`.
    pub fn port(&self, name: &str) -> Option<&PortModel> {
        self.ports.iter().find(|port| port.name == name)
    }
}

/// Reads one child of a `<TreeNodesModel>`. A model cannot stop a tree from running, so what is
/// wrong with it is a warning.
pub(crate) fn read(tag: Tag, findings: &mut Diagnostics) -> Option<NodeModel> {
    let mut ignore = |tag: Tag, reason: &str| {
        let message = format!("`<{}>` is ignored: {reason}", tag.name());
        findings.push(Diagnostic::warning("bad-model", message).at(&tag.span()));
    };
    let Some(kind) = v3::kind_of_tag(tag.name()) else {
        ignore(tag, "a model is an Action, Condition, Control, Decorator or SubTree");
        return None;
    };
    let Some((id, _)) = tag.identifier("ID") else {
        ignore(tag, "it has no `ID`");
        return None;
    };
    let mut model = NodeModel { span: Some(tag.span()), ..NodeModel::new(id, kind) };
    for child in tag.children() {
        match (Direction::from_tag(child.name()), child.identifier("name")) {
            (Some(_), Some((name, _))) if v3::is_subtree_switch(&name) => {}
            (Some(direction), Some((name, _))) => model.ports.push(PortModel {
                type_name: child.value("type").filter(|name| !name.is_empty()),
                default: child.value("default").map(v3::without_dollar),
                description: child.value("description").unwrap_or_else(|| child.content()),
                span: Some(child.span()),
                ..PortModel::new(name, direction)
            }),
            (Some(_), None) => ignore(child, "it has no `name`"),
            (None, _) if child.name() == "description" => model.description = child.content(),
            (None, _) => {}
        }
    }
    Some(model)
}

/// Writes a whole file with a `<TreeNodesModel>`, as Groot2 imports it.
pub fn write_models<'a>(models: impl IntoIterator<Item = &'a NodeModel>) -> String {
    let mut xml = String::from("<root BTCPP_format=\"4\">\n  <TreeNodesModel>\n");
    for model in models {
        let mut body = String::new();
        for port in &model.ports {
            let attributes = attribute("name", Some(&port.name))
                + &attribute("type", port.type_name.as_deref())
                + &attribute("default", port.default.as_deref());
            body += &element(3, port.direction.tag(), &attributes, &encode(&port.description, '>'));
        }
        if !model.description.is_empty() {
            body += &element(3, "description", "", &encode(&model.description, '>'));
        }
        if !body.is_empty() {
            body = format!("\n{body}    ");
        }
        xml += &element(2, model.kind.as_str(), &attribute("ID", Some(&model.id)), &body);
    }
    xml + "  </TreeNodesModel>\n</root>\n"
}

fn attribute(name: &str, value: Option<&str>) -> String {
    value.map(|value| format!(" {name}=\"{}\"", encode(value, '"'))).unwrap_or_default()
}

fn element(depth: usize, name: &str, attributes: &str, content: &str) -> String {
    let indent = "  ".repeat(depth);
    if content.is_empty() {
        format!("{indent}<{name}{attributes}/>\n")
    } else {
        format!("{indent}<{name}{attributes}>{content}</{name}>\n")
    }
}
