//! Makes what users write, and what other nodes hand on, into values of a given type.

use std::time::Duration;

use serde_saphyr::options::NonFiniteFloatPolicy;
use tickwood::PortValue;

use crate::error::hint;
use crate::types::{Base, DURATION, Field, Shape, Type};
use crate::{Error, MessageType, Value, flat, limits};

/// What did not fit, and where.
#[derive(Debug)]
pub(crate) struct Misfit {
    path: String,
    why: String,
}

impl Misfit {
    fn within(mut self, step: impl std::fmt::Display) -> Self {
        let dot = if self.path.is_empty() || self.path.starts_with('[') { "" } else { "." };
        self.path = format!("{step}{dot}{}", self.path);
        self
    }
}

impl<T: Into<String>> From<T> for Misfit {
    fn from(why: T) -> Self {
        Self { path: String::new(), why: why.into() }
    }
}

impl std::fmt::Display for Misfit {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.path.as_str() {
            "" => self.why.fmt(f),
            path => write!(f, "`{path}`: {}", self.why),
        }
    }
}

impl MessageType {
    /// Reads a message written as YAML or JSON, such as `linear: {x: 0.5}`. Fields that are left
    /// out have their defaults.
    pub fn parse(&self, text: &str) -> Result<Value, Error> {
        self.complete(&Value::Text(text.to_owned()))
    }

    /// Checks a message, or a text as [`parse`](Self::parse) does, and adds the fields that it lacks.
    pub fn complete(&self, message: &Value) -> Result<Value, Error> {
        self.conform(message)
            .map_err(|misfit| Error::new(format!("not a `{}`: {misfit}", self.name)))
    }

    pub(crate) fn conform(&self, value: &Value) -> Result<Value, Misfit> {
        if self.name == DURATION
            && let Some(nanoseconds) = nanoseconds(value)
        {
            return self.conform(&flat::time(nanoseconds));
        }
        let given = match value {
            Value::Message(given) => given,
            Value::Text(text) => return self.conform(&self.fields_in(text)?),
            _ => return Err(format!("expected the fields of a `{}`", self.name).into()),
        };
        let mut values = vec![None; self.fields.len()];
        // BehaviorTree.CPP's JSON names the C++ type beside the fields.
        for (name, value) in given.iter().filter(|(name, _)| *name != "__type") {
            let names = self.fields.iter().map(|field| &*field.name);
            let unknown = || format!("`{}` has no field `{name}`{}", self.name, hint(name, names));
            let at = self.position(name).ok_or_else(unknown)?;
            let value = self.fields[at].ty.conform(value, &self.constants);
            values[at] = Some(value.map_err(|misfit| misfit.within(name))?);
        }
        let filled = |(field, value): (&Field, Option<Value>)| {
            value.unwrap_or_else(|| field.default_value())
        };
        Ok(self.with(self.fields.iter().zip(values).map(filled).collect()))
    }

    /// `x: 1, y: 2` with or without braces, or all fields in order as `1;2`.
    fn fields_in(&self, text: &str) -> Result<Value, Misfit> {
        let text = text.trim();
        if let Some(flow) = flow_in(text, '{') {
            return yaml(flow);
        }
        if text.is_empty() || names_fields(text) {
            return yaml(&format!("{{{text}}}"));
        }
        flat::message(self, text).ok_or_else(|| {
            let seconds = if self.name == DURATION { "seconds, " } else { "" };
            format!("expected {seconds}`field: value, …` or `{}`", flat::form(self)).into()
        })
    }
}

/// Whether a message is written by field names. In order, a colon may be part of a later text.
fn names_fields(text: &str) -> bool {
    text.split(';').next().is_some_and(|first| first.contains(':'))
}

/// A time span in seconds, as Nav2's ports give it, or with its unit.
fn nanoseconds(value: &Value) -> Option<i128> {
    let nanoseconds = match (real(value), value) {
        (Some(seconds), _) => seconds * 1e9,
        (None, Value::Text(text)) => Duration::parse(text).ok()?.as_nanos() as f64,
        _ => return None,
    };
    nanoseconds.is_finite().then(|| nanoseconds.round() as i128)
}

impl Type {
    /// `constants` are those of the message that has the field; their names stand for their values.
    pub(crate) fn conform(&self, value: &Value, constants: &[Field]) -> Result<Value, Misfit> {
        let items: Vec<_> = match (self.shape, value) {
            (Shape::Single, _) => return self.base.conform(value, constants),
            (_, Value::Bytes(bytes)) => return self.conform_bytes(bytes, false, value),
            (_, Value::SignedBytes(bytes)) => return self.conform_bytes(bytes, true, value),
            (_, Value::List(items)) => return self.conform_items(items, constants),
            (_, Value::Text(text)) => match flow_in(text.trim(), '[') {
                Some(flow) => match yaml(flow)? {
                    Value::List(items) => items.to_vec(),
                    _ => return Err("expected a list".into()),
                },
                None => match flat::listed(self).filter(|_| !names_fields(text)) {
                    Some(item) => {
                        let misfit = || format!("expected `{}` for each item", flat::form(item));
                        return self
                            .conform(&flat::list(item, text).ok_or_else(misfit)?, constants);
                    }
                    None => {
                        text.split_terminator(';').map(|item| Value::Text(item.into())).collect()
                    }
                },
            },
            _ => return Err("expected a list".into()),
        };
        self.conform_items(&items, constants)
    }

    /// `whole` holds `bytes`, and passes as it is into a field of its own type.
    fn conform_bytes<B: Copy + Into<i128>>(
        &self,
        bytes: &[B],
        are_signed: bool,
        whole: &Value,
    ) -> Result<Value, Misfit> {
        if matches!(self.base, Base::Int { bits: 8, signed } if signed == are_signed) {
            return self.shape.admit(bytes.len()).map(|()| whole.clone());
        }
        let items: Vec<_> = bytes.iter().map(|&byte| Value::Int(byte.into())).collect();
        self.conform_items(&items, &[])
    }

    fn conform_items(&self, items: &[Value], constants: &[Field]) -> Result<Value, Misfit> {
        self.shape.admit(items.len())?;
        if (Self { shape: Shape::Array(items.len()), ..self.clone() }).weight() > limits::VALUES {
            return Err(format!("over the limit of {} values", limits::VALUES).into());
        }
        let items = items.iter().enumerate().map(|(at, item)| {
            self.base
                .conform(item, constants)
                .map_err(|misfit| misfit.within(format_args!("[{at}]")))
        });
        if !self.base.is_byte() {
            return items.collect::<Result<_, _>>().map(Value::List);
        }
        let byte = |item| if let Value::Int(int) = item { int as u8 } else { 0 };
        items.map(|item| item.map(byte)).collect::<Result<_, _>>().map(|bits| self.base.bytes(bits))
    }
}

impl Shape {
    pub(crate) fn admit(self, count: usize) -> Result<(), Misfit> {
        match self {
            Self::Array(length) if count != length => {
                Err(format!("expected {length} items, not {count}").into())
            }
            Self::Sequence { bound: Some(bound) } if count > bound => {
                Err(format!("expected at most {bound} items, not {count}").into())
            }
            _ => Ok(()),
        }
    }
}

impl Base {
    fn conform(&self, value: &Value, constants: &[Field]) -> Result<Value, Misfit> {
        let is_text = |base: &Self| matches!(base, Self::Text { .. });
        let named = |text: &str| {
            let is_meant = |c: &&Field| &*c.name == text && is_text(&c.ty.base) == is_text(self);
            constants.iter().find(is_meant)?.value.as_ref()
        };
        let value =
            if let Value::Text(text) = value { named(text).unwrap_or(value) } else { value };
        match (self, value) {
            (Self::Message(message), _) => message.conform(value),
            (Self::Text { bound: Some(bound) }, Value::Text(text)) if text.len() > *bound => {
                Err(format!("expected at most {bound} bytes, not {}", text.len()).into())
            }
            (Self::Text { .. }, Value::Text(_)) | (Self::Bool, Value::Bool(_)) => Ok(value.clone()),
            (Self::Text { .. }, Value::Int(_) | Value::Float(_) | Value::Bool(_)) => {
                Err("expected a text; put it in quotes".into())
            }
            (Self::Text { .. }, _) => Err("expected a text".into()),
            (Self::Bool, Value::Text(text)) => Ok(Value::Bool(bool::parse(text)?)),
            (Self::Bool, _) => match integer(value) {
                Some(int @ (0 | 1)) => Ok(Value::Bool(int == 1)),
                _ => Err("expected true or false".into()),
            },
            (&Self::Int { bits, signed }, _) => {
                let least = if signed { -(1 << (bits - 1)) } else { 0 };
                let most = least + (1 << bits) - 1;
                let int = integer(value).filter(|int| (least..=most).contains(int));
                int.map(Value::Int).ok_or_else(|| {
                    let word = if let Value::Text(text) = value { text } else { "" };
                    let hint = hint(word, constants.iter().map(|constant| &*constant.name));
                    format!("expected a whole number from {least} to {most}{hint}").into()
                })
            }
            (Self::Float32 | Self::Float64, _) => match real(value).ok_or("expected a number")? {
                real if matches!(self, Self::Float32)
                    && real.is_finite()
                    && (real as f32).is_infinite() =>
                {
                    Err("the number is too large for a float32".into())
                }
                real => Ok(Value::Float(real)),
            },
        }
    }
}

fn real(value: &Value) -> Option<f64> {
    match value {
        Value::Float(real) => Some(*real),
        Value::Int(int) => Some(*int as f64),
        Value::Text(text) => text.trim().parse().ok(),
        _ => None,
    }
}

fn integer(value: &Value) -> Option<i128> {
    let exact = match value {
        Value::Int(int) => Some(*int),
        Value::Bool(truth) => Some((*truth).into()),
        Value::Text(text) => match text.trim().split_at_checked(2) {
            Some(("0x" | "0X", digits)) => i128::from_str_radix(digits, 16).ok(),
            Some(("0o" | "0O", digits)) => i128::from_str_radix(digits, 8).ok(),
            Some(("0b" | "0B", digits)) => i128::from_str_radix(digits, 2).ok(),
            _ => text.trim().parse().ok(),
        },
        _ => None,
    };
    // Scripts compute with real numbers.
    exact.or_else(|| real(value).filter(|real| real.fract() == 0.0).map(|real| real as i128))
}

/// The text, if it is YAML or JSON that starts with `opener`. In a port, `{` needs `json:` first.
fn flow_in(text: &str, opener: char) -> Option<&str> {
    Some(text.strip_prefix("json:").unwrap_or(text).trim_start())
        .filter(|flow| flow.starts_with(opener))
}

pub(crate) fn yaml_options() -> serde_saphyr::Options {
    serde_saphyr::options! {
        strict_booleans: true,
        non_finite_float_policy: NonFiniteFloatPolicy::PassThrough,
        with_snippet: false,
    }
}

pub(crate) fn yaml(text: &str) -> Result<Value, Misfit> {
    serde_saphyr::from_str_with_options(text, yaml_options())
        .map_err(|error| error.to_string().into())
}
