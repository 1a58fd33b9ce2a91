//! Reads a domain file.

use std::collections::BTreeMap;

use super::definition::{Definition, Section};
use super::grounder::Grounder;
use super::schema::Schema;
use super::sexp::Sexp;
use super::vocabulary::Vocabulary;
use crate::source::{Result, Source};

const SECTIONS: [&str; 7] = [
    ":requirements",
    ":types",
    ":constants",
    ":predicates",
    ":functions",
    ":action",
    ":durative-action",
];

#[derive(Debug)]
pub(super) struct Domain {
    pub(super) name: String,
    pub(super) vocabulary: Vocabulary,
    pub(super) actions: BTreeMap<String, Schema>,
}

impl Domain {
    pub(super) fn parse(source: &Source) -> Result<Self> {
        let root = Sexp::parse(source)?;
        let Definition { name, sections } = Definition::parse(&root, "domain", &SECTIONS)?;
        let mut vocabulary = Vocabulary::new();
        let mut actions = BTreeMap::new();
        for Section { keyword, items, whole } in sections {
            match keyword {
                // Features are refused where they are used, not where they are announced.
                ":requirements" => {}
                ":types" => vocabulary.declare_types(items)?,
                ":constants" => vocabulary.declare_objects(items)?,
                ":predicates" => vocabulary.declare_predicates(items)?,
                ":functions" => vocabulary.declare_functions(items)?,
                _ => {
                    let [name, fields @ ..] = items else {
                        return Err(whole.flaw("this action has no name"));
                    };
                    let schema = Schema::parse(name, fields, keyword != ":action", &vocabulary)?;
                    if actions.insert(name.name()?.to_owned(), schema).is_some() {
                        return Err(name.flaw(format!("action `{name}` is defined twice")));
                    }
                }
            }
        }
        Ok(Self { name: name.into(), vocabulary, actions })
    }

    pub(super) fn check_actions(&self) -> Result<()> {
        self.actions.values().try_for_each(|schema| {
            let variables: Vec<_> = schema.parameters.iter().map(|p| p.name.clone()).collect();
            Grounder::new(&self.vocabulary, None).action(schema, &variables).map(drop)
        })
    }
}
