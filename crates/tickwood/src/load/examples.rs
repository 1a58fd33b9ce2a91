//! Finds the inputs that cannot read what an output of a run-time type, such as a ROS message, writes.

use foldhash::{HashMap, HashSet};
use tickwood_xml::{Severity, Span};

use crate::{
    Binding, Blackboard, Diagnostic, Direction, NodeId, NodeInfo, PortInfo, structure::Structure,
};

fn place<'a>(node: NodeInfo<'a>, port: PortInfo<'_>) -> &'a Span {
    let given = node.attributes().iter().find(|given| given.name == port.name());
    given.map_or(node.span(), |given| &given.value_span)
}

/// An input clashes if it can read none of its entry's [examples](crate::Port::writing_like).
pub(super) fn clashes(structure: &Structure, blackboard: &Blackboard) -> Vec<Diagnostic> {
    if structure.templates.iter().all(|it| it.ports.iter().all(|port| port.example.is_none())) {
        return Vec::new();
    }
    let nodes = (0..structure.records.len()).map(|index| structure.info(NodeId::at(index)));
    let links = || {
        nodes.clone().flat_map(|node| {
            node.ports().filter_map(move |port| match port.binding() {
                Binding::Entry(entry) => Some((node, port, entry)),
                _ => None,
            })
        })
    };
    let type_of = |port: PortInfo<'_>| port.model().type_name.clone().unwrap_or_default();
    let mut examples = HashMap::<_, Vec<(String, _, _)>>::default();
    for (node, port, entry) in links() {
        if let Some(example) = &port.port.example {
            let (known, name) = (examples.entry(entry).or_default(), type_of(port));
            if known.iter().all(|(other, ..)| *other != name) {
                known.push((name, example(), place(node, port)));
            }
        }
    }
    let (mut findings, mut reported) = (Vec::new(), HashSet::default());
    for (node, port, entry) in links().filter(|(_, port, _)| port.direction() != Direction::Output)
    {
        let can_read = |value| match (&port.port.test, &port.port.fixed) {
            (Some(test), _) => test(value),
            (None, fixed) => fixed.as_ref().is_none_or(|fixed| fixed.convert(value).is_ok()),
        };
        if let Some(written @ [(held, _, first), ..]) = examples.get(&entry).map(Vec::as_slice)
            && !written.iter().any(|(_, value, _)| can_read(value))
            && reported.insert(place(node, port))
        {
            let key = blackboard.entry(entry).map_or("", |entry| entry.key());
            let (name, wanted) = (port.name(), type_of(port));
            let message = format!("port `{name}` takes {wanted}, but entry `{key}` holds {held}");
            let mut finding = Diagnostic::error("type-clash", message).at(place(node, port));
            if port.port.advisory {
                finding.severity = Severity::Warning;
            }
            findings.push(finding.with_help(format!("the entry got its type at {first}")));
        }
    }
    findings
}
