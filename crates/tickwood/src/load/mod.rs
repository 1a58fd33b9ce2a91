//! From a document to a blueprint.
//!
//! [`measure`] bounds the expanded tree. [`template`] and [`argument`] check and parse each element
//! once, and [`expand`] lays it out for each place where it is used.

mod argument;
mod examples;
mod expand;
mod hooks;
mod measure;
mod subtree;
mod template;

use std::{collections::HashSet, path::Path, sync::Arc};

pub(crate) use template::is_port;

use crate::{
    Blackboard, Blueprint, Diagnostic, Diagnostics, Document, Registry, ScopeId, blueprint::Loaded,
    link::link,
};

/// What [`Registry::analyze`] found.
#[derive(Debug)]
#[non_exhaustive]
pub struct Analysis {
    /// The tree, with stand-ins for what is unknown and without what is faulty. `None` if there is
    /// no such tree, or if its subtrees form a cycle or expand past a limit.
    pub blueprint: Option<Blueprint>,
    /// Every error and warning about the tree, but not the [document's](Document::warnings).
    pub diagnostics: Diagnostics,
}

impl Registry {
    /// Loads the main tree of an XML file.
    ///
    /// # Errors
    /// Every reason for which it cannot run.
    pub fn load_file(&self, path: impl AsRef<Path>) -> Result<Blueprint, Diagnostics> {
        self.load(&Document::from_file(path)?, None)
    }

    /// Loads the main tree of an XML text.
    ///
    /// # Errors
    /// Every reason for which it cannot run.
    pub fn load_text(&self, xml: &str) -> Result<Blueprint, Diagnostics> {
        self.load(&Document::from_text(xml)?, None)
    }

    /// Loads the tree called `tree`, or else the main one, from a document of any number of files.
    ///
    /// # Errors
    /// Every reason for which it cannot run.
    pub fn load(&self, document: &Document, tree: Option<&str>) -> Result<Blueprint, Diagnostics> {
        let (mut loaded, findings) = self.read(document, tree, false)?;
        if findings.has_errors() {
            return Err(findings.into_iter().filter(Diagnostic::is_error).collect());
        }
        loaded.warnings = document.warnings().iter().cloned().chain(findings).collect();
        Ok(Blueprint::new(loaded))
    }

    /// Like [`Registry::load`], but carries on past faults. Unknown nodes and missing subtrees are
    /// only warnings; ticking one is an error.
    pub fn analyze(&self, document: &Document, tree: Option<&str>) -> Analysis {
        match self.read(document, tree, true) {
            Ok((loaded, diagnostics)) => {
                Analysis { blueprint: Some(Blueprint::new(loaded)), diagnostics }
            }
            Err(error) => Analysis { blueprint: None, diagnostics: error.into() },
        }
    }

    fn read(
        &self,
        document: &Document,
        tree: Option<&str>,
        lenient: bool,
    ) -> Result<(Loaded, Diagnostics), Diagnostic> {
        let tree = document.main_tree(tree)?;
        let nodes = measure::expanded_nodes(document, tree)?;
        let reader = template::Reader::new(self, document, lenient);
        let expand::Expansion { reader, mut structure, definitions, .. } =
            expand::Expansion::run(reader, tree, nodes);
        let mut blackboard = Blackboard::new(Arc::clone(&self.enums));
        let mut findings = Vec::from_iter(reader.findings);
        findings.extend(link(&mut structure, &mut blackboard, ScopeId::ROOT));
        findings.extend(examples::clashes(&structure, &blackboard));
        findings.extend(hooks::run(&mut structure, &definitions, document, lenient));
        findings.sort_by_cached_key(|finding| {
            finding.span.as_ref().map(|span| (span.file().to_owned(), span.range().start))
        });
        let mut seen = HashSet::new();
        let halt_hooks = definitions.iter().filter_map(|definition| definition.halt_hook.clone());
        let halt_hooks =
            halt_hooks.filter(|hook| seen.insert(Arc::as_ptr(hook).cast::<()>())).collect();
        let loaded = Loaded {
            structure: Arc::new(structure),
            blackboard,
            definitions,
            halt_hooks,
            tree_id: tree.id.clone(),
            warnings: Vec::new(),
        };
        Ok((loaded, findings.into_iter().collect()))
    }
}
