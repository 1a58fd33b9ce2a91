//! Tells other threads which node the tick thread is in, and lets them cut a tick short.

use super::{Child, Node, Runtime, context::Header};
use crate::{Result, State, Status, builtin::finally::Finally};

/// A node of a tree that [tracks its activity](crate::Tree::track_activity).
struct Tracked {
    node: Option<Box<dyn Node>>,
    heeds_interrupt: bool,
}

pub(crate) fn track(child: &mut Child, heeds_interrupt: bool) {
    let placeholder = Box::new(Tracked { node: None, heeds_interrupt });
    let node = Some(std::mem::replace(&mut child.node, placeholder));
    child.node = Box::new(Tracked { node, heeds_interrupt });
}

impl Node for Tracked {
    fn tick(&mut self, runtime: &mut Runtime, header: &mut Header) -> Status {
        if self.heeds_interrupt {
            // This leaf may hang, and the logs must then show the way to it.
            runtime.hand_over();
            if let Err(error) = runtime.handle.refuse_if_interrupted() {
                return runtime.park(error);
            }
        }
        let outer = runtime.handle.enter(header.uid.get());
        let status = self.node.as_mut().map_or(Status::Skipped, |node| node.tick(runtime, header));
        runtime.handle.enter(outer);
        status
    }

    fn halt(&mut self, runtime: &mut Runtime, header: &mut Header) -> Result<()> {
        let outer = runtime.handle.enter(header.uid.get());
        let result = self.node.as_mut().map_or(Ok(()), |node| node.halt(runtime, header));
        runtime.handle.enter(outer);
        result
    }

    fn children(&mut self) -> &mut [Child] {
        self.node.as_mut().map_or(&mut [], |node| node.children())
    }

    fn adopt(&mut self, children: Vec<Child>) {
        if let Some(node) = &mut self.node {
            node.adopt(children);
        }
    }

    fn rearrange(&mut self, moves: &[Option<usize>]) {
        self.node.iter_mut().for_each(|node| node.rearrange(moves));
    }

    fn as_finally(&mut self) -> Option<&mut Finally> {
        self.node.as_mut()?.as_finally()
    }

    fn state(&mut self, state: &mut State) {
        self.node.iter_mut().for_each(|node| node.state(state));
    }
}
