//! Entries that are read, but that nothing writes.

use std::collections::{HashMap, HashSet};

use tickwood::xml::Span;
use tickwood::{
    Binding, Blackboard, Blueprint, Diagnostic, Direction, Document, Entry, EntryId, NodeInfo,
    NodeKind, Operand, ScopeId,
};

use crate::usage::{place, scripts};

/// Each suggestion looks at every entry, so only the first findings get one.
const SUGGESTIONS: usize = 20;

#[derive(Default)]
struct Traffic<'b> {
    written: HashSet<EntryId>,
    /// The first read of each entry, in document order.
    reads: Vec<(EntryId, NodeInfo<'b>, &'b str)>,
    read: HashSet<EntryId>,
    /// The targets of `=`, which is a write only if a port has created the entry.
    replaced: HashSet<EntryId>,
    in_ports: HashSet<EntryId>,
    /// Words in the literals of users' nodes, which may take one for the key to write.
    mentioned: HashSet<&'b str>,
    /// Scopes in which a key or a script comes from an entry.
    unpredictable: HashSet<ScopeId>,
}

impl<'b> Traffic<'b> {
    fn note_read(&mut self, entry: EntryId, node: NodeInfo<'b>, attribute: &'b str) {
        if self.read.insert(entry) {
            self.reads.push((entry, node, attribute));
        }
    }

    fn note(&mut self, node: NodeInfo<'b>, blackboard: &Blackboard) {
        for port in node.ports() {
            match port.written_keys() {
                Some(keys) => {
                    let entries = keys.iter().filter_map(|key| blackboard.find(node.scope(), key));
                    self.written.extend(entries.map(Entry::id));
                }
                None => drop(self.unpredictable.insert(node.scope())),
            }
            for entry in port.read_keys().iter().filter_map(|it| blackboard.find(node.scope(), it))
            {
                self.note_read(entry.id(), node, port.name());
            }
            // A loop takes items from its queue, but cannot create it.
            let only_reads =
                port.direction() == Direction::Input || (node.is_pure() && port.name() == "queue");
            if let Binding::Entry(entry) | Binding::Indirect(entry) = port.binding() {
                self.in_ports.insert(entry);
            }
            match port.binding() {
                Binding::Entry(entry) if only_reads => self.note_read(entry, node, port.name()),
                Binding::Entry(entry) => drop(self.written.insert(entry)),
                Binding::Indirect(entry) => {
                    self.note_read(entry, node, port.name());
                    self.unpredictable.insert(node.scope());
                }
                Binding::Literal(text) if !node.is_pure() && port.read_keys().is_empty() => {
                    self.mentioned.extend(text.split(|c: char| !c.is_alphanumeric() && c != '_'));
                }
                _ => {}
            }
        }
        for (attribute, script) in scripts(node) {
            for (entry, _) in script.reads() {
                self.note_read(entry, node, attribute);
            }
            let mut creations = HashMap::<_, isize>::new();
            for (entry, value) in script.writes() {
                *creations.entry(entry).or_default() += isize::from(value != Operand::Entry(entry));
            }
            for entry in script.replacements() {
                *creations.entry(entry).or_default() -= 1;
                self.replaced.insert(entry);
                self.note_read(entry, node, attribute);
            }
            self.written
                .extend(creations.into_iter().filter_map(|(entry, n)| (n > 0).then_some(entry)));
        }
    }

    fn is_written(&self, entry: Entry) -> bool {
        entry.value().is_some() || self.written.contains(&entry.id())
    }
}

pub(crate) fn check(
    blueprint: &Blueprint,
    document: &Document,
    given: &[String],
) -> Vec<Diagnostic> {
    let blackboard = blueprint.blackboard();
    let mut traffic = Traffic::default();
    blueprint.nodes().for_each(|node| traffic.note(node, blackboard));
    traffic.written.extend(traffic.replaced.intersection(&traffic.in_ports));
    let model = document.subtree_model(blueprint.tree_id());
    let ports = model.iter().flat_map(|model| &model.ports).map(|port| &port.name);
    let inputs = given.iter().chain(ports).filter_map(|key| blackboard.find(ScopeId::ROOT, key));
    traffic.written.extend(inputs.map(Entry::id));
    // Beside a main tree, an unused one is a subtree whose caller is elsewhere.
    let has_caller = document.main_tree_id().is_some_and(|main| main != blueprint.tree_id());
    let has_missing_subtree = |node: NodeInfo| node.kind() == NodeKind::SubTree && !node.is_known();
    let shares_all = |node: NodeInfo| node.attributes().iter().any(|it| it.name == "_autoremap");
    let open = blueprint.nodes().filter(|&node| has_missing_subtree(node) && shares_all(node));
    traffic.unpredictable.extend(open.map(NodeInfo::scope));

    let mut findings = Vec::new();
    let mut reported = HashSet::<(&Span, &str)>::new();
    for &(entry, node, attribute) in &traffic.reads {
        let Some(entry) = blackboard.entry(entry) else { continue };
        let (key, is_root) = (entry.key(), entry.scope() == ScopeId::ROOT);
        let may_be_written = traffic.is_written(entry)
            || traffic.mentioned.contains(key)
            || [entry.scope(), node.scope()].iter().any(|it| traffic.unpredictable.contains(it))
            || (is_root && has_caller);
        let span = place(node, attribute);
        if may_be_written || !reported.insert((span, key)) {
            continue;
        }
        let message = if traffic.replaced.contains(&entry.id()) {
            format!("the entry `{key}` is never created: `=` needs a `:=` before it")
        } else {
            format!("the entry `{key}` is read here, but never written")
        };
        let mut finding = Diagnostic::warning("never-written", message).at(span);
        if is_root {
            finding = finding.with_help(format!(
                "if the program that runs the tree writes it, say so with `--given {key}`"
            ));
        }
        if findings.len() < SUGGESTIONS {
            let neighbours = blackboard.entries().filter(|other| other.scope() == entry.scope());
            let written = neighbours.filter(|&other| traffic.is_written(other));
            finding = finding.suggesting(key, written.map(Entry::key));
        }
        let remedy = missing_remap(entry, node, blackboard, &traffic);
        finding.help = remedy.or_else(|| part_in_port(entry, blackboard)).or(finding.help);
        findings.push(finding);
    }
    findings
}

/// The remedy where `{pose.x}` was meant as a part of `pose`.
fn part_in_port(entry: Entry, blackboard: &Blackboard) -> Option<String> {
    let key = entry.key();
    blackboard.find(entry.scope(), key.split_once(['.', '['])?.0)?;
    Some(format!("a port takes a whole entry: copy the part with `<Script code=\"it := {key}\"/>`"))
}

/// The remedy where a subtree reads a key that only its caller has.
fn missing_remap(
    entry: Entry,
    reader: NodeInfo,
    blackboard: &Blackboard,
    traffic: &Traffic,
) -> Option<String> {
    let mut ancestors = std::iter::successors(reader.parent(), |node| node.parent());
    let call = ancestors.find(|node| node.inner_scope() == Some(entry.scope()))?;
    let key = entry.key();
    blackboard.find(call.scope(), key).filter(|&outer| traffic.is_written(outer))?;
    Some(format!("a subtree has its own entries: add `{key}=\"{{{key}}}\"` at {}", call.span()))
}
