//! Tells other threads which node the tick thread is in, and lets them cut a tick short.

use super::{Child, Header, Node, Runtime, around::Wrapper, child::tick_node};
use crate::{NodeInfo, Result, Status};

/// A node of a tree that [tracks its activity](crate::Tree::track_activity).
struct Tracked {
    heeds_interrupt: bool,
}

impl Child {
    /// Leaves a pure node as it is: it has nothing to wait for. In a tree that `is_wrapped`, the
    /// leaves' own wrappers heed an interrupt.
    pub(crate) fn track(&mut self, node: NodeInfo<'_>, is_wrapped: bool) {
        if !node.is_pure() || node.sensor_answers().is_some() {
            let heeds_interrupt = !is_wrapped && node.is_leaf() && !node.is_in_clean_up();
            self.wrap(Tracked { heeds_interrupt });
        }
    }
}

impl Wrapper for Tracked {
    fn tick(&mut self, node: &mut dyn Node, runtime: &mut Runtime, header: &mut Header) -> Status {
        if self.heeds_interrupt {
            // This leaf may hang, and the logs must then show the way to it.
            runtime.hand_over();
            if let Err(error) = runtime.handle.refuse_if_interrupted() {
                return runtime.park(error);
            }
        }
        let outer = runtime.handle.enter(header.uid.get());
        let status = tick_node(node, runtime.watched, runtime, header);
        runtime.handle.enter(outer);
        status
    }

    fn halt(
        &mut self,
        node: &mut dyn Node,
        runtime: &mut Runtime,
        header: &mut Header,
    ) -> Result<()> {
        let outer = runtime.handle.enter(header.uid.get());
        let result = node.halt(runtime, header);
        runtime.handle.enter(outer);
        result
    }
}
