//! Reads a domain file.

use std::collections::BTreeMap;

use super::grounder::Grounder;
use super::sexp::Sexp;
use super::vocabulary::{Typed, Vocabulary};
use super::{Definition, Section};
use crate::source::{Flaw, unknown};

const SECTIONS: [&str; 7] = [
    ":requirements",
    ":types",
    ":constants",
    ":predicates",
    ":functions",
    ":action",
    ":durative-action",
];

/// An action as written, before objects replace its parameters.
#[derive(Debug)]
pub(super) struct Schema {
    pub(super) parameters: Vec<Typed>,
    /// Absent for an instantaneous action.
    pub(super) duration: Option<Sexp>,
    pub(super) condition: Option<Sexp>,
    pub(super) effect: Option<Sexp>,
}

#[derive(Debug)]
pub(super) struct Domain {
    pub(super) name: String,
    pub(super) vocabulary: Vocabulary,
    pub(super) actions: BTreeMap<String, Schema>,
}

impl Domain {
    pub(super) fn parse(text: &str) -> Result<Self, Flaw> {
        let root = Sexp::parse(text)?;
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

    pub(super) fn check_actions(&self) -> Result<(), Flaw> {
        self.actions.values().try_for_each(|schema| {
            let variables: Vec<_> = schema.parameters.iter().map(|p| p.name.clone()).collect();
            Grounder::new(&self.vocabulary, None).action(schema, &variables).map(drop)
        })
    }
}

impl Schema {
    fn parse(
        name: &Sexp,
        fields: &[Sexp],
        durative: bool,
        vocabulary: &Vocabulary,
    ) -> Result<Self, Flaw> {
        let known: &[&str] = if durative {
            &[":parameters", ":condition", ":effect", ":duration"]
        } else {
            &[":parameters", ":precondition", ":effect"]
        };
        let mut values = [None; 4];
        for field in fields.chunks(2) {
            let key = &field[0];
            let word = key.word().ok_or_else(|| key.expected("a field such as `:effect`"))?;
            let Some(slot) = known.iter().position(|known| *known == word) else {
                return Err(key.expected(&format!("one of {}", known.join(", "))));
            };
            let value = field.get(1).ok_or_else(|| key.flaw(format!("`{word}` has no value")))?;
            if values[slot].replace(value).is_some() {
                return Err(key.flaw(format!("`{name}` has `{word}` twice")));
            }
        }
        let [parameters, condition, effect, duration] = values.map(Option::<&Sexp>::cloned);
        let parameters = match parameters {
            Some(list) => {
                vocabulary.variables(list.list().ok_or_else(|| list.expected("a list"))?)?
            }
            None => Vec::new(),
        };
        match &duration {
            Some(duration) => check_duration(duration)?,
            None if durative => return Err(name.flaw(format!("`{name}` has no `:duration`"))),
            None => {}
        }
        Ok(Self { parameters, duration, condition, effect })
    }
}

fn check_duration(sexp: &Sexp) -> Result<(), Flaw> {
    match sexp.form() {
        Some(("and", bounds)) => bounds.iter().try_for_each(check_duration),
        Some(("=" | "<=" | ">=" | "<" | ">", [left, _])) if left.word() == Some("?duration") => {
            Ok(())
        }
        Some(("at", _)) => Err(sexp.unsupported("duration bounds under `at start` or `at end`")),
        _ => Err(sexp.expected("a bound like `(= ?duration 5)`")),
    }
}

/// Explains a section that a file of this kind cannot have.
pub(super) fn refuse_section(section: &Sexp, keyword: &str, known: &[&str]) -> Flaw {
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
