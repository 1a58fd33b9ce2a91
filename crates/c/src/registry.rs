//! The caller's nodes.

use std::ffi::c_char;

use serde_json::json;
use tickwood::xml::{NodeModel, PortModel, write_models};
use tickwood::{Definition, Json, Registry, Type};
use tickwood_plugin::raw::{Node, named_definition};

use crate::call::{Fallible, Text, User, answers, c_string, frees, makes, succeeds};
use crate::types::Handle;

type Matcher = extern "C" fn(User, *const c_char, *const c_char, *const c_char) -> bool;

fn definition(node: &'static Node, types: &[Option<Type>]) -> Fallible<(String, Definition)> {
    // SAFETY: the header demands that the table outlives the registry and its trees.
    let named = unsafe { named_definition(node, types, None) };
    Ok(named.map_err(|fault| format!("the node {}", fault.as_deref().unwrap_or("has no ID")))?)
}

#[unsafe(no_mangle)]
extern "C" fn tickwood_built_in_nodes() -> *const c_char {
    let port = |port: &PortModel| {
        json!({
            "name": port.name,
            "direction": port.direction.tag(),
            "type": port.type_name,
            "default": port.default,
            "description": port.description,
        })
    };
    let registry = Registry::new();
    let node = |node: NodeModel| {
        let gives_way = registry.get(&node.id).is_some_and(Definition::is_giving_way);
        let ports: Json = node.ports.iter().map(port).collect();
        json!({ "id": node.id, "kind": node.kind.as_str(), "ports": ports, "gives_way": gives_way })
    };
    answers(|| Ok(registry.models().map(node).collect::<Json>()))
}

#[unsafe(no_mangle)]
extern "C" fn tickwood_registry_new() -> Option<Box<Registry>> {
    makes(|| Ok(Registry::new()))
}

#[unsafe(no_mangle)]
extern "C" fn tickwood_registry_free(registry: Option<Box<Registry>>) {
    frees(registry);
}

#[unsafe(no_mangle)]
unsafe extern "C" fn tickwood_registry_add(
    registry: &mut Registry,
    node: &'static Node,
    types: *const Handle,
    type_count: usize,
) -> bool {
    succeeds(|| {
        // SAFETY: the header demands that there are so many.
        let types = (0..type_count).map(|index| unsafe { types.add(index).read() }.copied());
        let (id, definition) = definition(node, &types.collect::<Vec<_>>())?;
        registry.add(&id, definition);
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn tickwood_registry_add_enum(registry: &mut Registry, name: Text, value: i64) -> bool {
    succeeds(|| {
        registry.add_enum(&name.get(), value);
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn tickwood_registry_substitute(
    registry: &mut Registry,
    leaf: &'static Node,
    matches: Matcher,
    user: User,
) -> bool {
    succeeds(|| {
        let filter = move |id: &str, name: &str, path: &str| {
            let [id, name, path] = [id, name, path].map(c_string);
            matches(user, id.as_ptr(), name.as_ptr(), path.as_ptr())
        };
        registry.substitute(filter, definition(leaf, &[])?.1);
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn tickwood_registry_models(registry: &Registry, ids: Text) -> *const c_char {
    answers(|| {
        let ids: Vec<String> = serde_json::from_str(&ids.get())?;
        let models: Vec<_> = registry.models().filter(|model| ids.contains(&model.id)).collect();
        Ok(write_models(&models))
    })
}
