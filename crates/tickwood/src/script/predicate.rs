//! The usual conditions, which test entries against constants. They are plain data, so that
//! checking one takes no indirect call. `None` leaves the answer to the general evaluator.

use super::{
    expr::{Binary, Comparison, Expr, TOLERANCE, Unary},
    term::{Number, Scaled, Term, known},
};
use crate::{EntryId, Value, blackboard::Slot};

pub(crate) trait Predicate: Send + 'static {
    fn check(&self, slots: &[Slot]) -> Option<bool>;
}

/// Whether a number lies from `low` to `high`, or else outside that.
#[derive(Clone)]
pub(crate) struct Range {
    value: Scaled<EntryId>,
    low: f64,
    high: f64,
    inside: bool,
}

impl Range {
    /// The truth of `expr`, if it has a form such as `charge * 100 > 20`, `docked` or `!docked`.
    pub(super) fn new(expr: &Expr, entries: &[EntryId]) -> Option<Self> {
        let term = |expr| Term::new(expr, entries);
        match expr {
            Expr::Variable(_) => match term(expr) {
                Term::Entry(value) => Some(Self { value, low: 0.0, high: 0.0, inside: false }),
                _ => None,
            },
            Expr::Unary(Unary::Not, operand) => {
                Self::new(operand, entries).map(|range| Self { inside: !range.inside, ..range })
            }
            Expr::Compare(comparison, pair) if pair.iter().all(is_arithmetic) => {
                match (term(&pair[0]), term(&pair[1])) {
                    (Term::Entry(value), Term::Constant(bound)) if !bound.is_nan() => {
                        Self::comparing(value, *comparison, bound)
                    }
                    _ => None,
                }
            }
            _ => None,
        }
    }

    fn comparing(mut value: Scaled<EntryId>, comparison: Comparison, bound: f64) -> Option<Self> {
        let (low, high) = match comparison {
            Comparison::LessOrEqual | Comparison::Greater => (f64::NEG_INFINITY, bound),
            Comparison::GreaterOrEqual | Comparison::Less => (bound, f64::INFINITY),
            Comparison::Equal | Comparison::NotEqual => {
                value.absorb(Binary::Subtract, bound).then_some((-TOLERANCE, TOLERANCE))?
            }
        };
        // The comparisons that hold at their bound are those that hold inside the range.
        Some(Self { value, low, high, inside: comparison.of_numbers(0.0, 0.0) })
    }
}

impl Predicate for Range {
    #[inline(always)]
    fn check(&self, slots: &[Slot]) -> Option<bool> {
        let number = known(self.value.number(slots))?;
        Some(((self.low <= number) & (number <= self.high)) == self.inside)
    }
}

/// Only such operands are compiled on trial, or nested choices would be so again at each level.
fn is_arithmetic(expr: &Expr) -> bool {
    match expr {
        Expr::Number { .. } | Expr::Variable(_) => true,
        Expr::Unary(_, operand) => is_arithmetic(operand),
        Expr::Binary(_, pair) => pair.iter().all(is_arithmetic),
        _ => false,
    }
}

#[inline(always)]
pub(super) fn text(entry: EntryId, slots: &[Slot]) -> Option<&str> {
    match &slots.get(entry.index())?.value {
        Some(Value::Text(text)) => Some(text),
        _ => None,
    }
}

#[derive(Clone)]
enum Clause {
    Range(Range),
    Text { entry: EntryId, wanted: Box<str>, equal: bool },
}

/// Clauses that are all joined by `&&`, or all by `||`.
#[derive(Clone)]
pub(crate) struct Clauses {
    clauses: Vec<Clause>,
    /// The answer of a clause that settles the whole: true for `||`.
    settled_by: bool,
}

impl Clauses {
    pub(super) fn new(expr: &Expr, entries: &[EntryId]) -> Option<Self> {
        let settled_by = matches!(expr, Expr::Binary(Binary::Or, _));
        let mut clauses = Self { clauses: Vec::new(), settled_by };
        clauses.add(expr, entries).map(|()| clauses)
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
                Clause::Text { entry: variable.entry(entries), wanted: text.clone(), equal }
            }
            _ => Clause::Range(Range::new(expr, entries)?),
        };
        self.clauses.push(clause);
        Some(())
    }
}

impl Predicate for Clauses {
    #[inline(always)]
    fn check(&self, slots: &[Slot]) -> Option<bool> {
        for clause in &self.clauses {
            let truth = match clause {
                Clause::Range(range) => range.check(slots)?,
                Clause::Text { entry, wanted, equal } => {
                    // Such texts are short, and `==` would be a call.
                    let found = text(*entry, slots)?.bytes();
                    let is_same = found.len() == wanted.len()
                        && found.zip(wanted.bytes()).all(|(found, wanted)| found == wanted);
                    is_same == *equal
                }
            };
            if truth == self.settled_by {
                return Some(truth);
            }
        }
        Some(!self.settled_by)
    }
}
