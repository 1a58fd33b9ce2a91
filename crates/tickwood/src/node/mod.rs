//! The traits that nodes implement. Built-in nodes use the same ones.
//!
//! No hook may block: one thread ticks the whole tree.

mod adapters;
mod around;
mod branch;
mod child;
mod context;
mod inserted;
mod lend;
mod restarted;
mod route;
mod telling;
mod tracked;

use std::task::Poll;

pub(crate) use adapters::{
    ActionNode, ConditionNode, ControlNode, DecoratorNode, LeafNode, Stateful, Wrapped, call,
    call_tick,
};
pub(crate) use branch::BranchHooks;
pub use child::Child;
pub(crate) use child::{Node, contain};
pub use context::Context;
pub(crate) use context::{Header, Runtime};
pub(crate) use lend::lend;
pub use lend::{Held, Lent};
pub(crate) use route::Route;

use crate::{Outcome, Result, State, Status};

/// A synchronous action: it ends within its tick, so there is nothing to halt.
pub trait Action: Send + 'static {
    /// Does the work.
    ///
    /// # Errors
    /// An error halts the tree, unless it went through [`OrFail`](crate::OrFail).
    fn tick(&mut self, cx: &mut Context) -> Result<Outcome>;

    /// Lists what the node remembers between ticks. See [`State`].
    fn state(&mut self, state: &mut State) {
        state.unknown();
    }
}

/// A question that is answered within its tick and changes nothing.
pub trait Condition: Send + 'static {
    /// Answers it: SUCCESS for `true`, FAILURE for `false`.
    ///
    /// # Errors
    /// As [`Action::tick`].
    fn check(&mut self, cx: &mut Context) -> Result<bool>;

    /// Lists what the node remembers between ticks. See [`State`].
    fn state(&mut self, state: &mut State) {
        state.unknown();
    }
}

/// An action that takes many ticks. Every run that started either finishes or is halted, once.
pub trait StatefulAction: Send + 'static {
    /// What one run remembers.
    type Run: Send + 'static;

    /// Begins a run. The first poll follows in the same tick.
    ///
    /// # Errors
    /// As [`Action::tick`]. No run has started then.
    fn start(&mut self, cx: &mut Context) -> Result<Self::Run>;

    /// Looks at the run, once a tick: RUNNING while it is pending.
    ///
    /// # Errors
    /// As [`Action::tick`]. The run is halted then.
    fn poll(&mut self, run: &mut Self::Run, cx: &mut Context) -> Result<Poll<Outcome>>;

    /// Stops a run that has not finished. By default the run is just dropped.
    ///
    /// # Errors
    /// An error halts the rest of the tree too.
    fn halt(&mut self, run: Self::Run, cx: &mut Context) -> Result<()> {
        let _ = (run, cx);
        Ok(())
    }

    /// Lists what the node remembers between ticks. See [`State`].
    fn state(&mut self, run: &mut Option<Self::Run>, state: &mut State) {
        let _ = run;
        state.unknown();
    }
}

/// A leaf that chooses any status at run time, such as a mock or a bridge to another language.
pub trait Leaf: Send + 'static {
    /// Ticks it. [`Context::status`] tells a start from a continuation.
    ///
    /// # Errors
    /// As [`Action::tick`]. IDLE is an error too.
    fn tick(&mut self, cx: &mut Context) -> Result<Status>;

    /// Runs once when the leaf is halted after a tick that gave RUNNING, an error or a panic.
    ///
    /// # Errors
    /// An error halts the rest of the tree too.
    fn halt(&mut self, cx: &mut Context) -> Result<()> {
        let _ = cx;
        Ok(())
    }

    /// Lists what the node remembers between ticks. See [`State`].
    fn state(&mut self, state: &mut State) {
        state.unknown();
    }

    /// Whether [`Leaf::state`] never lists anything, so that snapshots need not call it. It is
    /// asked once, when the leaf is built.
    fn is_stateless(&self) -> bool {
        false
    }
}

impl Leaf for Box<dyn Leaf> {
    fn tick(&mut self, cx: &mut Context) -> Result<Status> {
        (**self).tick(cx)
    }

    fn halt(&mut self, cx: &mut Context) -> Result<()> {
        (**self).halt(cx)
    }

    fn state(&mut self, state: &mut State) {
        (**self).state(state);
    }

    fn is_stateless(&self) -> bool {
        (**self).is_stateless()
    }
}

/// A node with one or more children.
pub trait Control: Send + 'static {
    /// Ticks some of the children. Before it finishes, it [halts](Child::halt_all) them, which
    /// also makes the finished ones IDLE again.
    ///
    /// # Errors
    /// Hand on the children's errors with `?`.
    fn tick(&mut self, children: &mut [Child], cx: &mut Context) -> Result<Status>;

    /// Forgets the current run; the engine then halts every child. It runs when the node is halted
    /// while RUNNING, and in any status when the whole tree halts.
    ///
    /// # Errors
    /// An error halts the rest of the tree too.
    fn halt(&mut self, children: &mut [Child], cx: &mut Context) -> Result<()> {
        let _ = (children, cx);
        Ok(())
    }

    /// Follows an edit that has added, removed or moved children, if its definition
    /// [rearranges](crate::Definition::rearranges). `moves` has the new place of each old child.
    fn rearrange(&mut self, moves: &[Option<usize>], children: &mut [Child]) {
        let _ = (moves, children);
    }

    /// Lists what the node remembers between ticks. See [`State`].
    fn state(&mut self, state: &mut State) {
        state.unknown();
    }
}

/// A node with exactly one child.
pub trait Decorator: Send + 'static {
    /// Ticks the child, or does not. Afterwards the engine makes a finished child IDLE again.
    ///
    /// # Errors
    /// Hand on the child's errors with `?`.
    fn tick(&mut self, child: &mut Child, cx: &mut Context) -> Result<Status>;

    /// As [`Control::halt`].
    ///
    /// # Errors
    /// An error halts the rest of the tree too.
    fn halt(&mut self, child: &mut Child, cx: &mut Context) -> Result<()> {
        let _ = (child, cx);
        Ok(())
    }

    /// Lists what the node remembers between ticks. See [`State`].
    fn state(&mut self, state: &mut State) {
        state.unknown();
    }
}
