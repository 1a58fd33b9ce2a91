//! Points the names in a tree at the entries of a blackboard, so that no tick looks one up.

mod types;

use std::sync::Arc;

use foldhash::HashMap;
use types::Types;

use crate::{
    Blackboard, Diagnostics, EntryId, ScopeId, Script, Type, Value,
    guards::Guards,
    script::Parsed,
    structure::{Argument, Bound, Remap, Remapping, Structure, Template},
    value::number,
};

/// Puts the main tree in the scope `main`, and adds a scope for each subtree. It gives the ports
/// whose types clash.
pub(crate) fn link(
    structure: &mut Structure,
    blackboard: &mut Blackboard,
    main: ScopeId,
) -> Diagnostics {
    link_keeping(structure, blackboard, main, |_| None)
}

/// As [`link`]. `kept` may give a subtree's scope, by its place, one that has its remapping already.
pub(crate) fn link_keeping(
    structure: &mut Structure,
    blackboard: &mut Blackboard,
    main: ScopeId,
    kept: impl Fn(usize) -> Option<ScopeId>,
) -> Diagnostics {
    let Structure { records, templates, bounds, scopes } = structure;
    let (types, scripts, last_guards, findings) = Default::default();
    let mut linker = Linker { blackboard, types, scripts, last_guards, findings };
    for index in 0..scopes.len() {
        scopes[index].id = scopes[index].subtree.map_or(main, |subtree| {
            let record = &records[subtree.index()];
            let remapping = &templates[record.template as usize].remapping;
            match kept(index) {
                Some(scope) => linker.reopen_scope(remapping, scope),
                None => linker.open_scope(remapping, scopes[record.scope as usize].id),
            }
        });
    }
    // A pass of its own, so that what ticks read is allocated together, in the order of reading.
    for record in records.iter_mut() {
        let (template, scope) =
            (&templates[record.template as usize], scopes[record.scope as usize].id);
        record.first_bound = bounds.len() as u32;
        linker.bind_ports(template, scope, bounds);
        record.guards = linker.bind_guards(template, scope);
    }
    // Only now has every entry its type.
    for record in records.iter().filter(|_| !linker.types.times.is_empty()) {
        let template = &templates[record.template as usize];
        let ports = bounds[record.first_bound as usize..].iter().take(template.ports.len());
        let scripts = ports.filter_map(|bound| match bound {
            Bound::Script(script) => Some(script),
            _ => None,
        });
        let guards = record.guards.iter().flat_map(|guards| guards.scripts.iter().flatten());
        for (entry, number) in scripts.chain(guards).flat_map(Script::decimal_writes) {
            if linker.types.times.contains(&entry) {
                linker
                    .findings
                    .extend(types::unitless_time(&format!("{number:?}"), &template.span));
            }
        }
    }
    linker.findings
}

struct Linker<'a> {
    blackboard: &'a mut Blackboard,
    types: Types<'a>,
    scripts: Scripts,
    /// By template. The next instance shares them if its names mean the same entries.
    last_guards: HashMap<*const Template, Arc<Guards>>,
    findings: Diagnostics,
}

/// The last binding of each script, which the next shares if its names mean the same entries.
#[derive(Default)]
struct Scripts {
    last: HashMap<*const Parsed, Script>,
    entries: Vec<EntryId>,
}

impl Scripts {
    fn bind(
        &mut self,
        parsed: &Arc<Parsed>,
        blackboard: &mut Blackboard,
        scope: ScopeId,
    ) -> Script {
        self.entries.clear();
        self.entries.extend(parsed.entries(blackboard, scope));
        if let Some(script) = self.last.get(&Arc::as_ptr(parsed))
            && script.entries() == self.entries
        {
            return script.clone();
        }
        let script = parsed.bind(&self.entries);
        self.last.insert(Arc::as_ptr(parsed), script.clone());
        script
    }
}

impl<'a> Linker<'a> {
    fn open_scope(&mut self, remapping: &'a Remapping, outer: ScopeId) -> ScopeId {
        let scope = self.blackboard.layout_mut().add_scope(remapping.inherits.then_some(outer));
        for (name, remap) in &remapping.names {
            match remap {
                Remap::Key(key) => {
                    let entry = self.blackboard.entry_id(outer, key);
                    self.blackboard.layout_mut().remap(scope, Arc::clone(name), entry);
                }
                Remap::Literal(text) => {
                    let entry = self.blackboard.add_entry(scope, name);
                    self.set_literal(entry, text);
                }
            }
        }
        scope
    }

    fn reopen_scope(&mut self, remapping: &'a Remapping, scope: ScopeId) -> ScopeId {
        for (name, remap) in &remapping.names {
            if let Remap::Literal(text) = remap {
                let entry = self.blackboard.entry_id(scope, name);
                self.set_literal(entry, text);
            }
        }
        scope
    }

    /// A literal becomes an entry of the subtree's own: a number if it spells one.
    fn set_literal(&mut self, entry: EntryId, text: &'a str) {
        let value = number::whole_number(text).unwrap_or_else(|| Value::Text(text.to_owned()));
        let fixed = match value {
            Value::Int(int) if i32::try_from(int).is_ok() => Some(Type::of::<i32>()),
            Value::Int(_) => Some(Type::of::<i64>()),
            Value::Real(_) => Some(Type::of::<f64>()),
            _ => None,
        };
        if fixed.is_some() {
            self.types.note_literal(entry, text);
        }
        let slot = &mut self.blackboard.slots[entry.index()];
        slot.declare(fixed);
        slot.value.set(Some(value));
        slot.version += 1;
    }

    fn bind_ports(&mut self, template: &'a Template, scope: ScopeId, bounds: &mut Vec<Bound>) {
        let blackboard = &mut *self.blackboard;
        for (port, argument) in template.ports.iter().zip(&template.arguments) {
            let span = || {
                let given = template.attributes.iter().find(|given| given.name == port.model.name);
                given.map_or(&template.span, |given| &given.value_span)
            };
            if let (Some(keys), Argument::Literal(literal)) = (port.read_keys, argument) {
                for name in keys(&literal.text) {
                    blackboard.key(scope, &name);
                }
            }
            let mut key = |name, declares| {
                let key = blackboard.key(scope, name);
                if declares {
                    self.findings.extend(self.types.declare(blackboard, key.entry, port, span));
                }
                key
            };
            bounds.push(match argument {
                Argument::Absent => Bound::Absent,
                Argument::Literal(literal) => Bound::Literal(Arc::clone(literal)),
                Argument::Key { name, declares } => Bound::Entry(key(name, *declares)),
                Argument::Indirect(name) => Bound::Indirect(key(name, true)),
                Argument::Script(parsed) => {
                    Bound::Script(self.scripts.bind(parsed, blackboard, scope))
                }
            });
        }
    }

    fn bind_guards(&mut self, template: &Template, scope: ScopeId) -> Option<Arc<Guards>> {
        let Template { guards: written, properties, .. } = template;
        if written.is_empty() && !properties.errors_as_failure {
            return None;
        }
        let mut guards =
            Guards { errors_as_failure: properties.errors_as_failure, ..Guards::default() };
        for (index, parsed) in written {
            guards.scripts[*index] = Some(self.scripts.bind(parsed, self.blackboard, scope));
        }
        let is_same = |last: &&Arc<Guards>| {
            let mut pairs = last.scripts.iter().flatten().zip(guards.scripts.iter().flatten());
            pairs.all(|(earlier, later)| earlier.is_same_binding(later))
        };
        let template = std::ptr::from_ref(template);
        if let Some(last) = self.last_guards.get(&template).filter(is_same) {
            return Some(Arc::clone(last));
        }
        Some(Arc::clone(self.last_guards.entry(template).insert_entry(Arc::new(guards)).get()))
    }
}
