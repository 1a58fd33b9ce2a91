//! A new node that an edit has put above a running branch.

use std::{
    mem,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
};

use super::{Child, Header, Node, Runtime, around::Wrapper, call, child::tick_node};
use crate::{Note, Result, State, Status, guards::Guard};

enum Role {
    /// The new node. It has the place of each running child, and whether that has been ticked.
    Parent(Vec<(usize, Arc<AtomicBool>)>),
    Child(Arc<AtomicBool>),
    /// Either, once it has been ticked or halted.
    Settled,
}

impl Child {
    /// Makes it RUNNING, so that a halt reaches the children that it adopts next. Its first tick is
    /// a start all the same, and halts each running child that it does not tick.
    pub(crate) fn start_above_running(&mut self) {
        self.header.status = Status::Running;
        self.wrap(Role::Parent(Vec::new()));
    }
}

fn start(node: &mut dyn Node, runtime: &mut Runtime, header: &mut Header) -> Status {
    runtime.set_status(header, Status::Idle);
    let guards = runtime.structure.info(header.uid).record().guards.clone();
    match guards.map_or(Ok(None), |it| it.before(Status::Idle, &mut runtime.blackboard)) {
        Ok(None) => tick_node(node, runtime.watched, runtime, header),
        Ok(Some((guard, status))) => {
            runtime.note(header.uid, Note::Guard(Guard::NAMES[guard as usize]));
            status
        }
        Err(error) => runtime.park(error),
    }
}

impl Wrapper for Role {
    fn tick(&mut self, node: &mut dyn Node, runtime: &mut Runtime, header: &mut Header) -> Status {
        let running = match mem::replace(self, Self::Settled) {
            Self::Parent(running) => running,
            Self::Child(is_ticked) => {
                is_ticked.store(true, Ordering::Relaxed);
                return tick_node(node, runtime.watched, runtime, header);
            }
            Self::Settled => return tick_node(node, runtime.watched, runtime, header),
        };
        let status = start(node, runtime, header);
        // The halt that follows an error reaches every node.
        if status == Status::Idle {
            return status;
        }
        let children = node.children();
        let mut passed_over = running.iter().filter(|it| !it.1.load(Ordering::Relaxed));
        call(runtime, header, |cx| passed_over.try_for_each(|it| children[it.0].halt(cx)))
            .map_or_else(|error| runtime.park(error), |()| status)
    }

    fn halt(
        &mut self,
        node: &mut dyn Node,
        runtime: &mut Runtime,
        header: &mut Header,
    ) -> Result<()> {
        if !matches!(self, Self::Parent(_)) {
            return node.halt(runtime, header);
        }
        *self = Self::Settled;
        node.halt(runtime, &mut Header { status: Status::Idle, ..*header })
    }

    fn adopt(&mut self, children: &mut [Child]) {
        let Self::Parent(running) = self else { return };
        running.clear();
        for (place, child) in children.iter_mut().enumerate() {
            if child.status() == Status::Running {
                let is_ticked = Arc::default();
                child.wrap(Self::Child(Arc::clone(&is_ticked)));
                running.push((place, is_ticked));
            }
        }
    }

    fn state(&mut self, state: &mut State) {
        if matches!(self, Self::Parent(_)) {
            state.unknown();
        }
    }
}
