//! `Finally` runs its first child, the work, and then its second, the clean-up, exactly once. After
//! a halt the node is IDLE like any other, and the tree ticks its clean-up beside the root.

use std::{fmt, mem, time::Duration};

use crate::{
    Child, Context, Definition, Error, Field, Input, NodeKind, Ports, Result, State, Status,
    node::{Header, Node, Runtime, call, call_tick, contain},
};

#[derive(Ports)]
struct FinallyPorts {
    /// How long the clean-up may go on after a halt, in milliseconds or as `10s`.
    #[port(default = "10s")]
    timeout: Input<Duration>,
    /// Whether a resume starts the work afresh if it has cleaned up, instead of going on with it.
    #[port(default = false)]
    restart_on_resume: Input<bool>,
}

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    Idle,
    Working,
    /// The work has ended with this result, and the node is still RUNNING.
    CleaningUp(Status),
    /// The node was halted, and the tree ticks the clean-up.
    Detached,
}

pub(crate) struct Finally {
    ports: FinallyPorts,
    children: Box<[Child]>,
    phase: Phase,
    /// Read at the start, so that no bad port can keep a clean-up from running.
    timeout: Duration,
    restarts_on_resume: bool,
    /// Set at the first tick after a halt, which waits for inner clean-ups.
    deadline: Option<Duration>,
    /// Whether the clean-up's last tick broke off in an error or a panic.
    broke_off: bool,
    /// The result of work that had ended when the node was last halted.
    finished: Option<Status>,
    /// Whether the run was resumed from before that halt, so that the result is still due.
    owes_result: bool,
    /// Whether the unfinished work has reached an `AtMostOnce`, so that no resume may start it afresh.
    is_unrepeatable: bool,
}

pub(super) fn definition() -> Definition {
    let mut definition = Definition::new(NodeKind::Control, FinallyPorts::ports(), |setup| {
        setup.runtime.clean_ups.make_room();
        Ok(Box::new(Finally {
            ports: FinallyPorts::bind(setup),
            children: Box::default(),
            phase: Phase::Idle,
            timeout: Duration::ZERO,
            restarts_on_resume: false,
            deadline: None,
            broke_off: false,
            finished: None,
            owes_result: false,
            is_unrepeatable: false,
        }))
    });
    definition.children(2..=2).properties.is_finally = true;
    // A plugin may take the name, but a wrong number of children stays an error.
    definition.gives_way = true;
    definition
}

/// Only an analysis builds a node with another number of children.
fn both(children: &mut [Child]) -> Result<&mut [Child; 2]> {
    children.try_into().map_err(|_| Error::other("`Finally` takes 2 children"))
}

fn warn(cx: &Context, what: fmt::Arguments<'_>) {
    if !cx.runtime.is_explored {
        log::warn!("{}: the clean-up of `{}` {what}", cx.node().span(), cx.node().path());
    }
}

impl Finally {
    pub(crate) fn is_detached(&self) -> bool {
        self.phase == Phase::Detached
    }

    /// Whether a resume is to go on with its work, if the whole tree is halted now.
    pub(crate) fn goes_on_at_resume(&self) -> bool {
        self.phase == Phase::Working && !self.restarts_on_resume
    }

    /// The children that a halt reaches.
    pub(crate) fn attached(&mut self) -> &mut [Child] {
        let count = if self.is_detached() { 1 } else { self.children.len() };
        &mut self.children[..count]
    }

    fn tick_attached(&mut self, cx: &mut Context) -> Result<Status> {
        let [work, clean_up] = both(&mut self.children)?;
        cx.mark_running();
        self.finished.take_if(|_| !self.owes_result);
        if self.phase == Phase::Idle {
            let is_unrepeatable = mem::take(&mut self.is_unrepeatable);
            if let Some(result) = self.finished.take() {
                if is_unrepeatable {
                    let reason = "its work was halted before the resume, and has an `AtMostOnce` \
                        that may have run";
                    log::warn!("{}: `{}` fails: {reason}", cx.node().span(), cx.node().path());
                    cx.explain(reason);
                }
                return Child::halt_all(&mut self.children, cx).map(|()| result);
            }
            if cx.runtime.clean_ups.retired.contains(&cx.header.uid) {
                return Ok(Status::Running);
            }
            self.owes_result = false;
            self.timeout = *self.ports.timeout.get(cx)?;
            self.restarts_on_resume = *self.ports.restart_on_resume.get(cx)?;
            self.phase = Phase::Working;
        }
        if self.phase == Phase::Working {
            let earlier = mem::take(&mut cx.runtime.awaits_checkpoint);
            let ticked = work.tick(cx);
            self.is_unrepeatable |= cx.runtime.awaits_checkpoint;
            cx.runtime.awaits_checkpoint |= earlier;
            match ticked? {
                Status::Running => {}
                result => (self.phase, self.is_unrepeatable) = (Phase::CleaningUp(result), false),
            }
        }
        let Phase::CleaningUp(result) = self.phase else { return Ok(Status::Running) };
        if cx.runtime.has_clean_up_in(work.header.uid) {
            return Ok(Status::Running);
        }
        self.broke_off = true;
        let cleaned = clean_up.tick(cx)?;
        self.broke_off = false;
        if cleaned == Status::Running {
            return Ok(cleaned);
        }
        self.phase = Phase::Idle;
        Child::halt_all(&mut self.children, cx)?;
        Ok(if cleaned == Status::Failure { cleaned } else { result })
    }

    /// Ticks the clean-up of a node that was halted.
    pub(crate) fn tick_detached(&mut self, cx: &mut Context) -> Result<()> {
        let [work, clean_up] = both(&mut self.children)?;
        if cx.runtime.has_clean_up_in(work.header.uid) {
            return Ok(());
        }
        let is_late = self.deadline.is_some_and(|deadline| deadline <= cx.now());
        let deadline = *self.deadline.get_or_insert(cx.now().saturating_add(self.timeout));
        let uid = clean_up.header.uid;
        let ticked = (!is_late).then(|| contain(cx.runtime, uid, |it| clean_up.tick_in(it)));
        if !matches!(ticked, Some(Ok(Status::Running | Status::Success | Status::Skipped))) {
            self.finished = self.finished.map(|_| Status::Failure);
        }
        let ended = match ticked {
            Some(Ok(Status::Running)) => {
                let _ = cx.poll_until(deadline);
                return Ok(());
            }
            Some(Ok(status)) => {
                if status == Status::Failure {
                    warn(cx, format_args!("failed"));
                }
                clean_up.halt(cx)
            }
            Some(Err(error)) => Err(error),
            None => {
                warn(cx, format_args!("timed out after {:?}", self.timeout));
                clean_up.halt(cx)
            }
        };
        if ended.is_err()
            && let Err(later) = clean_up.sweep(cx.runtime)
        {
            log::error!("while halting: {later}");
        }
        self.end(cx);
        cx.runtime.stop_branch(uid);
        // This node, or an outer one, may be waiting.
        cx.wake();
        ended
    }

    fn end(&mut self, cx: &mut Context) {
        (self.phase, self.deadline) = (Phase::Idle, None);
        cx.runtime.clean_ups.remove(cx.header.uid);
    }

    pub(crate) fn detach(&mut self, cx: &mut Context) -> Result<()> {
        self.owes_result = false;
        if let Phase::CleaningUp(result) = self.phase {
            self.finished = Some(if self.broke_off { Status::Failure } else { result });
        } else if self.phase == Phase::Working && self.is_unrepeatable {
            self.finished = Some(Status::Failure);
        }
        if mem::take(&mut self.broke_off) {
            self.end(cx);
        } else if self.phase != Phase::Idle && cx.runtime.clean_ups.are_cut_short {
            warn(cx, format_args!("was cut short"));
            self.end(cx);
        } else if matches!(self.phase, Phase::Working | Phase::CleaningUp(_)) {
            self.phase = Phase::Detached;
            cx.runtime.clean_ups.add(cx.header.uid);
        }
        Child::halt_all(self.attached(), cx)
    }
}

impl Node for Finally {
    fn tick(&mut self, runtime: &mut Runtime, header: &mut Header) -> Status {
        call_tick(runtime, header, |cx| self.tick_attached(cx))
    }

    fn halt(&mut self, runtime: &mut Runtime, header: &mut Header) -> Result<()> {
        call(runtime, header, |cx| self.detach(cx))
    }

    fn adopt(&mut self, children: Vec<Child>) {
        self.children = children.into();
    }

    fn children(&mut self) -> &mut [Child] {
        &mut self.children
    }

    fn as_finally(&mut self) -> Option<&mut Finally> {
        Some(self)
    }

    fn state(&mut self, state: &mut State) {
        state.has_no_locals();
        // Only a pause leaves it set.
        self.broke_off = false;
        state.field(&mut self.phase);
        if self.phase != Phase::Idle {
            state.field(&mut self.timeout);
        }
        state.timer(&mut self.deadline);
        if state.is_checkpoint {
            state.field(&mut self.finished);
            self.owes_result |= state.is_restoring() && state.status() == Status::Running;
        }
        state.field(&mut self.is_unrepeatable);
        if self.phase == Phase::Working {
            state.field(&mut self.restarts_on_resume);
        }
    }
}

impl Field for Phase {
    fn to_number(&self) -> u128 {
        match self {
            Self::Idle => 0,
            Self::Working => 1,
            Self::Detached => 2,
            Self::CleaningUp(result) => 3 + result.to_number(),
        }
    }

    fn from_number(number: u128) -> Self {
        match number {
            0 => Self::Idle,
            1 => Self::Working,
            2 => Self::Detached,
            _ => Self::CleaningUp(Status::from_number(number - 3)),
        }
    }
}
