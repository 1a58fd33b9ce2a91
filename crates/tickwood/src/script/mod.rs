//! BehaviorTree.CPP's script language.

mod eval;
mod expr;
mod inspect;
mod lexer;
mod parser;
mod quick;

use std::{ops::Range, sync::Arc};

use eval::Evaluator;
use expr::Expr;
pub(crate) use expr::are_equal;
pub use inspect::Operand;

use crate::{Blackboard, EntryId, Result, ScopeId, Value, blackboard::Enums};

/// A script that does not parse.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct SyntaxError {
    range: Range<usize>,
    message: String,
}

impl SyntaxError {
    /// The bytes of the script that are at fault.
    pub fn range(&self) -> Range<usize> {
        self.range.clone()
    }
}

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
        let bound = self.statements.iter().cloned().map(|mut statement| {
            statement.bind(entries);
            statement
        });
        Script { statements: bound.collect(), parsed: Arc::clone(self) }
    }
}

/// A compiled script, whose names point at the entries of one tree.
#[derive(Clone, Debug)]
pub struct Script {
    statements: Arc<[Expr]>,
    parsed: Arc<Parsed>,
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
        let parsed = Parsed::new(text, &blackboard.layout.enums)?;
        Ok(parsed.bind(&parsed.entries(blackboard, scope).collect::<Vec<_>>()))
    }

    pub(crate) fn is_same_binding(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.statements, &other.statements)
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
        &self.parsed.text
    }

    /// Runs the script for its assignments.
    ///
    /// # Errors
    /// An entry has no value, or an operator does not fit its operands.
    #[inline]
    pub fn run(&self, blackboard: &mut Blackboard) -> Result<()> {
        self.statements.iter().try_for_each(|statement| self.run_statement(statement, blackboard))
    }

    /// Runs the script, and tells whether its last statement is true.
    ///
    /// # Errors
    /// As [`Script::run`], or the result is a text that is neither true nor false.
    #[inline]
    pub fn holds(&self, blackboard: &mut Blackboard) -> Result<bool> {
        let Some((last, earlier)) = self.statements.split_last() else { return Ok(false) };
        earlier.iter().try_for_each(|statement| self.run_statement(statement, blackboard))?;
        match self.quickly(last, blackboard) {
            Some(number) => Ok(number != 0.0),
            None => self.generally(last, blackboard, |evaluator, value| evaluator.truth(value)),
        }
    }

    /// Runs the script, and gives the value of its last statement.
    ///
    /// # Errors
    /// As [`Script::run`].
    pub fn evaluate(&self, blackboard: &mut Blackboard) -> Result<Value> {
        let evaluate = |_, statement| self.generally(statement, blackboard, |_, value| Ok(value));
        self.statements.iter().try_fold(Value::Bool(false), evaluate)
    }

    #[inline(always)]
    fn run_statement(&self, statement: &Expr, blackboard: &mut Blackboard) -> Result<()> {
        if self.quickly(statement, blackboard).is_some() {
            return Ok(());
        }
        self.generally(statement, blackboard, |evaluator, value| {
            evaluator.discard(value);
            Ok(())
        })
    }

    #[inline(always)]
    fn quickly(&self, statement: &Expr, blackboard: &mut Blackboard) -> Option<f64> {
        if self.parsed.assigns_in_logic {
            return None;
        }
        Some(quick::statement(statement, blackboard)).filter(|number| !number.is_nan())
    }

    #[inline(never)]
    fn generally<T>(
        &self,
        statement: &Expr,
        blackboard: &mut Blackboard,
        finish: impl FnOnce(&mut Evaluator<'_>, Value) -> Result<T>,
    ) -> Result<T> {
        let mut evaluator = Evaluator { script: &self.parsed, blackboard };
        let result = evaluator.evaluate(statement).and_then(|value| finish(&mut evaluator, value));
        result.map_err(|error| error.in_script(self.text()))
    }
}
