//! Builds expressions from tokens, by precedence climbing.

use std::ops::Range;

use foldhash::HashMap;

use super::{
    Parsed, SyntaxError,
    expr::{Assignment, Binary, Comparison, Expr, Unary, Variable},
    lexer::{Token, next_token},
};
use crate::{blackboard::Enums, error::excerpt, limits};

/// How tightly operators bind, loosest first.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Level {
    Assignment,
    Choice,
    Or,
    And,
    Comparison,
    BitOr,
    BitAnd,
    Sum,
    Product,
    Prefix,
}

/// The level of `operator`, and that of its right operand.
fn levels(operator: Binary) -> (Level, Level) {
    match operator {
        Binary::Or => (Level::Or, Level::And),
        Binary::And => (Level::And, Level::Comparison),
        Binary::BitOr | Binary::BitXor => (Level::BitOr, Level::BitAnd),
        Binary::BitAnd => (Level::BitAnd, Level::Sum),
        Binary::Add | Binary::Subtract | Binary::Concat => (Level::Sum, Level::Product),
        Binary::Multiply | Binary::Divide => (Level::Product, Level::Prefix),
    }
}

/// An expression and its height, which bounds all recursion over it.
struct Subtree(Expr, usize);

type Parse<T> = Result<T, SyntaxError>;

struct Parser<'a> {
    script: &'a str,
    enums: &'a Enums,
    token: Token<'a>,
    range: Range<usize>,
    names: Vec<Box<str>>,
    name_indices: HashMap<&'a str, u32>,
    nesting: usize,
    assignments: usize,
    assigns_in_logic: bool,
}

pub(super) fn parse(script: &str, enums: &Enums) -> Parse<Parsed> {
    if script.len() > limits::TEXT_BYTES {
        let message =
            format!("the script is longer than the limit of {} bytes", limits::TEXT_BYTES);
        return Err(SyntaxError { range: 0..0, message });
    }
    let (token, range) = next_token(script, 0)?;
    let mut parser = Parser {
        script,
        enums,
        token,
        range,
        names: Vec::new(),
        name_indices: HashMap::default(),
        nesting: 0,
        assignments: 0,
        assigns_in_logic: false,
    };
    let mut statements = Vec::new();
    while statements.is_empty() || parser.token != Token::End {
        statements.push(parser.expression(Level::Assignment)?.0);
        while parser.accept(";")? {}
    }
    let Parser { names, assigns_in_logic, .. } = parser;
    Ok(Parsed {
        text: script.into(),
        names: names.into(),
        statements: statements.into(),
        assigns_in_logic,
    })
}

impl<'a> Parser<'a> {
    fn advance(&mut self) -> Parse<()> {
        (self.token, self.range) = next_token(self.script, self.range.end)?;
        Ok(())
    }

    fn accept(&mut self, symbol: &'static str) -> Parse<bool> {
        let found = self.token == Token::Symbol(symbol);
        if found {
            self.advance()?;
        }
        Ok(found)
    }

    fn expect(&mut self, symbol: &'static str) -> Parse<()> {
        if self.accept(symbol)? { Ok(()) } else { Err(self.expected(&format!("`{symbol}`"))) }
    }

    fn operator<T: Copy>(&self, symbols: &[(&'static str, T)]) -> Option<T> {
        let Token::Symbol(found) = self.token else { return None };
        symbols.iter().find(|(symbol, _)| *symbol == found).map(|(_, operator)| *operator)
    }

    fn error(&self, message: String) -> SyntaxError {
        SyntaxError { range: self.range.clone(), message }
    }

    fn expected(&self, what: &str) -> SyntaxError {
        self.error(match self.token {
            Token::End => format!("expected {what}, but the script ends"),
            _ => format!("expected {what}, found `{}`", excerpt(&self.script[self.range.clone()])),
        })
    }

    fn within_limit(&self, depth: usize) -> Parse<usize> {
        if depth > limits::SCRIPT_DEPTH {
            let limit = limits::SCRIPT_DEPTH;
            return Err(self
                .error(format!("parentheses or operators nest deeper than the limit of {limit}")));
        }
        Ok(depth)
    }

    fn expression(&mut self, loosest: Level) -> Parse<Subtree> {
        self.nesting = self.within_limit(self.nesting + 1)?;
        let mut left = self.operand()?;
        loop {
            let Subtree(expr, below) = if let Some(operator) = self.operator(&Binary::SYMBOLS)
                && levels(operator).0 >= loosest
            {
                self.binary(left, operator)?
            } else if loosest <= Level::Comparison && self.operator(&Comparison::SYMBOLS).is_some()
            {
                self.comparisons(left)?
            } else if loosest <= Level::Choice && self.token == Token::Symbol("?") {
                self.choice(left)?
            } else if let Some(assignment) = self.operator(&Assignment::SYMBOLS)
                && loosest == Level::Assignment
            {
                self.assignment(&left.0, assignment)?
            } else {
                self.nesting -= 1;
                return Ok(left);
            };
            left = Subtree(expr, self.within_limit(below + 1)?);
        }
    }

    fn binary(&mut self, left: Subtree, operator: Binary) -> Parse<Subtree> {
        self.advance()?;
        let assignments = self.assignments;
        let right = self.expression(levels(operator).1)?;
        self.assigns_in_logic |=
            matches!(operator, Binary::And | Binary::Or) && self.assignments > assignments;
        Ok(Subtree(Expr::Binary(operator, Box::new([left.0, right.0])), left.1.max(right.1)))
    }

    fn comparisons(&mut self, Subtree(first, mut height): Subtree) -> Parse<Subtree> {
        let mut rest = Vec::new();
        while let Some(comparison) = self.operator(&Comparison::SYMBOLS) {
            self.advance()?;
            let operand = self.expression(Level::BitOr)?;
            height = height.max(operand.1);
            rest.push((comparison, operand.0));
        }
        let expr = match <[_; 1]>::try_from(rest) {
            Ok([(comparison, second)]) => Expr::Compare(comparison, Box::new([first, second])),
            Err(rest) => Expr::Chain(Box::new(first), rest.into()),
        };
        Ok(Subtree(expr, height))
    }

    fn choice(&mut self, condition: Subtree) -> Parse<Subtree> {
        self.advance()?;
        let then = self.expression(Level::Assignment)?;
        self.expect(":")?;
        let otherwise = self.expression(Level::Choice)?;
        let height = condition.1.max(then.1).max(otherwise.1);
        Ok(Subtree(Expr::Choice(Box::new([condition.0, then.0, otherwise.0])), height))
    }

    fn assignment(&mut self, target: &Expr, assignment: Assignment) -> Parse<Subtree> {
        let Expr::Variable(variable) = *target else {
            let what = match target {
                Expr::Field(..) | Expr::Item(_) => "fields and items can only be read",
                _ => "only an entry can be assigned to",
            };
            return Err(self.error(format!("{what}; to compare, write `==`")));
        };
        self.advance()?;
        self.assignments += 1;
        let Subtree(value, height) = self.expression(Level::Assignment)?;
        Ok(Subtree(Expr::Assign(assignment, variable, Box::new(value)), height))
    }

    fn operand(&mut self) -> Parse<Subtree> {
        if let Some(operator) = self.operator(&Unary::SYMBOLS) {
            self.advance()?;
            let Subtree(operand, height) = self.expression(Level::Prefix)?;
            return Ok(Subtree(Expr::Unary(operator, Box::new(operand)), height + 1));
        }
        let whole = self.primary()?;
        self.parts(whole)
    }

    fn primary(&mut self) -> Parse<Subtree> {
        // Anywhere else, `len` is an entry like any other.
        let is_length =
            self.token == Token::Name("len") && self.script[self.range.end..].starts_with('(');
        if is_length {
            self.advance()?;
        }
        if !self.accept("(")? {
            let atom = self.atom()?;
            return self.advance().map(|()| Subtree(atom, 1));
        }
        let inner = self.expression(Level::Assignment)?;
        self.expect(")")?;
        Ok(if is_length { Subtree(Expr::Length(Box::new(inner.0)), inner.1 + 1) } else { inner })
    }

    /// `whole`, with the `.field`s and `[item]`s that follow it.
    fn parts(&mut self, Subtree(mut whole, mut height): Subtree) -> Parse<Subtree> {
        loop {
            if self.accept(".")? {
                let Token::Name(name) = self.token else { return Err(self.expected("a field")) };
                self.advance()?;
                whole = Expr::Field(Box::new(whole), name.into());
            } else if self.accept("[")? {
                let index = self.expression(Level::Assignment)?;
                self.expect("]")?;
                (whole, height) = (Expr::Item(Box::new([whole, index.0])), height.max(index.1));
            } else {
                return Ok(Subtree(whole, height));
            }
            height = self.within_limit(height + 1)?;
        }
    }

    fn atom(&mut self) -> Parse<Expr> {
        let real = |value| Expr::Number { value, whole: None };
        Ok(match self.token {
            Token::Int(int) => Expr::Number { value: int as f64, whole: Some(int) },
            Token::Real(value) => real(value),
            Token::Text(text) => Expr::Text(text.into()),
            Token::Name("true") => real(1.0),
            Token::Name("false") => real(0.0),
            Token::Name(name) if let Some(&value) = self.enums.get(name) => real(value as f64),
            Token::Name(name) => {
                let name = *self.name_indices.entry(name).or_insert_with(|| {
                    self.names.push(name.into());
                    self.names.len() as u32 - 1
                });
                Expr::Variable(Variable(name))
            }
            Token::Symbol(_) | Token::End => return Err(self.expected("a value")),
        })
    }
}
