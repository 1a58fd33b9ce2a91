//! Message layouts.

use std::fmt;
use std::sync::{Arc, OnceLock};

use crate::Value;
use crate::fields::{Fields, Names};

pub(crate) const DURATION: &str = "builtin_interfaces/msg/Duration";
pub(crate) const TIME: &str = "builtin_interfaces/msg/Time";

/// The layout of a message, or of one section of a service or an action.
#[derive(Debug)]
pub struct MessageType {
    pub(crate) name: String,
    pub(crate) fields: Vec<Field>,
    /// Those of the fields, once a value has needed them.
    pub(crate) names: OnceLock<Names>,
    pub(crate) constants: Vec<Field>,
    /// How many values the default message has.
    pub(crate) weight: usize,
    /// One more than that of its deepest field.
    pub(crate) depth: usize,
}

#[derive(Debug)]
pub(crate) struct Field {
    pub(crate) name: Arc<str>,
    pub(crate) ty: Type,
    /// Whether it is written `byte`, which differs from `uint8` only in a type's hash.
    pub(crate) is_octet: bool,
    /// A field's default, or a constant's value.
    pub(crate) value: Option<Value>,
    pub(crate) comment: String,
}

#[derive(Clone, Debug)]
pub(crate) struct Type {
    pub(crate) base: Base,
    pub(crate) shape: Shape,
}

#[derive(Clone, Debug)]
pub(crate) enum Base {
    Bool,
    Int { bits: u8, signed: bool },
    Float32,
    Float64,
    Text { bound: Option<usize> },
    Message(Arc<MessageType>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Shape {
    Single,
    Array(usize),
    Sequence { bound: Option<usize> },
}

impl MessageType {
    /// Such as `geometry_msgs/msg/Twist`, or `std_srvs/srv/SetBool_Request`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The message in which every field has its default.
    pub fn default_value(&self) -> Value {
        self.with(self.fields.iter().map(Field::default_value).collect())
    }

    /// The message whose fields have these values, in order.
    pub(crate) fn with(&self, values: Vec<Value>) -> Value {
        let names = || Arc::new(self.fields.iter().map(|field| field.name.clone()).collect());
        Value::Message(Fields::new(self.names.get_or_init(names), values))
    }

    pub(crate) fn position(&self, field: &str) -> Option<usize> {
        self.fields.iter().position(|known| &*known.name == field)
    }

    fn list(&self, indent: usize, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (fields, separator) in [(&self.constants, "="), (&self.fields, " ")] {
            for Field { name, ty, value, .. } in fields {
                let value = value.as_ref().map(|value| format!("{separator}{value}"));
                writeln!(f, "{:indent$}{ty} {name}{}", "", value.unwrap_or_default())?;
                if let Base::Message(nested) = &ty.base {
                    nested.list(indent + 2, f)?;
                }
            }
        }
        Ok(())
    }
}

/// Lists the constants and fields, with those of nested messages indented.
impl fmt::Display for MessageType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.list(0, f)
    }
}

impl Field {
    pub(crate) fn default_value(&self) -> Value {
        let length = match (&self.value, self.ty.shape) {
            (Some(value), _) => return value.clone(),
            (None, Shape::Single) => return self.ty.base.zero(),
            (None, Shape::Array(length)) => length,
            (None, Shape::Sequence { .. }) => 0,
        };
        match self.ty.base.is_byte() {
            true => self.ty.base.bytes(vec![0; length]),
            false => Value::List((0..length).map(|_| self.ty.base.zero()).collect()),
        }
    }
}

impl Type {
    pub(crate) fn single(base: Base) -> Self {
        Self { base, shape: Shape::Single }
    }

    /// The nested message, if the type is exactly one.
    pub(crate) fn as_message(&self) -> Option<&Arc<MessageType>> {
        match (&self.base, self.shape) {
            (Base::Message(message), Shape::Single) => Some(message),
            _ => None,
        }
    }

    /// A value that converts to as many other types as any. A sequence has one item.
    pub(crate) fn example(&self) -> Value {
        let item = || match &self.base {
            Base::Text { .. } => Value::Text("0".into()),
            other => other.zero(),
        };
        let length = match self.shape {
            Shape::Single => return item(),
            Shape::Array(length) => length,
            Shape::Sequence { .. } => 1,
        };
        match self.base.is_byte() {
            true => self.base.bytes(vec![0; length]),
            false => Value::List((0..length).map(|_| item()).collect()),
        }
    }

    /// How many values it has by default; for a sequence, with one item.
    pub(crate) fn weight(&self) -> usize {
        let item = if let Base::Message(message) = &self.base { message.weight } else { 1 };
        match self.shape {
            Shape::Array(length) if self.base.is_byte() => 1 + length / size_of::<Value>(),
            Shape::Array(length) => item.saturating_mul(length),
            _ => item,
        }
    }
}

impl Base {
    /// The built-in type of this name.
    pub(crate) fn primitive(name: &str) -> Option<Self> {
        Some(match name {
            "bool" => Self::Bool,
            "byte" | "char" => Self::Int { bits: 8, signed: false },
            "float32" => Self::Float32,
            "float64" => Self::Float64,
            "string" => Self::Text { bound: None },
            _ => {
                let signed = !name.starts_with('u');
                let bits = name.strip_prefix(if signed { "int" } else { "uint" })?.parse().ok();
                Self::Int { bits: bits.filter(|bits| [8, 16, 32, 64].contains(bits))?, signed }
            }
        })
    }

    pub(crate) fn is_byte(&self) -> bool {
        matches!(self, Self::Int { bits: 8, .. })
    }

    /// An array of this byte type, from its bits.
    pub(crate) fn bytes(&self, bits: Vec<u8>) -> Value {
        match self {
            Self::Int { signed: true, .. } => {
                Value::SignedBytes(bits.into_iter().map(u8::cast_signed).collect())
            }
            _ => Value::Bytes(bits),
        }
    }

    fn zero(&self) -> Value {
        match self {
            Self::Bool => Value::Bool(false),
            Self::Int { .. } => Value::Int(0),
            Self::Float32 | Self::Float64 => Value::Float(0.0),
            Self::Text { .. } => Value::Text(String::new()),
            Self::Message(message) => message.default_value(),
        }
    }
}

impl fmt::Display for Base {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool => f.write_str("bool"),
            Self::Int { bits, signed } => write!(f, "{}int{bits}", if *signed { "" } else { "u" }),
            Self::Float32 => f.write_str("float32"),
            Self::Float64 => f.write_str("float64"),
            Self::Text { bound: None } => f.write_str("string"),
            Self::Text { bound: Some(bound) } => write!(f, "string<={bound}"),
            Self::Message(message) => f.write_str(&message.name),
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let base = &self.base;
        match self.shape {
            Shape::Single => base.fmt(f),
            Shape::Array(length) => write!(f, "{base}[{length}]"),
            Shape::Sequence { bound: None } => write!(f, "{base}[]"),
            Shape::Sequence { bound: Some(bound) } => write!(f, "{base}[<={bound}]"),
        }
    }
}
