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
