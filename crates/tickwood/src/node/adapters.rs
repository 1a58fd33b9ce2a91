//! Joins each public node trait to the one trait by which the engine calls nodes.

use std::{mem, task::Poll};

use super::{
    Action, Child, Condition, Context, Control, Decorator, Leaf, Node, Runtime, StatefulAction,
    child::tick_node, context::Header,
};
use crate::{Outcome, Result, State, Status};

/// Dropped only by a panic, whose place it notes. It costs nothing otherwise.
struct Unwinding<'a>(&'a mut Runtime, &'a mut Header);

impl Drop for Unwinding<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        self.0.panicked_in.get_or_insert(self.1.uid);
    }
}

#[inline(always)]
pub(crate) fn call<T>(
    runtime: &mut Runtime,
    header: &mut Header,
    hook: impl FnOnce(&mut Context) -> T,
) -> T {
    let guard = Unwinding(runtime, header);
    let result = hook(&mut Context::new(guard.0, guard.1));
    mem::forget(guard);
    result
}

#[inline(always)]
pub(crate) fn call_tick(
    runtime: &mut Runtime,
    header: &mut Header,
    hook: impl FnOnce(&mut Context) -> Result<Status>,
) -> Status {
    call(runtime, header, hook).unwrap_or_else(|error| runtime.park(error))
}

/// A node with children. Its tick is compiled twice, so that neither an observed tree nor an
/// unobserved one asks at every step which it is.
trait Parent {
    /// As [`Node::tick`].
    fn tick_children(&mut self, cx: &mut Context) -> Status;

    // Without optimisation, inlining only makes the frames of a deep tree large.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn tick_as<const WATCHED: bool>(
        &mut self,
        runtime: &mut Runtime,
        header: &mut Header,
    ) -> Status {
        let guard = Unwinding(runtime, header);
        let status = self.tick_children(&mut Context {
            runtime: guard.0,
            header: guard.1,
            watched: WATCHED,
        });
        mem::forget(guard);
        status
    }
}

pub(crate) struct ActionNode<A>(pub(crate) A);

impl<A: Action> Node for ActionNode<A> {
    fn tick(&mut self, runtime: &mut Runtime, header: &mut Header) -> Status {
        call_tick(runtime, header, |cx| self.0.tick(cx).map(Status::from))
    }

    fn state(&mut self, state: &mut State) {
        self.0.state(state);
    }
}

pub(crate) struct ConditionNode<C>(pub(crate) C);

impl<C: Condition> Node for ConditionNode<C> {
    fn tick(&mut self, runtime: &mut Runtime, header: &mut Header) -> Status {
        call_tick(runtime, header, |cx| Ok(Outcome::from(self.0.check(cx)?).into()))
    }

    fn state(&mut self, state: &mut State) {
        self.0.state(state);
    }
}

pub(crate) struct LeafNode<L> {
    leaf: L,
    /// Whether the last tick broke off in an error or a panic, and no halt has followed.
    broke_off: bool,
}

impl<L> LeafNode<L> {
    pub(crate) fn new(leaf: L) -> Self {
        Self { leaf, broke_off: false }
    }
}

impl<L: Leaf> Node for LeafNode<L> {
    fn tick(&mut self, runtime: &mut Runtime, header: &mut Header) -> Status {
        self.broke_off = true;
        let status = call_tick(runtime, header, |cx| self.leaf.tick(cx));
        self.broke_off = status == Status::Idle;
        status
    }

    fn halt(&mut self, runtime: &mut Runtime, header: &mut Header) -> Result<()> {
        if mem::take(&mut self.broke_off) || header.status == Status::Running {
            return call(runtime, header, |cx| self.leaf.halt(cx));
        }
        Ok(())
    }

    fn state(&mut self, state: &mut State) {
        self.leaf.state(state);
    }

    fn is_stateless(&self) -> bool {
        self.leaf.is_stateless()
    }
}

/// A built leaf of any kind, inside another leaf.
pub(crate) struct Wrapped(pub(crate) Box<dyn Node>);

impl Leaf for Wrapped {
    fn tick(&mut self, cx: &mut Context) -> Result<Status> {
        cx.runtime.hand_over();
        if !cx.node().is_in_clean_up() {
            cx.runtime.handle.refuse_if_interrupted()?;
        }
        match tick_node(&mut *self.0, cx.watched, cx.runtime, cx.header) {
            Status::Idle => Err(cx.runtime.take_error(cx.header.uid)),
            status => Ok(status),
        }
    }

    fn halt(&mut self, cx: &mut Context) -> Result<()> {
        self.0.halt(cx.runtime, cx.header)
    }

    fn state(&mut self, state: &mut State) {
        self.0.state(state);
    }
}

pub(crate) struct Stateful<A: StatefulAction> {
    action: A,
    run: Option<A::Run>,
}

impl<A: StatefulAction> Stateful<A> {
    pub(crate) fn new(action: A) -> Self {
        Self { action, run: None }
    }
}

impl<A: StatefulAction> Leaf for Stateful<A> {
    #[inline]
    fn tick(&mut self, cx: &mut Context) -> Result<Status> {
        let run = match &mut self.run {
            Some(run) => run,
            // As in BehaviorTree.CPP, a finished action starts again only after a reset.
            None if cx.status().is_finished() => return Ok(cx.status()),
            empty => empty.insert(self.action.start(cx)?),
        };
        let Poll::Ready(outcome) = self.action.poll(run, cx)? else { return Ok(Status::Running) };
        self.run = None;
        Ok(outcome.into())
    }

    fn halt(&mut self, cx: &mut Context) -> Result<()> {
        self.run.take().map_or(Ok(()), |run| self.action.halt(run, cx))
    }

    fn state(&mut self, state: &mut State) {
        self.action.state(&mut self.run, state);
    }
}

pub(crate) struct ControlNode<C> {
    pub(crate) control: C,
    pub(crate) children: Box<[Child]>,
}

impl<C: Control> Parent for ControlNode<C> {
    #[inline(always)]
    fn tick_children(&mut self, cx: &mut Context) -> Status {
        self.control.tick(&mut self.children, cx).unwrap_or_else(|error| cx.runtime.park(error))
    }
}

impl<C: Control> Node for ControlNode<C> {
    fn tick(&mut self, runtime: &mut Runtime, header: &mut Header) -> Status {
        self.tick_as::<false>(runtime, header)
    }

    fn tick_watched(&mut self, runtime: &mut Runtime, header: &mut Header) -> Status {
        self.tick_as::<true>(runtime, header)
    }

    fn halt(&mut self, runtime: &mut Runtime, header: &mut Header) -> Result<()> {
        call(runtime, header, |cx| {
            let own = self.control.halt(&mut self.children, cx);
            own.and(Child::halt_all(&mut self.children, cx))
        })
    }

    fn adopt(&mut self, children: Vec<Child>) {
        self.children = children.into();
    }

    fn children(&mut self) -> &mut [Child] {
        &mut self.children
    }

    fn rearrange(&mut self, moves: &[Option<usize>]) {
        self.control.rearrange(moves, &mut self.children);
    }

    fn state(&mut self, state: &mut State) {
        self.control.state(state);
    }
}

pub(crate) struct DecoratorNode<D> {
    pub(crate) decorator: D,
    pub(crate) child: Child,
}

impl<D: Decorator> Parent for DecoratorNode<D> {
    #[inline(always)]
    fn tick_children(&mut self, cx: &mut Context) -> Status {
        let result = self.decorator.tick(&mut self.child, cx);
        let status = result.unwrap_or_else(|error| cx.runtime.park(error));
        if self.child.status().is_finished() {
            cx.runtime.set_status_as(cx.watched, &mut self.child.header, Status::Idle);
        }
        status
    }
}

impl<D: Decorator> Node for DecoratorNode<D> {
    fn tick(&mut self, runtime: &mut Runtime, header: &mut Header) -> Status {
        self.tick_as::<false>(runtime, header)
    }

    fn tick_watched(&mut self, runtime: &mut Runtime, header: &mut Header) -> Status {
        self.tick_as::<true>(runtime, header)
    }

    fn halt(&mut self, runtime: &mut Runtime, header: &mut Header) -> Result<()> {
        call(runtime, header, |cx| {
            self.decorator.halt(&mut self.child, cx).and(self.child.halt(cx))
        })
    }

    fn adopt(&mut self, mut children: Vec<Child>) {
        if let Some(child) = children.pop() {
            self.child = child;
        }
    }

    fn children(&mut self) -> &mut [Child] {
        std::slice::from_mut(&mut self.child)
    }

    fn state(&mut self, state: &mut State) {
        self.decorator.state(state);
    }
}
