//! A node that is RUNNING to its parent, but has to start again.

use std::mem;

use super::{Child, Header, Node, Runtime};
use crate::{Result, State, Status, builtin::finally::Finally};

struct Restarted {
    node: Box<dyn Node>,
    /// Whether it has been neither ticked nor halted since.
    is_fresh: bool,
}

impl Child {
    /// Has the node see IDLE at its next tick or halt. Its preconditions and its parent do not.
    pub(crate) fn restart(&mut self) {
        let node = mem::replace(&mut self.node, Self::placeholder().node);
        self.node = Box::new(Restarted { node, is_fresh: true });
        self.header.is_stateless = false;
    }
}

impl Node for Restarted {
    fn tick(&mut self, runtime: &mut Runtime, header: &mut Header) -> Status {
        if mem::take(&mut self.is_fresh) {
            runtime.set_status(header, Status::Idle);
        }
        self.node.tick(runtime, header)
    }

    fn halt(&mut self, runtime: &mut Runtime, header: &mut Header) -> Result<()> {
        match mem::take(&mut self.is_fresh) {
            true => self.node.halt(runtime, &mut Header { status: Status::Idle, ..*header }),
            false => self.node.halt(runtime, header),
        }
    }

    fn adopt(&mut self, children: Vec<Child>) {
        self.node.adopt(children);
    }

    fn children(&mut self) -> &mut [Child] {
        self.node.children()
    }

    fn rearrange(&mut self, moves: &[Option<usize>]) {
        self.node.rearrange(moves);
    }

    fn as_finally(&mut self) -> Option<&mut Finally> {
        self.node.as_finally()
    }

    fn state(&mut self, state: &mut State) {
        self.node.state(state);
    }
}
