//! The outer form of both files: `(define (KIND name) sections…)`.

use super::sexp::Sexp;
use crate::source::{ReadError, Result, unknown};

pub(super) struct Definition<'a> {
    pub(super) name: &'a str,
    pub(super) sections: Vec<Section<'a>>,
}

pub(super) struct Section<'a> {
    pub(super) keyword: &'a str,
    pub(super) items: &'a [Sexp],
    pub(super) whole: &'a Sexp,
}

impl<'a> Definition<'a> {
    /// Sorts the sections into the order of `known`, so declarations precede their uses.
    pub(super) fn parse(root: &'a Sexp, kind: &str, known: &[&str]) -> Result<Self> {
        let Some(("define", [header, rest @ ..])) = root.form() else {
            return Err(root.expected(&format!("`(define ({kind} NAME) …)`")));
        };
        let name = match header.form() {
            Some((found, [name])) if found == kind => name.name()?,
            Some((found @ ("domain" | "problem"), [_])) => {
                return Err(header.flaw(format!(
                    "expected a {kind}, found a {found}; the domain file comes first"
                )));
            }
            _ => return Err(header.expected(&format!("`({kind} NAME)`"))),
        };
        let mut sections = Vec::new();
        for whole in rest {
            match whole.form() {
                Some((keyword, items)) if known.contains(&keyword) => {
                    sections.push(Section { keyword, items, whole });
                }
                Some((keyword, _)) => return Err(refuse_section(whole, keyword, known)),
                None => return Err(whole.expected("a section in parentheses")),
            }
        }
        sections.sort_by_key(|section| known.iter().position(|known| *known == section.keyword));
        Ok(Self { name, sections })
    }
}

/// Explains a section that a file of this kind cannot have.
fn refuse_section(section: &Sexp, keyword: &str, known: &[&str]) -> ReadError {
    match keyword {
        ":derived" | ":axiom" => section.unsupported(&format!("derived predicates (`{keyword}`)")),
        ":constraints" => section.unsupported("trajectory constraints (`:constraints`)"),
        ":process" | ":event" => {
            section.unsupported(&format!("PDDL+ processes and events (`{keyword}`)"))
        }
        ":task" | ":method" | ":htn" => {
            section.unsupported(&format!("hierarchical tasks (`{keyword}`)"))
        }
        _ => section.flaw(unknown("section", keyword, known)),
    }
}
