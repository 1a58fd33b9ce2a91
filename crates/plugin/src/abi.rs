//! `include/tickwood_plugin.h`, in Rust. The header documents every item.

use std::ffi::{CStr, c_char, c_void};
use std::time::Duration;

use tickwood::Status;

pub(crate) use crate::value::{BOOL, INT, REAL, RawValue, TEXT};

pub(crate) const VERSION: u32 = 1;
pub(crate) const VERSION_EXTENDED: u32 = 2;
pub(crate) const ENTRY: &CStr = c"tickwood_plugin_entry";

pub(crate) const ERROR: u32 = 0;

/// Statuses have the engine's numbers. As the result of a tick, IDLE's is [`ERROR`].
pub(crate) fn status(number: u32) -> Option<Status> {
    Status::ALL.get(number as usize).copied()
}

pub(crate) const ACTION: u32 = 0;
pub(crate) const CONDITION: u32 = 1;
pub(crate) const CONTROL: u32 = 2;
pub(crate) const DECORATOR: u32 = 3;
pub(crate) const WAITING_CONDITION: u32 = 4;

pub(crate) const INPUT: u32 = 0;
pub(crate) const OUTPUT: u32 = 1;
pub(crate) const INOUT: u32 = 2;

pub(crate) const ANY: u32 = 0;

#[repr(C)]
pub(crate) struct Context {
    pub(crate) now_ns: u64,
    pub(crate) get: unsafe extern "C" fn(*const Self, usize, *mut RawValue) -> bool,
    pub(crate) set: unsafe extern "C" fn(*const Self, usize, *const RawValue) -> bool,
    pub(crate) wake_at: unsafe extern "C" fn(*const Self, u64),
    pub(crate) fail: unsafe extern "C" fn(*const Self, *const c_char),
    pub(crate) host: *mut c_void,
}

/// `tickwood_context` of version 1. A host that knows only leaves ends it after `base`.
#[repr(C)]
pub(crate) struct ParentContext {
    pub(crate) base: Context,
    pub(crate) child_count: usize,
    pub(crate) status: u32,
    pub(crate) mark_running: unsafe extern "C" fn(*const Context),
    pub(crate) tick_child: unsafe extern "C" fn(*const Context, usize) -> u32,
    pub(crate) halt_child: unsafe extern "C" fn(*const Context, usize) -> bool,
    pub(crate) child_status: unsafe extern "C" fn(*const Context, usize) -> u32,
}

/// The whole of `tickwood_context`.
#[repr(C)]
pub(crate) struct WholeContext {
    pub(crate) parent: ParentContext,
    pub(crate) attribute: unsafe extern "C" fn(*const Context, usize) -> *const c_char,
    pub(crate) get_entry: unsafe extern "C" fn(*const Context, *const c_char, *mut RawValue) -> u64,
    pub(crate) set_entry:
        unsafe extern "C" fn(*const Context, *const c_char, *const RawValue) -> bool,
    pub(crate) explain: unsafe extern "C" fn(*const Context, *const c_char),
}

#[repr(C)]
pub(crate) struct Port {
    pub(crate) name: *const c_char,
    pub(crate) direction: u32,
    pub(crate) value_type: u32,
    pub(crate) default_text: *const c_char,
    pub(crate) description: *const c_char,
}

/// `tickwood_node`.
#[repr(C)]
pub struct Node {
    pub(crate) id: *const c_char,
    pub(crate) description: *const c_char,
    pub(crate) kind: u32,
    pub(crate) ports: *const Port,
    pub(crate) port_count: usize,
    pub(crate) create:
        Option<unsafe extern "C" fn(*const Self, *const c_char, *const bool) -> *mut c_void>,
    pub(crate) tick: Option<unsafe extern "C" fn(*mut c_void, *const Context, bool) -> u32>,
    pub(crate) halt: Option<unsafe extern "C" fn(*mut c_void, *const Context)>,
    pub(crate) destroy: Option<unsafe extern "C" fn(*mut c_void)>,
    pub(crate) tree_halted: Option<unsafe extern "C" fn(*const Self)>,
    pub(crate) data: *const c_void,
}

/// What a plugin's entry returns.
#[repr(C)]
pub(crate) struct Plugin {
    pub(crate) abi_version: u32,
    pub(crate) nodes: *const Node,
    pub(crate) node_count: usize,
    pub(crate) error: *const c_char,
}

#[repr(C)]
pub(crate) struct Enum {
    pub(crate) name: *const c_char,
    pub(crate) value: i64,
}

/// `tickwood_state_hooks`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct StateHooks {
    pub(crate) save: Option<unsafe extern "C" fn(*mut c_void, &mut *const c_char) -> *const c_char>,
    pub(crate) restore: Option<unsafe extern "C" fn(*mut c_void, *const c_char) -> *const c_char>,
}

/// What follows the [`Plugin`] in a `tickwood_extended_plugin`.
#[repr(C)]
pub(crate) struct Extension {
    pub(crate) enums: *const Enum,
    pub(crate) enum_count: usize,
    pub(crate) state_hooks: Option<&'static StateHooks>,
}

/// `tickwood_extended_plugin`.
#[repr(C)]
pub struct ExtendedPlugin {
    pub(crate) plugin: Plugin,
    pub(crate) extension: Extension,
}

// SAFETY: the header demands that these tables never change, so any thread may read them.
unsafe impl Sync for Node {}
// SAFETY: as above.
unsafe impl Sync for Plugin {}
// SAFETY: as above.
unsafe impl Sync for ExtendedPlugin {}

/// A copy of a C string.
///
/// # Safety
/// `pointer` is null, or its text ends in a zero byte.
pub unsafe fn text(pointer: *const c_char) -> Option<String> {
    // SAFETY: passed on to the caller.
    (!pointer.is_null()).then(|| unsafe { CStr::from_ptr(pointer) }.to_string_lossy().into_owned())
}

/// # Safety
/// `first` is null, or starts `count` items that are never changed or freed.
pub(crate) unsafe fn table<T>(first: *const T, count: usize) -> Option<&'static [T]> {
    match (count, first.is_null()) {
        (0, _) => Some(&[]),
        (_, true) => None,
        // SAFETY: passed on to the caller.
        _ => Some(unsafe { std::slice::from_raw_parts(first, count) }),
    }
}

/// A time as the interface counts it.
#[inline]
pub fn nanoseconds(time: Duration) -> u64 {
    time.as_secs().saturating_mul(1_000_000_000).saturating_add(time.subsec_nanos().into())
}
