//! The values that a ROS 2 parameter can hold.

use std::fmt;

/// A parameter's value.
#[derive(Clone, Debug, PartialEq)]
pub enum ParameterValue {
    /// `true` or `false`.
    Bool(bool),
    /// A whole number.
    Integer(i64),
    /// A real number.
    Double(f64),
    /// Text.
    String(String),
    /// Raw bytes.
    ByteArray(Vec<u8>),
    /// A list of booleans.
    BoolArray(Vec<bool>),
    /// A list of whole numbers.
    IntegerArray(Vec<i64>),
    /// A list of real numbers.
    DoubleArray(Vec<f64>),
    /// A list of texts.
    StringArray(Vec<String>),
}

impl ParameterValue {
    /// The value, if it is a boolean.
    pub fn as_bool(&self) -> Option<bool> {
        if let Self::Bool(value) = self { Some(*value) } else { None }
    }

    /// The value, if it is a whole number.
    pub fn as_i64(&self) -> Option<i64> {
        if let Self::Integer(value) = self { Some(*value) } else { None }
    }

    /// The value, if it is a whole or real number.
    pub fn as_f64(&self) -> Option<f64> {
        match self {
            Self::Integer(value) => Some(*value as f64),
            Self::Double(value) => Some(*value),
            _ => None,
        }
    }

    /// The value, if it is text.
    pub fn as_str(&self) -> Option<&str> {
        if let Self::String(value) = self { Some(value) } else { None }
    }

    /// The value, if it is a list of texts.
    pub fn as_strings(&self) -> Option<&[String]> {
        if let Self::StringArray(values) = self { Some(values) } else { None }
    }

    /// The type as ROS 2 names it, such as `double` or `string array`.
    pub fn type_name(&self) -> &'static str {
        match self {
            Self::Bool(_) => "bool",
            Self::Integer(_) => "integer",
            Self::Double(_) => "double",
            Self::String(_) => "string",
            Self::ByteArray(_) => "byte array",
            Self::BoolArray(_) => "bool array",
            Self::IntegerArray(_) => "integer array",
            Self::DoubleArray(_) => "double array",
            Self::StringArray(_) => "string array",
        }
    }

    /// Gives the value the type of `model`, where nothing is lost: `1` serves as a double.
    pub fn typed_like(self, model: &Self) -> Result<Self, String> {
        match (self, model) {
            (value, _) if value.type_name() == model.type_name() => Ok(value),
            (Self::Integer(value), Self::Double(_)) => Ok(Self::Double(value as f64)),
            (Self::IntegerArray(values), Self::DoubleArray(_)) => {
                Ok(Self::DoubleArray(values.into_iter().map(|value| value as f64).collect()))
            }
            (value, _) => {
                Err(format!("its type is {}, not {}", model.type_name(), value.type_name()))
            }
        }
    }
}

/// Scalars as they are typed; lists joined by `;`, as a port reads them.
impl fmt::Display for ParameterValue {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fn join(f: &mut fmt::Formatter, items: &[impl ToString]) -> fmt::Result {
            f.write_str(&items.iter().map(ToString::to_string).collect::<Vec<_>>().join(";"))
        }
        match self {
            Self::Bool(value) => value.fmt(f),
            Self::Integer(value) => value.fmt(f),
            Self::Double(value) => write!(f, "{value:?}"),
            Self::String(value) => value.fmt(f),
            Self::ByteArray(values) => join(f, values),
            Self::BoolArray(values) => join(f, values),
            Self::IntegerArray(values) => join(f, values),
            Self::DoubleArray(values) => join(f, values),
            Self::StringArray(values) => join(f, values),
        }
    }
}

macro_rules! value_from {
    ($($source:ty => $variant:ident),*) => {$(
        impl From<$source> for ParameterValue {
            fn from(value: $source) -> Self {
                Self::$variant(value.into())
            }
        }
    )*};
}

value_from!(
    bool => Bool, i64 => Integer, f64 => Double, String => String, &str => String,
    Vec<u8> => ByteArray, Vec<bool> => BoolArray, Vec<i64> => IntegerArray,
    Vec<f64> => DoubleArray, Vec<String> => StringArray
);
