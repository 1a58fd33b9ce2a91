//! The types that ports carry.

use std::fmt;

use super::{Object, Query, Value};
use crate::Json;

/// A type that ports and blackboard entries can carry. Only [`PortValue::parse`] is required.
///
/// ```
/// #[derive(Clone, Debug)]
/// struct Cell(u8, u8);
///
/// impl tickwood::PortValue for Cell {
///     fn parse(text: &str) -> Result<Self, String> {
///         match Vec::<u8>::parse(text)?[..] {
///             [row, column] => Ok(Cell(row, column)),
///             _ => Err("expected `row;column`".into()),
///         }
///     }
/// }
/// ```
///
/// An input port keeps its own copy of what it last read. Wrap a large value in an `Arc`.
pub trait PortValue: Clone + fmt::Debug + Send + Sync + 'static {
    /// Reads the form used in XML attributes and in text entries.
    ///
    /// # Errors
    /// Says what was expected. The caller adds the text, the type and the place.
    fn parse(text: &str) -> Result<Self, String>;

    /// The name shown in a `TreeNodesModel` and in messages.
    fn type_name() -> String {
        let full = std::any::type_name::<Self>();
        let path = full.split('<').next().unwrap_or(full);
        full[path.rfind("::").map_or(0, |at| at + 2)..].to_owned()
    }

    /// The form shown by monitors and written by exports: by default, the `Debug` text. Override
    /// it together with [`PortValue::from_json`] so that an export can be imported again.
    fn to_json(&self) -> Json {
        Json::String(format!("{self:?}"))
    }

    /// Reads what [`PortValue::to_json`] wrote. By default a JSON text is parsed.
    ///
    /// # Errors
    /// Says what was expected.
    fn from_json(json: &Json) -> Result<Self, String> {
        match json {
            Json::Array(_) | Json::Object(_) => {
                Err(format!("cannot read {json} as {}", Self::type_name()))
            }
            scalar => Value::from_json(scalar)?.to(),
        }
    }

    /// Gives scripts and `ForEach` a field, an item or a length: by default, that of
    /// [`PortValue::to_json`]. A large value should find the same without building its JSON.
    ///
    /// # Errors
    /// Says which part is missing.
    fn query(&self, query: Query<'_>) -> Result<Value, String> {
        match query {
            Query::Whole => Ok(self.clone().into_value()),
            _ => query.of_json(&self.to_json()),
        }
    }

    /// How the blackboard stores it. An enum that scripts compare can choose [`Value::Int`].
    fn into_value(self) -> Value {
        Value::Object(Object::new(self))
    }

    /// The reverse of [`PortValue::into_value`], and any lossless conversion. A text that it
    /// declines is parsed.
    fn from_value(value: &Value) -> Option<Self> {
        value.downcast_ref().cloned()
    }
}
