//! The plugin's side, for nodes written with the engine's own traits.
//!
//! Rust has no stable layout to share, so the library carries its own copy of the engine, and runs
//! each of its nodes in a small tree, whose entries mirror its ports.

mod host;
mod hosted;
#[cfg(test)]
mod tests;

use std::ffi::{CString, c_char, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr;

use tickwood::xml::PortModel;
use tickwood::{Direction, NodeKind, Registry};

use self::hosted::{Hosted, Kind};
use crate::abi;

/// Builds the tables of what `register` adds. They are never freed.
pub fn describe(register: impl FnOnce(&mut Registry)) -> &'static abi::ExtendedPlugin {
    let (nodes, error) = match contain(|| nodes(register)) {
        Ok(nodes) => (&*nodes.leak(), ptr::null()),
        Err(error) => (&[][..], lasting(&format!("panicked: {error}"))),
    };
    let (abi_version, node_count) = (abi::VERSION_EXTENDED, nodes.len());
    Box::leak(Box::new(abi::ExtendedPlugin {
        plugin: abi::Plugin { abi_version, nodes: nodes.as_ptr(), node_count, error },
        extension: abi::Extension { enums: ptr::null(), enum_count: 0, state_hooks: None },
    }))
}

fn nodes(register: impl FnOnce(&mut Registry)) -> Vec<abi::Node> {
    let mut registry = Registry::empty();
    register(&mut registry);
    let registry = &*Box::leak(Box::new(registry));
    let kinds = registry.ids().filter_map(|id| Kind::of(registry, id));
    kinds.map(|kind| node(Box::leak(Box::new(kind)))).collect()
}

fn node(kind: &'static Kind) -> abi::Node {
    let model = &kind.model;
    let ports = &*model.ports.iter().map(port).collect::<Vec<_>>().leak();
    abi::Node {
        id: lasting(&model.id),
        description: lasting(&model.description),
        kind: match model.kind {
            NodeKind::Condition => abi::CONDITION,
            NodeKind::Control => abi::CONTROL,
            NodeKind::Decorator => abi::DECORATOR,
            _ => abi::ACTION,
        },
        ports: ports.as_ptr(),
        port_count: ports.len(),
        create: Some(create),
        tick: Some(tick),
        halt: Some(halt),
        destroy: Some(destroy),
        tree_halted: kind.on_tree_halt.is_some().then_some(tree_halted),
        data: ptr::from_ref(kind).cast(),
    }
}

fn port(model: &PortModel) -> abi::Port {
    abi::Port {
        name: lasting(&model.name),
        direction: match model.direction {
            Direction::Input => abi::INPUT,
            Direction::Output => abi::OUTPUT,
            _ => abi::INOUT,
        },
        value_type: match model.type_name.as_deref().unwrap_or_default() {
            "bool" => abi::BOOL,
            "int8_t" | "uint8_t" | "short" | "unsigned short" | "int" | "unsigned int" | "long" => {
                abi::INT
            }
            "float" | "double" => abi::REAL,
            "std::string" => abi::TEXT,
            _ => abi::ANY,
        },
        default_text: model.default.as_deref().map_or(ptr::null(), lasting),
        description: lasting(&model.description),
    }
}

/// Turns a panic, which must not cross the boundary, into its message.
fn contain<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|payload| {
        let text = payload.downcast_ref::<String>().map(String::as_str);
        text.or_else(|| payload.downcast_ref::<&str>().copied()).unwrap_or("no message").to_owned()
    })
}

fn c_text(text: &str) -> CString {
    CString::new(text.replace('\0', "\\0")).unwrap_or_default()
}

fn lasting(text: &str) -> *const c_char {
    c_text(text).into_raw()
}

/// A node that could not be built reports why when it is ticked.
type State = Result<Hosted, String>;

/// # Safety
/// `node` is a table that [`describe`] made.
unsafe fn kind_of(node: *const abi::Node) -> &'static Kind {
    // SAFETY: such a table points to its leaked `Kind`.
    unsafe { &*(*node).data.cast() }
}

unsafe extern "C" fn create(
    node: *const abi::Node,
    name: *const c_char,
    given: *const bool,
) -> *mut c_void {
    // SAFETY: the host passes one of our tables, a name, and one flag for each port.
    let (kind, name, given) = unsafe {
        (kind_of(node), abi::text(name), std::slice::from_raw_parts(given, (*node).port_count))
    };
    let state: State = contain(|| Hosted::new(kind, name.unwrap_or_default(), given)).flatten();
    Box::into_raw(Box::new(state)).cast()
}

/// Runs `work` on a node, and reports its error to the host.
///
/// # Safety
/// `state` came from [`create`], and `cx` is the context of the running hook.
unsafe fn with_node<T>(
    state: *mut c_void,
    cx: *const abi::Context,
    work: impl FnOnce(&mut Hosted) -> Result<T, String>,
) -> Option<T> {
    // SAFETY: passed on to the caller; a node is called by one thread at a time.
    let state = unsafe { &mut *state.cast::<State>() };
    let done = state.as_mut().map_err(|why| why.clone()).and_then(|node| {
        node.host.link().cx = cx;
        let done = contain(|| work(node));
        node.host.link().cx = ptr::null();
        done.flatten()
    });
    // SAFETY: the context is live, and the host copies the message.
    done.map_err(|message| unsafe { ((*cx).fail)(cx, c_text(&message).as_ptr()) }).ok()
}

unsafe extern "C" fn tick(state: *mut c_void, cx: *const abi::Context, _starting: bool) -> u32 {
    // SAFETY: the header's promises.
    unsafe { with_node(state, cx, Hosted::tick) }.unwrap_or(abi::ERROR)
}

unsafe extern "C" fn halt(state: *mut c_void, cx: *const abi::Context) {
    // SAFETY: the header's promises.
    unsafe { with_node(state, cx, Hosted::halt) };
}

unsafe extern "C" fn destroy(state: *mut c_void) {
    // SAFETY: the state came from `create`, and the host is done with it.
    let state = unsafe { Box::from_raw(state.cast::<State>()) };
    // The panic hook has printed the message, and there is nobody else to tell.
    let _ = contain(|| drop(state));
}

unsafe extern "C" fn tree_halted(node: *const abi::Node) {
    // SAFETY: the host passes one of our tables.
    let kind = unsafe { kind_of(node) };
    let _ = contain(|| kind.on_tree_halt.iter().for_each(|hook| hook()));
}
