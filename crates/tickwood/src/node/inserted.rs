//! A new node that an edit has put above a running branch.

use std::{
    mem,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
};

use super::{Child, Header, Node, Runtime, call};
use crate::{Note, Result, State, Status, builtin::finally::Finally, guards::Guard};

struct Inserted {
    node: Box<dyn Node>,
    role: Role,
}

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
        self.take_role(Role::Parent(Vec::new()));
    }

    fn take_role(&mut self, role: Role) {
        let node = mem::replace(&mut self.node, Self::placeholder().node);
        self.node = Box::new(Inserted { node, role });
    }
}

impl Inserted {
    fn start(&mut self, runtime: &mut Runtime, header: &mut Header) -> Status {
        runtime.set_status(header, Status::Idle);
        let guards = runtime.structure.info(header.uid).record().guards.clone();
        match guards.map_or(Ok(None), |it| it.before(Status::Idle, &mut runtime.blackboard)) {
            Ok(None) => self.node.tick(runtime, header),
            Ok(Some((guard, status))) => {
                runtime.note(header.uid, Note::Guard(Guard::NAMES[guard as usize]));
                status
            }
            Err(error) => runtime.park(error),
        }
    }
}

impl Node for Inserted {
    fn tick(&mut self, runtime: &mut Runtime, header: &mut Header) -> Status {
        let running = match mem::replace(&mut self.role, Role::Settled) {
            Role::Parent(running) => running,
            Role::Child(is_ticked) => {
                is_ticked.store(true, Ordering::Relaxed);
                return self.node.tick(runtime, header);
            }
            Role::Settled => return self.node.tick(runtime, header),
        };
        let status = self.start(runtime, header);
        // The halt that follows an error reaches every node.
        if status == Status::Idle {
            return status;
        }
        let children = self.node.children();
        let mut passed_over = running.iter().filter(|it| !it.1.load(Ordering::Relaxed));
        call(runtime, header, |cx| passed_over.try_for_each(|it| children[it.0].halt(cx)))
            .map_or_else(|error| runtime.park(error), |()| status)
    }

    fn halt(&mut self, runtime: &mut Runtime, header: &mut Header) -> Result<()> {
        if !matches!(self.role, Role::Parent(_)) {
            return self.node.halt(runtime, header);
        }
        self.role = Role::Settled;
        self.node.halt(runtime, &mut Header { status: Status::Idle, ..*header })
    }

    fn adopt(&mut self, mut children: Vec<Child>) {
        if let Role::Parent(running) = &mut self.role {
            running.clear();
            for (place, child) in children.iter_mut().enumerate() {
                if child.status() == Status::Running {
                    let is_ticked = Arc::default();
                    child.take_role(Role::Child(Arc::clone(&is_ticked)));
                    running.push((place, is_ticked));
                }
            }
        }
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
        if matches!(self.role, Role::Parent(_)) {
            state.unknown();
        }
    }
}
