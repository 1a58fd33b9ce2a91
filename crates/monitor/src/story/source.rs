//! What a blueprint tells of its nodes and a log does not: where they stand, and what they read.

use serde::Serialize;
use tickwood::{Binding, Blueprint, Direction, EntryId, NodeInfo};

use super::event::GUARDS;

#[derive(Debug, Serialize)]
pub(crate) struct Source {
    /// File, line and column.
    pub(super) place: String,
    pub(super) reads: Vec<Read>,
}

#[derive(Debug, Serialize)]
pub(super) struct Read {
    pub(super) name: String,
    pub(super) entry: u32,
    /// The precondition that reads it, if not the node itself.
    pub(super) guard: Option<&'static str>,
}

impl Source {
    pub(crate) fn of_each(blueprint: &Blueprint) -> Vec<Self> {
        let source =
            |node: NodeInfo| Self { place: node.span().to_string(), reads: reads(blueprint, node) };
        blueprint.nodes().map(source).collect()
    }
}

fn reads(blueprint: &Blueprint, node: NodeInfo) -> Vec<Read> {
    let mut reads = Vec::new();
    let mut seen = std::collections::HashSet::new();
    let mut add = |(entry, name): (EntryId, &str), guard| {
        if seen.insert((entry, guard)) {
            reads.push(Read { name: name.to_owned(), entry: entry.index() as u32, guard });
        }
    };
    for port in node.ports().filter(|port| port.direction() != Direction::Output) {
        match port.binding() {
            Binding::Entry(entry) | Binding::Indirect(entry) => {
                let key = blueprint.blackboard().entry(entry).map(|entry| entry.key());
                add((entry, key.unwrap_or(port.name())), None);
            }
            Binding::Script(script) => script.reads().into_iter().for_each(|it| add(it, None)),
            _ => {}
        }
    }
    for (guard, script) in node.conditions().filter(|(name, _)| GUARDS.contains(name)) {
        script.reads().into_iter().for_each(|read| add(read, Some(guard)));
    }
    reads
}
