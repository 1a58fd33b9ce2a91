//! Nodes with a fixed result, and decorators that only change their child's.

use crate::{
    Child, Context, Decorator, Definition, NodeKind, Outcome, Ports, Result, State, Status,
    node::{Header, Node, Route, Runtime},
};

struct Always<const SUCCESS: bool>;

impl<const SUCCESS: bool> Node for Always<SUCCESS> {
    fn tick(&mut self, _: &mut Runtime, _: &mut Header) -> Status {
        Outcome::from(SUCCESS).into()
    }

    fn route(&self) -> Route {
        Route::Constant(SUCCESS.into())
    }

    fn state(&mut self, _: &mut State) {}
}

pub(super) fn always<const SUCCESS: bool>() -> Definition {
    let mut definition =
        Definition::new(NodeKind::Action, Vec::new(), |_| Ok(Box::new(Always::<SUCCESS>)));
    definition.properties.synchronous = true;
    definition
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
    #[inline(always)]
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
    #[inline(always)]
    fn tick(&mut self, child: &mut Child, cx: &mut Context) -> Result<Status> {
        cx.mark_running();
        Ok(if child.tick(cx)? == Status::Failure { Status::Failure } else { Status::Running })
    }
}
