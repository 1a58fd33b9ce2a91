//! Undoing what a finished leaf has left in force, once its branch stops.

use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::{NodeId, NodeInfo};

/// The hooks of [`Setup::on_branch_stop`](crate::Setup::on_branch_stop), each with its node.
#[derive(Default)]
pub(crate) struct BranchHooks(Vec<(NodeId, Box<dyn FnMut() + Send>)>);

impl BranchHooks {
    pub(crate) fn add(&mut self, node: NodeId, hook: Box<dyn FnMut() + Send>) {
        self.0.insert(self.0.partition_point(|(owner, _)| *owner <= node), (node, hook));
    }

    /// Takes over those of `old` to whose nodes `heir` gives new numbers.
    pub(crate) fn inherit(&mut self, old: &mut Self, heir: impl Fn(NodeId) -> Option<NodeId>) {
        let lasting =
            old.0.extract_if(.., |(owner, _)| heir(*owner).map(|new| *owner = new).is_some());
        self.0.extend(lasting);
        self.0.sort_by_key(|(owner, _)| *owner);
    }

    pub(crate) fn has_any_in(&self, branch: NodeInfo<'_>) -> bool {
        let first = self.0.get(self.0.partition_point(|(owner, _)| *owner < branch.uid()));
        first.is_some_and(|(owner, _)| branch.contains(*owner))
    }

    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.0.len()
    }

    /// Runs the hooks of `branch` and of the nodes below it. One that panics keeps no other from
    /// running. What the clean-ups of the `pending` nodes have set in motion goes on with them.
    #[inline(never)]
    pub(crate) fn run(&mut self, branch: NodeInfo<'_>, pending: &[NodeId]) {
        let is_spared = |owner| {
            let within = pending.iter().filter(|&&node| branch.contains(node));
            let mut clean_ups =
                within.filter_map(|&uid| NodeInfo { uid, ..branch }.children().nth(1));
            clean_ups.any(|clean_up| clean_up.contains(owner))
        };
        let first = self.0.partition_point(|(owner, _)| *owner < branch.uid());
        for (owner, hook) in self.0[first..].iter_mut().take_while(|it| branch.contains(it.0)) {
            if !is_spared(*owner) && catch_unwind(AssertUnwindSafe(hook)).is_err() {
                log::error!("node {owner} panicked while its branch was stopped");
            }
        }
    }
}
