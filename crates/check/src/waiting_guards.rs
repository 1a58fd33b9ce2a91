//! Subscribers that guard a branch, and would leave it running once their publisher is gone.
//!
//! `WhileDoElse` neither ticks nor halts its branch while its condition is RUNNING.

use tickwood::{Binding, Blueprint, Diagnostic, NodeInfo};

pub(crate) fn check(blueprint: &Blueprint) -> impl Iterator<Item = Diagnostic> {
    blueprint.nodes().filter(|&node| waits_for_ever(node) && is_condition(node)).map(|node| {
        let message = format!(
            "without a message `{}` is RUNNING, and `WhileDoElse` then does not halt its branch",
            node.name()
        );
        let help = "give it `message_timeout`, so that it fails when its publisher is gone";
        Diagnostic::warning("guard-waits", message).at(node.span()).with_help(help)
    })
}

fn waits_for_ever(node: NodeInfo<'_>) -> bool {
    let port = |name| node.ports().find(|port| port.name() == name);
    port("keep_message").is_some()
        && port("message_timeout").is_some_and(|it| matches!(it.binding(), Binding::Absent))
}

fn is_condition(node: NodeInfo<'_>) -> bool {
    std::iter::successors(node.parent(), |above| above.parent())
        .take_while(|above| above.id() != "Timeout")
        .filter(|above| above.id() == "WhileDoElse")
        .any(|above| above.children().next().is_some_and(|first| first.contains(node.uid())))
}
