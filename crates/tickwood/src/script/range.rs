//! The commonest condition: one entry, perhaps scaled, against a constant.

use std::hint::cold_path;

use super::{
    expr::{Binary, Comparison, Expr, TOLERANCE, Unary},
    predicate::Predicate,
    term::{Number, Scaled, Term, UNKNOWN, known},
};
use crate::{EntryId, blackboard::Slot};

/// Whether an entry's number lies from `low` to `high`, or else outside that.
#[derive(Clone, Copy)]
pub(crate) struct Range {
    entry: EntryId,
    low: f64,
    high: f64,
    inside: bool,
}

impl Range {
    /// The truth of `expr`, if it has a form such as `charge * 100 > 20`, `docked` or `!docked`.
    pub(super) fn new(expr: &Expr, entries: &[EntryId]) -> Option<Self> {
        match expr {
            Expr::Variable(variable) => {
                Some(Self { entry: variable.entry(entries), low: 0.0, high: 0.0, inside: false })
            }
            Expr::Unary(Unary::Not, operand) => {
                Self::new(operand, entries).map(|range| Self { inside: !range.inside, ..range })
            }
            Expr::Compare(comparison, pair) if pair.iter().all(is_arithmetic) => {
                match pair.each_ref().map(|side| Term::new(side, entries)) {
                    [Term::Entry(value), Term::Constant(bound)] if !bound.is_nan() => {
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
            Comparison::Less if bound.is_finite() => (f64::NEG_INFINITY, bound.next_down()),
            Comparison::Greater if bound.is_finite() => (bound.next_up(), f64::INFINITY),
            Comparison::Less | Comparison::Greater => return None,
            Comparison::LessOrEqual => (f64::NEG_INFINITY, bound),
            Comparison::GreaterOrEqual => (bound, f64::INFINITY),
            Comparison::Equal | Comparison::NotEqual => {
                value.absorb(Binary::Subtract, bound).then_some((-TOLERANCE, TOLERANCE))?
            }
        };
        // Rounding keeps the order of numbers, so those that scale into a range are a range too.
        let (low, high) = match value.slope()? {
            _ if value.is_unscaled() => (low, high),
            0.0.. => (least(|x| value.of(x) >= low), -least(|x| value.of(-x) <= high)),
            _ => (least(|x| value.of(x) <= high), -least(|x| value.of(-x) >= low)),
        };
        Some(Self { entry: value.source, low, high, inside: comparison != Comparison::NotEqual })
    }

    /// Chooses between two numbers without a jump, which the processor could guess wrongly.
    pub(super) fn choosing(self, then: f64, otherwise: f64) -> impl Fn(&[Slot]) -> f64 {
        let by_place = if self.inside { [otherwise, then] } else { [then, otherwise] };
        move |slots| {
            let is_inside = |number| (self.low <= number) & (number <= self.high);
            known(self.entry.number(slots))
                .map_or(UNKNOWN, |it| by_place[usize::from(is_inside(it))])
        }
    }
}

impl Predicate for Range {
    #[inline(always)]
    fn check(&self, slots: &[Slot]) -> Option<bool> {
        let number = self.entry.number(slots);
        if self.low <= number && number <= self.high {
            return Some(self.inside);
        }
        // Guards mostly hold, and mostly by being inside their range.
        cold_path();
        known(number).map(|_| !self.inside)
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

/// The least number from which on `holds` is true, or NaN if there is none.
fn least(holds: impl Fn(f64) -> bool) -> f64 {
    // The bits of reals count them in the order of their sizes. NaN follows infinity.
    let nth = |n: i64| f64::from_bits(n.unsigned_abs()).copysign(n as f64);
    let infinity = f64::INFINITY.to_bits().cast_signed();
    let (mut below, mut from) = (-infinity - 1, infinity + 1);
    while below + 1 < from {
        let middle = below.midpoint(from);
        *(if holds(nth(middle)) { &mut from } else { &mut below }) = middle;
    }
    nth(from)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Blackboard, ScopeId, Script, script::Plain};

    #[test]
    fn a_range_ends_exactly_where_its_script_changes() {
        let mut random = fastrand::Rng::with_seed(7);
        let mut blackboard = Blackboard::new(Default::default());
        let mut ranges = 0;
        for _ in 0..3_000 {
            let constants = ["0", "1", "-1", "0.1", "-3", "4", "9.5", "1e308", "1e-320", "1e999"];
            let [shift, scale, bound] = [(); 3].map(|()| random.choice(constants).unwrap());
            let comparison = random.choice(Comparison::SYMBOLS).unwrap().0;
            let text = format!("(x + {shift}) * {scale} {comparison} {bound}");
            let Ok(script) = Script::compile(&text, &mut blackboard, ScopeId::ROOT) else {
                continue;
            };
            let Some(&Plain::Range(range)) = script.plain() else { continue };
            ranges += 1;
            for edge in [range.low, range.high, 0.0, f64::INFINITY, f64::NEG_INFINITY] {
                for x in [edge.next_down(), edge, edge.next_up()] {
                    blackboard.set("x", x).unwrap();
                    let general = script.evaluate(&mut blackboard).unwrap().as_number();
                    let expected = (!x.is_nan()).then_some(general == Some(1.0));
                    assert_eq!(range.check(&blackboard.slots), expected, "{text} at {x:e}");
                }
            }
        }
        assert!(ranges > 1_000, "{ranges}");
    }
}
