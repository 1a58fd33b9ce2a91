//! The declared types, objects, predicates and functions.

use std::collections::{BTreeMap, BTreeSet};

use super::sexp::{Sexp, is_name};
use crate::source::{Flaw, unknown};

const ROOT_TYPE: &str = "object";

/// One entry of a typed list such as `?from ?to - room`.
#[derive(Clone, Debug)]
pub(super) struct Typed {
    pub(super) name: String,
    pub(super) kind: String,
}

/// Parameters by the name of their predicate or function.
pub(super) type Signatures = BTreeMap<String, Vec<Typed>>;

#[derive(Clone, Debug)]
pub(super) struct Vocabulary {
    parents: BTreeMap<String, BTreeSet<String>>,
    /// The objects of each type, those of its subtypes included.
    members: BTreeMap<String, BTreeSet<String>>,
    pub(super) predicates: Signatures,
    pub(super) functions: Signatures,
}

impl Vocabulary {
    pub(super) fn new() -> Self {
        Self {
            parents: BTreeMap::from([(ROOT_TYPE.into(), BTreeSet::new())]),
            members: BTreeMap::new(),
            predicates: Signatures::new(),
            functions: Signatures::new(),
        }
    }

    pub(super) fn declare_types(&mut self, items: &[Sexp]) -> Result<(), Flaw> {
        for (item, parent) in typed_list(items)? {
            self.parents.entry(parent.into()).or_default();
            self.parents.entry(item.name()?.into()).or_default().insert(parent.into());
        }
        Ok(())
    }

    pub(super) fn declare_objects(&mut self, items: &[Sexp]) -> Result<(), Flaw> {
        for (item, kind) in typed_list(items)? {
            self.check_type(item, kind)?;
            let name = item.name()?;
            let mut kinds = vec![ROOT_TYPE, kind];
            while let Some(kind) = kinds.pop() {
                if self.members.entry(kind.into()).or_default().insert(name.into()) {
                    kinds.extend(self.parents.get(kind).into_iter().flatten().map(String::as_str));
                }
            }
        }
        Ok(())
    }

    pub(super) fn declare_predicates(&mut self, items: &[Sexp]) -> Result<(), Flaw> {
        for item in items {
            let (name, parameters) = self.signature(item)?;
            self.predicates.insert(name, parameters);
        }
        Ok(())
    }

    pub(super) fn declare_functions(&mut self, items: &[Sexp]) -> Result<(), Flaw> {
        for (item, kind) in typed_list(items)? {
            if kind != "number" && kind != ROOT_TYPE {
                return Err(item.unsupported("object fluents (functions that are not numbers)"));
            }
            let (name, parameters) = self.signature(item)?;
            self.functions.insert(name, parameters);
        }
        Ok(())
    }

    fn signature(&self, item: &Sexp) -> Result<(String, Vec<Typed>), Flaw> {
        match item.list() {
            Some([name, rest @ ..]) => Ok((name.name()?.into(), self.variables(rest)?)),
            _ => Err(item.expected("a declaration like `(name ?x - type)`")),
        }
    }

    pub(super) fn variables(&self, items: &[Sexp]) -> Result<Vec<Typed>, Flaw> {
        let variable = |(item, kind): (&Sexp, &str)| {
            self.check_type(item, kind)?;
            match item.word() {
                Some(name) if name.strip_prefix('?').is_some_and(is_name) => {
                    Ok(Typed { name: name.into(), kind: kind.into() })
                }
                _ => Err(item.expected("a variable like `?x`")),
            }
        };
        typed_list(items)?.into_iter().map(variable).collect()
    }

    fn check_type(&self, item: &Sexp, kind: &str) -> Result<(), Flaw> {
        if self.parents.contains_key(kind) {
            return Ok(());
        }
        Err(item.flaw(unknown("type", kind, self.parents.keys())))
    }

    pub(super) fn objects(&self, kind: &str) -> impl Iterator<Item = &str> {
        self.members.get(kind).into_iter().flatten().map(String::as_str)
    }

    /// Checks that `name` is an object, and of type `kind` if one is given.
    pub(super) fn check_object(&self, name: &str, kind: Option<&str>) -> Result<(), String> {
        let is_a = |kind| self.members.get(kind).is_some_and(|members| members.contains(name));
        match kind {
            _ if !is_a(ROOT_TYPE) => Err(unknown("object", name, self.objects(ROOT_TYPE))),
            Some(kind) if !is_a(kind) => Err(format!("`{name}` is not of type `{kind}`")),
            _ => Ok(()),
        }
    }
}

pub(super) fn check_arity(name: &str, parameters: &[Typed], given: usize) -> Result<(), String> {
    match parameters.len() {
        wanted if wanted == given => Ok(()),
        1 => Err(format!("`{name}` takes 1 argument, not {given}")),
        wanted => Err(format!("`{name}` takes {wanted} arguments, not {given}")),
    }
}

/// Pairs each item of `a b - type c` with its type.
fn typed_list(items: &[Sexp]) -> Result<Vec<(&Sexp, &str)>, Flaw> {
    let mut typed = Vec::new();
    let mut untyped = Vec::new();
    let mut items = items.iter();
    while let Some(item) = items.next() {
        let kind = match item.word().and_then(|word| word.strip_prefix('-')) {
            None => {
                untyped.push(item);
                continue;
            }
            Some("") => {
                let kind = items.next().ok_or_else(|| item.flaw("a type must follow `-`"))?;
                if let Some(("either", _)) = kind.form() {
                    return Err(kind.unsupported("`either` types"));
                }
                kind.name()?
            }
            Some(joined) => joined,
        };
        typed.extend(untyped.drain(..).map(|item| (item, kind)));
    }
    typed.extend(untyped.into_iter().map(|item| (item, ROOT_TYPE)));
    Ok(typed)
}
