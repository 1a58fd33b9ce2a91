//! The host, as a node's small tree sees it: its clock, the node's ports, and its children.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tickwood::{
    Blackboard, Child, Clock, Context, Control, Direction, EntryId, Error, JournalMark, Leaf,
    NodeInfo, Note, Observer, Result, Status, Transition, Value,
};

use crate::abi::{self, RawValue};

/// In the small tree, the host is the root, the node lies below it, and then come its children.
const NODE: usize = 1;
const FIRST_CHILD: usize = 2;

#[derive(Clone, Default)]
pub(super) struct Host(Arc<Mutex<Link>>);

#[derive(Default)]
pub(super) struct Link {
    /// Null outside a hook.
    pub(super) cx: *const abi::Context,
    /// Whether the node is a control or a decorator, and so has the whole context.
    pub(super) is_parent: bool,
    /// The index and direction of each port that is given, with the entry that mirrors it.
    pub(super) ports: Vec<(usize, Direction, EntryId)>,
    /// What the node gave in its last tick.
    pub(super) result: Option<Result<Status>>,
    sent: JournalMark,
}

// SAFETY: `cx` is used only during a hook, and so on the thread that it belongs to.
unsafe impl Send for Link {}

impl Host {
    pub(super) fn link(&self) -> MutexGuard<'_, Link> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Link {
    fn context(&self) -> Option<&abi::Context> {
        // SAFETY: it is null, or that of the running hook.
        unsafe { self.cx.as_ref() }
    }

    pub(super) fn parent(&self) -> Option<&abi::ParentContext> {
        // SAFETY: as above, and a host that runs parents gives the whole context.
        self.is_parent.then(|| unsafe { self.cx.cast::<abi::ParentContext>().as_ref() })?
    }

    pub(super) fn wake_at(&self, time: Duration) {
        // SAFETY: the context is live.
        self.context().inspect(|cx| unsafe { (cx.wake_at)(self.cx, abi::nanoseconds(time)) });
    }

    pub(super) fn read(&self, port: usize) -> Result<Option<Value>> {
        let (Some(cx), mut value) = (self.context(), RawValue::EMPTY) else { return Ok(None) };
        // SAFETY: the context is live, and the host fills in a whole value when it returns true.
        let read = unsafe { (cx.get)(self.cx, port, &mut value).then(|| value.copy()) };
        read.transpose().map_err(Error::other)
    }

    /// Copies the inputs from the host.
    pub(super) fn receive(&mut self, blackboard: &mut Blackboard) -> Result<()> {
        let mut inputs = self.ports.iter().filter(|port| port.1 != Direction::Output);
        let received = inputs.try_for_each(|&(port, _, entry)| match self.read(port)? {
            Some(value) => blackboard.set_entry(entry, value),
            None => {
                blackboard.unset(entry);
                Ok(())
            }
        });
        drop(blackboard.written_since(&mut self.sent));
        received
    }

    /// Copies what the node has written to the host.
    pub(super) fn send(&mut self, blackboard: &Blackboard) -> Result<()> {
        let mut texts = Vec::new();
        for entry in blackboard.written_since(&mut self.sent) {
            let output =
                self.ports.iter().find(|port| port.2 == entry.id() && port.1 != Direction::Input);
            if let (Some(cx), Some(&(port, ..)), Some(value)) =
                (self.context(), output, entry.value())
            {
                let value = RawValue::lend(value, &mut texts).map_err(Error::other)?;
                // SAFETY: the context is live, and `texts` outlives the call. The host keeps any error.
                unsafe { (cx.set)(self.cx, port, &value) };
            }
        }
        Ok(())
    }

    /// A child sees what the node has written, and the node what the child writes. `work` gives
    /// `None` after an error, which the host has kept.
    fn around_child<T>(
        &mut self,
        cx: &mut Context,
        work: impl FnOnce(&abi::ParentContext, *const abi::Context, usize) -> Option<T>,
    ) -> Result<T> {
        self.send(cx.blackboard())?;
        let child = cx.node().uid().index() - FIRST_CHILD;
        let done = self.parent().and_then(|parent| work(parent, self.cx, child));
        self.receive(cx.blackboard_mut())?;
        done.ok_or_else(|| Error::other("a child ended in an error"))
    }
}

/// Simulated time may go back.
impl Clock for Host {
    fn now(&self) -> Duration {
        Duration::from_nanos(self.link().context().map_or(0, |cx| cx.now_ns))
    }
}

/// As the root, it leaves a parent's resets and every halt to the host, also that after an error.
impl Control for Host {
    fn tick(&mut self, node: &mut [Child], cx: &mut Context) -> Result<Status> {
        let was_reset = self.link().parent().is_none_or(|it| it.status == Status::Idle as u32);
        if was_reset && node[0].status().is_finished() {
            node[0].halt(cx)?;
        }
        let result = node[0].tick(cx);
        let mut link = self.link();
        // The host does not tell when a finished leaf's branch stops, so it stops now.
        let ends = !link.is_parent && result.as_ref().is_ok_and(|status| status.is_finished());
        link.result = Some(result);
        Ok(if ends { Status::Success } else { Status::Running })
    }
}

/// As a leaf, it stands for one of the node's children.
impl Leaf for Host {
    fn tick(&mut self, cx: &mut Context) -> Result<Status> {
        let (result, status) = self.link().around_child(cx, |parent, raw, child| {
            // SAFETY: the context is live.
            let both = unsafe { [parent.tick_child, parent.child_status].map(|it| it(raw, child)) };
            abi::status(both[0]).filter(|&it| it != Status::Idle).zip(abi::status(both[1]))
        })?;
        // SKIPPED does not tell which status the child is left in.
        cx.set_status(status);
        Ok(result)
    }

    fn halt(&mut self, cx: &mut Context) -> Result<()> {
        self.link().around_child(cx, |parent, raw, child| {
            // SAFETY: the context is live.
            unsafe { (parent.halt_child)(raw, child) }.then_some(())
        })
    }
}

/// Passes on the node's reasons, and the changes of status that come without a hook.
impl Observer for Host {
    fn note(&mut self, node: NodeInfo<'_>, note: Note<'_>) {
        let (NODE, Note::Reason(reason)) = (node.uid().index(), note) else { return };
        let (reason, raw) = (super::c_text(&reason.to_string()), self.link().cx);
        // SAFETY: it is null, or that of the running hook. A host of an extended plugin gives all of it.
        if let Some(whole) = unsafe { raw.cast::<abi::WholeContext>().as_ref() } {
            // SAFETY: the context is live, and the host copies the text.
            unsafe { (whole.explain)(raw, reason.as_ptr()) };
        }
    }

    fn transition(&mut self, &Transition { node, from, to, .. }: &Transition<'_>) {
        let link = self.link();
        let Some(parent) = link.parent() else { return };
        match (node.uid().index(), to) {
            // SAFETY: the context is live.
            (NODE, Status::Running) => unsafe { (parent.mark_running)(link.cx) },
            (index @ FIRST_CHILD.., Status::Idle) if from.is_finished() => {
                // SAFETY: the context is live.
                unsafe { (parent.halt_child)(link.cx, index - FIRST_CHILD) };
            }
            _ => {}
        }
    }
}
