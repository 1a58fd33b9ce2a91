//! Lays out the nodes in document order, through subtrees.

use std::{cell::LazyCell, sync::Arc};

use foldhash::HashMap;
use tickwood_xml::{Element, TreeDef};

use super::template::Reader;
use crate::{
    Definition, NodeId, NodeKind, ScopeId,
    structure::{Record, Scope, Structure},
};

pub(super) struct Expansion<'a> {
    pub(super) reader: Reader<'a>,
    /// Not yet linked to a blackboard.
    pub(super) structure: Structure,
    /// One for each template.
    pub(super) definitions: Vec<Arc<Definition>>,
    /// By element, and by the stand-in that replaces it.
    templates: HashMap<(*const Element, Option<*const Definition>), u32>,
}

impl<'a> Expansion<'a> {
    /// `tree` must have been measured, which bounds the recursion.
    pub(super) fn run(reader: Reader<'a>, tree: &'a TreeDef, nodes: usize) -> Self {
        let structure = Structure {
            records: Vec::with_capacity(nodes),
            templates: Arc::default(),
            bounds: Vec::new(),
            scopes: vec![Scope { subtree: None, id: ScopeId::ROOT }],
        };
        let (definitions, templates) = Default::default();
        let mut expansion = Self { reader, structure, definitions, templates };
        expansion.add(&tree.root, None, 0);
        expansion
    }

    fn add(&mut self, element: &'a Element, parent: Option<NodeId>, scope: u32) {
        let uid = NodeId::at(self.structure.records.len());
        let substitution = self.substitution(element, uid, scope);
        let template = self.template(element, substitution.as_ref());
        let is_in_clean_up = parent.map(|uid| self.structure.info(uid)).is_some_and(|parent| {
            let is_first = uid.index() == parent.uid.index() + 1;
            parent.is_in_clean_up() || parent.is_finally() && !is_first
        });
        let (end, first_bound, guards) = Default::default();
        let record = Record { template, parent, end, scope, first_bound, is_in_clean_up, guards };
        self.structure.records.push(record);
        if substitution.is_none() {
            if element.kind != Some(NodeKind::SubTree) {
                for child in &element.children {
                    self.add(child, Some(uid), scope);
                }
            } else if let Some(tree) = self.reader.document.tree(&element.id) {
                self.structure.scopes.push(Scope { subtree: Some(uid), id: ScopeId::ROOT });
                self.add(&tree.root, Some(uid), self.structure.scopes.len() as u32 - 1);
            }
        }
        self.structure.records[uid.index()].end = self.structure.records.len() as u32;
    }

    fn substitution(&self, element: &Element, uid: NodeId, scope: u32) -> Option<Arc<Definition>> {
        let name = || Some(element.name()).filter(|&name| name != element.id);
        let path = LazyCell::new(|| self.structure.path(scope, &element.id, name(), uid));
        self.reader.registry.substitutions.iter().find_map(|rule| rule(element, &path))
    }

    #[inline(never)]
    fn template(&mut self, element: &'a Element, stand_in: Option<&Arc<Definition>>) -> u32 {
        *self.templates.entry((element, stand_in.map(Arc::as_ptr))).or_insert_with(|| {
            let definition = stand_in.cloned().unwrap_or_else(|| self.reader.definition(element));
            let template = self.reader.template(element, &definition);
            let templates = Arc::get_mut(&mut self.structure.templates);
            templates.expect("the templates are not shared yet").push(template);
            self.definitions.push(definition);
            self.definitions.len() as u32 - 1
        })
    }
}
