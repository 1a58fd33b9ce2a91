//! The common statements, numbers in and a number out, in forms that build no values or errors.
//!
//! `None` means "not that case". Nothing has been written by then, so the caller starts over with
//! the general evaluator, which defines the language.

use std::hint::cold_path;

use super::{
    expr::{Assignment, Binary, Expr},
    predicate::{Clauses, Predicate, Range},
    term::{Number, Term, UNKNOWN, known},
};
use crate::{Blackboard, EntryId, Value, blackboard::Slot};

/// A compiled statement.
#[repr(u8)]
pub(super) enum Quick {
    Range(Range),
    Clauses(Clauses),
    Expression(Term),
    /// To an entry that holds a number, with the operator of `+=` or its like.
    Assignment(EntryId, Option<Binary>, Term),
}

impl Quick {
    pub(super) fn new(statement: &Expr, entries: &[EntryId]) -> Self {
        let Expr::Assign(assignment, target, value) = statement else {
            return Self::Expression(Term::new(statement, entries));
        };
        let update = match *assignment {
            Assignment::Create | Assignment::Replace => None,
            Assignment::Update(operator) => Some(operator),
        };
        Self::Assignment(target.entry(entries), update, Term::new(value, entries))
    }

    /// A statement that is a whole script, and so may be a predicate.
    pub(super) fn alone(statement: &Expr, entries: &[EntryId]) -> Self {
        Range::new(statement, entries)
            .map(Self::Range)
            .or_else(|| Clauses::new(statement, entries).map(Self::Clauses))
            .unwrap_or_else(|| Self::new(statement, entries))
    }

    /// Leaves every run to the general evaluator.
    pub(super) fn never() -> Self {
        Self::Expression(Term::Constant(UNKNOWN))
    }

    /// Runs it, and tells whether its value is true.
    #[inline(always)]
    pub(super) fn run(&self, blackboard: &mut Blackboard) -> Option<bool> {
        let Self::Assignment(target, update, value) = self else {
            cold_path();
            return self.truth(&blackboard.slots);
        };
        let value = value.number(&blackboard.slots);
        let written = replace(*target, blackboard, |old| match *update {
            None => value,
            Some(Binary::Add) => old + value,
            Some(operator) => {
                cold_path();
                updated(old, operator, value)
            }
        });
        written.map(|number| number != 0.0)
    }

    #[inline(never)]
    fn truth(&self, slots: &[Slot]) -> Option<bool> {
        match self {
            Self::Expression(term) => term.truth(slots),
            Self::Range(range) => range.check(slots),
            Self::Clauses(clauses) => clauses.check(slots),
            Self::Assignment(..) => None,
        }
    }
}

#[inline(never)]
fn updated(old: f64, operator: Binary, by: f64) -> f64 {
    operator.apply(old, by).unwrap_or(UNKNOWN)
}

/// From here on a real no longer tells which integer was meant.
const FIRST_INEXACT: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;

#[inline(always)]
fn replace(target: EntryId, blackboard: &mut Blackboard, new: impl Fn(f64) -> f64) -> Option<f64> {
    let slot = blackboard.slots.get_mut(target.index())?;
    let written = match &mut slot.value {
        Some(Value::Real(real)) => {
            *real = known(new(*real))?;
            *real
        }
        Some(Value::Int(int)) => {
            let new = Some(new(*int as f64)).filter(|new| new.abs() < FIRST_INEXACT)?;
            *int = Some(new as i64).filter(|&whole| whole as f64 == new)?;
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
        const ATOMS: [&str; 16] = [
            "real",
            "int",
            "truth",
            "text",
            "digits",
            "unset",
            "0",
            "1",
            "2.5",
            "-3",
            "'a'",
            "true",
            "0.1",
            "4",
            "0.5",
            "4.0000001",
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
        for round in 0..15_000 {
            let target = random.choice([
                "", "", "real = ", "int := ", "int += ", "real /= ", "truth = ", "new := ",
            ]);
            let text = target.unwrap().to_owned() + &expression(&mut random, 1 + round % 3);
            let mut quick = start.clone();
            let script = Script::compile(&text, &mut quick, ScopeId::ROOT).unwrap();
            let mut general = quick.clone();
            let Some(truth) = script.0.first.run(&mut quick) else {
                assert_eq!(quick.to_json(ScopeId::ROOT), entries, "{text}");
                continue;
            };
            taken += 1;
            let number = script.evaluate(&mut general).unwrap().as_number();
            assert_eq!(number.map(|number| number != 0.0), Some(truth), "{text}");
            assert_eq!(quick.to_json(ScopeId::ROOT), general.to_json(ScopeId::ROOT), "{text}");
        }
        assert!(taken > 500, "{taken}");
    }

    #[test]
    fn steps_with_constants_round_as_they_are_written() {
        let mut random = fastrand::Rng::with_seed(7);
        let mut blackboard = Blackboard::new(Default::default());
        blackboard.set("result", 0.0).unwrap();
        for _ in 0..2_000 {
            blackboard.set("x", random.choice([0.1, -0.0, 0.0, 1e-310, 7e15]).unwrap()).unwrap();
            let text = (0..random.u8(1..6)).fold("x".to_owned(), |text, _| {
                let operator = random.choice(["+", "-", "*", "/"]).unwrap();
                let constant = random.choice(["0", "1", "2", "0.25", "3", "0.1", "-1"]).unwrap();
                match random.u8(..4) {
                    0 => format!("({constant} {operator} {text})"),
                    _ => format!("({text} {operator} {constant})"),
                }
            });
            let text = format!("result = {text}");
            let script = Script::compile(&text, &mut blackboard, ScopeId::ROOT).unwrap();
            if script.0.first.run(&mut blackboard).is_some() {
                let quick = blackboard.get::<f64>("result").unwrap();
                script.evaluate(&mut blackboard).unwrap();
                let general = blackboard.get::<f64>("result").unwrap();
                assert_eq!(quick.to_bits(), general.to_bits(), "{text}");
            }
        }
    }
}
