//! From a document to a blueprint.
//!
//! [`measure`] bounds the expanded tree. [`template`] and [`argument`] check and parse each element
//! once, and [`expand`] and [`subtree`] resolve its names for each place where it is used.

mod argument;
mod expand;
mod measure;
mod subtree;
mod template;
mod types;

use std::sync::Arc;

use crate::{Blueprint, Diagnostic, Diagnostics, Document, Registry, blueprint::Plan};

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

fn plan(
    registry: &Registry,
    document: &Document,
    tree: Option<&str>,
    lenient: bool,
) -> Result<(Plan, Diagnostics), Diagnostic> {
    let tree = document.main_tree(tree)?;
    let nodes = measure::expanded_nodes(document, tree)?;
    let reader = template::Reader::new(registry, document, lenient);
    let (plan, findings) = expand::Expansion::run(reader, tree, nodes);
    let mut findings = Vec::from_iter(findings);
    findings.sort_by_cached_key(|finding| {
        finding.span.as_ref().map(|span| (span.file().to_owned(), span.range().start))
    });
    Ok((plan, findings.into_iter().collect()))
}

pub(crate) fn strictly(
    registry: &Registry,
    document: &Document,
    tree: Option<&str>,
) -> Result<Blueprint, Diagnostics> {
    let (mut plan, findings) = plan(registry, document, tree, false)?;
    if findings.has_errors() {
        return Err(findings.into_iter().filter(Diagnostic::is_error).collect());
    }
    plan.warnings = document.warnings().iter().cloned().chain(findings).collect();
    Ok(Blueprint(Arc::new(plan)))
}

pub(crate) fn leniently(registry: &Registry, document: &Document, tree: Option<&str>) -> Analysis {
    match plan(registry, document, tree, true) {
        Ok((plan, diagnostics)) => {
            Analysis { blueprint: Some(Blueprint(Arc::new(plan))), diagnostics }
        }
        Err(error) => Analysis { blueprint: None, diagnostics: error.into() },
    }
}
