//! Which entries the tree's own logic reads and writes.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};
use tickwood::{Binding, Blackboard, Blueprint, Direction, EntryId, NodeInfo, ScopeId, Script};

use crate::{Options, shapes::Shapes};

/// The nodes that ask only whether an entry was written.
const NOTICING: [&str; 3] = ["WasEntryUpdated", "SkipUnlessUpdated", "WaitValueUpdate"];

#[derive(Default)]
pub(crate) struct Usage {
    /// Their values can change what the tree does, or whether a property holds.
    pub(crate) decisive: HashSet<EntryId>,
    /// Whether they were written can.
    pub(crate) noticed: HashSet<EntryId>,
    pub(crate) written: HashSet<EntryId>,
    /// The texts with which entries are compared.
    pub(crate) texts: HashMap<EntryId, BTreeSet<String>>,
    pub(crate) shapes: Shapes,
    /// Whether some node takes a key or a script from an entry, and so may read any entry.
    pub(crate) reads_any: bool,
    /// Whether some node takes the key to write from an entry.
    pub(crate) writes_any: bool,
}

impl Usage {
    pub(crate) fn of(blueprint: &Blueprint, options: &Options) -> Self {
        let mut usage = Self::default();
        let mut copies = Vec::new();
        let mut blackboard = blueprint.blackboard().clone();
        let mut compile = |text: &String, scope| Script::compile(text, &mut blackboard, scope).ok();
        for node in blueprint.nodes() {
            node.conditions().for_each(|(_, script)| usage.add_script(script));
            if node.is_pure() {
                usage.add_ports(node, &mut copies);
                usage.add_named_writes(node, blueprint.blackboard());
            } else if let Some(mock) = options.mocks.of(node) {
                let texts = [&mock.script, &mock.on_success, &mock.on_failure, &mock.post];
                let scripts =
                    texts.into_iter().flatten().filter_map(|text| compile(text, node.scope()));
                scripts.for_each(|script| usage.add_script(&script));
            }
        }
        let invariants = options.invariants.iter().filter_map(|text| compile(text, ScopeId::ROOT));
        invariants.for_each(|script| usage.add_script(&script));
        loop {
            let known = usage.decisive.len();
            for (source, target) in &copies {
                if usage.decisive.contains(target) {
                    usage.decisive.insert(*source);
                }
            }
            if usage.decisive.len() == known {
                return usage;
            }
        }
    }

    fn add_script(&mut self, script: &Script) {
        let reads: HashMap<_, _> =
            script.reads().into_iter().map(|(entry, key)| (key, entry)).collect();
        self.decisive.extend(reads.values());
        self.shapes.add_script(script);
        for (key, text) in comparisons_with_text(script.text()) {
            if let Some(&entry) = reads.get(key) {
                self.texts.entry(entry).or_default().insert(text.to_owned());
            }
        }
        self.written.extend(script.writes().into_iter().map(|(entry, _)| entry));
    }

    fn add_named_writes(&mut self, node: NodeInfo<'_>, blackboard: &Blackboard) {
        for port in node.ports() {
            let keys = port.written_keys();
            self.writes_any |= keys.is_none() || matches!(port.binding(), Binding::Indirect(_));
            let entries =
                keys.iter().flatten().filter_map(|key| blackboard.find(node.scope(), key));
            self.written.extend(entries.map(|entry| entry.id()));
        }
    }

    fn add_ports(&mut self, node: NodeInfo<'_>, copies: &mut Vec<(EntryId, EntryId)>) {
        let entry_of = |name| match node.ports().find(|port| port.name() == name)?.binding() {
            Binding::Entry(entry) => Some(entry),
            _ => None,
        };
        if let ("ForEach", Some(list)) = (node.id(), entry_of("items")) {
            self.shapes.add_loop(list, entry_of("item"));
        }
        for port in node.ports() {
            match (port.binding(), node.id(), port.name()) {
                (Binding::Script(script), ..) => self.add_script(script),
                (Binding::Indirect(entry), ..) => {
                    self.decisive.insert(entry);
                    self.reads_any |= port.name() != "output_key";
                }
                (Binding::Entry(entry), "SetBlackboard", "value")
                    if let Some(target) = entry_of("output_key") =>
                {
                    self.noticed.insert(entry);
                    self.shapes.add_copy(entry, target);
                    copies.push((entry, target));
                }
                (Binding::Entry(entry), "SetBlackboard", "output_key") => {
                    self.written.insert(entry);
                }
                (Binding::Entry(_), "UnsetBlackboard", _) => {}
                (Binding::Entry(entry), id, _) if NOTICING.contains(&id) => {
                    self.noticed.insert(entry);
                }
                (Binding::Entry(entry), _, name) => {
                    self.decisive.extend((port.direction() != Direction::Output).then_some(entry));
                    // A loop only ever takes from its queue.
                    let writes = port.direction() != Direction::Input && name != "queue";
                    self.written.extend(writes.then_some(entry));
                }
                _ => {}
            }
        }
    }
}

/// The key and the text of each `key == 'text'` or `key != 'text'`. It only informs a guess.
fn comparisons_with_text(script: &str) -> impl Iterator<Item = (&str, &str)> {
    let mut parts = script.split('\'');
    std::iter::from_fn(move || parts.next().zip(parts.next())).filter_map(|(code, text)| {
        let left = code.trim_end().strip_suffix('=')?.strip_suffix(['=', '!'])?.trim_end();
        let is_break = |char: char| !char.is_alphanumeric() && !"_@".contains(char);
        Some((left.rsplit(is_break).next()?, text))
    })
}
