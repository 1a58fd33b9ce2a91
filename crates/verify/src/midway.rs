//! Taking up a tick where it was paused, so that a long one is not run from its start for each leaf.

use tickwood::{Blueprint, NodeInfo, NodeKind, Promise};

/// By [`tickwood::NodeId::index`], whether it is a leaf at which a paused tick can go on: a new
/// tick comes straight back to it, and does nothing on the way.
pub(crate) fn resumable_leaves(blueprint: &Blueprint) -> Vec<bool> {
    let mut is_direct = vec![false; blueprint.nodes().len()];
    // Clean-ups are ticked after the root, and so depend on more of the tick than one path.
    if blueprint.nodes().any(NodeInfo::is_finally) {
        return is_direct;
    }
    for node in blueprint.nodes() {
        let resumes = |parent: NodeInfo<'_>| {
            is_direct[parent.uid().index()]
                && (parent.promises(Promise::ResumesAtChild) || parent.kind() == NodeKind::SubTree)
        };
        let runs_later = |name| matches!(name, "_onSuccess" | "_onFailure" | "_post" | "_onHalted");
        is_direct[node.uid().index()] =
            node.parent().is_none_or(resumes) && node.conditions().all(|it| runs_later(it.0));
    }
    blueprint.nodes().map(|node| is_direct[node.uid().index()] && node.is_leaf()).collect()
}
