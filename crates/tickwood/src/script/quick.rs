//! Chooses the form in which a statement runs.

use super::{
    expr::{Assignment, Expr},
    predicate::Clauses,
    range::Range,
    statement::{Assign, Statement, Target},
    term::{Scaled, Term, UNKNOWN},
};
use crate::EntryId;

/// A statement that is plain data, so that a node can keep a copy.
#[derive(Clone)]
pub(crate) enum Plain {
    Range(Range),
    Clauses(Clauses),
    SetToConstant(Assign<f64>),
    SetToEntry(Assign<Scaled<EntryId>>),
}

pub(super) type Quick = (Box<dyn Statement>, Option<Plain>);

pub(super) fn compile(statement: &Expr, entries: &[EntryId]) -> Quick {
    fn plain<S: Statement + Clone>(statement: S, kind: fn(S) -> Plain) -> Quick {
        (Box::new(statement.clone()), Some(kind(statement)))
    }
    if let Expr::Assign(assignment, target, value) = statement {
        let update = match *assignment {
            Assignment::Create | Assignment::Replace => None,
            Assignment::Update(operator) => Some(operator),
        };
        let to = Target { entry: target.entry(entries), update };
        match Term::new(value, entries) {
            Term::Constant(value) => plain(Assign { to, value }, Plain::SetToConstant),
            Term::Entry(value) => plain(Assign { to, value }, Plain::SetToEntry),
            Term::Call(call) => {
                let steps = call.on(());
                (call.source.assigned(to, steps), None)
            }
        }
    } else if let Some(range) = Range::new(statement, entries) {
        plain(range, Plain::Range)
    } else if let Some(clauses) = Clauses::new(statement, entries) {
        plain(clauses, Plain::Clauses)
    } else {
        (Box::new(Term::new(statement, entries)), None)
    }
}

/// Leaves every run to the general evaluator.
pub(super) fn never() -> Quick {
    (Box::new(Term::Constant(UNKNOWN)), None)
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
            let Some(truth) = script.0.statements[0].run(&mut quick).map(|it| it != 0.0) else {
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
            if script.0.statements[0].run(&mut blackboard).is_some() {
                let quick = blackboard.get::<f64>("result").unwrap();
                script.evaluate(&mut blackboard).unwrap();
                let general = blackboard.get::<f64>("result").unwrap();
                assert_eq!(quick.to_bits(), general.to_bits(), "{text}");
            }
        }
    }
}
