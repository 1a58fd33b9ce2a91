//! Pre- and post-conditions: the scripts in a node's `_skipIf`, `_onSuccess` and so on.

use crate::{Blackboard, Result, Script, Status};

/// The attributes, in the order in which they run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Guard {
    FailureIf,
    SuccessIf,
    SkipIf,
    While,
    OnSuccess,
    OnFailure,
    Post,
    OnHalted,
}

impl Guard {
    pub(crate) const NAMES: [&str; 8] = [
        "_failureIf",
        "_successIf",
        "_skipIf",
        "_while",
        "_onSuccess",
        "_onFailure",
        "_post",
        "_onHalted",
    ];
}

/// What makes one node's tick more than a call.
#[derive(Debug, Default)]
pub(crate) struct Guards {
    pub(crate) scripts: [Option<Script>; 8],
    pub(crate) errors_as_failure: bool,
}

impl Guards {
    #[inline(always)]
    fn get(&self, guard: Guard) -> Option<&Script> {
        self.scripts[guard as usize].as_ref()
    }

    /// The guard that keeps the node from being ticked, if any, and the status that it gives.
    #[inline(always)]
    pub(crate) fn before(
        &self,
        status: Status,
        blackboard: &mut Blackboard,
    ) -> Result<Option<(Guard, Status)>> {
        if status == Status::Idle {
            let results = [Status::Failure, Status::Success, Status::Skipped];
            for (guard, result) in
                [Guard::FailureIf, Guard::SuccessIf, Guard::SkipIf].into_iter().zip(results)
            {
                if let Some(script) = self.get(guard)
                    && script.holds(blackboard)?
                {
                    return Ok(Some((guard, result)));
                }
            }
        }
        match self.get(Guard::While) {
            Some(script) if !status.is_finished() && !script.holds(blackboard)? => {
                Ok(Some((Guard::While, Status::Skipped)))
            }
            _ => Ok(None),
        }
    }

    #[inline(always)]
    pub(crate) fn after(&self, result: Status, blackboard: &mut Blackboard) -> Result<()> {
        match result {
            Status::Success => self.run(Guard::OnSuccess, blackboard)?,
            Status::Failure => self.run(Guard::OnFailure, blackboard)?,
            _ => return Ok(()),
        }
        self.run(Guard::Post, blackboard)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn run(&self, guard: Guard, blackboard: &mut Blackboard) -> Result<()> {
        self.get(guard).map_or(Ok(()), |script| script.run(blackboard))
    }
}
