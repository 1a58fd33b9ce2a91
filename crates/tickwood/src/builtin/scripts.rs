//! `Script` runs a script, `ScriptCondition` tests one, and `Precondition` tests one before it
//! starts its child.

use crate::{
    Action, Child, Code, Condition, Context, Decorator, Input, Outcome, Ports, Result, State,
    Status,
};

#[derive(Ports)]
pub(super) struct Script {
    /// The script to run.
    code: Code,
}

impl Action for Script {
    #[inline]
    fn tick(&mut self, cx: &mut Context) -> Result<Outcome> {
        self.code.run(cx).map(|()| Outcome::Success)
    }

    fn state(&mut self, _: &mut State) {}
}

#[derive(Ports)]
pub(super) struct ScriptCondition {
    /// The script whose last statement decides.
    code: Code,
}

impl Condition for ScriptCondition {
    #[inline(always)]
    fn check(&mut self, cx: &mut Context) -> Result<bool> {
        self.code.holds(cx)
    }

    fn state(&mut self, _: &mut State) {}
}

#[derive(Ports)]
#[state(has_no_locals)]
pub(super) struct Precondition {
    /// The script that must hold for the child to start.
    #[port(name = "if")]
    condition: Code,
    /// The status to return if it does not.
    #[port(name = "else", default = "FAILURE")]
    otherwise: Input<Status>,
    /// As in BehaviorTree.CPP, only the child's result clears this: a halt does not.
    admitted: bool,
}

impl Decorator for Precondition {
    #[inline(always)]
    fn tick(&mut self, child: &mut Child, cx: &mut Context) -> Result<Status> {
        if !self.admitted && !self.condition.holds(cx)? {
            return self.otherwise.get(cx).copied();
        }
        let status = child.tick(cx)?;
        self.admitted = !status.is_finished();
        Ok(status)
    }
}
