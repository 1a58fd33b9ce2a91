//! The general evaluator, which defines the script language.

use super::{
    Parsed,
    expr::{Assignment, Binary, Comparison, Expr, Unary, Variable, number_of, symbol_of},
};
use crate::{
    Blackboard, EntryId, Error, ErrorKind, PortValue, Query, Result, Value, limits, value::number,
};

pub(super) struct Evaluator<'a> {
    pub(super) script: &'a Parsed,
    pub(super) entries: &'a [EntryId],
    pub(super) blackboard: &'a mut Blackboard,
}

fn misuse(operator: &'static str, operands: &[&Value]) -> Error {
    let operands: Vec<_> = operands.iter().map(|operand| operand.describe()).collect();
    ErrorKind::Operator { operator, operands: operands.join(" and ") }.into()
}

impl Evaluator<'_> {
    pub(super) fn evaluate(&mut self, expr: &Expr) -> Result<Value> {
        match expr {
            Expr::Number { value, whole } => Ok(whole.map_or(Value::Real(*value), Value::Int)),
            Expr::Variable(variable) => self.read(*variable),
            Expr::Text(text) => Ok(Value::Text(self.spare_text() + text)),
            Expr::Field(..) | Expr::Item(_) => self.query(expr, Query::Whole),
            Expr::Length(list) => self.query(list, Query::Length),
            Expr::Unary(operator, operand) => self.unary(*operator, operand),
            Expr::Binary(operator, pair) => self.binary(*operator, pair),
            Expr::Compare(comparison, pair) => {
                self.chain(&pair[0], [(*comparison, &pair[1])].into_iter())
            }
            Expr::Chain(first, rest) => {
                self.chain(first, rest.iter().map(|(comparison, next)| (*comparison, next)))
            }
            Expr::Choice(parts) => self.choice(parts),
            Expr::Assign(assignment, variable, value) => self.assign(*assignment, *variable, value),
        }
    }

    fn spare_text(&mut self) -> String {
        self.blackboard.spare_texts.pop().unwrap_or_default()
    }

    /// Keeps a text's buffer for the next one, so that scripts over texts stop allocating.
    pub(super) fn discard(&mut self, value: Value) {
        if let Value::Text(mut text) = value {
            text.clear();
            self.blackboard.spare_texts.push(text);
        }
    }

    fn name(&self, variable: Variable) -> String {
        self.script.names[variable.0 as usize].to_string()
    }

    fn read(&mut self, variable: Variable) -> Result<Value> {
        let mut copy = Value::Text(self.spare_text());
        match self.blackboard.value(variable.entry(self.entries)) {
            Some(text @ Value::Text(_)) => copy.clone_from(text),
            Some(other) => {
                let spare = std::mem::replace(&mut copy, other.clone());
                self.discard(spare);
            }
            None => return Err(ErrorKind::Unset { key: self.name(variable) }.into()),
        }
        Ok(copy)
    }

    /// Gathers the whole way first, so that nothing but the part at its end is copied.
    fn query(&mut self, expr: &Expr, query: Query<'_>) -> Result<Value> {
        let part = match expr {
            Expr::Field(whole, name) => return self.query(whole, Query::Field(name, &query)),
            Expr::Item(pair) => {
                let index = self.evaluate(&pair[1])?;
                let step = match (&index, index.as_integer()) {
                    (Value::Text(name), _) => Query::Field(name, &query),
                    (_, Some(place)) => Query::Item(place, &query),
                    (_, None) => return Err(misuse("[]", &[&index])),
                };
                let part = self.query(&pair[0], step);
                self.discard(index);
                return part;
            }
            Expr::Variable(variable) => {
                let key = || self.name(*variable);
                let whole = self.blackboard.value(variable.entry(self.entries));
                let part = whole.ok_or_else(|| ErrorKind::Unset { key: key() })?.query(query);
                part.map_err(|reason| ErrorKind::Type { key: key(), reason })?
            }
            other => {
                let whole = self.evaluate(other)?;
                let part = whole.query(query).map_err(ErrorKind::Invalid)?;
                self.discard(whole);
                part
            }
        };
        // Each text is discarded in the end, so one that took no spare buffer would add one.
        Ok(match part {
            Value::Text(text) => Value::Text(self.spare_text() + &text),
            other => other,
        })
    }

    /// A number, or a text that spells one, `true`, `false` or an enum.
    pub(super) fn number(&self, value: &Value) -> Option<f64> {
        let Value::Text(text) = value else { return value.as_number() };
        let named = || self.blackboard.enums.get(text).map(|&int| int as f64);
        match text.as_str() {
            "true" | "false" => Some(number_of(text == "true")),
            _ => named().or_else(|| text.trim().parse().ok()),
        }
    }

    /// Comparisons and assignments also take a text that merely starts with a number.
    fn leading_number(&self, value: &Value) -> Option<f64> {
        self.number(value).or_else(|| number::leading_real(value.downcast_ref::<String>()?))
    }

    fn unary(&mut self, operator: Unary, operand: &Expr) -> Result<Value> {
        let operand = self.evaluate(operand)?;
        let number = self
            .number(&operand)
            .ok_or_else(|| misuse(symbol_of(&Unary::SYMBOLS, operator), &[&operand]))?;
        self.discard(operand);
        Ok(Value::Real(operator.apply(number)))
    }

    fn binary(&mut self, operator: Binary, pair: &[Expr; 2]) -> Result<Value> {
        let left = self.evaluate(&pair[0])?;
        if !self.script.assigns_in_logic
            && let Some(result) = self.number(&left).and_then(|left| operator.settled_by(left))
        {
            self.discard(left);
            return Ok(Value::Real(result));
        }
        let right = self.evaluate(&pair[1])?;
        self.combine(operator, left, right)
    }

    fn combine(&mut self, operator: Binary, left: Value, right: Value) -> Result<Value> {
        let joins = matches!(
            (operator, &left, &right),
            (Binary::Concat, ..) | (Binary::Add, Value::Text(_), Value::Text(_))
        );
        let result = if joins {
            let mut text = self.spare_text();
            let joined = left.append_to(&mut text).and_then(|()| right.append_to(&mut text));
            if text.len() > limits::TEXT_BYTES {
                return Err(ErrorKind::TextTooLong.into());
            }
            joined.map(|()| Value::Text(text))
        } else {
            let numbers = self.number(&left).zip(self.number(&right));
            numbers.and_then(|(left, right)| operator.apply(left, right)).map(Value::Real)
        };
        let result = result
            .ok_or_else(|| misuse(symbol_of(&Binary::SYMBOLS, operator), &[&left, &right]))?;
        self.discard(right);
        self.discard(left);
        Ok(result)
    }

    fn chain<'e>(
        &mut self,
        first: &Expr,
        rest: impl Iterator<Item = (Comparison, &'e Expr)>,
    ) -> Result<Value> {
        let mut left = self.evaluate(first)?;
        let mut holds = true;
        for (comparison, next) in rest {
            let right = self.evaluate(next)?;
            holds = self.compare(comparison, &left, &right)?;
            let done = std::mem::replace(&mut left, right);
            self.discard(done);
            if !holds {
                break;
            }
        }
        self.discard(left);
        Ok(Value::Real(number_of(holds)))
    }

    fn compare(&self, comparison: Comparison, left: &Value, right: &Value) -> Result<bool> {
        if let (Value::Text(left), Value::Text(right)) = (left, right) {
            return Ok(comparison.of_texts(left, right));
        }
        match self.leading_number(left).zip(self.leading_number(right)) {
            Some((left, right)) => Ok(comparison.of_numbers(left, right)),
            None => Err(misuse(symbol_of(&Comparison::SYMBOLS, comparison), &[left, right])),
        }
    }

    fn choice(&mut self, parts: &[Expr; 3]) -> Result<Value> {
        let condition = self.evaluate(&parts[0])?;
        let holds = match (self.leading_number(&condition), &condition) {
            (Some(number), _) => number != 0.0,
            (None, Value::Text(text)) => !text.is_empty(),
            (None, _) => return Err(misuse("?", &[&condition])),
        };
        self.discard(condition);
        self.evaluate(&parts[if holds { 1 } else { 2 }])
    }

    fn assign(
        &mut self,
        assignment: Assignment,
        variable: Variable,
        value: &Expr,
    ) -> Result<Value> {
        let slot = self.blackboard.slot_mut(variable.entry(self.entries))?;
        match assignment {
            Assignment::Create => slot.declare(None),
            _ if !slot.declared => {
                return Err(ErrorKind::Undeclared { key: self.name(variable) }.into());
            }
            _ => {}
        }
        let mut value = self.evaluate(value)?;
        if let Assignment::Update(operator) = assignment {
            let old = self.read(variable)?;
            value = self.combine(operator, old, value)?;
        }
        match self.fit(variable, &value) {
            Ok(None) => {}
            Ok(Some(converted)) => {
                let original = std::mem::replace(&mut value, converted);
                self.discard(original);
            }
            Err(reason) => return Err(ErrorKind::Type { key: self.name(variable), reason }.into()),
        }
        self.blackboard.overwrite(variable.entry(self.entries), &value).map(|()| value)
    }

    /// What `value` becomes in the entry, whose first value fixed its kind; `None` if unchanged.
    fn fit(&self, variable: Variable, value: &Value) -> Result<Option<Value>, String> {
        let Some(slot) = self.blackboard.slot(variable.entry(self.entries)) else {
            return Ok(None);
        };
        let refusal = |old: &Value| {
            format!("it holds {}, and cannot take {}", old.describe(), value.describe())
        };
        match (&*slot.value, value, slot.fixed) {
            (Some(Value::Text(_)), Value::Text(_), _) => Ok(None),
            (_, Value::Text(_), Some(fixed)) => self.blackboard.convert(value, fixed).map(Some),
            (None, ..) => Ok(None),
            (Some(old @ Value::Object(_)), _, fixed) => match (value, fixed) {
                (_, Some(fixed)) => fixed.convert(value).map(Some),
                (Value::Object(_), None) => Ok(None),
                _ => Err(refusal(old)),
            },
            (Some(old), Value::Object(_), _) => Err(refusal(old)),
            (Some(old), Value::Text(_), None) => self
                .leading_number(value)
                .map(|real| Some(Value::Real(real)))
                .ok_or_else(|| refusal(old)),
            // `SetBlackboard` stores numbers as text, and they stay usable as numbers.
            (Some(old @ Value::Text(_)), ..) => {
                self.number(old).map(|_| None).ok_or_else(|| refusal(old))
            }
            (Some(old), _, fixed) => match (value.stored_like(old), fixed) {
                (None, Some(fixed)) if !fixed.is_text() => {
                    Err(format!("{value} is no {}", fixed.name()))
                }
                (stored, _) => Ok(stored),
            },
        }
    }

    /// Whether the result of a condition counts as true.
    pub(super) fn truth(&mut self, value: Value) -> Result<bool> {
        let truth = self.number(&value).map(|number| number != 0.0);
        let truth = truth.or_else(|| bool::parse(value.downcast_ref::<String>()?).ok());
        let truth = truth.ok_or_else(|| {
            ErrorKind::Invalid(format!("{} is neither true nor false", value.describe()))
        })?;
        self.discard(value);
        Ok(truth)
    }
}
