//! Where a node's ports and scripts are written.

use tickwood::xml::Span;
use tickwood::{Binding, NodeInfo, Script};

/// The value of the attribute `name`, or the tag where a default stands in for it.
pub(crate) fn place<'b>(node: NodeInfo<'b>, name: &str) -> &'b Span {
    let attribute = node.attributes().iter().find(|attribute| attribute.name == name);
    attribute.map_or(node.span(), |attribute| &attribute.value_span)
}

/// The scripts in a node's ports and conditions, each with its attribute's name.
pub(crate) fn scripts<'b>(node: NodeInfo<'b>) -> impl Iterator<Item = (&'b str, &'b Script)> {
    let in_ports = node.ports().filter_map(|port| match port.binding() {
        Binding::Script(script) => Some((port.name(), script)),
        _ => None,
    });
    in_ports.chain(node.conditions().map(|(name, script)| (name as &str, script)))
}
