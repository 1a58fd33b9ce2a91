//! Evaluates the common case, numbers in and a number out, without building values or errors.
//!
//! NaN means "not that case": an unset entry, a text, an assignment, or a true NaN. Nothing has
//! been written by then, so the caller starts over with the general evaluator, which defines the
//! language.

use super::expr::{Assignment, Binary, Comparison, Expr, number_of};
use crate::{Blackboard, Value, blackboard::Slot, value::number::exact_integer};

const UNKNOWN: f64 = f64::NAN;

#[inline(always)]
pub(super) fn number(expr: &Expr, slots: &[Slot]) -> f64 {
    match expr {
        Expr::Number { value, .. } => *value,
        Expr::Variable(variable) => match slots.get(variable.entry.index()).map(|slot| &slot.value)
        {
            Some(Some(Value::Real(real))) => *real,
            Some(Some(Value::Int(int))) => *int as f64,
            Some(Some(Value::Bool(truth))) => number_of(*truth),
            _ => UNKNOWN,
        },
        _ => compound(expr, slots),
    }
}

fn compound(expr: &Expr, slots: &[Slot]) -> f64 {
    match expr {
        Expr::Binary(operator @ (Binary::And | Binary::Or), pair) => logic(*operator, pair, slots),
        // Arithmetic hands NaN on by itself, and the bit operators decline it.
        Expr::Binary(operator, pair) => {
            operator.apply(number(&pair[0], slots), number(&pair[1], slots)).unwrap_or(UNKNOWN)
        }
        Expr::Compare(comparison, pair) => {
            let (left, right) = (number(&pair[0], slots), number(&pair[1], slots));
            if left.is_nan() || right.is_nan() {
                return compare_texts(*comparison, pair, slots).map_or(UNKNOWN, number_of);
            }
            number_of(comparison.of_numbers(left, right))
        }
        Expr::Unary(operator, operand) => match number(operand, slots) {
            operand if operand.is_nan() => UNKNOWN,
            operand => operator.apply(operand),
        },
        Expr::Choice(parts) => match number(&parts[0], slots) {
            condition if condition.is_nan() => UNKNOWN,
            condition => number(&parts[if condition == 0.0 { 2 } else { 1 }], slots),
        },
        _ => UNKNOWN,
    }
}

#[inline]
fn logic(operator: Binary, pair: &[Expr; 2], slots: &[Slot]) -> f64 {
    let left = number(&pair[0], slots);
    if left.is_nan() {
        return UNKNOWN;
    }
    operator.settled_by(left).unwrap_or_else(|| match number(&pair[1], slots) {
        right if right.is_nan() => UNKNOWN,
        right => number_of(right != 0.0),
    })
}

fn compare_texts(comparison: Comparison, pair: &[Expr; 2], slots: &[Slot]) -> Option<bool> {
    fn text<'a>(expr: &'a Expr, slots: &'a [Slot]) -> Option<&'a str> {
        match expr {
            Expr::Text(text) => Some(text),
            Expr::Variable(variable) => match &slots.get(variable.entry.index())?.value {
                Some(Value::Text(text)) => Some(text),
                _ => None,
            },
            _ => None,
        }
    }
    Some(comparison.of_texts(text(&pair[0], slots)?, text(&pair[1], slots)?))
}

/// Runs a statement, which may assign a number to an entry that holds one.
#[inline(always)]
pub(super) fn statement(expr: &Expr, blackboard: &mut Blackboard) -> f64 {
    let Expr::Assign(assignment, variable, value) = expr else {
        return number(expr, &blackboard.slots);
    };
    let value = number(value, &blackboard.slots);
    let Some(slot) = blackboard.slots.get_mut(variable.entry.index()) else { return UNKNOWN };
    let result = |old: f64| match assignment {
        Assignment::Update(operator) => operator.apply(old, value).unwrap_or(UNKNOWN),
        Assignment::Create | Assignment::Replace => value,
    };
    let written = match &mut slot.value {
        Some(Value::Real(real)) => match result(*real) {
            new if new.is_nan() => return UNKNOWN,
            new => {
                *real = new;
                new
            }
        },
        Some(Value::Int(int)) => {
            let new = result(*int as f64);
            // Past 2^53 a real no longer tells which integer was meant.
            let Some(whole) = exact_integer(new).filter(|whole| whole.unsigned_abs() < 1 << 53)
            else {
                return UNKNOWN;
            };
            *int = whole;
            new
        }
        _ => return UNKNOWN,
    };
    slot.touch(blackboard.now);
    written
}
