//! `<` and its kin on two texts, which go by spelling: `'9' < '10'` is false.

use std::collections::{HashMap, HashSet};

use tickwood::{Binding, Blueprint, Diagnostic, EntryId, NodeInfo, Operand, PortValue, Value};

use crate::usage::{place, scripts};

/// What each entry may hold.
#[derive(Default)]
struct Contents {
    texts: HashSet<EntryId>,
    others: HashSet<EntryId>,
    /// For each entry, those to which it is copied.
    copies: HashMap<EntryId, Vec<EntryId>>,
}

impl Contents {
    fn of(blueprint: &Blueprint) -> Self {
        let mut contents = Self::default();
        for entry in blueprint.blackboard().entries() {
            let value = match (entry.value(), entry.type_name()) {
                (Some(Value::Text(_)), _) => Operand::Text,
                (_, Some(name)) if name == String::type_name() => Operand::Text,
                (None, None) => continue,
                _ => Operand::Unknown,
            };
            contents.note(entry.id(), value);
        }
        for node in blueprint.nodes() {
            let assignments = scripts(node).flat_map(|(_, script)| script.writes());
            for (entry, value) in assignments.chain(set_blackboard(node)) {
                contents.note(entry, value);
            }
        }
        spread(&mut contents.texts, &contents.copies);
        spread(&mut contents.others, &contents.copies);
        contents
    }

    fn note(&mut self, entry: EntryId, value: Operand) {
        match value {
            Operand::Entry(source) => self.copies.entry(source).or_default().push(entry),
            Operand::Text => drop(self.texts.insert(entry)),
            _ => drop(self.others.insert(entry)),
        }
    }

    fn is_text(&self, operand: Operand) -> bool {
        match operand {
            Operand::Entry(entry) => self.texts.contains(&entry) && !self.others.contains(&entry),
            operand => operand == Operand::Text,
        }
    }
}

fn spread(entries: &mut HashSet<EntryId>, copies: &HashMap<EntryId, Vec<EntryId>>) {
    let mut pending: Vec<_> = entries.iter().copied().collect();
    while let Some(source) = pending.pop() {
        pending.extend(copies.get(&source).into_iter().flatten().filter(|&&it| entries.insert(it)));
    }
}

/// What a `SetBlackboard` writes, and where.
fn set_blackboard(node: NodeInfo) -> Option<(EntryId, Operand)> {
    let binding = |name| node.ports().find(|port| port.name() == name).map(|port| port.binding());
    match (node.id(), binding("output_key")?, binding("value")?) {
        ("SetBlackboard", Binding::Entry(to), Binding::Literal(_)) => Some((to, Operand::Text)),
        ("SetBlackboard", Binding::Entry(to), Binding::Entry(from)) => {
            Some((to, Operand::Entry(from)))
        }
        _ => None,
    }
}

pub(crate) fn check(blueprint: &Blueprint) -> Vec<Diagnostic> {
    let contents = Contents::of(blueprint);
    let mut places = HashSet::new();
    for node in blueprint.nodes() {
        for (attribute, script) in scripts(node) {
            if script.orderings().iter().any(|pair| pair.iter().all(|&it| contents.is_text(it))) {
                places.insert(place(node, attribute));
            }
        }
    }
    let warn = |span| {
        let message = "two texts are compared by their spelling, so '9' comes after '10'";
        let help = "`SetBlackboard` writes texts; write numbers with `<Script code=\"a := 9\"/>`";
        Diagnostic::warning("text-comparison", message).at(span).with_help(help)
    };
    places.into_iter().map(warn).collect()
}
