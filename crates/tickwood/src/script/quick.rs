//! The common case, numbers in and a number out, compiled to closures that build no values or
//! errors. Each closure is specialised for its operator and the kinds of its operands.
//!
//! NaN means "not that case": an unset entry, a text, an inner assignment, or a true NaN. Nothing
//! has been written by then, so the caller starts over with the general evaluator, which defines
//! the language.

use super::expr::{Assignment, Binary, Comparison, Expr, Unary, number_of};
use crate::{Blackboard, EntryId, Value, blackboard::Slot, value::number::exact_integer};

const UNKNOWN: f64 = f64::NAN;

type Statement = Box<dyn Fn(&mut Blackboard) -> f64 + Send + Sync>;
type Call = Box<dyn Fn(&[Slot]) -> f64 + Send + Sync>;

trait Operand: Send + Sync + 'static {
    fn number(&self, slots: &[Slot]) -> f64;
}

impl Operand for f64 {
    #[inline(always)]
    fn number(&self, _: &[Slot]) -> f64 {
        *self
    }
}

impl Operand for EntryId {
    #[inline(always)]
    fn number(&self, slots: &[Slot]) -> f64 {
        match slots.get(self.index()).map(|slot| &slot.value) {
            Some(Some(Value::Real(real))) => *real,
            Some(Some(Value::Int(int))) => *int as f64,
            Some(Some(Value::Bool(truth))) => number_of(*truth),
            _ => UNKNOWN,
        }
    }
}

impl Operand for Call {
    #[inline(always)]
    fn number(&self, slots: &[Slot]) -> f64 {
        self(slots)
    }
}

enum Term {
    Number(f64),
    Entry(EntryId),
    Call(Call),
}

impl Operand for Term {
    #[inline(always)]
    fn number(&self, slots: &[Slot]) -> f64 {
        match self {
            Self::Number(number) => *number,
            Self::Entry(entry) => entry.number(slots),
            Self::Call(call) => call(slots),
        }
    }
}

/// Compiles `$body` once for each kind of term, with `$term` as that kind's own type.
macro_rules! for_its_kind {
    ($term:ident => $body:expr) => {
        match $term {
            Term::Number($term) => $body,
            Term::Entry($term) => $body,
            Term::Call($term) => $body,
        }
    };
}

fn call(function: impl Fn(&[Slot]) -> f64 + Send + Sync + 'static) -> Term {
    Term::Call(Box::new(function))
}

fn of_two(
    left: Term,
    right: Term,
    apply: impl Fn(f64, f64) -> f64 + Send + Sync + 'static,
) -> Term {
    for_its_kind!(left => for_its_kind!(right => call(move |slots| apply(left.number(slots), right.number(slots)))))
}

#[inline(always)]
fn if_known(number: f64, then: impl FnOnce(f64) -> f64) -> f64 {
    if number.is_nan() { UNKNOWN } else { then(number) }
}

fn term(expr: &Expr, entries: &[EntryId]) -> Term {
    match expr {
        Expr::Number { value, .. } => Term::Number(*value),
        Expr::Variable(variable) => Term::Entry(variable.entry(entries)),
        Expr::Unary(operator, operand) => unary(*operator, term(operand, entries)),
        Expr::Binary(operator, pair) => {
            binary(*operator, term(&pair[0], entries), term(&pair[1], entries))
        }
        Expr::Compare(comparison, pair) => match &**pair {
            [Expr::Variable(variable), Expr::Text(text)] => {
                beside_text(*comparison, variable.entry(entries), text.clone())
            }
            [Expr::Variable(left), Expr::Variable(right)] => {
                of_entries(*comparison, left.entry(entries), right.entry(entries))
            }
            [left, right] => compare(*comparison, term(left, entries), term(right, entries)),
        },
        Expr::Choice(parts) => {
            let [condition, then, otherwise] = parts.each_ref().map(|part| term(part, entries));
            call(move |slots| {
                let choose =
                    |truth| if truth == 0.0 { otherwise.number(slots) } else { then.number(slots) };
                if_known(condition.number(slots), choose)
            })
        }
        Expr::Text(_)
        | Expr::Chain(..)
        | Expr::Assign(..)
        | Expr::Field(..)
        | Expr::Item(_)
        | Expr::Length(_) => Term::Number(UNKNOWN),
    }
}

fn unary(operator: Unary, operand: Term) -> Term {
    for_its_kind!(operand => call(move |slots| if_known(operand.number(slots), |number| operator.apply(number))))
}

/// Arithmetic hands NaN on by itself, and the bit operators decline it.
fn binary(operator: Binary, left: Term, right: Term) -> Term {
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
    call(move |slots| {
        if_known(left.number(slots), |left| match (left != 0.0) == SETTLED_BY {
            true => number_of(SETTLED_BY),
            false => if_known(right.number(slots), |right| number_of(right != 0.0)),
        })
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
                $(Comparison::$name => of_two(left, right, |left, right| compared(Comparison::$name, left, right)),)*
            }
        };
    }
    each!(Equal, NotEqual, Less, Greater, LessOrEqual, GreaterOrEqual)
}

#[inline(always)]
fn text(entry: EntryId, slots: &[Slot]) -> Option<&str> {
    match &slots.get(entry.index())?.value {
        Some(Value::Text(text)) => Some(text),
        _ => None,
    }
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

/// A compiled statement: an expression, or the assignment of one to an entry that holds a number.
pub(super) enum Quick {
    Expression(Call),
    Assignment(Statement),
}

impl Quick {
    pub(super) fn new(statement: &Expr, entries: &[EntryId]) -> Self {
        let Expr::Assign(assignment, target, value) = statement else {
            return Self::Expression(match term(statement, entries) {
                Term::Call(call) => call,
                plain => Box::new(move |slots| plain.number(slots)),
            });
        };
        let (target, value) = (target.entry(entries), term(value, entries));
        Self::Assignment(match *assignment {
            Assignment::Create | Assignment::Replace => assign(target, value, |_, new| new),
            Assignment::Update(Binary::Add) => assign(target, value, |old, step| old + step),
            Assignment::Update(operator) => {
                assign(target, value, move |old, by| operator.apply(old, by).unwrap_or(UNKNOWN))
            }
        })
    }

    /// Leaves every run to the general evaluator.
    pub(super) fn never() -> Self {
        Self::Expression(Box::new(|_| UNKNOWN))
    }

    #[inline(always)]
    pub(super) fn run(&self, blackboard: &mut Blackboard) -> Option<f64> {
        let number = match self {
            Self::Expression(call) => call(&blackboard.slots),
            Self::Assignment(statement) => statement(blackboard),
        };
        (!number.is_nan()).then_some(number)
    }
}

fn assign(
    target: EntryId,
    value: Term,
    combine: impl Fn(f64, f64) -> f64 + Send + Sync + 'static,
) -> Statement {
    for_its_kind!(value => Box::new(move |blackboard: &mut Blackboard| {
        let value = value.number(&blackboard.slots);
        replace(target, blackboard, |old| combine(old, value)).unwrap_or(UNKNOWN)
    }))
}

#[inline(always)]
fn replace(
    target: EntryId,
    blackboard: &mut Blackboard,
    new: impl FnOnce(f64) -> f64,
) -> Option<f64> {
    let slot = blackboard.slots.get_mut(target.index())?;
    let written = match slot.value.as_mut()? {
        Value::Real(real) => {
            *real = Some(new(*real)).filter(|new| !new.is_nan())?;
            *real
        }
        Value::Int(int) => {
            let new = new(*int as f64);
            // Past 2^53 a real no longer tells which integer was meant.
            *int = exact_integer(new).filter(|whole| whole.unsigned_abs() < 1 << 53)?;
            new
        }
        _ => return None,
    };
    slot.touch(target, &mut blackboard.writes);
    Some(written)
}

#[cfg(test)]
mod tests {
    use crate::{Blackboard, ScopeId, Script};

    fn expression(random: &mut fastrand::Rng, depth: u32) -> String {
        const ATOMS: [&str; 12] = [
            "real", "int", "truth", "text", "digits", "unset", "0", "1", "2.5", "-3", "'a'", "true",
        ];
        const OPERATORS: [&str; 16] =
            ["+", "-", "*", "/", "&&", "||", "&", "|", "^", "..", "==", "!=", "<", ">", "<=", ">="];
        if depth == 0 || random.u8(..4) == 0 {
            return random.choice(ATOMS).unwrap().to_owned();
        }
        let [a, b, c] = [(); 3].map(|()| expression(random, depth - 1));
        match random.u8(..8) {
            0 => format!("({}({a}))", random.choice(["-", "!", "~"]).unwrap()),
            1 => format!("({a} ? {b} : {c})"),
            _ => format!("({a} {} {b})", random.choice(OPERATORS).unwrap()),
        }
    }

    #[test]
    fn the_quick_path_agrees_with_the_general_one() {
        let mut start = Blackboard::new(Default::default());
        let entries =
            serde_json::json!({"real": 0.5, "int": 4, "truth": true, "text": "a", "digits": "12"});
        start.import_json(ScopeId::ROOT, &entries).unwrap();
        let (mut random, mut taken) = (fastrand::Rng::with_seed(7), 0);
        for _ in 0..5_000 {
            let target = random.choice([
                "", "", "real = ", "int := ", "int += ", "real /= ", "truth = ", "new := ",
            ]);
            let text = target.unwrap().to_owned() + &expression(&mut random, 3);
            let mut quick = start.clone();
            let script = Script::compile(&text, &mut quick, ScopeId::ROOT).unwrap();
            let mut general = quick.clone();
            let Some(number) = script.0.first.run(&mut quick) else {
                assert_eq!(quick.to_json(ScopeId::ROOT), entries, "{text}");
                continue;
            };
            taken += 1;
            assert_eq!(script.evaluate(&mut general).unwrap().as_number(), Some(number), "{text}");
            assert_eq!(quick.to_json(ScopeId::ROOT), general.to_json(ScopeId::ROOT), "{text}");
        }
        assert!(taken > 500, "{taken}");
    }
}
