//! `SubTree` returns what the root of its tree returns. Only the loader makes it.

use crate::{Child, Context, Decorator, Definition, NodeKind, Result, State, Status};

struct SubTree;

impl Decorator for SubTree {
    #[inline(always)]
    fn tick(&mut self, child: &mut Child, cx: &mut Context) -> Result<Status> {
        if cx.status() == Status::Idle {
            cx.mark_running();
        }
        child.tick(cx)
    }

    fn state(&mut self, state: &mut State) {
        state.has_no_locals();
    }
}

pub(crate) fn definition() -> Definition {
    let mut definition = Definition::decorator(Vec::new(), |_| SubTree);
    definition.pure().kind = NodeKind::SubTree;
    definition
}
