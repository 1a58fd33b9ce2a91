//! Nodes with a fixed result, and decorators that only change their child's.

use crate::{Action, Child, Context, Decorator, Outcome, Ports, Result, State, Status};

#[derive(Ports)]
pub(super) struct Always<const SUCCESS: bool> {}

impl<const SUCCESS: bool> Action for Always<SUCCESS> {
    #[inline]
    fn tick(&mut self, _: &mut Context) -> Result<Outcome> {
        Ok(SUCCESS.into())
    }

    fn state(&mut self, _: &mut State) {}
}

pub(super) type Inverter = Mapped<false, true>;
pub(super) type ForceSuccess = Mapped<true, true>;
pub(super) type ForceFailure = Mapped<false, false>;

/// Says whether the node succeeds after each result of its child. RUNNING and SKIPPED pass through.
#[derive(Ports)]
#[state(has_no_locals)]
pub(super) struct Mapped<const AFTER_SUCCESS: bool, const AFTER_FAILURE: bool> {}

impl<const AFTER_SUCCESS: bool, const AFTER_FAILURE: bool> Decorator
    for Mapped<AFTER_SUCCESS, AFTER_FAILURE>
{
    #[inline]
    fn tick(&mut self, child: &mut Child, cx: &mut Context) -> Result<Status> {
        cx.mark_running();
        Ok(match child.tick(cx)? {
            Status::Success => Outcome::from(AFTER_SUCCESS).into(),
            Status::Failure => Outcome::from(AFTER_FAILURE).into(),
            status => status,
        })
    }
}

#[derive(Ports)]
#[state(has_no_locals)]
pub(super) struct KeepRunningUntilFailure {}

impl Decorator for KeepRunningUntilFailure {
    #[inline]
    fn tick(&mut self, child: &mut Child, cx: &mut Context) -> Result<Status> {
        cx.mark_running();
        Ok(if child.tick(cx)? == Status::Failure { Status::Failure } else { Status::Running })
    }
}
