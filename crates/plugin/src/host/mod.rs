//! Turns a plugin's tables into definitions of nodes.

mod callbacks;
mod node;
mod port;
mod state;

use tickwood::{Definition, Port, Setup, Type};

use self::node::ForeignNode;
use self::port::Declared;
use crate::{ErrorKind, abi};

/// `plugin` must keep the header's promises, which nothing here can verify beyond null pointers.
pub(crate) fn definitions(
    plugin: &'static abi::Plugin,
    extension: Option<&abi::Extension>,
) -> Result<Vec<(String, Definition)>, ErrorKind> {
    // SAFETY: the header's promises.
    let (error, nodes) =
        unsafe { (abi::text(plugin.error), abi::table(plugin.nodes, plugin.node_count)) };
    if let Some(error) = error {
        return Err(ErrorKind::Reported(error));
    }
    let nodes = nodes.ok_or_else(|| ErrorKind::Invalid("its table of nodes is NULL".to_owned()))?;
    let hooks = extension.and_then(|extension| extension.state_hooks).copied();
    let named = |(index, node)| {
        // SAFETY: the header's promises.
        unsafe { named_definition(node, &[], hooks) }.map_err(|fault| match fault {
            None => format!("its node {index} has no ID"),
            Some(fault) => format!("its node {fault}"),
        })
    };
    nodes.iter().enumerate().map(named).collect::<Result<_, _>>().map_err(ErrorKind::Invalid)
}

/// The names that a plugin gives to numbers.
pub(crate) fn enums(extension: Option<&abi::Extension>) -> Option<Vec<(String, i64)>> {
    let Some(extension) = extension else { return Some(Vec::new()) };
    // SAFETY: the header's promises.
    let table = unsafe { abi::table(extension.enums, extension.enum_count) }?;
    // SAFETY: the header's promises.
    table.iter().map(|item| Some((unsafe { abi::text(item.name) }?, item.value))).collect()
}

/// The ID and the definition of `node`. `types` may fix the types of its ports' entries, in order.
///
/// # Errors
/// The node's ID and its fault, or nothing if it has no ID.
///
/// # Safety
/// `node` keeps the header's promises for as long as the definition, or any tree of it, exists.
pub unsafe fn named_definition(
    node: &'static abi::Node,
    types: &[Option<Type>],
    hooks: Option<abi::StateHooks>,
) -> Result<(String, Definition), Option<String>> {
    // SAFETY: passed on to the caller.
    let id = unsafe { abi::text(node.id) }.filter(|id| !id.is_empty()).ok_or(None)?;
    let definition = definition(node, types, hooks).map_err(|fault| format!("`{id}` {fault}"))?;
    Ok((id, definition))
}

fn definition(
    node: &'static abi::Node,
    types: &[Option<Type>],
    hooks: Option<abi::StateHooks>,
) -> Result<Definition, String> {
    // SAFETY: the header's promises.
    let (description, ports) =
        unsafe { (abi::text(node.description), abi::table(node.ports, node.port_count)) };
    let ports = ports.ok_or("has a NULL table of ports")?;
    let ports = ports.iter().map(Declared::read).collect::<Result<Vec<_>, _>>()?;
    for (index, port) in ports.iter().enumerate() {
        if ports[..index].iter().any(|earlier| earlier.name() == port.name()) {
            return Err(format!("has two ports called `{}`", port.name()));
        }
    }
    let tick = node.tick.ok_or("has no `tick`")?;

    let typed = |(index, declared): (usize, &Declared)| {
        types.get(index).into_iter().flatten().copied().fold(declared.port.clone(), Port::with_type)
    };
    let declarations = ports.iter().enumerate().map(typed).collect();
    let build = move |setup: &mut Setup| ForeignNode::new(node, tick, hooks, &ports, setup);
    let mut definition = match node.kind {
        abi::ACTION => Definition::leaf(declarations, build),
        abi::CONDITION | abi::WAITING_CONDITION => {
            Definition::leaf(declarations, build).as_condition().clone()
        }
        abi::CONTROL => Definition::control(declarations, build),
        abi::DECORATOR => Definition::decorator(declarations, build),
        other => return Err(format!("has the unknown kind {other}")),
    };
    definition.description(description.unwrap_or_default());
    if let Some(tree_halted) = node.tree_halted {
        // SAFETY: the hook gets the node that declared it.
        definition.on_tree_halt(move || unsafe { tree_halted(node) });
    }
    Ok(definition)
}
