//! A leaf whose work is done by a plugin, and the calls that the plugin makes back.

use std::ffi::{CString, c_char, c_void};
use std::time::Duration;

use tickwood::{Context, Error, ErrorKind, Leaf, Result, Setup, Status};

use super::port::{Bound, Declared};
use crate::abi::{self, RawValue};

type Tick = unsafe extern "C" fn(*mut c_void, *const abi::Context, bool) -> u32;

pub(super) struct ForeignLeaf {
    node: &'static abi::Node,
    tick: Tick,
    state: *mut c_void,
    ports: Vec<Bound>,
}

// SAFETY: the header lets a node be called from any one thread at a time.
unsafe impl Send for ForeignLeaf {}

impl ForeignLeaf {
    pub(super) fn new(
        node: &'static abi::Node,
        tick: Tick,
        ports: &[Declared],
        setup: &mut Setup,
    ) -> Self {
        let given: Vec<_> = ports.iter().map(|port| port.is_given(setup)).collect();
        let name = CString::new(setup.node().name()).unwrap_or_default();
        // SAFETY: there is one flag for each port, and all three outlive the call.
        let state =
            node.create.map(|create| unsafe { create(node, name.as_ptr(), given.as_ptr()) });
        Self {
            node,
            tick,
            state: state.unwrap_or_default(),
            ports: ports.iter().map(|port| port.bind(setup)).collect(),
        }
    }

    /// Runs a hook of the plugin. Besides its result, gives the last port that it found empty.
    fn call<T>(
        &mut self,
        cx: &mut Context,
        hook: impl FnOnce(*mut c_void, &abi::Context) -> T,
    ) -> Result<(T, Option<usize>)> {
        let now_ns = abi::nanoseconds(cx.now());
        let mut call =
            Call { cx, ports: &mut self.ports, texts: Vec::new(), empty_port: None, error: None };
        let result = hook(
            self.state,
            &abi::Context { now_ns, get, set, wake_at, fail, host: (&raw mut call).cast() },
        );
        call.error.map_or(Ok((result, call.empty_port)), Err)
    }
}

impl Leaf for ForeignLeaf {
    fn tick(&mut self, cx: &mut Context) -> Result<Status> {
        let (tick, starting) = (self.tick, cx.status() != Status::Running);
        // SAFETY: the state is this node's, and the context outlives the call.
        match self.call(cx, |state, raw| unsafe { tick(state, raw, starting) })? {
            (abi::RUNNING, _) if self.node.kind == abi::CONDITION => {
                Err(ErrorKind::NotSynchronous(Status::Running).into())
            }
            (abi::RUNNING, _) => Ok(Status::Running),
            (abi::SUCCESS, _) => Ok(Status::Success),
            (abi::FAILURE, _) => Ok(Status::Failure),
            (abi::ERROR, empty_port) => {
                let absence = empty_port.and_then(|port| self.ports[port].absence(cx));
                Err(absence.unwrap_or_else(|| {
                    Error::other("the plugin returned an error, without a message")
                }))
            }
            (other, _) => {
                Err(Error::other(format!("the plugin returned {other}, which is no status")))
            }
        }
    }

    fn halt(&mut self, cx: &mut Context) -> Result<()> {
        let Some(halt) = self.node.halt else { return Ok(()) };
        // SAFETY: as in `tick`.
        self.call(cx, |state, raw| unsafe { halt(state, raw) }).map(drop)
    }
}

impl Drop for ForeignLeaf {
    fn drop(&mut self) {
        if let Some(destroy) = self.node.destroy {
            // SAFETY: the state is this node's, and is not used again.
            unsafe { destroy(self.state) };
        }
    }
}

/// What stands behind the context during one tick or halt.
struct Call<'a, 'tree> {
    cx: &'a mut Context<'tree>,
    ports: &'a mut [Bound],
    /// The texts that the plugin has borrowed.
    texts: Vec<CString>,
    empty_port: Option<usize>,
    error: Option<Error>,
}

fn port(ports: &mut [Bound], index: usize) -> Result<&mut Bound> {
    ports.get_mut(index).ok_or_else(|| {
        Error::other(format!("the plugin used port {index}, which it does not have"))
    })
}

/// Does `work` for the plugin, and keeps the first error.
///
/// # Safety
/// `raw` is the context of a hook that is running on this thread.
unsafe fn serve(raw: *const abi::Context, work: impl FnOnce(&mut Call) -> Result<bool>) -> bool {
    // SAFETY: `ForeignLeaf::call` put its `Call` there, and does not touch it until the hook returns.
    let call = unsafe { &mut *(*raw).host.cast::<Call>() };
    // A user's type may panic as it converts, which must not unwind through the plugin.
    let done =
        abi::contain(|| work(call)).unwrap_or_else(|message| Err(ErrorKind::Panic(message).into()));
    done.unwrap_or_else(|error| {
        call.error.get_or_insert(error);
        false
    })
}

unsafe extern "C" fn get(raw: *const abi::Context, index: usize, out: *mut RawValue) -> bool {
    let work = |call: &mut Call| {
        let port = port(call.ports, index)?;
        let Some(value) = port.read(call.cx)? else {
            call.empty_port = Some(index);
            return Ok(false);
        };
        let value = RawValue::lend(&value, &mut call.texts).map_err(|why| port.fault(&why))?;
        let out = std::ptr::NonNull::new(out)
            .ok_or_else(|| port.fault("the plugin read it into NULL"))?;
        // SAFETY: the plugin gave room for a value.
        unsafe { out.write(value) };
        Ok(true)
    };
    // SAFETY: the header's promises.
    unsafe { serve(raw, work) }
}

unsafe extern "C" fn set(raw: *const abi::Context, index: usize, value: *const RawValue) -> bool {
    let work = |call: &mut Call| {
        let port = port(call.ports, index)?;
        // SAFETY: the header's promises.
        let value = unsafe {
            value.as_ref().map_or_else(|| Err("it is NULL".to_owned()), |value| value.copy())
        };
        let value =
            value.map_err(|why| port.fault(&format!("the plugin wrote a bad value: {why}")))?;
        port.write(call.cx, value).map(|()| true)
    };
    // SAFETY: the header's promises.
    unsafe { serve(raw, work) }
}

unsafe extern "C" fn wake_at(raw: *const abi::Context, time_ns: u64) {
    let work = |call: &mut Call| {
        if call.cx.poll_until(Duration::from_nanos(time_ns)).is_ready() {
            call.cx.wake();
        }
        Ok(true)
    };
    // SAFETY: the header's promises.
    unsafe { serve(raw, work) };
}

unsafe extern "C" fn fail(raw: *const abi::Context, message: *const c_char) {
    // SAFETY: the header's promises.
    unsafe {
        serve(raw, |_| {
            Err(Error::other(abi::text(message).unwrap_or_else(|| "the plugin failed".to_owned())))
        })
    };
}
