//! The ways in which a parent reaches a child's result.

use std::sync::Arc;

use crate::{Outcome, guards::Guards, script::Range};

/// A call costs more than the simplest leaves do, so their parents hold what they need.
pub(crate) enum Route {
    Call,
    Guarded(Arc<Guards>),
    /// A leaf that always gives this result.
    Constant(Outcome),
    /// A leaf that only tests an entry. It is called if that holds no number.
    Test(Range),
}

impl Route {
    #[inline(always)]
    pub(super) fn guards(&self) -> Option<&Guards> {
        if let Self::Guarded(guards) = self { Some(guards) } else { None }
    }
}
