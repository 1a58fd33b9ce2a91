//! The usual conditions, which test entries against constants. They are plain data, so that
//! checking one takes no indirect call. `None` leaves the answer to the general evaluator.

use super::{
    expr::{Binary, Comparison, Expr},
    range::Range,
};
use crate::{EntryId, Value, blackboard::Slot};

pub(crate) trait Predicate: Send + Sync + 'static {
    fn check(&self, slots: &[Slot]) -> Option<bool>;
}

#[inline(always)]
pub(super) fn text(entry: EntryId, slots: &[Slot]) -> Option<&str> {
    match &*slots.get(entry.index())?.value {
        Some(Value::Text(text)) => Some(text),
        _ => None,
    }
}

/// Whether an entry is a given text, or else another.
#[derive(Clone)]
pub(crate) struct IsText {
    entry: EntryId,
    wanted: Box<str>,
    equal: bool,
}

impl Predicate for IsText {
    #[inline(always)]
    fn check(&self, slots: &[Slot]) -> Option<bool> {
        let (found, wanted) = (text(self.entry, slots)?.as_bytes(), self.wanted.as_bytes());
        // Such texts are short, and `==` on the whole would be a call.
        let is_same = found.len() == wanted.len()
            && match wanted.len() {
                4..=8 => {
                    found.first_chunk::<4>() == wanted.first_chunk()
                        && found.last_chunk::<4>() == wanted.last_chunk()
                }
                _ => found.iter().zip(wanted).all(|(found, wanted)| found == wanted),
            };
        Some(is_same == self.equal)
    }
}

#[derive(Clone)]
pub(crate) enum Clause {
    Range(Range),
    Text(IsText),
}

impl Predicate for Clause {
    #[inline(always)]
    fn check(&self, slots: &[Slot]) -> Option<bool> {
        match self {
            Self::Range(range) => range.check(slots),
            Self::Text(text) => text.check(slots),
        }
    }
}

/// Clauses that are all joined by `&&`, or all by `||`.
#[derive(Clone)]
pub(crate) struct Clauses<C = Vec<Clause>> {
    clauses: C,
    /// The answer of a clause that settles the whole: true for `||`.
    settled_by: bool,
}

impl Clauses {
    pub(super) fn new(expr: &Expr, entries: &[EntryId]) -> Option<Self> {
        let settled_by = matches!(expr, Expr::Binary(Binary::Or, _));
        let mut clauses = Self { clauses: Vec::new(), settled_by };
        clauses.add(expr, entries).map(|()| clauses)
    }

    /// The same without a list, if there are two.
    pub(crate) fn as_pair(&self) -> Option<Clauses<[Clause; 2]>> {
        let clauses = self.clauses.as_array()?.clone();
        Some(Clauses { clauses, settled_by: self.settled_by })
    }

    fn add(&mut self, expr: &Expr, entries: &[EntryId]) -> Option<()> {
        let joint = if self.settled_by { Binary::Or } else { Binary::And };
        let clause = match expr {
            Expr::Binary(operator, pair) if *operator == joint => {
                return pair.iter().try_for_each(|side| self.add(side, entries));
            }
            Expr::Compare(comparison @ (Comparison::Equal | Comparison::NotEqual), pair)
                if let [Expr::Variable(variable), Expr::Text(text)] = &**pair =>
            {
                let equal = *comparison == Comparison::Equal;
                Clause::Text(IsText { entry: variable.entry(entries), wanted: text.clone(), equal })
            }
            _ => Clause::Range(Range::new(expr, entries)?),
        };
        self.clauses.push(clause);
        Some(())
    }
}

impl<C: AsRef<[Clause]> + Send + Sync + 'static> Predicate for Clauses<C> {
    #[inline(always)]
    fn check(&self, slots: &[Slot]) -> Option<bool> {
        for clause in self.clauses.as_ref() {
            if clause.check(slots)? == self.settled_by {
                return Some(self.settled_by);
            }
        }
        Some(!self.settled_by)
    }
}
