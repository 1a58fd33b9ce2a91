//! The types that ports carry.

use std::{any::TypeId, fmt};

use super::{Object, Value};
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

/// A [`PortValue`] type, known at run time.
#[derive(Clone, Copy)]
pub(crate) struct Type(&'static Operations);

struct Operations {
    id: TypeId,
    name: fn() -> String,
    convert: fn(&Value) -> Result<Value, String>,
    from_json: fn(&Json) -> Result<Value, String>,
}

impl Type {
    #[inline]
    pub(crate) fn of<T: PortValue>() -> Self {
        Self(
            const {
                &Operations {
                    id: TypeId::of::<T>(),
                    name: T::type_name,
                    convert: |value| value.to().map(T::into_value),
                    from_json: |json| T::from_json(json).map(T::into_value),
                }
            },
        )
    }

    /// `None` for [`Value`], which fixes no type.
    #[inline]
    pub(crate) fn fixed<T: PortValue>() -> Option<Self> {
        (TypeId::of::<T>() != TypeId::of::<Value>()).then(Self::of::<T>)
    }

    /// The type that a `TreeNodesModel` means by `name`, for those that need no registration.
    pub(crate) fn named(name: &str) -> Option<Self> {
        Some(match name.trim().trim_start_matches("std::") {
            "bool" => Self::of::<bool>(),
            "short" | "int16_t" => Self::of::<i16>(),
            "unsigned short" | "uint16_t" => Self::of::<u16>(),
            "int" | "int32_t" => Self::of::<i32>(),
            "unsigned" | "unsigned int" | "uint32_t" => Self::of::<u32>(),
            "long" | "int64_t" => Self::of::<i64>(),
            "unsigned long" | "uint64_t" | "size_t" => Self::of::<u64>(),
            "float" => Self::of::<f32>(),
            "double" => Self::of::<f64>(),
            "string" => Self::of::<String>(),
            _ => return None,
        })
    }

    pub(crate) fn is_text(self) -> bool {
        self.0.id == TypeId::of::<String>()
    }

    pub(crate) fn is_number(self) -> bool {
        let signed = [Self::of::<i8>(), Self::of::<i16>(), Self::of::<i32>(), Self::of::<i64>()];
        let unsigned = [Self::of::<u8>(), Self::of::<u16>(), Self::of::<u32>(), Self::of::<u64>()];
        signed.contains(&self)
            || unsigned.contains(&self)
            || [Self::of::<f32>(), Self::of::<f64>()].contains(&self)
    }

    pub(crate) fn name(self) -> String {
        (self.0.name)()
    }

    pub(crate) fn convert(self, value: &Value) -> Result<Value, String> {
        (self.0.convert)(value)
    }

    pub(crate) fn read_json(self, json: &Json) -> Result<Value, String> {
        (self.0.from_json)(json)
    }
}

impl PartialEq for Type {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.0.id == other.0.id
    }
}

impl fmt::Debug for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name())
    }
}
