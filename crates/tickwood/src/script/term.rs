//! Arithmetic, compiled to closures that build no values or errors. Each closure is specialised for
//! its operator and the kinds of its operands, and steps with a constant need no closure at all.

use std::hint::cold_path;

use super::{
    expr::{Binary, Comparison, Expr, Unary, number_of},
    predicate::{Predicate, text},
    range::Range,
    statement::{Assign, Statement, Target},
};
use crate::{EntryId, blackboard::Slot};

/// Stands for whatever is no number: an unset entry, a text, an inner assignment, or a true NaN.
pub(super) const UNKNOWN: f64 = f64::NAN;

#[inline(always)]
pub(super) fn known(number: f64) -> Option<f64> {
    if number.is_nan() {
        cold_path();
        return None;
    }
    Some(number)
}

/// Adding it changes nothing, not even the sign of a zero.
const NOTHING: f64 = -0.0;

type Call = Box<dyn Operation>;

pub(super) trait Operation: Number {
    /// Makes it part of an assignment, which then needs no call for its value.
    fn assigned(self: Box<Self>, to: Target, steps: Scaled<()>) -> Box<dyn Statement>;
}

struct Closure<F>(F);

impl<F: Fn(&[Slot]) -> f64 + Send + Sync + 'static> Number for Closure<F> {
    #[inline(always)]
    fn number(&self, slots: &[Slot]) -> f64 {
        self.0(slots)
    }
}

impl<F: Fn(&[Slot]) -> f64 + Send + Sync + 'static> Operation for Closure<F> {
    fn assigned(self: Box<Self>, to: Target, steps: Scaled<()>) -> Box<dyn Statement> {
        Box::new(Assign { to, value: steps.on(*self) })
    }
}

pub(crate) trait Number: Send + Sync + 'static {
    fn number(&self, slots: &[Slot]) -> f64;
}

impl Number for f64 {
    #[inline(always)]
    fn number(&self, _: &[Slot]) -> f64 {
        *self
    }
}

impl Number for EntryId {
    #[inline(always)]
    fn number(&self, slots: &[Slot]) -> f64 {
        let Some(slot) = slots.get(self.index()) else {
            cold_path();
            return UNKNOWN;
        };
        slot.value.number()
    }
}

impl Number for Call {
    #[inline(always)]
    fn number(&self, slots: &[Slot]) -> f64 {
        (**self).number(slots)
    }
}

/// `(source + shift) * scale + offset`, which rounds exactly as the steps that it has absorbed.
#[derive(Clone, Copy)]
pub(crate) struct Scaled<S> {
    pub(super) source: S,
    shift: f64,
    scale: f64,
    offset: f64,
}

impl<S> Scaled<S> {
    fn new(source: S) -> Self {
        Self { source, shift: NOTHING, scale: 1.0, offset: NOTHING }
    }

    /// The same steps on another source.
    pub(super) fn on<T>(&self, source: T) -> Scaled<T> {
        Scaled { source, shift: self.shift, scale: self.scale, offset: self.offset }
    }

    #[inline(always)]
    pub(super) fn of(&self, number: f64) -> f64 {
        (number + self.shift) * self.scale + self.offset
    }

    pub(super) fn is_unscaled(&self) -> bool {
        (self.shift, self.scale, self.offset) == (0.0, 1.0, 0.0)
    }

    /// Its scale, unless it can turn a number into NaN.
    pub(super) fn slope(&self) -> Option<f64> {
        let is_finite = [self.shift, self.scale, self.offset].iter().all(|it| it.is_finite());
        (is_finite && self.scale != 0.0).then_some(self.scale)
    }

    /// Takes on one more step with a constant, if there is room for it after the earlier ones.
    pub(super) fn absorb(&mut self, operator: Binary, constant: f64) -> bool {
        let is_free = |addend: f64| addend.to_bits() == NOTHING.to_bits();
        match operator {
            _ if !is_free(self.offset) => return false,
            Binary::Add if self.scale == 1.0 && is_free(self.shift) => self.shift = constant,
            Binary::Add => self.offset = constant,
            Binary::Subtract => return self.absorb(Binary::Add, -constant),
            Binary::Multiply if self.scale == 1.0 => self.scale = constant,
            Binary::Divide if has_exact_reciprocal(constant) => {
                return self.absorb(Binary::Multiply, constant.recip());
            }
            _ => return false,
        }
        true
    }
}

/// Whether it is a power of two, of either sign.
fn has_exact_reciprocal(number: f64) -> bool {
    number.is_normal() && number.to_bits().trailing_zeros() >= f64::MANTISSA_DIGITS - 1
}

impl<S: Number> Number for Scaled<S> {
    #[inline(always)]
    fn number(&self, slots: &[Slot]) -> f64 {
        self.of(self.source.number(slots))
    }
}

#[repr(u8)]
pub(super) enum Term {
    Constant(f64),
    Entry(Scaled<EntryId>),
    Call(Scaled<Call>),
}

impl Number for Term {
    #[inline(always)]
    fn number(&self, slots: &[Slot]) -> f64 {
        match self {
            Self::Constant(number) => *number,
            Self::Entry(entry) => entry.number(slots),
            Self::Call(call) => call.number(slots),
        }
    }
}

impl Predicate for Term {
    #[inline(always)]
    fn check(&self, slots: &[Slot]) -> Option<bool> {
        known(self.number(slots)).map(|number| number != 0.0)
    }
}

/// Compiles `$body` once for an entry, with `$term` as that, and once for any other term.
macro_rules! for_its_kind {
    ($term:ident => $body:expr) => {
        match $term {
            Term::Entry($term) => $body,
            $term => $body,
        }
    };
}

impl Term {
    pub(super) fn new(expr: &Expr, entries: &[EntryId]) -> Self {
        let term = |expr| Self::new(expr, entries);
        match expr {
            Expr::Number { value, .. } => Self::Constant(*value),
            Expr::Variable(variable) => Self::Entry(Scaled::new(variable.entry(entries))),
            Expr::Unary(operator, operand) => unary(*operator, term(operand)),
            Expr::Binary(operator, pair) => binary(*operator, term(&pair[0]), term(&pair[1])),
            Expr::Compare(comparison, pair) => match &**pair {
                [Expr::Variable(variable), Expr::Text(text)] => {
                    beside_text(*comparison, variable.entry(entries), text.clone())
                }
                [Expr::Variable(left), Expr::Variable(right)] => {
                    of_entries(*comparison, left.entry(entries), right.entry(entries))
                }
                [left, right] => compare(*comparison, term(left), term(right)),
            },
            Expr::Choice(parts) => {
                let [condition, then, otherwise] = &**parts;
                match (Range::new(condition, entries), term(then), term(otherwise)) {
                    (Some(range), Self::Constant(then), Self::Constant(otherwise)) => {
                        call(range.choosing(then, otherwise))
                    }
                    (Some(range), then, otherwise) => choice(range, then, otherwise),
                    (None, then, otherwise) => choice(term(condition), then, otherwise),
                }
            }
            Expr::Text(_)
            | Expr::Chain(..)
            | Expr::Assign(..)
            | Expr::Field(..)
            | Expr::Item(_)
            | Expr::Length(_) => Self::Constant(UNKNOWN),
        }
    }

    fn absorb(&mut self, operator: Binary, other: &Self) -> bool {
        match (self, other) {
            (Self::Entry(entry), Self::Constant(constant)) => entry.absorb(operator, *constant),
            (Self::Call(call), Self::Constant(constant)) => call.absorb(operator, *constant),
            _ => false,
        }
    }
}

fn call(function: impl Fn(&[Slot]) -> f64 + Send + Sync + 'static) -> Term {
    Term::Call(Scaled::new(Box::new(Closure(function))))
}

fn of_two(
    left: Term,
    right: Term,
    apply: impl Fn(f64, f64) -> f64 + Send + Sync + 'static,
) -> Term {
    for_its_kind!(left => for_its_kind!(right => call(move |slots| apply(left.number(slots), right.number(slots)))))
}

fn choice(condition: impl Predicate, then: Term, otherwise: Term) -> Term {
    call(move |slots| match condition.check(slots) {
        Some(true) => then.number(slots),
        Some(false) => otherwise.number(slots),
        None => UNKNOWN,
    })
}

fn unary(operator: Unary, operand: Term) -> Term {
    let apply = move |number: f64| if number.is_nan() { UNKNOWN } else { operator.apply(number) };
    match operand {
        Term::Constant(number) => Term::Constant(apply(number)),
        operand => call(move |slots| apply(operand.number(slots))),
    }
}

/// Arithmetic hands NaN on by itself, and the bit operators decline it.
fn binary(operator: Binary, mut left: Term, mut right: Term) -> Term {
    if left.absorb(operator, &right) {
        return left;
    }
    if matches!(operator, Binary::Add | Binary::Multiply) && right.absorb(operator, &left) {
        return right;
    }
    match operator {
        Binary::Add => of_two(left, right, |left, right| left + right),
        Binary::Subtract => of_two(left, right, |left, right| left - right),
        Binary::Multiply => of_two(left, right, |left, right| left * right),
        Binary::Divide => of_two(left, right, |left, right| left / right),
        Binary::And => logic::<false>(left, right),
        Binary::Or => logic::<true>(left, right),
        _ => call(move |slots| {
            operator.apply(left.number(slots), right.number(slots)).unwrap_or(UNKNOWN)
        }),
    }
}

/// `||` is settled by a true left side, and `&&` by a false one.
fn logic<const SETTLED_BY: bool>(left: Term, right: Term) -> Term {
    call(move |slots| match left.check(slots) {
        Some(truth) if truth == SETTLED_BY => number_of(truth),
        Some(_) => right.check(slots).map_or(UNKNOWN, number_of),
        None => UNKNOWN,
    })
}

#[inline(always)]
fn compared(comparison: Comparison, left: f64, right: f64) -> f64 {
    if left.is_nan() || right.is_nan() {
        UNKNOWN
    } else {
        number_of(comparison.of_numbers(left, right))
    }
}

fn compare(comparison: Comparison, left: Term, right: Term) -> Term {
    macro_rules! each {
        ($($name:ident),*) => {
            match comparison {
                $(Comparison::$name => call(move |slots| compared(Comparison::$name, left.number(slots), right.number(slots))),)*
            }
        };
    }
    each!(Equal, NotEqual, Less, Greater, LessOrEqual, GreaterOrEqual)
}

fn beside_text(comparison: Comparison, entry: EntryId, right: Box<str>) -> Term {
    call(move |slots| {
        text(entry, slots).map_or(UNKNOWN, |left| number_of(comparison.of_texts(left, &right)))
    })
}

fn of_entries(comparison: Comparison, left: EntryId, right: EntryId) -> Term {
    call(move |slots| match text(left, slots).zip(text(right, slots)) {
        Some((left, right)) => number_of(comparison.of_texts(left, right)),
        None => compared(comparison, left.number(slots), right.number(slots)),
    })
}
