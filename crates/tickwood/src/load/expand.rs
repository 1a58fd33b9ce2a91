//! Lays out the nodes in document order, through subtrees.

use std::sync::Arc;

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
    /// By element, and by the substitution that replaces it.
    templates: HashMap<(*const Element, Option<usize>), u32>,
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
        let template = self.template(element, substitution);
        let record = Record { template, parent, end: 0, scope, first_bound: 0, guards: None };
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

    fn substitution(&self, element: &Element, uid: NodeId, scope: u32) -> Option<usize> {
        let rules = Some(&self.reader.registry.substitutions).filter(|rules| !rules.is_empty())?;
        let name = element.attribute("name").map_or(&element.id, |name| &name.value);
        let own_name = (*name != element.id).then_some(name.as_str());
        let path = self.structure.path(scope, &element.id, own_name, uid);
        rules.iter().position(|(matches, _)| matches(&element.id, name, &path))
    }

    #[inline(never)]
    fn template(&mut self, element: &'a Element, substitution: Option<usize>) -> u32 {
        *self.templates.entry((element, substitution)).or_insert_with(|| {
            let definition = match substitution {
                Some(index) => Arc::new(self.reader.registry.substitutions[index].1.clone()),
                None => self.reader.definition(element),
            };
            let template = self.reader.template(element, &definition);
            let templates = Arc::get_mut(&mut self.structure.templates);
            templates.expect("the templates are not shared yet").push(template);
            self.definitions.push(definition);
            self.definitions.len() as u32 - 1
        })
    }
}
