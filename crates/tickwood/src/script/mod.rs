//! BehaviorTree.CPP's script language.

mod assertion;
mod eval;
mod expr;
mod inspect;
mod lexer;
mod parser;
mod predicate;
mod quick;
mod range;
mod statement;
mod term;

use std::{fmt, sync::Arc};

pub use assertion::{Assertion, AssertionError, Truth};
use eval::Evaluator;
use expr::Expr;
pub(crate) use expr::are_equal;
pub use inspect::{Operand, PartRead};
pub(crate) use predicate::Predicate;
pub(crate) use quick::Plain;
pub(crate) use range::Range;
pub(crate) use statement::Statement;

use crate::{Blackboard, EntryId, Result, ScopeId, SyntaxError, Value, blackboard::Enums};

/// A script whose names mean nothing yet.
#[derive(Debug)]
pub(crate) struct Parsed {
    pub(crate) text: Arc<str>,
    names: Box<[Box<str>]>,
    /// Never empty.
    statements: Box<[Expr]>,
    /// BehaviorTree.CPP evaluates both sides of `&&` and `||`, which shows only if one assigns.
    assigns_in_logic: bool,
}

impl Parsed {
    pub(crate) fn new(text: &str, enums: &Enums) -> Result<Arc<Self>, SyntaxError> {
        parser::parse(text, enums).map(Arc::new)
    }

    /// What its names mean in `scope`.
    pub(crate) fn entries(
        &self,
        blackboard: &mut Blackboard,
        scope: ScopeId,
    ) -> impl Iterator<Item = EntryId> {
        self.names.iter().map(move |name| blackboard.entry_id(scope, name))
    }

    pub(crate) fn bind(self: &Arc<Self>, entries: &[EntryId]) -> Script {
        let compile = |statement| match self.assigns_in_logic {
            true => quick::never(),
            false => quick::compile(statement, entries),
        };
        let (statements, mut plain): (Vec<_>, Vec<_>) = self.statements.iter().map(compile).unzip();
        Script(Arc::new(Compiled {
            plain: plain.pop().flatten().filter(|_| statements.len() == 1),
            statements: statements.into(),
            entries: entries.into(),
            parsed: Arc::clone(self),
        }))
    }
}

/// A compiled script, whose names point at the entries of one tree.
#[derive(Clone)]
pub struct Script(Arc<Compiled>);

struct Compiled {
    statements: Box<[Box<dyn Statement>]>,
    /// The whole script, if it is one such statement.
    plain: Option<Plain>,
    /// One for each name.
    entries: Box<[EntryId]>,
    parsed: Arc<Parsed>,
}

impl fmt::Debug for Script {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.text().fmt(f)
    }
}

impl Script {
    /// Compiles `text` for the names that `scope` sees.
    ///
    /// # Errors
    /// The text does not parse, or is past a [limit](crate::limits).
    pub fn compile(
        text: &str,
        blackboard: &mut Blackboard,
        scope: ScopeId,
    ) -> Result<Self, SyntaxError> {
        let parsed = Parsed::new(text, &blackboard.enums)?;
        Ok(parsed.bind(&parsed.entries(blackboard, scope).collect::<Vec<_>>()))
    }

    pub(crate) fn is_same_binding(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    /// What its names mean.
    pub(crate) fn entries(&self) -> &[EntryId] {
        &self.0.entries
    }

    /// Checks the syntax of `text` without a tree.
    ///
    /// # Errors
    /// As [`Script::compile`].
    pub fn validate(text: &str) -> Result<(), SyntaxError> {
        parser::parse(text, &Enums::default()).map(drop)
    }

    /// The source text.
    pub fn text(&self) -> &str {
        &self.0.parsed.text
    }

    /// Runs the script for its assignments.
    ///
    /// # Errors
    /// An entry has no value, or an operator does not fit its operands.
    #[inline(always)]
    pub fn run(&self, blackboard: &mut Blackboard) -> Result<()> {
        self.run_all(&self.0.statements, blackboard)
    }

    /// Runs the script, and tells whether its last statement is true.
    ///
    /// # Errors
    /// As [`Script::run`], or the result is a text that is neither true nor false.
    #[inline(always)]
    pub fn holds(&self, blackboard: &mut Blackboard) -> Result<bool> {
        let truth = match self.plain() {
            Some(Plain::Range(range)) => range.check(&blackboard.slots),
            _ => None,
        };
        truth.map_or_else(|| self.run_for_truth(blackboard), Ok)
    }

    #[inline(always)]
    pub(crate) fn plain(&self) -> Option<&Plain> {
        self.0.plain.as_ref()
    }

    #[inline(never)]
    fn run_for_truth(&self, blackboard: &mut Blackboard) -> Result<bool> {
        let Some((last, before)) = self.0.statements.split_last() else { return Ok(false) };
        self.run_all(before, blackboard)?;
        match last.run(blackboard) {
            Some(number) => Ok(number != 0.0),
            None => self.interpret(before.len(), blackboard, |it, value| it.truth(value)),
        }
    }

    /// Runs the script, and gives the value of its last statement.
    ///
    /// # Errors
    /// As [`Script::run`].
    pub fn evaluate(&self, blackboard: &mut Blackboard) -> Result<Value> {
        let evaluate = |_, index| self.interpret(index, blackboard, |_, value| Ok(value));
        (0..self.0.statements.len()).try_fold(Value::Bool(false), evaluate)
    }

    /// `statements` are its first.
    #[inline(always)]
    fn run_all(
        &self,
        statements: &[Box<dyn Statement>],
        blackboard: &mut Blackboard,
    ) -> Result<()> {
        let mut left = statements.iter();
        match left.all(|statement| statement.run(blackboard).is_some()) {
            true => Ok(()),
            false => self.run_on(statements, left.len(), blackboard),
        }
    }

    /// Goes on from a statement that needs the general evaluator, after which some are `left`.
    #[cold]
    #[inline(never)]
    fn run_on(
        &self,
        statements: &[Box<dyn Statement>],
        left: usize,
        blackboard: &mut Blackboard,
    ) -> Result<()> {
        let first = statements.len() - left - 1;
        for (index, statement) in statements.iter().enumerate().skip(first) {
            if index == first || statement.run(blackboard).is_none() {
                self.interpret(index, blackboard, |evaluator, value| {
                    evaluator.discard(value);
                    Ok(())
                })?;
            }
        }
        Ok(())
    }

    #[cold]
    #[inline(never)]
    fn interpret<T>(
        &self,
        statement: usize,
        blackboard: &mut Blackboard,
        finish: impl FnOnce(&mut Evaluator<'_>, Value) -> Result<T>,
    ) -> Result<T> {
        let Compiled { parsed, entries, .. } = &*self.0;
        let mut evaluator = Evaluator { script: parsed, entries, blackboard };
        let result = evaluator.evaluate(&parsed.statements[statement]);
        result
            .and_then(|value| finish(&mut evaluator, value))
            .map_err(|error| error.in_script(self.text()))
    }
}
