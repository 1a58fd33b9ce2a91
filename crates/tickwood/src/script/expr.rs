//! A script as a tree of expressions, and what its operators do to numbers.

use crate::{EntryId, value::number::exact_integer};

/// A use of a name: its index among the script's names.
#[derive(Clone, Copy, Debug)]
pub(super) struct Variable(pub(super) u32);

impl Variable {
    /// Its entry, among those to which the script's names are bound.
    pub(super) fn entry(self, entries: &[EntryId]) -> EntryId {
        entries[self.0 as usize]
    }
}

#[derive(Debug)]
pub(super) enum Expr {
    /// `whole` tells an integer literal, which makes an integer entry.
    Number {
        value: f64,
        whole: Option<i64>,
    },
    Variable(Variable),
    Text(Box<str>),
    /// `pose.x`
    Field(Box<Expr>, Box<str>),
    /// `goals[0]` or `order['id']`: the whole, and the index.
    Item(Box<[Expr; 2]>),
    /// `len(goals)`
    Length(Box<Expr>),
    Unary(Unary, Box<Expr>),
    Binary(Binary, Box<[Expr; 2]>),
    Compare(Comparison, Box<[Expr; 2]>),
    /// `a < b <= c`, which holds if each neighbouring pair does.
    Chain(Box<Expr>, Box<[(Comparison, Expr)]>),
    /// Condition, then, else.
    Choice(Box<[Expr; 3]>),
    Assign(Assignment, Variable, Box<Expr>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Unary {
    Negate,
    Complement,
    Not,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Binary {
    Add,
    Subtract,
    Multiply,
    Divide,
    And,
    Or,
    BitAnd,
    BitOr,
    BitXor,
    Concat,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Comparison {
    Equal,
    NotEqual,
    Less,
    Greater,
    LessOrEqual,
    GreaterOrEqual,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Assignment {
    Create,
    Replace,
    Update(Binary),
}

#[inline]
pub(super) fn number_of(truth: bool) -> f64 {
    if truth { 1.0 } else { 0.0 }
}

impl Unary {
    pub(super) const SYMBOLS: [(&str, Self); 3] =
        [("-", Self::Negate), ("~", Self::Complement), ("!", Self::Not)];

    #[inline]
    pub(super) fn apply(self, operand: f64) -> f64 {
        match self {
            Self::Negate => -operand,
            Self::Complement => !(operand as i64) as f64,
            Self::Not => number_of(operand == 0.0),
        }
    }
}

impl Binary {
    pub(super) const SYMBOLS: [(&str, Self); 10] = [
        ("+", Self::Add),
        ("-", Self::Subtract),
        ("*", Self::Multiply),
        ("/", Self::Divide),
        ("&&", Self::And),
        ("||", Self::Or),
        ("&", Self::BitAnd),
        ("|", Self::BitOr),
        ("^", Self::BitXor),
        ("..", Self::Concat),
    ];

    /// `None` if the result is no number, or the operator needs integers and has none.
    #[inline(always)]
    pub(super) fn apply(self, left: f64, right: f64) -> Option<f64> {
        let bits = |combine: fn(i64, i64) -> i64| {
            Some(combine(exact_integer(left)?, exact_integer(right)?) as f64)
        };
        match self {
            Self::Add | Self::Subtract | Self::Multiply | Self::Divide => {
                self.arithmetic(left, right)
            }
            Self::And => Some(number_of(left != 0.0 && right != 0.0)),
            Self::Or => Some(number_of(left != 0.0 || right != 0.0)),
            Self::BitAnd => bits(|left, right| left & right),
            Self::BitOr => bits(|left, right| left | right),
            Self::BitXor => bits(|left, right| left ^ right),
            Self::Concat => None,
        }
    }

    /// As [`Self::apply`], for the four operators that have an assignment such as `+=`.
    #[inline(always)]
    pub(super) fn arithmetic(self, left: f64, right: f64) -> Option<f64> {
        match self {
            Self::Add => Some(left + right),
            Self::Subtract => Some(left - right),
            Self::Multiply => Some(left * right),
            Self::Divide => Some(left / right),
            _ => None,
        }
    }

    /// The result of `&&` or `||`, if the left operand settles it.
    #[inline]
    pub(super) fn settled_by(self, left: f64) -> Option<f64> {
        match self {
            Self::And if left == 0.0 => Some(0.0),
            Self::Or if left != 0.0 => Some(1.0),
            _ => None,
        }
    }
}

impl Comparison {
    pub(super) const SYMBOLS: [(&str, Self); 6] = [
        ("==", Self::Equal),
        ("!=", Self::NotEqual),
        ("<", Self::Less),
        (">", Self::Greater),
        ("<=", Self::LessOrEqual),
        (">=", Self::GreaterOrEqual),
    ];

    /// As in BehaviorTree.CPP, numbers within `f32::EPSILON` are equal, and an ordering holds
    /// unless its opposite does, so always with NaN.
    #[inline(always)]
    #[expect(clippy::neg_cmp_op_on_partial_ord, reason = "the negation decides NaN")]
    pub(super) fn of_numbers(self, left: f64, right: f64) -> bool {
        match self {
            Self::Equal => are_equal(left, right),
            Self::NotEqual => !are_equal(left, right),
            Self::Less => !(left >= right),
            Self::Greater => !(left <= right),
            Self::LessOrEqual => !(left > right),
            Self::GreaterOrEqual => !(left < right),
        }
    }

    #[inline]
    pub(super) fn of_texts(self, left: &str, right: &str) -> bool {
        match self {
            Self::Equal => left == right,
            Self::NotEqual => left != right,
            ordering => ordering.of_numbers(f64::from(left.cmp(right) as i8), 0.0),
        }
    }
}

/// How far apart two numbers may be and still be equal.
pub(super) const TOLERANCE: f64 = f32::EPSILON as f64;

#[inline]
pub(crate) fn are_equal(left: f64, right: f64) -> bool {
    (left - right).abs() <= TOLERANCE
}

impl Assignment {
    pub(super) const SYMBOLS: [(&str, Self); 6] = [
        (":=", Self::Create),
        ("=", Self::Replace),
        ("+=", Self::Update(Binary::Add)),
        ("-=", Self::Update(Binary::Subtract)),
        ("*=", Self::Update(Binary::Multiply)),
        ("/=", Self::Update(Binary::Divide)),
    ];
}

/// How `operator` is written, by its table of symbols.
pub(super) fn symbol_of<T: PartialEq>(symbols: &[(&'static str, T)], operator: T) -> &'static str {
    symbols.iter().find(|(_, listed)| *listed == operator).map_or("", |(symbol, _)| symbol)
}

impl Expr {
    /// Calls `visit` on this expression and then on each one inside it.
    pub(super) fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Self)) {
        visit(self);
        match self {
            Self::Number { .. } | Self::Variable(_) | Self::Text(_) => {}
            Self::Field(operand, _)
            | Self::Length(operand)
            | Self::Unary(_, operand)
            | Self::Assign(_, _, operand) => operand.walk(visit),
            Self::Item(pair) | Self::Binary(_, pair) | Self::Compare(_, pair) => {
                pair.iter().for_each(|part| part.walk(visit))
            }
            Self::Choice(parts) => parts.iter().for_each(|part| part.walk(visit)),
            Self::Chain(first, rest) => {
                first.walk(visit);
                rest.iter().for_each(|(_, part)| part.walk(visit));
            }
        }
    }
}
