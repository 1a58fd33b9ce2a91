//! BehaviorTree.CPP's script language.

mod assertion;
mod eval;
mod expr;
mod inspect;
mod lexer;
mod parser;
mod predicate;
mod quick;
mod term;

use std::{fmt, sync::Arc};

pub use assertion::{Assertion, AssertionError, Truth};
use eval::Evaluator;
use expr::Expr;
pub(crate) use expr::are_equal;
pub use inspect::{Operand, PartRead};
pub(crate) use predicate::{Clauses, Predicate, Range};
use quick::Quick;

use crate::{Blackboard, EntryId, Result, ScopeId, SyntaxError, Value, blackboard::Enums};

/// A script whose names mean nothing yet.
#[derive(Debug)]
pub(crate) struct Parsed {
    text: Box<str>,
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
            true => Quick::never(),
            false if self.statements.len() == 1 => Quick::alone(statement, entries),
            false => Quick::new(statement, entries),
        };
        let mut quick = self.statements.iter().map(compile);
        let (first, rest) = (quick.next().unwrap_or_else(Quick::never), quick.collect());
        Script(Arc::new(Compiled {
            first,
            rest,
            entries: entries.into(),
            parsed: Arc::clone(self),
        }))
    }
}

/// A compiled script, whose names point at the entries of one tree.
#[derive(Clone)]
pub struct Script(Arc<Compiled>);

struct Compiled {
    /// Most scripts are one statement, which is then reached without another pointer.
    first: Quick,
    rest: Box<[Quick]>,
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
    #[inline(never)]
    pub fn run(&self, blackboard: &mut Blackboard) -> Result<()> {
        self.run_inline(blackboard)
    }

    #[inline(always)]
    pub(crate) fn run_inline(&self, blackboard: &mut Blackboard) -> Result<()> {
        self.run_first_and(&self.0.rest, blackboard)
    }

    /// Runs the script, and tells whether its last statement is true.
    ///
    /// # Errors
    /// As [`Script::run`], or the result is a text that is neither true nor false.
    #[inline]
    pub fn holds(&self, blackboard: &mut Blackboard) -> Result<bool> {
        let truth = match &self.0.first {
            Quick::Range(range) => range.check(&blackboard.slots),
            _ => None,
        };
        truth.map_or_else(|| self.run_for_truth(blackboard), Ok)
    }

    /// The whole script, if it tests one entry against a constant.
    pub(crate) fn as_range(&self) -> Option<&Range> {
        if let Quick::Range(range) = &self.0.first { Some(range) } else { None }
    }

    /// The whole script, if it joins such tests.
    pub(crate) fn as_clauses(&self) -> Option<&Clauses> {
        if let Quick::Clauses(clauses) = &self.0.first { Some(clauses) } else { None }
    }

    #[inline(never)]
    fn run_for_truth(&self, blackboard: &mut Blackboard) -> Result<bool> {
        let last = match self.0.rest.split_last() {
            Some((last, between)) => self.run_first_and(between, blackboard).map(|()| last)?,
            None => &self.0.first,
        };
        match last.run(blackboard) {
            Some(truth) => Ok(truth),
            None => self.interpret(self.0.rest.len(), blackboard, |evaluator, value| {
                evaluator.truth(value)
            }),
        }
    }

    /// Runs the script, and gives the value of its last statement.
    ///
    /// # Errors
    /// As [`Script::run`].
    pub fn evaluate(&self, blackboard: &mut Blackboard) -> Result<Value> {
        let evaluate = |_, index| self.interpret(index, blackboard, |_, value| Ok(value));
        (0..=self.0.rest.len()).try_fold(Value::Bool(false), evaluate)
    }

    #[inline(always)]
    fn run_first_and(&self, next: &[Quick], blackboard: &mut Blackboard) -> Result<()> {
        self.run_statement(0, &self.0.first, blackboard)?;
        for (index, quick) in next.iter().enumerate() {
            self.run_statement(index + 1, quick, blackboard)?;
        }
        Ok(())
    }

    #[inline(always)]
    fn run_statement(
        &self,
        index: usize,
        quick: &Quick,
        blackboard: &mut Blackboard,
    ) -> Result<()> {
        if quick.run(blackboard).is_some() {
            return Ok(());
        }
        self.interpret(index, blackboard, |evaluator, value| {
            evaluator.discard(value);
            Ok(())
        })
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
