//! A node that is RUNNING to its parent, but has to start again.

use std::mem;

use super::{Child, Header, Node, Runtime, around::Wrapper, child::tick_node};
use crate::{Result, Status};

struct Restarted {
    /// Whether it has been neither ticked nor halted since.
    is_fresh: bool,
}

impl Child {
    /// Has the node see IDLE at its next tick or halt. Its preconditions and its parent do not.
    pub(crate) fn restart(&mut self) {
        self.wrap(Restarted { is_fresh: true });
        self.header.is_stateless = false;
    }
}

impl Wrapper for Restarted {
    fn tick(&mut self, node: &mut dyn Node, runtime: &mut Runtime, header: &mut Header) -> Status {
        if mem::take(&mut self.is_fresh) {
            runtime.set_status(header, Status::Idle);
        }
        tick_node(node, runtime.watched, runtime, header)
    }

    fn halt(
        &mut self,
        node: &mut dyn Node,
        runtime: &mut Runtime,
        header: &mut Header,
    ) -> Result<()> {
        match mem::take(&mut self.is_fresh) {
            true => node.halt(runtime, &mut Header { status: Status::Idle, ..*header }),
            false => node.halt(runtime, header),
        }
    }
}
