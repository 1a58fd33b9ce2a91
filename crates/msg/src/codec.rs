//! Values as CDR.

use serde::ser::{Error as _, Serialize, SerializeTuple, Serializer};
use tickwood_transport::cdr::{self, Body, Reader};

use crate::types::{Base, Shape, Type};
use crate::{MessageType, Value, limits};

impl MessageType {
    /// Encodes a message, little-endian and without an encapsulation header. Fields that it lacks
    /// have their defaults.
    pub fn encode(&self, message: &Value) -> Result<Vec<u8>, cdr::Error> {
        cdr::to_bytes(&Whole(self, &self.conform(message).map_err(cdr::Error::custom)?))
    }

    /// A [complete](Self::complete) message, for a serde serializer of CDR.
    pub fn serializable<'a>(&'a self, message: &'a Value) -> impl Serialize + 'a {
        Whole(self, message)
    }

    /// Encodes a message that is known to conform.
    pub(crate) fn body_of(&self, message: &Value) -> Result<Body, cdr::Error> {
        Body::of(&Whole(self, message))
    }

    /// Decodes a message. Every length is checked against the bytes at hand and the type's bounds.
    pub fn decode(&self, reader: Reader<'_>) -> Result<Value, cdr::Error> {
        Decoder { reader, allowance: limits::VALUES }.message(self)
    }
}

struct Whole<'a>(&'a MessageType, &'a Value);
struct Part<'a>(&'a Type, &'a Value);
struct Item<'a>(&'a Base, &'a Value);

const MISFIT: &str = "the value is not of its type";

fn in_a_row<S: Serializer>(
    serializer: S,
    mut items: impl ExactSizeIterator<Item: Serialize>,
) -> Result<S::Ok, S::Error> {
    let mut row = serializer.serialize_tuple(items.len())?;
    items.try_for_each(|item| row.serialize_element(&item))?;
    row.end()
}

impl Serialize for Whole<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.1 {
            Value::Message(fields) if fields.values.is_empty() => serializer.serialize_unit(),
            Value::Message(fields) => {
                let parts = self.0.fields.iter().zip(&fields.values);
                in_a_row(serializer, parts.map(|(field, value)| Part(&field.ty, value)))
            }
            _ => Err(S::Error::custom(MISFIT)),
        }
    }
}

impl Serialize for Part<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let item = |value| Item(&self.0.base, value);
        match (self.0.shape, self.1) {
            (Shape::Single, value) => item(value).serialize(serializer),
            (Shape::Array(_), Value::Bytes(bytes)) => in_a_row(serializer, bytes.iter()),
            (Shape::Array(_), Value::SignedBytes(bytes)) => in_a_row(serializer, bytes.iter()),
            (Shape::Array(_), Value::List(items)) => in_a_row(serializer, items.iter().map(item)),
            (Shape::Sequence { .. }, Value::Bytes(bytes)) => serializer.serialize_bytes(bytes),
            (Shape::Sequence { .. }, Value::SignedBytes(bytes)) => serializer.collect_seq(bytes),
            (Shape::Sequence { .. }, Value::List(items)) => {
                serializer.collect_seq(items.iter().map(item))
            }
            _ => Err(S::Error::custom(MISFIT)),
        }
    }
}

impl Serialize for Item<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        // An integer in range has the same low bits, signed or not.
        match (self.0, self.1) {
            (Base::Bool, Value::Bool(truth)) => serializer.serialize_bool(*truth),
            (Base::Int { bits: 8, .. }, Value::Int(int)) => serializer.serialize_u8(*int as u8),
            (Base::Int { bits: 16, .. }, Value::Int(int)) => serializer.serialize_u16(*int as u16),
            (Base::Int { bits: 32, .. }, Value::Int(int)) => serializer.serialize_u32(*int as u32),
            (Base::Int { .. }, Value::Int(int)) => serializer.serialize_u64(*int as u64),
            (Base::Float32, Value::Float(real)) => serializer.serialize_f32(*real as f32),
            (Base::Float64, Value::Float(real)) => serializer.serialize_f64(*real),
            (Base::Text { .. }, Value::Text(text)) => serializer.serialize_str(text),
            (Base::Message(message), value) => Whole(message, value).serialize(serializer),
            _ => Err(S::Error::custom(MISFIT)),
        }
    }
}

struct Decoder<'a> {
    reader: Reader<'a>,
    /// A value takes more memory than bytes on the wire, so their number is limited too.
    allowance: usize,
}

impl Decoder<'_> {
    fn message(&mut self, message: &MessageType) -> Result<Value, cdr::Error> {
        if message.fields.is_empty() {
            self.reader.read::<()>()?;
        }
        let mut values = Vec::with_capacity(message.fields.len());
        for field in &message.fields {
            values.push(self.part(&field.ty)?);
        }
        Ok(message.with(values))
    }

    fn part(&mut self, ty: &Type) -> Result<Value, cdr::Error> {
        let count = match ty.shape {
            Shape::Single => return self.item(&ty.base),
            Shape::Array(length) => length,
            Shape::Sequence { .. } => self.reader.read_length()?,
        };
        ty.shape.admit(count).map_err(cdr::Error::custom)?;
        if ty.base.is_byte() {
            self.spend(1 + count / size_of::<Value>())?;
            return Ok(ty.base.bytes(self.reader.read_bytes(count)?.to_vec()));
        }
        self.spend(1)?;
        (0..count).map(|_| self.item(&ty.base)).collect::<Result<_, _>>().map(Value::List)
    }

    fn item(&mut self, base: &Base) -> Result<Value, cdr::Error> {
        self.spend(1)?;
        let reader = &mut self.reader;
        Ok(match *base {
            Base::Bool => Value::Bool(reader.read()?),
            Base::Int { bits, signed } => Value::Int(match (bits, signed) {
                (8, true) => reader.read::<i8>()?.into(),
                (8, false) => reader.read::<u8>()?.into(),
                (16, true) => reader.read::<i16>()?.into(),
                (16, false) => reader.read::<u16>()?.into(),
                (32, true) => reader.read::<i32>()?.into(),
                (32, false) => reader.read::<u32>()?.into(),
                (_, true) => reader.read::<i64>()?.into(),
                (_, false) => reader.read::<u64>()?.into(),
            }),
            Base::Float32 => Value::Float(reader.read::<f32>()?.into()),
            Base::Float64 => Value::Float(reader.read()?),
            Base::Text { bound } => match reader.read::<&str>()? {
                text if bound.is_some_and(|bound| text.len() > bound) => {
                    return Err(cdr::Error::custom(format_args!(
                        "{} bytes do not fit a {base}",
                        text.len()
                    )));
                }
                text => Value::Text(text.to_owned()),
            },
            Base::Message(ref message) => self.message(message)?,
        })
    }

    fn spend(&mut self, values: usize) -> Result<(), cdr::Error> {
        let too_many = || cdr::Error::custom(format_args!("it has over {} values", limits::VALUES));
        self.allowance = self.allowance.checked_sub(values).ok_or_else(too_many)?;
        Ok(())
    }
}
