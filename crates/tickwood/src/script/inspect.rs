//! What a script touches, for checks that do not run it.

use super::{
    Script,
    expr::{Assignment, Binary, Comparison, Expr},
};
use crate::{EntryId, Json};

/// What is known of an expression's value without running it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Operand {
    /// Whatever this entry holds.
    Entry(EntryId),
    /// A text.
    Text,
    /// A number.
    Number,
    /// Either.
    Unknown,
}

impl Operand {
    fn of(expr: &Expr, entries: &[EntryId]) -> Self {
        let of = |expr| Self::of(expr, entries);
        match expr {
            Expr::Variable(variable) | Expr::Assign(_, variable, _) => {
                Self::Entry(variable.entry(entries))
            }
            Expr::Text(_) | Expr::Binary(Binary::Concat, _) => Self::Text,
            Expr::Binary(Binary::Add, pair) => match (of(&pair[0]), of(&pair[1])) {
                (Self::Number, _) | (_, Self::Number) => Self::Number,
                (Self::Text, _) | (_, Self::Text) => Self::Text,
                _ => Self::Unknown,
            },
            Expr::Choice(parts) => {
                Some(of(&parts[1])).filter(|&then| then == of(&parts[2])).unwrap_or(Self::Unknown)
            }
            Expr::Field(..) | Expr::Item(_) => Self::Unknown,
            _ => Self::Number,
        }
    }
}

/// What a script needs an entry to be like.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct PartRead {
    /// The entry.
    pub entry: EntryId,
    /// The way to the part, which is `null`: `goals[2].x` gives `[{"x": null}]`. A part is `[]` if
    /// its length is read, and the text with which it is compared if there is one.
    pub shape: Json,
    /// How many items its outermost list needs, as far as a literal index tells.
    pub least_items: usize,
    /// The entry to which the part is assigned.
    pub copied_to: Option<EntryId>,
}

impl PartRead {
    fn of(mut expr: &Expr, mut shape: Json, entries: &[EntryId]) -> Option<Self> {
        let mut least_items = 0;
        loop {
            (expr, shape) = match expr {
                Expr::Variable(variable) => {
                    let entry = variable.entry(entries);
                    return Some(Self { entry, shape, least_items, copied_to: None });
                }
                Expr::Field(whole, name) => (&**whole, Json::from_iter([(&**name, shape)])),
                Expr::Item(pair) => match &pair[1] {
                    Expr::Text(name) => (&pair[0], Json::from_iter([(&**name, shape)])),
                    index => {
                        least_items = match index {
                            Expr::Number { value, .. } => (value + 1.0) as usize,
                            _ => 1,
                        };
                        (&pair[0], Json::Array(vec![shape]))
                    }
                },
                _ => return None,
            };
        }
    }
}

impl Script {
    fn gather<'a, T>(&'a self, mut visit: impl FnMut(&'a Expr, &mut Vec<T>)) -> Vec<T> {
        let mut found = Vec::new();
        for statement in &self.0.parsed.statements {
            statement.walk(&mut |expr| visit(expr, &mut found));
        }
        found
    }

    /// Each read of an entry, with the name that the script gives it. `x += 1` reads `x`.
    pub fn reads(&self) -> Vec<(EntryId, &str)> {
        self.gather(|expr, found| {
            if let Expr::Variable(variable) | Expr::Assign(Assignment::Update(_), variable, _) =
                expr
            {
                found.push((
                    variable.entry(&self.0.entries),
                    &*self.0.parsed.names[variable.0 as usize],
                ));
            }
        })
    }

    /// Each assignment, with what is assigned. `x += 1` assigns `x` to itself.
    pub fn writes(&self) -> Vec<(EntryId, Operand)> {
        let of = |expr| Operand::of(expr, &self.0.entries);
        self.gather(|expr, found| match expr {
            Expr::Assign(Assignment::Update(_), target, _) => found.push((
                target.entry(&self.0.entries),
                Operand::Entry(target.entry(&self.0.entries)),
            )),
            Expr::Assign(_, target, value) => {
                found.push((target.entry(&self.0.entries), of(value)))
            }
            _ => {}
        })
    }

    /// Each assignment of a literal that has a decimal point.
    pub(crate) fn decimal_writes(&self) -> Vec<(EntryId, f64)> {
        self.gather(|expr, found| {
            if let Expr::Assign(Assignment::Create | Assignment::Replace, target, value) = expr
                && let Expr::Number { value, whole: None } = **value
            {
                found.push((target.entry(&self.0.entries), value));
            }
        })
    }

    /// Each read of a field, an item or a length, each copy of an entry, and each comparison of one
    /// with a text.
    pub fn part_reads(&self) -> Vec<PartRead> {
        let entries = &self.0.entries;
        self.gather(|expr, found| {
            found.extend(match expr {
                Expr::Field(..) | Expr::Item(_) => PartRead::of(expr, Json::Null, entries),
                Expr::Length(list) => PartRead::of(list, Json::Array(Vec::new()), entries),
                Expr::Assign(_, target, value) => PartRead::of(value, Json::Null, entries)
                    .map(|read| PartRead { copied_to: Some(target.entry(entries)), ..read }),
                Expr::Compare(_, pair) => match &**pair {
                    [part, Expr::Text(text)] | [Expr::Text(text), part] => {
                        PartRead::of(part, (**text).into(), entries)
                    }
                    _ => None,
                },
                _ => None,
            });
        })
    }

    /// The target of each `=`, which unlike `:=` needs its entry to exist.
    pub fn replacements(&self) -> Vec<EntryId> {
        self.gather(|expr, found| {
            if let Expr::Assign(Assignment::Replace, target, _) = expr {
                found.push(target.entry(&self.0.entries));
            }
        })
    }

    /// The operands of each `<`, `>`, `<=` and `>=`.
    pub fn orderings(&self) -> Vec<[Operand; 2]> {
        let of = |expr| Operand::of(expr, &self.0.entries);
        let orders = |comparison| !matches!(comparison, Comparison::Equal | Comparison::NotEqual);
        self.gather(|expr, found| match expr {
            Expr::Compare(comparison, pair) if orders(*comparison) => {
                found.push(pair.each_ref().map(of))
            }
            Expr::Chain(first, rest) => {
                let lefts =
                    std::iter::once(&**first).chain(rest.iter().map(|(_, operand)| operand));
                let pairs = lefts.zip(rest).filter(|(_, (comparison, _))| orders(*comparison));
                found.extend(pairs.map(|(left, (_, right))| [of(left), of(right)]));
            }
            _ => {}
        })
    }
}
