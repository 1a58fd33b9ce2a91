//! Turns a plugin's tables into definitions of nodes.

mod callbacks;
mod node;
mod port;

use tickwood::{Definition, Setup};

use self::node::ForeignNode;
use self::port::Declared;
use crate::{ErrorKind, abi};

/// `plugin` must keep the header's promises, which nothing here can verify beyond null pointers.
pub(crate) fn definitions(
    plugin: &'static abi::Plugin,
) -> Result<Vec<(String, Definition)>, ErrorKind> {
    // SAFETY: the header's promises.
    let (error, nodes) =
        unsafe { (abi::text(plugin.error), abi::table(plugin.nodes, plugin.node_count)) };
    if let Some(error) = error {
        return Err(ErrorKind::Reported(error));
    }
    let nodes = nodes.ok_or_else(|| ErrorKind::Invalid("its table of nodes is NULL".to_owned()))?;
    let named = |(index, node): (usize, &'static abi::Node)| {
        // SAFETY: the header's promises.
        let id = unsafe { abi::text(node.id) }.filter(|id| !id.is_empty());
        let id = id.ok_or_else(|| format!("its node {index} has no ID"))?;
        let definition = definition(node).map_err(|fault| format!("its node `{id}` {fault}"))?;
        Ok((id, definition))
    };
    nodes.iter().enumerate().map(named).collect::<Result<_, _>>().map_err(ErrorKind::Invalid)
}

fn definition(node: &'static abi::Node) -> Result<Definition, String> {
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

    let declarations = ports.iter().map(|declared| declared.port.clone()).collect();
    let build = move |setup: &mut Setup| ForeignNode::new(node, tick, &ports, setup);
    let mut definition = match node.kind {
        abi::ACTION => Definition::leaf(declarations, build),
        abi::CONDITION => Definition::leaf(declarations, build).as_condition().clone(),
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
