//! What declared leaves never do, so that `verify` and `check` report no run that cannot happen.

use std::sync::Arc;

use tickwood::{Binding, Definition, NodeInfo, PortValue, Promise};

use super::file::Role;
use super::ports::Section;

pub(super) fn make(definition: &mut Definition, role: &Role, sections: &[Arc<Section>]) {
    let mut answer = sections.iter().skip(1).take(1).flat_map(|section| &section.fields);
    let reports_success = answer.any(|field| field.name == "success" && field.path == "success");
    match role {
        // Only a port that cannot be read fails it, and literals were read at load.
        Role::Publish(_) => {
            definition.promise(Promise::NeverFails, |node| {
                node.ports().all(|port| match port.binding() {
                    Binding::Absent => !port.is_required(),
                    binding => matches!(binding, Binding::Literal(_)),
                })
            });
        }
        Role::Subscribe(_) => {
            definition
                .promise(Promise::WritesOnlyOnSuccess, |_| true)
                .promise(Promise::NeverFails, |node| {
                    matches!(binding(node, "message_timeout"), Binding::Absent)
                        && has_one_topic(node)
                })
                .promise(Promise::KeepsSucceeding, |node| {
                    flag(node, "keep_message") == Some(true)
                        && flag(node, "fresh") == Some(false)
                        && matches!(binding(node, "max_age"), Binding::Absent)
                        && matches!(binding(node, "queue_size"), Binding::Absent)
                        && has_one_topic(node)
                });
        }
        Role::Action { .. } | Role::Service => {
            definition.promise(Promise::WritesOnlyAtEnd, |_| true);
            if reports_success {
                definition.promise(Promise::ReportsSuccess, |_| true);
            }
        }
    }
}

fn binding<'a>(node: NodeInfo<'a>, name: &str) -> Binding<'a> {
    node.ports().find(|port| port.name() == name).map_or(Binding::Absent, |port| port.binding())
}

fn has_one_topic(node: NodeInfo<'_>) -> bool {
    !matches!(binding(node, "topic_name"), Binding::Entry(_))
}

/// `None` if an entry decides.
fn flag(node: NodeInfo<'_>, name: &str) -> Option<bool> {
    match binding(node, name) {
        Binding::Absent => Some(false),
        Binding::Literal(text) => bool::parse(text).ok(),
        _ => None,
    }
}
