//! A node of any kind whose work is done by a plugin.

use std::ffi::{CString, c_void};
use std::slice;

use tickwood::{
    Binding, Child, Context, Control, Decorator, DynamicPort, Error, ErrorKind, Leaf, Result,
    Setup, State, Status,
};

use super::callbacks::call;
use super::port::Declared;
use crate::abi;

type Tick = unsafe extern "C" fn(*mut c_void, *const abi::Context, bool) -> u32;

pub(super) struct ForeignNode {
    node: &'static abi::Node,
    tick: Tick,
    state: *mut c_void,
    ports: Vec<DynamicPort>,
    hooks: Option<abi::StateHooks>,
    /// Of a state hook, which has no way to fail by itself.
    fault: Option<String>,
}

// SAFETY: the header lets a node be called from any one thread at a time.
unsafe impl Send for ForeignNode {}

impl ForeignNode {
    pub(super) fn new(
        node: &'static abi::Node,
        tick: Tick,
        hooks: Option<abi::StateHooks>,
        ports: &[Declared],
        setup: &mut Setup,
    ) -> Self {
        let given = setup.node().ports().map(|port| !matches!(port.binding(), Binding::Absent));
        let given: Vec<_> = given.collect();
        let name = CString::new(setup.node().name()).unwrap_or_default();
        // SAFETY: there is one flag for each port, and all three outlive the call.
        let create =
            || node.create.map(|create| unsafe { create(node, name.as_ptr(), given.as_ptr()) });
        let state = setup.lend(create).unwrap_or_default();
        let ports = ports.iter().map(|port| port.bind(setup)).collect();
        Self { node, tick, state, ports, hooks, fault: None }
    }

    /// Tells whether the node keeps anything.
    fn list(&mut self, state: &mut State) -> bool {
        let Some(hooks) = self.hooks else { return false };
        // SAFETY: the state is this node's.
        unsafe { super::state::list(hooks, self.state, state) }.unwrap_or_else(|fault| {
            self.fault.get_or_insert(fault);
            false
        })
    }
}

impl Control for ForeignNode {
    fn tick(&mut self, children: &mut [Child], cx: &mut Context) -> Result<Status> {
        if self.fault.is_some() {
            return Err(Error::other(self.fault.take().unwrap_or_default()));
        }
        let (tick, state, starting) = (self.tick, self.state, cx.status() != Status::Running);
        // SAFETY: the state is this node's, and the context outlives the call.
        let hook = |raw| unsafe { tick(state, raw, starting) };
        let (result, empty_port) = call(&mut self.ports, children, cx, hook)?;
        match (abi::status(result), empty_port) {
            (Some(Status::Running), _) if self.node.kind == abi::CONDITION => {
                Err(ErrorKind::NotSynchronous(Status::Running).into())
            }
            (Some(Status::Idle), Some(port)) => Err(self.ports[port].absence(cx)),
            (Some(Status::Idle), None) => {
                Err(Error::other("the plugin returned an error, without a message"))
            }
            (Some(status), _) => Ok(status),
            (None, _) => {
                Err(Error::other(format!("the plugin returned {result}, which is no status")))
            }
        }
    }

    fn halt(&mut self, children: &mut [Child], cx: &mut Context) -> Result<()> {
        let (Some(halt), state) = (self.node.halt, self.state) else { return Ok(()) };
        // SAFETY: as in `tick`.
        call(&mut self.ports, children, cx, |raw| unsafe { halt(state, raw) }).map(drop)
    }

    fn state(&mut self, state: &mut State) {
        if !self.list(state) {
            state.unknown();
        }
    }
}

impl Decorator for ForeignNode {
    fn tick(&mut self, child: &mut Child, cx: &mut Context) -> Result<Status> {
        Control::tick(self, slice::from_mut(child), cx)
    }

    fn halt(&mut self, child: &mut Child, cx: &mut Context) -> Result<()> {
        Control::halt(self, slice::from_mut(child), cx)
    }

    fn state(&mut self, state: &mut State) {
        Control::state(self, state);
    }
}

impl Leaf for ForeignNode {
    fn tick(&mut self, cx: &mut Context) -> Result<Status> {
        Control::tick(self, &mut [], cx)
    }

    fn halt(&mut self, cx: &mut Context) -> Result<()> {
        Control::halt(self, &mut [], cx)
    }

    fn state(&mut self, state: &mut State) {
        self.list(state);
        // Whatever it had set in motion is gone after a resume, so it must start again.
        state.unknown();
    }
}

impl Drop for ForeignNode {
    fn drop(&mut self) {
        if let Some(destroy) = self.node.destroy {
            // SAFETY: the state is this node's, and is not used again.
            unsafe { destroy(self.state) };
        }
    }
}
