//! Messages as data.

use std::fmt;
use std::sync::Arc;

use serde::de::{self, Deserialize, Deserializer, MapAccess, SeqAccess};
use tickwood::Json;

use crate::Fields;

/// A message, or one of its fields.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Value {
    /// A `bool`.
    Bool(bool),
    /// Any integer type.
    Int(i128),
    /// A `float32` or `float64`.
    Float(f64),
    /// A `string`.
    Text(String),
    /// An array or sequence of `uint8`, `byte` or `char`.
    Bytes(Vec<u8>),
    /// An array or sequence of `int8`, such as an occupancy grid.
    SignedBytes(Vec<i8>),
    /// Any other array or sequence. Copies share it, as it can be a path of a million values.
    List(Arc<[Value]>),
    /// Named fields, in order.
    Message(Fields),
}

impl Value {
    /// The field at a dotted path, such as `pose.position.x`.
    pub fn get(&self, path: &str) -> Option<&Self> {
        path.split('.').try_fold(self, |value, name| match value {
            Self::Message(fields) => fields.values.get(fields.position(name)?),
            _ => None,
        })
    }

    /// Like [`get`](Self::get), to change it.
    pub fn get_mut(&mut self, path: &str) -> Option<&mut Self> {
        path.split('.').try_fold(self, |value, name| match value {
            Self::Message(fields) => fields.position(name).and_then(|at| fields.values.get_mut(at)),
            _ => None,
        })
    }

    /// Numbers that JSON lacks become the texts `inf`, `-inf` and `NaN`, which read back.
    pub fn to_json(&self) -> Json {
        match self {
            Self::Bool(truth) => (*truth).into(),
            Self::Int(int) => i64::try_from(*int).map_or_else(|_| (*int as u64).into(), Json::from),
            Self::Float(real) if real.is_finite() => (*real).into(),
            Self::Float(real) => real.to_string().into(),
            Self::Text(text) => text.as_str().into(),
            Self::Bytes(bytes) => bytes.as_slice().into(),
            Self::SignedBytes(bytes) => bytes.as_slice().into(),
            Self::List(items) => items.iter().map(Self::to_json).collect(),
            Self::Message(fields) => {
                fields.iter().map(|(name, value)| (name, value.to_json())).collect()
            }
        }
    }
}

/// As JSON.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.to_json().fmt(f)
    }
}

/// From a self-describing format, such as YAML or JSON.
impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Visitor)
    }
}

struct Visitor;

impl<'de> de::Visitor<'de> for Visitor {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a number, a text, a list or fields")
    }

    fn visit_bool<E>(self, truth: bool) -> Result<Value, E> {
        Ok(Value::Bool(truth))
    }

    fn visit_i64<E>(self, int: i64) -> Result<Value, E> {
        Ok(Value::Int(int.into()))
    }

    fn visit_u64<E>(self, int: u64) -> Result<Value, E> {
        Ok(Value::Int(int.into()))
    }

    fn visit_f64<E>(self, real: f64) -> Result<Value, E> {
        Ok(Value::Float(real))
    }

    fn visit_str<E>(self, text: &str) -> Result<Value, E> {
        Ok(Value::Text(text.to_owned()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Value, A::Error> {
        std::iter::from_fn(|| items.next_element().transpose())
            .collect::<Result<_, _>>()
            .map(Value::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Value, A::Error> {
        std::iter::from_fn(|| entries.next_entry::<String, Value>().transpose())
            .collect::<Result<_, _>>()
            .map(Value::Message)
    }
}
