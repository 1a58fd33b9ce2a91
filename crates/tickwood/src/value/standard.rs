//! Standard types as port values. They carry their C++ names, which Groot2 and real models use.

use std::{collections::VecDeque, sync::Arc, time::Duration};

use super::{Object, PortValue, Query, Value, number};
use crate::{Json, Status};

/// The methods that most standard types share.
macro_rules! named_with_json {
    ($name:literal) => {
        fn type_name() -> String {
            $name.to_owned()
        }

        fn to_json(&self) -> Json {
            self.clone().into()
        }
    };
}

macro_rules! integers {
    ($($type:ty: $name:literal),*) => {$(
        impl PortValue for $type {
            named_with_json!($name);

            fn parse(text: &str) -> Result<Self, String> {
                let int = number::leading_integer(text).ok_or("expected a whole number")?;
                int.try_into().map_err(|_| format!("expected {} to {}", Self::MIN, Self::MAX))
            }

            #[inline]
            fn into_value(self) -> Value {
                i64::try_from(i128::from(self)).map_or_else(|_| Value::Object(Object::new(self)), Value::Int)
            }

            #[inline]
            fn from_value(value: &Value) -> Option<Self> {
                match value.as_integer() {
                    Some(int) => i128::from(int).try_into().ok(),
                    None => value.downcast_ref().copied(),
                }
            }
        }
    )*};
}

integers!(i8: "int8_t", u8: "uint8_t", i16: "short", u16: "unsigned short", i32: "int");
integers!(u32: "unsigned int", i64: "long", u64: "unsigned long");

macro_rules! reals {
    ($($type:ty: $name:literal),*) => {$(
        impl PortValue for $type {
            fn type_name() -> String {
                $name.to_owned()
            }

            /// JSON has no infinities, of which a laser scan is full. As texts they read back.
            fn to_json(&self) -> Json {
                if self.is_finite() { (*self).into() } else { self.to_string().into() }
            }

            fn parse(text: &str) -> Result<Self, String> {
                Ok(number::leading_real(text).ok_or("expected a number")? as Self)
            }

            #[inline]
            fn into_value(self) -> Value {
                Value::Real(self.into())
            }

            #[inline]
            fn from_value(value: &Value) -> Option<Self> {
                value.as_number().map(|real| real as Self)
            }
        }
    )*};
}

reals!(f32: "float", f64: "double");

impl PortValue for bool {
    named_with_json!("bool");

    fn parse(text: &str) -> Result<Self, String> {
        match text.trim() {
            text if text == "1" || text.eq_ignore_ascii_case("true") => Ok(true),
            text if text == "0" || text.eq_ignore_ascii_case("false") => Ok(false),
            _ => Err("expected true or false".into()),
        }
    }

    fn into_value(self) -> Value {
        Value::Bool(self)
    }

    fn from_value(value: &Value) -> Option<Self> {
        match *value {
            Value::Bool(truth) => Some(truth),
            Value::Int(int @ (0 | 1)) => Some(int == 1),
            Value::Real(real) if real >= 0.0 => Some(real != 0.0),
            _ => None,
        }
    }
}

impl PortValue for String {
    named_with_json!("std::string");

    fn parse(text: &str) -> Result<Self, String> {
        Ok(text.to_owned())
    }

    fn into_value(self) -> Value {
        Value::Text(self)
    }

    fn from_value(value: &Value) -> Option<Self> {
        let mut text = Self::new();
        value.append_to(&mut text).map(|()| text)
    }
}

impl PortValue for Status {
    fn parse(text: &str) -> Result<Self, String> {
        text.parse().map_err(|_| "expected SUCCESS, FAILURE, RUNNING or SKIPPED".into())
    }

    fn type_name() -> String {
        "BT::NodeStatus".to_owned()
    }

    fn to_json(&self) -> Json {
        self.as_str().into()
    }

    fn into_value(self) -> Value {
        Value::Int(self as i64)
    }

    fn from_value(value: &Value) -> Option<Self> {
        Self::ALL.get(usize::try_from(value.as_integer()?).ok()?).copied()
    }
}

/// Milliseconds, unless the text ends in `s`: `250`, `250ms` and `0.25s` are the same.
impl PortValue for Duration {
    fn parse(text: &str) -> Result<Self, String> {
        let text = text.trim();
        if text.contains('.') && text.parse::<f64>().is_ok() {
            return Err(format!(
                "with a decimal point it needs a unit, as older PlanSys2 means seconds and Nav2 \
                 milliseconds: write `{text}s` or `{text}ms`"
            ));
        }
        let (amount, millis) = match (text.strip_suffix("ms"), text.strip_suffix('s')) {
            (None, Some(seconds)) => (seconds, 1e3),
            (amount, _) => (amount.unwrap_or(text), 1.0),
        };
        let amount = amount.trim().parse::<f64>().ok();
        amount
            .and_then(|amount| Self::from_value(&Value::Real(amount * millis)))
            .ok_or_else(|| "expected milliseconds, or seconds ending in `s`".into())
    }

    fn type_name() -> String {
        "std::chrono::milliseconds".to_owned()
    }

    fn to_json(&self) -> Json {
        self.into_value().to_json()
    }

    fn into_value(self) -> Value {
        Value::Real(self.as_nanos() as f64 / 1e6)
    }

    fn from_value(value: &Value) -> Option<Self> {
        Self::try_from_secs_f64(value.as_number()? / 1e3).ok()
    }
}

macro_rules! lists {
    ($($(#[$doc:meta])* $list:ident: $name:literal),*) => {$(
        $(#[$doc])*
        impl<T: PortValue> PortValue for $list<T> {
            fn parse(text: &str) -> Result<Self, String> {
                match text.strip_prefix("json:") {
                    Some(json) => Self::from_json(&serde_json::from_str(json).map_err(|why| why.to_string())?),
                    None => text.split_terminator(';').map(T::parse).collect(),
                }
            }

            fn type_name() -> String {
                format!("{}<{}>", $name, T::type_name())
            }

            fn to_json(&self) -> Json {
                self.iter().map(T::to_json).collect()
            }

            fn query(&self, query: Query<'_>) -> Result<Value, String> {
                match query {
                    Query::Whole => Ok(self.clone().into_value()),
                    _ => query.of_list(self.len(), |place, rest| self[place].query(rest)),
                }
            }

            fn from_json(json: &Json) -> Result<Self, String> {
                match json {
                    Json::Array(items) => items.iter().map(T::from_json).collect(),
                    Json::String(text) => Self::parse(text),
                    single => T::from_json(single).map(|item| Self::from([item])),
                }
            }

            fn from_value(value: &Value) -> Option<Self> {
                match value {
                    Value::Text(_) => None,
                    _ => value.downcast_ref().cloned().or_else(|| Self::from_json(&value.to_json()).ok()),
                }
            }
        }
    )*};
}

lists!(
    /// Written `1;2;3` or `json:[1,2,3]`.
    Vec: "std::vector",
    /// A queue, which the `Loop` nodes use up. Written like a `Vec`.
    VecDeque: "std::deque"
);

impl<T: PortValue> PortValue for Arc<T> {
    fn parse(text: &str) -> Result<Self, String> {
        T::parse(text).map(Self::new)
    }

    fn type_name() -> String {
        format!("std::shared_ptr<{}>", T::type_name())
    }

    fn to_json(&self) -> Json {
        T::to_json(self)
    }

    fn query(&self, query: Query<'_>) -> Result<Value, String> {
        match query {
            Query::Whole => Ok(self.clone().into_value()),
            _ => T::query(self, query),
        }
    }

    fn from_json(json: &Json) -> Result<Self, String> {
        T::from_json(json).map(Self::new)
    }
}

impl PortValue for Json {
    named_with_json!("json");

    fn parse(text: &str) -> Result<Self, String> {
        serde_json::from_str(text.strip_prefix("json:").unwrap_or(text))
            .map_err(|why| why.to_string())
    }

    fn from_json(json: &Json) -> Result<Self, String> {
        Ok(json.clone())
    }

    fn query(&self, query: Query<'_>) -> Result<Value, String> {
        query.of_json(self)
    }

    fn from_value(value: &Value) -> Option<Self> {
        (!matches!(value, Value::Text(_))).then(|| value.to_json())
    }
}

impl PortValue for Value {
    fn parse(text: &str) -> Result<Self, String> {
        Ok(Self::Text(text.to_owned()))
    }

    fn type_name() -> String {
        "BT::Any".to_owned()
    }

    fn to_json(&self) -> Json {
        match self {
            Self::Real(real) => (*real).into(),
            Self::Int(int) => (*int).into(),
            Self::Bool(truth) => (*truth).into(),
            Self::Text(text) => text.as_str().into(),
            Self::Object(object) => object.0.json(),
        }
    }

    fn from_json(json: &Json) -> Result<Self, String> {
        Ok(match json {
            Json::Null => return Err("null is no value".into()),
            Json::Bool(truth) => Self::Bool(*truth),
            Json::Number(number) => match (number.as_i64(), number.as_u64()) {
                (Some(int), _) => Self::Int(int),
                (None, Some(large)) => large.into_value(),
                (None, None) => Self::Real(number.as_f64().unwrap_or(f64::NAN)),
            },
            Json::String(text) => Self::Text(text.clone()),
            nested => nested.clone().into_value(),
        })
    }

    fn query(&self, query: Query<'_>) -> Result<Value, String> {
        match self {
            Self::Object(object) => object.0.answer(query),
            scalar => query.of_scalar(scalar),
        }
    }

    fn into_value(self) -> Value {
        self
    }

    fn from_value(value: &Value) -> Option<Self> {
        Some(value.clone())
    }
}
