//! What is true at one moment.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use crate::atom::Atom;

/// The true facts and the values of the numeric fluents. Displays as the lines of an `:init`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct State {
    pub(crate) facts: BTreeSet<Atom>,
    pub(crate) values: BTreeMap<Atom, f64>,
}

/// One write to the state, with what it replaced.
#[derive(Clone, Debug)]
pub(crate) enum Write {
    Fact { fact: Atom, was: bool, is: bool },
    Value { fluent: Atom, was: Option<f64>, is: f64, additive: bool },
}

impl Write {
    pub(crate) fn atom(&self) -> &Atom {
        let (Self::Fact { fact: atom, .. } | Self::Value { fluent: atom, .. }) = self;
        atom
    }
}

impl State {
    /// Whether a fact, written in lower case like `(at r2d2 kitchen)`, is true.
    pub fn holds(&self, fact: &str) -> bool {
        self.facts.contains(fact)
    }

    /// The value of a fluent, written in lower case like `(charge r2d2)`.
    pub fn value(&self, fluent: &str) -> Option<f64> {
        self.values.get(fluent).copied()
    }

    pub(crate) fn defined(&self, fluent: &Atom) -> Result<f64, String> {
        self.value(fluent.as_str()).ok_or_else(|| format!("{fluent} has no value"))
    }

    /// Tells whether it was true.
    pub(crate) fn set_fact(&mut self, fact: &Atom, is: bool) -> bool {
        if is { !self.facts.insert(fact.clone()) } else { self.facts.remove(fact) }
    }

    /// Takes writes back, keeping what others have written since.
    pub(crate) fn revert(&mut self, writes: &[Write]) {
        for write in writes.iter().rev() {
            match write {
                Write::Fact { was, is, .. } if was == is => {}
                Write::Fact { fact, was, .. } => drop(self.set_fact(fact, *was)),
                Write::Value { fluent, was, is, additive } => {
                    match (self.values.get_mut(fluent), was) {
                        (Some(now), Some(was)) if now == is => *now = *was,
                        (Some(now), Some(was)) if *additive => *now -= is - was,
                        (Some(now), None) if now == is => drop(self.values.remove(fluent)),
                        _ => {}
                    }
                }
            }
        }
    }
}

impl fmt::Display for State {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.facts.iter().try_for_each(|fact| writeln!(f, "{fact}"))?;
        self.values.iter().try_for_each(|(fluent, value)| writeln!(f, "(= {fluent} {value})"))
    }
}
