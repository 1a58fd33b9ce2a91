//! The declared types, objects, predicates and functions.

use std::collections::{BTreeMap, BTreeSet};

use super::sexp::Sexp;
use crate::source::{Result, is_name, unknown};

const ROOT_TYPE: &str = "object";

/// One entry of a typed list such as `?from ?to - room`.
#[derive(Clone, Debug)]
pub(super) struct Typed {
    pub(super) name: String,
    pub(super) kind: String,
}

impl Typed {
    /// The same parameters, called `?p0`, `?p1` and so on.
    pub(super) fn numbered(parameters: &[Self]) -> Vec<Self> {
        let number =
            |(at, it): (usize, &Self)| Self { name: format!("?p{at}"), kind: it.kind.clone() };
        parameters.iter().enumerate().map(number).collect()
    }
}

/// Parameters by the name of their predicate or function.
pub(super) type Signatures = BTreeMap<String, Vec<Typed>>;

/// What the name of an atom is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Symbol {
    Predicate,
    Function,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Vocabulary {
    parents: BTreeMap<String, BTreeSet<String>>,
    /// The objects of each type, those of its subtypes included.
    members: BTreeMap<String, BTreeSet<String>>,
    /// The objects, as they were declared.
    declared: Vec<Typed>,
    pub(super) predicates: Signatures,
    pub(super) functions: Signatures,
}

impl Vocabulary {
    pub(super) fn new() -> Self {
        Self { parents: [(ROOT_TYPE.into(), BTreeSet::new())].into(), ..Self::default() }
    }

    pub(super) fn declare_types(&mut self, items: &[Sexp]) -> Result<()> {
        for (item, parent) in typed_list(items)? {
            self.parents.entry(parent.into()).or_default();
            self.parents.entry(item.name()?.into()).or_default().insert(parent.into());
        }
        Ok(())
    }

    pub(super) fn declare_objects(&mut self, items: &[Sexp]) -> Result<()> {
        for (item, kind) in typed_list(items)? {
            self.check_type(item, kind)?;
            let name = item.name()?;
            self.declared.push(Typed { name: name.into(), kind: kind.into() });
            let mut kinds = vec![ROOT_TYPE, kind];
            while let Some(kind) = kinds.pop() {
                if self.members.entry(kind.into()).or_default().insert(name.into()) {
                    kinds.extend(self.parents.get(kind).into_iter().flatten().map(String::as_str));
                }
            }
        }
        Ok(())
    }

    pub(super) fn declare_predicates(&mut self, items: &[Sexp]) -> Result<()> {
        for item in items {
            let (name, parameters) = self.signature(item)?;
            self.predicates.insert(name, parameters);
        }
        Ok(())
    }

    pub(super) fn declare_functions(&mut self, items: &[Sexp]) -> Result<()> {
        for (item, kind) in typed_list(items)? {
            if kind != "number" && kind != ROOT_TYPE {
                return Err(item.unsupported("object fluents (functions that are not numbers)"));
            }
            let (name, parameters) = self.signature(item)?;
            self.functions.insert(name, parameters);
        }
        Ok(())
    }

    fn signature(&self, item: &Sexp) -> Result<(String, Vec<Typed>)> {
        match item.list() {
            Some([name, rest @ ..]) => Ok((name.name()?.into(), self.variables(rest)?)),
            _ => Err(item.expected("a declaration like `(name ?x - type)`")),
        }
    }

    pub(super) fn variables(&self, items: &[Sexp]) -> Result<Vec<Typed>> {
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

    fn check_type(&self, item: &Sexp, kind: &str) -> Result<()> {
        if self.parents.contains_key(kind) {
            return Ok(());
        }
        Err(item.flaw(unknown("type", kind, self.parents.keys())))
    }

    pub(super) fn objects(&self, kind: &str) -> impl Iterator<Item = &str> {
        self.members.get(kind).into_iter().flatten().map(String::as_str)
    }

    /// The names of the types, objects, predicates and functions.
    pub(super) fn names(&self) -> impl Iterator<Item = &str> {
        let keys = self.parents.keys().chain(self.predicates.keys()).chain(self.functions.keys());
        keys.map(String::as_str).chain(self.objects(ROOT_TYPE))
    }

    /// The types, each with one parent, and the objects. An object is declared again for a type
    /// of which this tree does not make it a member.
    pub(super) fn type_tree(&self) -> (Vec<Typed>, Vec<Typed>) {
        let typed = |name: &str, kind: &str| Typed { name: name.into(), kind: kind.into() };
        let mut tree = BTreeMap::new();
        for (kind, parents) in self.parents.iter().filter(|(kind, _)| *kind != ROOT_TYPE) {
            let fits =
                |it: &&String| *it != ROOT_TYPE && lineage(&tree, it).all(|above| above != kind);
            let parent = parents.iter().find(fits).map_or(ROOT_TYPE, String::as_str);
            tree.insert(kind.as_str(), parent);
        }
        let declared = self.declared.iter().map(|it| (it.name.as_str(), it.kind.as_str()));
        let all =
            self.members.keys().flat_map(|kind| self.objects(kind).map(move |it| (it, &**kind)));
        let (mut objects, mut known) = (Vec::new(), BTreeSet::new());
        for (name, kind) in declared.chain(all) {
            if !known.contains(&(name, kind)) {
                known.extend(lineage(&tree, kind).map(|kind| (name, kind)));
                objects.push(typed(name, kind));
            }
        }
        (tree.iter().map(|(kind, parent)| typed(kind, parent)).collect(), objects)
    }

    /// Checks a fact or a fluent. `None` stands for an object that is not yet known.
    pub(crate) fn check_atom<'a>(
        &self,
        symbol: Symbol,
        name: &str,
        objects: impl ExactSizeIterator<Item = Option<&'a str>>,
    ) -> Result<(), String> {
        let (kind, signatures) = match symbol {
            Symbol::Predicate => ("predicate", &self.predicates),
            Symbol::Function => ("function", &self.functions),
        };
        let parameters =
            signatures.get(name).ok_or_else(|| unknown(kind, name, signatures.keys()))?;
        check_arity(name, parameters, objects.len())?;
        objects.zip(parameters).try_for_each(|(object, parameter)| {
            object.map_or(Ok(()), |object| self.check_object(object, Some(&parameter.kind)))
        })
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

/// A type and those above it.
fn lineage<'a>(tree: &BTreeMap<&'a str, &'a str>, kind: &'a str) -> impl Iterator<Item = &'a str> {
    std::iter::successors(Some(kind), |kind| tree.get(kind).copied())
}

pub(super) fn check_arity(name: &str, parameters: &[Typed], given: usize) -> Result<(), String> {
    match parameters.len() {
        wanted if wanted == given => Ok(()),
        1 => Err(format!("`{name}` takes 1 argument, not {given}")),
        wanted => Err(format!("`{name}` takes {wanted} arguments, not {given}")),
    }
}

/// Pairs each item of `a b - type c` with its type.
fn typed_list(items: &[Sexp]) -> Result<Vec<(&Sexp, &str)>> {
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
