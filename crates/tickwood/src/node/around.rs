//! A node inside a wrapper, which changes how it is ticked and halted.

use std::mem;

use super::{Child, Header, Node, Runtime};
use crate::{Result, State, Status, builtin::finally::Finally};

/// Each method stands in for that of [`Node`].
pub(super) trait Wrapper: Send + 'static {
    fn tick(&mut self, node: &mut dyn Node, runtime: &mut Runtime, header: &mut Header) -> Status;

    fn halt(
        &mut self,
        node: &mut dyn Node,
        runtime: &mut Runtime,
        header: &mut Header,
    ) -> Result<()>;

    /// Sees the children that the node is about to adopt.
    fn adopt(&mut self, _children: &mut [Child]) {}

    /// Runs after the node has listed its state.
    fn state(&mut self, _state: &mut State) {}
}

struct Around<W> {
    node: Box<dyn Node>,
    wrapper: W,
}

impl Child {
    pub(super) fn wrap(&mut self, wrapper: impl Wrapper) {
        let node = mem::replace(&mut self.node, Self::placeholder().node);
        self.node = Box::new(Around { node, wrapper });
    }
}

impl<W: Wrapper> Node for Around<W> {
    fn tick(&mut self, runtime: &mut Runtime, header: &mut Header) -> Status {
        self.wrapper.tick(&mut *self.node, runtime, header)
    }

    fn halt(&mut self, runtime: &mut Runtime, header: &mut Header) -> Result<()> {
        self.wrapper.halt(&mut *self.node, runtime, header)
    }

    fn adopt(&mut self, mut children: Vec<Child>) {
        self.wrapper.adopt(&mut children);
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
        self.wrapper.state(state);
    }
}
