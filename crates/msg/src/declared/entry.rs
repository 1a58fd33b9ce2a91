//! Fields as blackboard values.

use std::sync::Arc;

use serde::Deserialize;
use tickwood::{Json, PortValue, Query};

use crate::types::{Base, Type};
use crate::{Value, conform};

/// A message or a list on the blackboard. Ports share it instead of copying it. One that was
/// received has its type, and need not be checked again.
#[derive(Clone, Debug)]
pub(super) struct Shared(Arc<Value>, Option<Type>);

impl PortValue for Shared {
    fn parse(text: &str) -> Result<Self, String> {
        let flow = text.strip_prefix("json:").unwrap_or(text);
        conform::yaml(flow)
            .map(|value| Self(value.into(), None))
            .map_err(|misfit| misfit.to_string())
    }

    fn type_name() -> String {
        "ROS message".to_owned()
    }

    fn to_json(&self) -> Json {
        self.0.to_json()
    }

    fn from_json(json: &Json) -> Result<Self, String> {
        Value::deserialize(json)
            .map(|value| Self(value.into(), None))
            .map_err(|error| error.to_string())
    }

    fn query(&self, query: Query<'_>) -> Result<tickwood::Value, String> {
        match query {
            Query::Whole => Ok(self.clone().into_value()),
            _ => part(&self.0, query),
        }
    }
}

fn part(value: &Value, query: Query<'_>) -> Result<tickwood::Value, String> {
    match (value, query) {
        (_, Query::Whole) => Ok(stored_as(value, None)),
        (Value::Message(fields), _) => query.of_fields(fields.iter(), part),
        (Value::List(items), _) => query.of_list(items.len(), |at, rest| part(&items[at], rest)),
        (Value::Bytes(bytes), _) => bytes.query(query),
        (Value::SignedBytes(bytes), _) => bytes.query(query),
        _ => stored_as(value, None).query(query),
    }
}

impl Value {
    /// The message or the list that a declared leaf has written to `entry`, without a copy.
    pub fn in_entry(entry: &tickwood::Value) -> Option<Arc<Self>> {
        entry.downcast_ref().map(|Shared(value, _)| Arc::clone(value))
    }

    /// A message or a list as a blackboard value, which a declared leaf checks when it reads it.
    pub fn to_entry(&self) -> tickwood::Value {
        Shared(self.clone().into(), None).into_value()
    }
}

/// Numbers, texts and truth values become the engine's own, so that scripts can use them.
pub(super) fn stored(value: &Value, ty: &Type) -> tickwood::Value {
    stored_as(value, Some(ty))
}

fn stored_as(value: &Value, ty: Option<&Type>) -> tickwood::Value {
    match value {
        Value::Bool(truth) => truth.into_value(),
        Value::Int(int) => {
            i64::try_from(*int).map_or_else(|_| (*int as u64).into_value(), i64::into_value)
        }
        Value::Float(real) => real.into_value(),
        Value::Text(text) => text.clone().into_value(),
        _ => Shared(value.clone().into(), ty.cloned()).into_value(),
    }
}

/// The entry's value, if it is known to be of the type `ty`.
pub(super) fn received_as(entry: &tickwood::Value, ty: &Type) -> Option<Value> {
    let Shared(value, known) = entry.downcast_ref()?;
    let known = known.as_ref().filter(|known| known.shape == ty.shape)?;
    matches!((&known.base, &ty.base), (Base::Message(a), Base::Message(b)) if Arc::ptr_eq(a, b))
        .then(|| Value::clone(value))
}

/// Any entry, of any node's type, as data that has yet to be checked.
pub(super) fn loaded(entry: &tickwood::Value) -> Result<Arc<Value>, String> {
    match (entry, entry.downcast_ref::<Shared>()) {
        (_, Some(shared)) => Ok(shared.0.clone()),
        (tickwood::Value::Real(real), _) => Ok(Value::Float(*real).into()),
        _ => Shared::from_json(&entry.to_json()).map(|shared| shared.0),
    }
}
