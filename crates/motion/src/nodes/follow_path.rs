//! Drives one path. The generic action leaf has the state machine, the timeouts and the halting.

use tickwood::{Context, Input, Outcome, Ports, Result};
use tickwood_leaves::ActionLeaf;

use crate::{FollowPathAction, FollowPathGoal, FollowPathResult};

#[derive(Ports)]
pub(super) struct FollowPath {
    /// The path to drive.
    path_index: Input<i32>,
}

impl ActionLeaf for FollowPath {
    type Action = FollowPathAction;

    fn goal(&mut self, cx: &mut Context) -> Result<FollowPathGoal> {
        Ok(FollowPathGoal { path_index: *self.path_index.get(cx)? })
    }

    fn result(&mut self, result: FollowPathResult, _: &mut Context) -> Result<Outcome> {
        Ok(result.success.into())
    }
}
