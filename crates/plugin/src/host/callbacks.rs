//! The context of one tick or halt, and the calls that a plugin makes back through it.

use std::any::Any;
use std::ffi::{CString, c_char};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::time::Duration;

use tickwood::{Child, Context, Direction, DynamicPort, Error, Lent, Result, Value};

use crate::abi::{self, RawValue};

/// What stands behind the context.
struct Host<'a, 'lent, 'tree> {
    lent: &'a mut Lent<'lent, 'tree>,
    call: Call<'a>,
    panic: Option<Box<dyn Any + Send>>,
}

#[derive(Default)]
struct Call<'a> {
    ports: &'a mut [DynamicPort],
    children: &'a mut [Child],
    /// The texts that the plugin has borrowed.
    texts: Vec<CString>,
    /// The entries' values that it was lent.
    values: Vec<Value>,
    empty_port: Option<usize>,
    error: Option<Error>,
}

/// Runs a hook of the plugin, with the blackboard lent. Besides its result, gives the last port that
/// it found empty.
pub(super) fn call<T>(
    ports: &mut [DynamicPort],
    children: &mut [Child],
    cx: &mut Context,
    hook: impl FnOnce(*const abi::Context) -> T,
) -> Result<(T, Option<usize>)> {
    let (now_ns, status, child_count) =
        (abi::nanoseconds(cx.now()), cx.status() as u32, children.len());
    cx.lend(|lent| {
        let call = Call { ports, children, ..Call::default() };
        let mut host = Host { lent, call, panic: None };
        let base = abi::Context { now_ns, get, set, wake_at, fail, host: (&raw mut host).cast() };
        let parent = abi::ParentContext {
            base,
            child_count,
            status,
            mark_running,
            tick_child,
            halt_child,
            child_status,
        };
        let context = abi::WholeContext { parent, attribute, get_entry, set_entry, explain };
        let result = hook((&raw const context).cast());
        if let Some(panic) = host.panic {
            resume_unwind(panic);
        }
        host.call.error.map_or(Ok((result, host.call.empty_port)), Err)
    })
}

/// Does `work` for the plugin, and keeps the first error. After one, it gives `false` or `ERROR`.
///
/// # Safety
/// `raw` is the context of a hook that is running on this thread.
unsafe fn serve<T: Default>(
    raw: *const abi::Context,
    work: impl FnOnce(&mut Call, &mut Context) -> Result<T>,
) -> T {
    // SAFETY: `call` put its `Host` there, and does not touch it until the hook returns.
    let Host { lent, call, panic } = unsafe { &mut *(*raw).host.cast::<Host>() };
    // A child or a user's type may panic, which must not unwind through the plugin.
    let done = catch_unwind(AssertUnwindSafe(|| work(call, &mut *lent.reclaim()?)));
    let done = done.unwrap_or_else(|payload| {
        panic.get_or_insert(payload);
        Err(Error::other("panicked"))
    });
    done.unwrap_or_else(|error| {
        call.error.get_or_insert(error);
        T::default()
    })
}

fn nth<'a, T>(items: &'a mut [T], index: usize, what: &str) -> Result<&'a mut T> {
    let missing =
        || Error::other(format!("the plugin used {what} {index}, which it does not have"));
    items.get_mut(index).ok_or_else(missing)
}

fn direction(index: usize, cx: &Context) -> Option<Direction> {
    cx.node().ports().nth(index).map(|port| port.direction())
}

fn fault(index: usize, cx: &Context, reason: &str) -> Error {
    let name = cx.node().ports().nth(index).map_or("", |port| port.name());
    Error::other(format!("port `{name}`: {reason}"))
}

unsafe extern "C" fn get(raw: *const abi::Context, index: usize, out: *mut RawValue) -> bool {
    let work = |call: &mut Call, cx: &mut Context| {
        if direction(index, cx) == Some(Direction::Output) {
            return Err(fault(index, cx, "it is an output, and the plugin read it"));
        }
        let Some(value) = nth(call.ports, index, "port")?.try_get(cx)? else {
            call.empty_port = Some(index);
            return Ok(false);
        };
        let value = RawValue::lend(value, &mut call.texts).map_err(|why| fault(index, cx, &why))?;
        let out = std::ptr::NonNull::new(out)
            .ok_or_else(|| fault(index, cx, "the plugin read it into NULL"))?;
        // SAFETY: the plugin gave room for a value.
        unsafe { out.write(value) };
        Ok(true)
    };
    // SAFETY: the header's promises.
    unsafe { serve(raw, work) }
}

unsafe extern "C" fn set(raw: *const abi::Context, index: usize, value: *const RawValue) -> bool {
    let work = |call: &mut Call, cx: &mut Context| {
        if direction(index, cx) == Some(Direction::Input) {
            return Err(fault(index, cx, "it is an input, and the plugin wrote it"));
        }
        let port = nth(call.ports, index, "port")?;
        // SAFETY: the header's promises.
        let value = unsafe {
            value.as_ref().map_or_else(|| Err("it is NULL".to_owned()), |value| value.copy())
        };
        let value = value
            .map_err(|why| fault(index, cx, &format!("the plugin wrote a bad value: {why}")))?;
        port.set(cx, value).map(|()| true)
    };
    // SAFETY: the header's promises.
    unsafe { serve(raw, work) }
}

unsafe extern "C" fn wake_at(raw: *const abi::Context, time_ns: u64) {
    let work = |_: &mut Call, cx: &mut Context| {
        if cx.poll_until(Duration::from_nanos(time_ns)).is_ready() {
            cx.wake();
        }
        Ok(())
    };
    // SAFETY: the header's promises.
    unsafe { serve(raw, work) }
}

unsafe extern "C" fn fail(raw: *const abi::Context, message: *const c_char) {
    // SAFETY: the header's promises.
    let message = unsafe { abi::text(message) }.unwrap_or_else(|| "the plugin failed".to_owned());
    // SAFETY: the header's promises.
    unsafe { serve(raw, |_, _| Err(Error::other(message))) }
}

unsafe extern "C" fn explain(raw: *const abi::Context, reason: *const c_char) {
    // SAFETY: the header's promises.
    let Some(reason) = (unsafe { abi::text(reason) }) else { return };
    let work = |_: &mut Call, cx: &mut Context| {
        cx.explain(reason);
        Ok(())
    };
    // SAFETY: the header's promises.
    unsafe { serve(raw, work) }
}

unsafe extern "C" fn mark_running(raw: *const abi::Context) {
    let work = |_: &mut Call, cx: &mut Context| {
        cx.mark_running();
        Ok(())
    };
    // SAFETY: the header's promises.
    unsafe { serve(raw, work) }
}

unsafe extern "C" fn tick_child(raw: *const abi::Context, index: usize) -> u32 {
    let work = |call: &mut Call, cx: &mut Context| match call.error {
        // A plugin that overlooks an error must start nothing more.
        Some(_) => Ok(abi::ERROR),
        None => Ok(nth(call.children, index, "child")?.tick(cx)? as u32),
    };
    // SAFETY: the header's promises.
    unsafe { serve(raw, work) }
}

unsafe extern "C" fn halt_child(raw: *const abi::Context, index: usize) -> bool {
    // SAFETY: the header's promises.
    unsafe { serve(raw, |call, cx| nth(call.children, index, "child")?.halt(cx).map(|()| true)) }
}

unsafe extern "C" fn child_status(raw: *const abi::Context, index: usize) -> u32 {
    // SAFETY: the header's promises.
    unsafe { serve(raw, |call, _| Ok(nth(call.children, index, "child")?.status() as u32)) }
}

unsafe extern "C" fn attribute(raw: *const abi::Context, index: usize) -> *const c_char {
    let work = |call: &mut Call, cx: &mut Context| {
        let name = cx.node().ports().nth(index).map(|port| port.name());
        let given = cx.node().attributes().iter().find(|given| Some(given.name.as_str()) == name);
        let text = given.and_then(|given| CString::new(given.value.as_str()).ok());
        Ok(text.map_or(std::ptr::null(), |text| call.texts.push_mut(text).as_ptr()))
    };
    // SAFETY: the header's promise about `raw`.
    unsafe { serve(raw, work) }
}

unsafe extern "C" fn get_entry(
    raw: *const abi::Context,
    key: *const c_char,
    out: *mut RawValue,
) -> u64 {
    // SAFETY: the header's promises about texts and results.
    let (key, out) = unsafe { (abi::text(key).unwrap_or_default(), out.as_mut()) };
    let work = |call: &mut Call, cx: &mut Context| {
        let out = out.ok_or_else(|| Error::other("the plugin read an entry into NULL"))?;
        let Some(entry) = cx.blackboard().find(cx.node().scope(), &key) else { return Ok(0) };
        let Some(value) = entry.value() else { return Ok(0) };
        *out = RawValue::lend_as_stored(call.values.push_mut(value.clone()), &mut call.texts);
        Ok(entry.sequence().max(1))
    };
    // SAFETY: the header's promise about `raw`.
    unsafe { serve(raw, work) }
}

unsafe extern "C" fn set_entry(
    raw: *const abi::Context,
    key: *const c_char,
    value: *const RawValue,
) -> bool {
    // SAFETY: the header's promises about texts and values.
    let given = unsafe { abi::text(key).zip(value.as_ref().map(|value| value.copy())) };
    let work = |_: &mut Call, cx: &mut Context| {
        let (key, value) = given.ok_or_else(|| Error::other("the plugin wrote NULL"))?;
        let scope = cx.node().scope();
        let entry = cx.blackboard_mut().entry_id(scope, &key);
        cx.blackboard_mut().set_entry(entry, value.map_err(Error::other)?).map(|()| true)
    };
    // SAFETY: the header's promise about `raw`.
    unsafe { serve(raw, work) }
}
