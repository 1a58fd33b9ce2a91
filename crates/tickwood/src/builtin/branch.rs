//! `IfThenElse` and `WhileDoElse` run their second child if the first succeeds, and their third, if
//! any, if it fails. `IfThenElse` asks once; `WhileDoElse` asks on every tick and changes over.

use crate::{Child, Context, Control, Ports, Result, Status};

const THEN: usize = 1;
const ELSE: usize = 2;

fn finish_unless_running(
    status: Status,
    children: &mut [Child],
    cx: &mut Context,
) -> Result<Status> {
    if status != Status::Running {
        Child::halt_all(children, cx)?;
    }
    Ok(status)
}

#[derive(Ports)]
#[state(has_no_locals)]
pub(super) struct IfThenElse {
    /// Zero until the condition has answered.
    branch: usize,
}

impl Control for IfThenElse {
    fn tick(&mut self, children: &mut [Child], cx: &mut Context) -> Result<Status> {
        cx.mark_running();
        if self.branch == 0 {
            self.branch = match children[0].tick(cx)? {
                Status::Success => THEN,
                Status::Failure if children.len() > ELSE => ELSE,
                // As in BehaviorTree.CPP, the condition keeps its FAILURE: it is not reset.
                Status::Failure => return Ok(Status::Failure),
                status => return finish_unless_running(status, children, cx),
            };
        }
        let status = children[self.branch].tick(cx)?;
        if status != Status::Running {
            self.branch = 0;
        }
        finish_unless_running(status, children, cx)
    }

    fn halt(&mut self, _: &mut [Child], _: &mut Context) -> Result<()> {
        self.branch = 0;
        Ok(())
    }
}

#[derive(Ports)]
#[state(has_no_locals)]
pub(super) struct WhileDoElse {}

impl Control for WhileDoElse {
    fn tick(&mut self, children: &mut [Child], cx: &mut Context) -> Result<Status> {
        cx.mark_running();
        let (branch, other) = match children[0].tick(cx)? {
            Status::Success => (THEN, ELSE),
            Status::Failure if children.len() > ELSE => (ELSE, THEN),
            status => return finish_unless_running(status, children, cx),
        };
        if let Some(other) = children.get_mut(other) {
            other.halt(cx)?;
        }
        finish_unless_running(children[branch].tick(cx)?, children, cx)
    }
}
