//! Ground conditions, expressions and effects: no variables, no quantifiers.

use std::fmt::{self, Display};

use crate::atom::{Atom, Form};
use crate::state::State;

/// Forgives the rounding of sums such as `0.1 + 0.2`, relative to the operands' size.
const NUMERIC_TOLERANCE: f64 = 1e-12;
/// Plan text has three decimals.
const DURATION_TOLERANCE: f64 = 0.001 + 1e-9;

/// How far from a bound such as `(> ?duration 5)` a duration is chosen.
pub(crate) const STRICT_MARGIN: f64 = 0.002;

/// Defines an enum whose variants are PDDL keywords.
macro_rules! keywords {
    ($name:ident { $($variant:ident = $text:literal),+ }) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum $name { $($variant),+ }

        impl $name {
            pub(crate) fn named(text: &str) -> Option<Self> {
                [$(Self::$variant),+].into_iter().find(|keyword| keyword.name() == text)
            }

            pub(crate) fn name(self) -> &'static str {
                match self { $(Self::$variant => $text),+ }
            }
        }
    };
}

keywords!(Comparison { Less = "<", AtMost = "<=", Equal = "=", AtLeast = ">=", Greater = ">" });
keywords!(Operator { Add = "+", Subtract = "-", Multiply = "*", Divide = "/" });
keywords!(Update {
    Assign = "assign",
    Increase = "increase",
    Decrease = "decrease",
    ScaleUp = "scale-up",
    ScaleDown = "scale-down"
});

impl Comparison {
    fn holds(self, left: f64, right: f64, tolerance: f64) -> bool {
        let equal = (left - right).abs() <= tolerance;
        match self {
            Self::Less => left < right,
            Self::AtMost => left < right || equal,
            Self::Equal => equal,
            Self::AtLeast => left > right || equal,
            Self::Greater => left > right,
        }
    }
}

impl Operator {
    pub(crate) fn takes(self, operands: usize) -> bool {
        match self {
            Self::Add | Self::Multiply => operands >= 2,
            Self::Subtract => operands == 1 || operands == 2,
            Self::Divide => operands == 2,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Expression {
    Number(f64),
    Fluent(Atom),
    /// `?duration`
    Duration,
    Apply(Operator, Vec<Expression>),
}

impl Expression {
    /// The error says why there is no value.
    pub(crate) fn value(&self, state: &State, duration: f64) -> Result<f64, String> {
        let (operator, operands) = match self {
            Self::Number(number) => return Ok(*number),
            Self::Duration => return Ok(duration),
            Self::Fluent(fluent) => return state.defined(fluent),
            Self::Apply(operator, operands) => (operator, operands),
        };
        let first = operands[0].value(state, duration)?;
        let mut result = if operands.len() == 1 { -first } else { first };
        for operand in &operands[1..] {
            let operand = operand.value(state, duration)?;
            match operator {
                Operator::Add => result += operand,
                Operator::Subtract => result -= operand,
                Operator::Multiply => result *= operand,
                Operator::Divide => result /= operand,
            }
        }
        if result.is_finite() { Ok(result) } else { Err(format!("{self} is not a finite number")) }
    }

    pub(crate) fn visit_atoms<'a>(&'a self, visit: &mut impl FnMut(&'a Atom)) {
        match self {
            Self::Number(_) | Self::Duration => {}
            Self::Fluent(fluent) => visit(fluent),
            Self::Apply(_, operands) => operands.iter().for_each(|part| part.visit_atoms(visit)),
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Condition {
    Fact(Atom),
    Same(Box<str>, Box<str>),
    Compare(Comparison, Box<[Expression; 2]>),
    Not(Box<Condition>),
    All(Vec<Condition>),
    Any(Vec<Condition>),
}

impl Default for Condition {
    fn default() -> Self {
        Self::All(Vec::new())
    }
}

impl Condition {
    /// The error says which value is missing.
    pub(crate) fn holds(&self, state: &State, duration: f64) -> Result<bool, String> {
        Ok(match self {
            Self::Fact(fact) => state.facts.contains(fact),
            Self::Same(left, right) => left == right,
            Self::Compare(comparison, sides) => {
                let (left, right) =
                    (sides[0].value(state, duration)?, sides[1].value(state, duration)?);
                let tolerance = match sides[0] {
                    Expression::Duration => DURATION_TOLERANCE,
                    _ => NUMERIC_TOLERANCE * left.abs().max(right.abs()).max(1.0),
                };
                comparison.holds(left, right, tolerance)
            }
            Self::Not(inner) => !inner.holds(state, duration)?,
            Self::All(parts) => return settle(parts, false, state, duration),
            Self::Any(parts) => return settle(parts, true, state, duration),
        })
    }

    /// The error names the parts that are false, with the numbers that make them so.
    pub(crate) fn check(&self, state: &State, duration: f64) -> Result<(), String> {
        const SHOWN: usize = 8;
        if self.holds(state, duration) == Ok(true) {
            return Ok(());
        }
        let unmet: Vec<_> = self
            .conjuncts()
            .into_iter()
            .filter(|part| part.holds(state, duration) != Ok(true))
            .collect();
        let mut causes: Vec<_> =
            unmet.iter().take(SHOWN).map(|part| part.explain(state, duration)).collect();
        if unmet.len() > SHOWN {
            causes.push(format!("and {} more", unmet.len() - SHOWN));
        }
        Err(causes.join("; "))
    }

    fn explain(&self, state: &State, duration: f64) -> String {
        const LONGEST: usize = 400;
        let mut text = self.to_string();
        if text.len() > LONGEST {
            text.truncate(text.floor_char_boundary(LONGEST));
            text.push('…');
        }
        let rounded = |side: &Expression| {
            side.value(state, duration).map_or(f64::NAN, |value| (value * 1e6).round() / 1e6)
        };
        match (self.holds(state, duration), self) {
            (Err(cause), _) => format!("{text} is false: {cause}"),
            (_, Self::Compare(comparison, sides)) => {
                let (left, right) = (rounded(&sides[0]), rounded(&sides[1]));
                format!("{text} is false: {left} is not {} {right}", comparison.name())
            }
            _ => format!("{text} is false"),
        }
    }

    pub(crate) fn conjuncts(&self) -> Vec<&Self> {
        match self {
            Self::All(parts) => parts.iter().flat_map(Self::conjuncts).collect(),
            other => vec![other],
        }
    }

    pub(crate) fn visit_atoms<'a>(&'a self, visit: &mut impl FnMut(&'a Atom)) {
        match self {
            Self::Fact(fact) => visit(fact),
            Self::Same(..) => {}
            Self::Compare(_, sides) => sides.iter().for_each(|side| side.visit_atoms(visit)),
            Self::Not(inner) => inner.visit_atoms(visit),
            Self::All(parts) | Self::Any(parts) => {
                parts.iter().for_each(|part| part.visit_atoms(visit));
            }
        }
    }

    pub(crate) fn size(&self) -> usize {
        match self {
            Self::Not(inner) => 1 + inner.size(),
            Self::All(parts) | Self::Any(parts) => 1 + parts.iter().map(Self::size).sum::<usize>(),
            _ => 1,
        }
    }
}

/// One part equal to `decisive` settles an `and` or `or`, even if another part has no value.
fn settle(
    parts: &[Condition],
    decisive: bool,
    state: &State,
    duration: f64,
) -> Result<bool, String> {
    let mut verdict = Ok(!decisive);
    for part in parts {
        match part.holds(state, duration) {
            Ok(value) if value == decisive => return Ok(decisive),
            Ok(_) => {}
            undefined => verdict = undefined,
        }
    }
    verdict
}

#[derive(Clone, Debug)]
pub(crate) enum Change {
    Add(Atom),
    Delete(Atom),
    Update(Update, Atom, Expression),
}

impl Change {
    pub(crate) fn target(&self) -> &Atom {
        let (Self::Add(atom) | Self::Delete(atom) | Self::Update(_, atom, _)) = self;
        atom
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Effect {
    /// For an effect at the end: what must have held at the start.
    pub(crate) remembered: Condition,
    pub(crate) guard: Condition,
    pub(crate) change: Change,
}

/// The start or the end of an action.
#[derive(Clone, Debug, Default)]
pub(crate) struct Snap {
    pub(crate) condition: Condition,
    pub(crate) effects: Vec<Effect>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct GroundAction {
    pub(crate) durative: bool,
    /// Bounds on `?duration`, read at the start.
    pub(crate) duration: Condition,
    pub(crate) start: Snap,
    pub(crate) invariant: Condition,
    pub(crate) end: Snap,
}

impl GroundAction {
    /// The duration that the domain prescribes: the lower bound, or failing that the upper.
    pub(crate) fn default_duration(&self, state: &State) -> Result<f64, String> {
        let (mut lower, mut upper) = (None::<f64>, None::<f64>);
        for bound in self.duration.conjuncts() {
            let Condition::Compare(comparison, sides) = bound else { continue };
            let value = sides[1].value(state, 0.0)?
                + match comparison {
                    Comparison::Greater => STRICT_MARGIN,
                    Comparison::Less => -STRICT_MARGIN,
                    _ => 0.0,
                };
            match comparison {
                Comparison::Less | Comparison::AtMost => {
                    upper = Some(upper.map_or(value, |other| other.min(value)));
                }
                _ => lower = Some(lower.map_or(value, |other| other.max(value))),
            }
        }
        Ok(lower.or(upper).unwrap_or_default())
    }
}

impl Display for Expression {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(f),
            Self::Fluent(fluent) => fluent.fmt(f),
            Self::Duration => f.write_str("?duration"),
            Self::Apply(operator, operands) => Form(operator.name(), operands).fmt(f),
        }
    }
}

impl Display for Condition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Fact(fact) => fact.fmt(f),
            Self::Same(left, right) => write!(f, "(= {left} {right})"),
            Self::Compare(comparison, sides) => Form(comparison.name(), &sides[..]).fmt(f),
            Self::Not(inner) => write!(f, "(not {inner})"),
            Self::All(parts) => Form("and", parts).fmt(f),
            Self::Any(parts) => Form("or", parts).fmt(f),
        }
    }
}
