//! A node as its parent holds it, and the rules that every tick and halt follows.

use std::{
    hint::cold_path,
    mem,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::Arc,
};

use super::{
    Context, Route, Runtime,
    context::{Call, Header},
};
use crate::{
    Error, ErrorKind, NodeId, Note, Result, State, Status,
    builtin::finally::Finally,
    guards::{Guard, Guards},
    script::Predicate,
};

const OVERRIDDEN: &str = "a debugger replaced its result";

/// The one trait by which the engine calls nodes.
pub(crate) trait Node: Send {
    /// IDLE means an error, [parked](Runtime::park) in the runtime. Call it through
    /// [`tick_node`], which knows when [`Node::tick_watched`] is due instead.
    fn tick(&mut self, runtime: &mut Runtime, header: &mut Header) -> Status;

    /// The same, where an observer is attached.
    fn tick_watched(&mut self, runtime: &mut Runtime, header: &mut Header) -> Status {
        self.tick(runtime, header)
    }

    /// May be called in any status.
    fn halt(&mut self, _runtime: &mut Runtime, _header: &mut Header) -> Result<()> {
        Ok(())
    }

    /// Its route where it has no guards.
    fn route(&self) -> Route {
        Route::Call
    }

    /// As [`Leaf::is_stateless`](crate::Leaf::is_stateless).
    fn is_stateless(&self) -> bool {
        false
    }

    /// Takes the children, which are built after their parent.
    fn adopt(&mut self, _children: Vec<Child>) {}

    fn children(&mut self) -> &mut [Child] {
        &mut []
    }

    fn rearrange(&mut self, _moves: &[Option<usize>]) {}

    fn as_finally(&mut self) -> Option<&mut Finally> {
        None
    }

    fn state(&mut self, state: &mut State);
}

#[inline(always)]
pub(super) fn tick_node(
    node: &mut dyn Node,
    watched: bool,
    runtime: &mut Runtime,
    header: &mut Header,
) -> Status {
    if watched { node.tick_watched(runtime, header) } else { node.tick(runtime, header) }
}

/// A child of a [`Control`](crate::Control) or a [`Decorator`](crate::Decorator).
pub struct Child {
    pub(crate) header: Header,
    pub(crate) node: Box<dyn Node>,
    route: Route,
}

impl Child {
    pub(crate) fn new(uid: NodeId, node: Box<dyn Node>, guards: Option<Arc<Guards>>) -> Self {
        let route = guards.map_or_else(|| node.route(), Route::Guarded);
        let constant = if let Route::Constant(outcome) = route { Some(outcome) } else { None };
        let call = if let Route::Call = route { Call::Yes } else { Call::No };
        let header =
            Header { uid, status: Status::Idle, constant, call, is_stateless: node.is_stateless() };
        Self { header, node, route }
    }

    /// Keeps the place of a child that is elsewhere for a moment.
    pub(crate) fn placeholder() -> Self {
        Self::new(NodeId::ROOT, Box::new(super::ActionNode(crate::definition::Unknown)), None)
    }

    pub(crate) fn has_guards(&self) -> bool {
        self.route.guards().is_some()
    }

    /// What it last returned, or IDLE after a halt. SKIPPED is never kept.
    #[inline]
    pub fn status(&self) -> Status {
        self.header.status
    }

    /// Ticks it, with its pre- and post-conditions. The status is never IDLE.
    ///
    /// # Errors
    /// An error arose in it or below it.
    #[inline(always)]
    pub fn tick(&mut self, cx: &mut Context) -> Result<Status> {
        self.tick_as(cx.watched, cx.runtime)
    }

    /// Halts it if it is RUNNING, and makes it IDLE in any case.
    ///
    /// # Errors
    /// An error arose in it or below it. It is IDLE all the same.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn halt(&mut self, cx: &mut Context) -> Result<()> {
        Self::halt_all(std::slice::from_mut(self), cx)
    }

    /// [Halts](Self::halt) each of `children`, in order.
    ///
    /// # Errors
    /// The first error, after which the tree halts the rest.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn halt_all(children: &mut [Self], cx: &mut Context) -> Result<()> {
        for child in children {
            if child.header.status == Status::Running {
                cold_path();
                child.stop(cx.runtime)?;
            } else {
                cx.runtime.set_status_as(cx.watched, &mut child.header, Status::Idle);
            }
        }
        Ok(())
    }

    /// Makes each of `children` IDLE. None may be RUNNING.
    #[inline(always)]
    pub(crate) fn reset_all(children: &mut [Self], cx: &mut Context) {
        for child in children {
            debug_assert_ne!(child.header.status, Status::Running);
            cx.runtime.set_status_as(cx.watched, &mut child.header, Status::Idle);
        }
    }

    #[inline(always)]
    pub(crate) fn tick_in(&mut self, runtime: &mut Runtime) -> Result<Status> {
        match runtime.watched {
            true => self.tick_as(true, runtime),
            false => self.tick_as(false, runtime),
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn tick_as(&mut self, watched: bool, runtime: &mut Runtime) -> Result<Status> {
        runtime.note_writes_as(watched, self.header.uid, true);
        let status = if watched && runtime.observers.follow_nodes() {
            cold_path();
            self.tick_checked::<true>(runtime)
        } else if self.header.call != Call::No {
            if watched
                && self.header.call != Call::Pure
                && runtime.hand_over_before(self.header.uid)
            {
                self.header.call = Call::Pure;
            }
            tick_node(&mut *self.node, watched, runtime, &mut self.header)
        } else if let Some(outcome) = self.header.constant {
            runtime.set_status_as(watched, &mut self.header, outcome.into());
            return Ok(outcome.into());
        } else if let Route::Test(range) = &self.route
            && let Some(truth) = range.check(&runtime.blackboard.slots)
        {
            let status = if truth { Status::Success } else { Status::Failure };
            runtime.set_status_as(watched, &mut self.header, status);
            return Ok(status);
        } else {
            cold_path();
            if watched {
                self.tick_checked::<true>(runtime)
            } else {
                self.tick_checked::<false>(runtime)
            }
        };
        runtime.note_writes_as(watched, self.header.uid, false);
        match status {
            Status::Running | Status::Success | Status::Failure => {
                runtime.set_status_as(watched, &mut self.header, status);
            }
            Status::Skipped => {
                cold_path();
                if watched {
                    runtime.announce(self.header.uid, self.header.status, status);
                }
            }
            Status::Idle => return self.fail_or_raise(runtime).map(|()| Status::Failure),
        }
        Ok(status)
    }

    #[cold]
    #[inline(never)]
    fn fail_or_raise(&mut self, runtime: &mut Runtime) -> Result<()> {
        let recovered = self.recover(runtime);
        runtime.note_writes(self.header.uid, false);
        recovered.map(|()| runtime.set_status(&mut self.header, Status::Failure))
    }

    /// Succeeds if the node's error stands for FAILURE.
    #[cold]
    fn recover(&mut self, runtime: &mut Runtime) -> Result<()> {
        let error = runtime.take_error(self.header.uid);
        if !error.means_failure() {
            return Err(error);
        }
        log::info!("{error}");
        runtime.note(self.header.uid, Note::Reason(error.kind()));
        self.abandon(runtime)
    }

    /// Stops the work of a node that is about to be given another result.
    fn abandon(&mut self, runtime: &mut Runtime) -> Result<()> {
        let halted = self.node.halt(runtime, &mut self.header);
        let halted = halted.map_err(|error| runtime.place_in_halt(error, self.header.uid));
        let halted = halted.and(self.sweep_children(runtime));
        runtime.stop_branch(self.header.uid);
        halted
    }

    /// The path of a node that has guards, or that an observer follows.
    #[inline(never)]
    fn tick_checked<const WATCHED: bool>(&mut self, runtime: &mut Runtime) -> Status {
        if WATCHED {
            runtime.hand_over_before(self.header.uid);
        }
        self.tick_guarded(WATCHED, runtime).unwrap_or_else(|error| runtime.park(error))
    }

    #[inline(always)]
    fn tick_guarded(&mut self, watched: bool, runtime: &mut Runtime) -> Result<Status> {
        let decided = match self.route.guards() {
            Some(guards) => guards.before(self.header.status, &mut runtime.blackboard)?,
            None => None,
        };
        let mut status = match decided {
            Some((guard, status)) => {
                cold_path();
                runtime.note(self.header.uid, Note::Guard(Guard::NAMES[guard as usize]));
                if self.header.status == Status::Running {
                    self.stop(runtime)?;
                } else if guard == Guard::While {
                    runtime.stop_branch(self.header.uid);
                }
                status
            }
            None if watched && runtime.observers.follow_nodes() => {
                self.tick_intercepted(runtime)?
            }
            None => self.tick_or_recover(watched, runtime)?,
        };
        if let Some(guards) = self.route.guards() {
            guards.after(status, &mut runtime.blackboard).inspect_err(|_| {
                // The node has finished, so the halt that follows must not take it for running.
                runtime.set_status(&mut self.header, status);
            })?;
        }
        if watched && runtime.observers.follow_nodes() {
            runtime.note_writes(self.header.uid, false);
            status = self.review(status, runtime)?;
        }
        if status == Status::Failure {
            runtime.stop_branch(self.header.uid);
        }
        Ok(status)
    }

    #[inline(always)]
    fn tick_or_recover(&mut self, watched: bool, runtime: &mut Runtime) -> Result<Status> {
        if self.route.guards().is_some_and(|guards| guards.errors_as_failure) {
            return self.tick_with_errors_as_failure(runtime);
        }
        match tick_node(&mut *self.node, watched, runtime, &mut self.header) {
            Status::Idle => self.recover(runtime).map(|()| Status::Failure),
            status => Ok(status),
        }
    }

    #[cold]
    #[inline(never)]
    fn tick_with_errors_as_failure(&mut self, runtime: &mut Runtime) -> Result<Status> {
        let uid = self.header.uid;
        let ticked = contain(runtime, uid, |runtime| {
            match tick_node(&mut *self.node, runtime.watched, runtime, &mut self.header) {
                Status::Idle => Err(runtime.take_error(uid)),
                status => Ok(status),
            }
        });
        ticked.or_else(|error| {
            if matches!(error.kind(), ErrorKind::Interrupted) {
                return Err(error);
            }
            log::warn!("{error}");
            runtime.note(uid, Note::Reason(error.kind()));
            self.abandon(runtime).map(|()| Status::Failure)
        })
    }

    #[cold]
    #[inline(never)]
    fn tick_intercepted(&mut self, runtime: &mut Runtime) -> Result<Status> {
        runtime.hand_over();
        let (node, status) = (runtime.structure.info(self.header.uid), self.header.status);
        let decided = runtime.observers.decide(
            &mut runtime.blackboard,
            |observer, blackboard| observer.node_started(node, status, blackboard),
            |interceptor, blackboard| interceptor.before_node(node, status, blackboard),
        );
        if decided.is_some() {
            runtime.note(self.header.uid, Note::Reason(&OVERRIDDEN));
        }
        match decided {
            Some(outcome) if status == Status::Running => {
                self.abandon(runtime).map(|()| outcome.into())
            }
            Some(outcome) => Ok(outcome.into()),
            None => self.tick_or_recover(true, runtime),
        }
    }

    #[cold]
    #[inline(never)]
    fn review(&mut self, status: Status, runtime: &mut Runtime) -> Result<Status> {
        runtime.hand_over();
        let node = runtime.structure.info(self.header.uid);
        let decided = runtime.observers.decide(
            &mut runtime.blackboard,
            |observer, blackboard| observer.node_ended(node, status, blackboard),
            |interceptor, blackboard| interceptor.after_node(node, status, blackboard),
        );
        let Some(outcome) = decided else { return Ok(status) };
        runtime.note(self.header.uid, Note::Reason(&OVERRIDDEN));
        if status == Status::Running {
            runtime.set_status(&mut self.header, status);
            self.abandon(runtime)?;
        }
        Ok(outcome.into())
    }

    /// Halts the node in any status.
    #[inline(never)]
    fn stop(&mut self, runtime: &mut Runtime) -> Result<()> {
        /// Leaves the node IDLE after a panic too, so that no hook runs twice.
        struct Reset<'a>(&'a mut Header);

        impl Drop for Reset<'_> {
            fn drop(&mut self) {
                self.0.status = Status::Idle;
            }
        }

        let was_running = self.header.status == Status::Running;
        runtime.note_writes(self.header.uid, true);
        if was_running {
            runtime.note(self.header.uid, Note::Halting);
        }
        let reset = Reset(&mut self.header);
        let mut result = self.node.halt(runtime, reset.0);
        mem::forget(reset);
        runtime.note_writes(self.header.uid, false);
        runtime.set_status(&mut self.header, Status::Idle);
        if let Some(guards) = self.route.guards().filter(|_| was_running) {
            runtime.stop_branch(self.header.uid);
            result = result.and(guards.run(Guard::OnHalted, &mut runtime.blackboard));
            runtime.note_writes(self.header.uid, false);
        }
        result.map_err(|error| runtime.place_in_halt(error, self.header.uid))
    }

    /// Halts this node and every node below it, whatever errors and panics come between.
    pub(crate) fn sweep(&mut self, runtime: &mut Runtime) -> Result<()> {
        contain(runtime, self.header.uid, |runtime| self.stop(runtime))
            .and(self.sweep_children(runtime))
    }

    fn sweep_children(&mut self, runtime: &mut Runtime) -> Result<()> {
        let mut first = Ok(());
        let children = match self.node.as_finally() {
            Some(finally) => finally.attached(),
            None => self.node.children(),
        };
        for child in children {
            first = first.and(child.sweep(runtime));
        }
        first
    }

    /// Visits this node and every node below it, in document order.
    pub(crate) fn visit(&mut self, visitor: &mut impl FnMut(&mut Self)) {
        visitor(self);
        for child in self.node.children() {
            child.visit(visitor);
        }
    }
}

/// Turns a panic in `work` into an error that names the node in which it began.
#[inline]
pub(crate) fn contain<T>(
    runtime: &mut Runtime,
    node: NodeId,
    work: impl FnOnce(&mut Runtime) -> Result<T>,
) -> Result<T> {
    catch_unwind(AssertUnwindSafe(|| work(runtime))).unwrap_or_else(|payload| {
        let node = runtime.panicked_in.take().unwrap_or(node);
        Err(runtime.place(Error::panic(&*payload), node))
    })
}
