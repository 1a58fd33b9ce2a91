//! Subscribers that guard a branch, and would go on trusting a publisher that hangs.

use tickwood::{Binding, Blueprint, Diagnostic, Direction, NodeInfo, Promise};

/// A subscriber has all of these ports, and giving any of them says how long a message counts.
const LIFETIME_PORTS: [&str; 3] = ["max_age", "fresh", "keep_message"];

pub(crate) fn check(blueprint: &Blueprint) -> impl Iterator<Item = Diagnostic> {
    let is_at_fault = |&node: &_| trusts_any_age(node) && is_guard(node) && !is_ignored(node);
    blueprint.nodes().filter(is_at_fault).map(|node| {
        let message = format!("the guard `{}` accepts a message of any age", node.name());
        let help = "give it `max_age`, so that it stops passing when its publisher hangs; \
                    for a topic that is sent only on change, write `keep_message=\"false\"`";
        Diagnostic::warning("guard-without-max-age", message).at(node.span()).with_help(help)
    })
}

fn trusts_any_age(node: NodeInfo<'_>) -> bool {
    let absent = node.ports().filter(|port| matches!(port.binding(), Binding::Absent));
    absent.filter(|port| LIFETIME_PORTS.contains(&port.name())).count() == LIFETIME_PORTS.len()
}

/// Whether a reactive node asks it again while a later child runs.
fn is_guard(node: NodeInfo<'_>) -> bool {
    std::iter::successors(node.parent(), |above| above.parent()).any(|above| match above.id() {
        "ReactiveSequence" | "ReactiveFallback" => {
            above.children().last().is_some_and(|last| !last.contains(node.uid()))
        }
        "WhileDoElse" => above.children().next().is_some_and(|first| first.contains(node.uid())),
        _ => false,
    })
}

/// Whether neither its status nor its message can change what the tree does.
fn is_ignored(node: NodeInfo<'_>) -> bool {
    let mut given = node.ports().filter(|port| !matches!(port.binding(), Binding::Absent));
    node.parent().is_some_and(|parent| parent.id() == "ForceSuccess")
        && node.promises(Promise::NeverRunning)
        && node.conditions().next().is_none()
        && given.all(|port| port.direction() == Direction::Input)
}
