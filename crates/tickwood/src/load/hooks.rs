//! Shows each element, once it is linked, to the hooks of its definition.

use std::{collections::BTreeMap, sync::Arc};

use tickwood_xml::Severity;

use crate::{Definition, Diagnostic, Document, NodeId, structure::Structure};

/// Notes which promises apply, and gives the findings about the ROS release.
pub(super) fn run(
    structure: &mut Structure,
    definitions: &[Arc<Definition>],
    document: &Document,
    lenient: bool,
) -> Vec<Diagnostic> {
    let (mut promises, mut by_id) = (Vec::with_capacity(definitions.len()), BTreeMap::new());
    for (index, record) in structure.records.iter().enumerate() {
        // Templates are numbered in the order of their first use.
        if record.template as usize != promises.len() {
            continue;
        }
        let (node, definition) = (structure.info(NodeId::at(index)), &definitions[promises.len()]);
        let made = definition.promises.iter().filter(|(_, applies)| applies(node));
        promises.push(made.fold(0, |bits, &(promise, _)| bits | 1 << promise as u8));
        if let Some(check) = definition.distro_check {
            by_id.entry(node.id()).or_insert((check, Vec::new())).1.push(node);
        }
    }
    let checked = by_id.into_values().flat_map(|(check, nodes)| check(&nodes, document));
    let mut findings: Vec<_> = checked.collect();
    findings.iter_mut().filter(|_| lenient).for_each(|it| it.severity = Severity::Warning);

    let templates =
        Arc::get_mut(&mut structure.templates).expect("the templates are not shared yet");
    for (template, bits) in templates.iter_mut().zip(promises) {
        template.properties.promises = bits;
    }
    findings
}
