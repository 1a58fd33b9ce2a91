//! Lays out the nodes in document order, through subtrees, and points their names at entries.

use std::sync::Arc;

use foldhash::HashMap;
use tickwood_xml::{Element, TreeDef};

use super::{template::Reader, types::Types};
use crate::{
    Blackboard, Diagnostics, EntryId, NodeId, NodeKind, ScopeId, Script,
    blueprint::{Argument, Bound, Plan, Record, Template},
    node::Guards,
    script::Parsed,
};

pub(super) struct Expansion<'a> {
    pub(super) reader: Reader<'a>,
    pub(super) plan: Plan,
    pub(super) types: Types<'a>,
    /// By element, and by the substitution that replaces it.
    templates: HashMap<(*const Element, Option<usize>), u32>,
    /// One for each record.
    elements: Vec<&'a Element>,
    scripts: Scripts,
    /// By template. The next instance shares them if its names mean the same entries.
    last_guards: HashMap<u32, Arc<Guards>>,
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

impl<'a> Expansion<'a> {
    /// `tree` must have been measured, which bounds the recursion.
    pub(super) fn run(reader: Reader<'a>, tree: &'a TreeDef, nodes: usize) -> (Plan, Diagnostics) {
        let plan = Plan {
            records: Vec::with_capacity(nodes),
            templates: Vec::new(),
            bounds: Vec::new(),
            scopes: vec![None],
            blackboard: Blackboard::new(Arc::clone(&reader.registry.enums)),
            halt_hooks: Vec::new(),
            tree_id: tree.id.clone(),
            warnings: Vec::new(),
        };
        let (templates, last_guards) = Default::default();
        let mut expansion = Self {
            reader,
            plan,
            types: Types::default(),
            templates,
            elements: Vec::with_capacity(nodes),
            scripts: Scripts::default(),
            last_guards,
        };
        expansion.add(&tree.root, None, ScopeId::ROOT);
        expansion.bind();
        let Self { reader, plan, .. } = expansion;
        (Plan { halt_hooks: reader.halt_hooks, ..plan }, reader.findings)
    }

    fn add(&mut self, element: &'a Element, parent: Option<NodeId>, scope: ScopeId) {
        let uid = NodeId::at(self.plan.records.len());
        let substitution = self.substitution(element, uid, scope);
        self.add_record(element, substitution, parent, scope);
        if substitution.is_none() {
            if element.kind != Some(NodeKind::SubTree) {
                for child in &element.children {
                    self.add(child, Some(uid), scope);
                }
            } else if let Some(tree) = self.reader.document.tree(&element.id) {
                let inner = self.open_scope(element, uid, scope);
                self.add(&tree.root, Some(uid), inner);
            }
        }
        self.plan.records[uid.index()].end = self.plan.records.len() as u32;
    }

    fn substitution(&self, element: &Element, uid: NodeId, scope: ScopeId) -> Option<usize> {
        let rules = Some(&self.reader.registry.substitutions).filter(|rules| !rules.is_empty())?;
        let name = element.attribute("name").map_or(&element.id, |name| &name.value);
        let path = self.plan.path(scope, &element.id, (*name != element.id).then_some(name), uid);
        rules.iter().position(|(matches, _)| matches(&element.id, name, &path))
    }

    #[inline(never)]
    fn add_record(
        &mut self,
        element: &'a Element,
        substitution: Option<usize>,
        parent: Option<NodeId>,
        scope: ScopeId,
    ) {
        let template = *self.templates.entry((element, substitution)).or_insert_with(|| {
            let leaf = substitution
                .map(|index| Arc::new(self.reader.registry.substitutions[index].1.clone()));
            self.plan.templates.push(match leaf {
                Some(leaf) => self.reader.template_of(element, leaf),
                None => self.reader.template(element),
            });
            self.plan.templates.len() as u32 - 1
        });
        self.elements.push(element);
        self.plan.records.push(Record {
            template,
            parent,
            end: 0,
            scope,
            first_bound: 0,
            guards: None,
        });
    }

    /// A pass of its own, so that what ticks read is allocated together, in the order of reading.
    fn bind(&mut self) {
        for (index, element) in std::mem::take(&mut self.elements).into_iter().enumerate() {
            let Record { template, scope, .. } = self.plan.records[index];
            self.plan.records[index].first_bound = self.plan.bounds.len() as u32;
            self.bind_ports(element, template, scope);
            self.plan.records[index].guards = self.bind_guards(template, scope);
        }
    }

    fn bind_ports(&mut self, element: &'a Element, template: u32, scope: ScopeId) {
        let Plan { templates, blackboard, bounds, .. } = &mut self.plan;
        let Template { ports, arguments, .. } = &templates[template as usize];
        for (port, argument) in ports.iter().zip(arguments) {
            let span = || {
                element.attribute(&port.model.name).map_or(&element.span, |given| &given.value_span)
            };
            let mut key = |name, declares| {
                let key = blackboard.key(scope, name);
                if declares {
                    self.reader
                        .findings
                        .extend(self.types.declare(blackboard, key.entry, port, span));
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

    fn bind_guards(&mut self, template: u32, scope: ScopeId) -> Option<Arc<Guards>> {
        let Template { guards: written, definition, .. } = &self.plan.templates[template as usize];
        if written.is_empty() && !definition.errors_as_failure {
            return None;
        }
        let mut guards =
            Guards { errors_as_failure: definition.errors_as_failure, ..Guards::default() };
        for (index, parsed) in written {
            guards.scripts[*index] =
                Some(self.scripts.bind(parsed, &mut self.plan.blackboard, scope));
        }
        let is_same = |last: &&Arc<Guards>| {
            let mut pairs = last.scripts.iter().flatten().zip(guards.scripts.iter().flatten());
            pairs.all(|(earlier, later)| earlier.is_same_binding(later))
        };
        if let Some(last) = self.last_guards.get(&template).filter(is_same) {
            return Some(Arc::clone(last));
        }
        Some(Arc::clone(self.last_guards.entry(template).insert_entry(Arc::new(guards)).get()))
    }
}
