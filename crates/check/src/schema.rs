//! An XML schema of tree files, with which editors complete and validate nodes and ports.

use std::collections::BTreeMap;

use quick_xml::escape::escape;
use tickwood::xml::{NodeModel, PortModel};
use tickwood::{Direction, NodeKind};

/// All that does not depend on the nodes.
const FRAME: &str = include_str!("schema.xsd");
/// The line of [`FRAME`] that stands for the nodes.
const NODES: &str = "      <!-- nodes -->\n";

/// The schema (XSD 1.0) of version 4 files that use these nodes. Of several models with one ID, the
/// first gives the kind, and each adds its ports.
pub fn xml_schema<'m>(models: impl IntoIterator<Item = &'m NodeModel>) -> String {
    let mut by_id = BTreeMap::<_, Vec<_>>::new();
    for model in models {
        // Any other node can only be written as `<Action ID="…">`.
        let has_own_tag = is_name(&model.id) && NodeKind::from_tag(&model.id).is_none();
        if has_own_tag && model.kind != NodeKind::SubTree {
            by_id.entry(&model.id).or_default().push(model);
        }
    }
    FRAME.replacen(NODES, &by_id.values().map(|models| element(models)).collect::<String>(), 1)
}

/// Whether a schema can declare an element or an attribute of this name.
fn is_name(text: &str) -> bool {
    let is_letter = |c: char| c.is_alphabetic() && !"ªµº".contains(c);
    text != "xmlns"
        && text.starts_with(|c| is_letter(c) || c == '_')
        && text.chars().all(|c| is_letter(c) || c.is_ascii_digit() || "_-.".contains(c))
}

fn element(models: &[&NodeModel]) -> String {
    let NodeModel { id, kind, description, .. } = models[0];
    let base = match kind {
        NodeKind::Control => "control",
        NodeKind::Decorator => "decorator",
        _ => "leaf",
    };
    // The base declares `name` and the attributes that start with `_`.
    let is_own = |name: &str| is_name(name) && name != "name" && !name.starts_with('_');
    let ports = models.iter().rev().flat_map(|model| &model.ports);
    let ports: BTreeMap<_, _> =
        ports.filter(|port| is_own(&port.name)).map(|port| (&port.name, port)).collect();
    format!(
        "      <xs:element name=\"{id}\">{}\n        \
         <xs:complexType><xs:complexContent><xs:extension base=\"{base}\">\n{}        \
         </xs:extension></xs:complexContent></xs:complexType>\n      </xs:element>\n",
        annotation(description),
        ports.into_values().map(attribute).collect::<String>(),
    )
}

/// Any port takes `{key}`, so its type is only described.
fn attribute(port: &PortModel) -> String {
    let direction = match port.direction {
        Direction::Input => "input",
        Direction::Output => "output",
        Direction::InOut => "in and out",
    };
    let default = port.default.as_ref().map(|default| format!("default {default}"));
    let facts = [Some(direction), port.type_name.as_deref(), default.as_deref()];
    let facts = facts.into_iter().flatten().collect::<Vec<_>>().join(", ");
    let annotation = annotation(&format!("{} ({facts})", port.description));
    format!("          <xs:attribute name=\"{}\">{annotation}</xs:attribute>\n", port.name)
}

fn annotation(text: &str) -> String {
    match &*text.trim().replace(char::is_control, " ") {
        "" => String::new(),
        text => format!(
            "<xs:annotation><xs:documentation>{}</xs:documentation></xs:annotation>",
            escape(text)
        ),
    }
}
