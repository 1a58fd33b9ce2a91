//! Serde values as XCDR1, the encoding of ROS 2 messages.
//!
//! Structs, tuples and arrays are their fields in order; `Vec` and `String` carry a length; a
//! struct without fields, or `()`, is one zero byte. ROS 2 has no options, enums or maps.
//!
//! The `cdr-encoding` crate (0.11) follows OMG's rules instead of ROS's: an empty struct takes no
//! byte there, so `Empty` and `Trigger` requests would be wrong. It also fixes the byte order at
//! compile time, and can neither keep a part of a message encoded ([`Body`]) nor append one, as
//! goals of types that are known only at run time need.

mod reader;
mod writer;

use std::borrow::Cow;

use serde::Serialize;
use serde::de::DeserializeOwned;

pub use self::reader::Reader;
pub use self::writer::Writer;

/// Why a value could not be encoded or decoded.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The message ends in the middle of a field.
    #[error("the message ends early, after {0} bytes")]
    Truncated(usize),
    /// A string or sequence claims more than the message holds.
    #[error("a length of {length} exceeds the {left} bytes that are left")]
    Length {
        /// The claim.
        length: usize,
        /// The bytes after it.
        left: usize,
    },
    /// A string is not UTF-8.
    #[error("a string is not UTF-8")]
    NotUtf8,
    /// The Rust type uses something that ROS 2 lacks.
    #[error("ROS 2 messages cannot hold {0}")]
    Unsupported(&'static str),
    /// The type's own complaint.
    #[error("{0}")]
    Invalid(String),
}

impl serde::ser::Error for Error {
    fn custom<T: std::fmt::Display>(message: T) -> Self {
        Self::Invalid(message.to_string())
    }
}

impl serde::de::Error for Error {
    fn custom<T: std::fmt::Display>(message: T) -> Self {
        Self::Invalid(message.to_string())
    }
}

/// What can be sent: any `Serialize` type, and [`Body`].
pub trait Encode {
    /// Appends the value.
    fn encode(&self, writer: &mut Writer) -> Result<(), Error>;

    /// The value as a whole message. One that is encoded already is not copied.
    fn to_body(&self) -> Result<Cow<'_, Body>, Error> {
        Body::of(self).map(Cow::Owned)
    }
}

/// What can be received: any `DeserializeOwned` type, and [`Body`].
pub trait Decode: Sized {
    /// Reads the value. Bytes after it are ignored, as senders may pad.
    fn decode(reader: Reader<'_>) -> Result<Self, Error>;
}

impl<T: Serialize + ?Sized> Encode for T {
    fn encode(&self, writer: &mut Writer) -> Result<(), Error> {
        self.serialize(writer)
    }
}

impl<T: DeserializeOwned> Decode for T {
    fn decode(mut reader: Reader<'_>) -> Result<Self, Error> {
        T::deserialize(&mut reader)
    }
}

/// Encodes a value, little-endian and without an encapsulation header.
pub fn to_bytes(value: &(impl Encode + ?Sized)) -> Result<Vec<u8>, Error> {
    after(&[], value)
}

/// Decodes what [`to_bytes`] gives.
pub fn from_bytes<T: Decode>(bytes: &[u8]) -> Result<T, Error> {
    T::decode(Reader::new(bytes, false))
}

/// Encodes a value behind a prefix, which counts for alignment.
pub(crate) fn after(prefix: &[u8], value: &(impl Encode + ?Sized)) -> Result<Vec<u8>, Error> {
    let mut writer = Writer { bytes: prefix.to_vec() };
    value.encode(&mut writer)?;
    Ok(writer.bytes)
}

/// A message that is still encoded.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Body {
    bytes: Vec<u8>,
    start: usize,
    big_endian: bool,
}

impl Body {
    /// Encodes a value.
    pub fn of(value: &(impl Encode + ?Sized)) -> Result<Self, Error> {
        Ok(Self { bytes: to_bytes(value)?, start: 0, big_endian: false })
    }

    /// A serde deserializer of the message.
    pub fn reader(&self) -> Reader<'_> {
        Reader { bytes: &self.bytes, position: self.start, big_endian: self.big_endian }
    }
}

impl From<Reader<'_>> for Body {
    fn from(reader: Reader<'_>) -> Self {
        Self { bytes: reader.bytes.to_vec(), start: reader.position, big_endian: reader.big_endian }
    }
}

impl Encode for Body {
    fn encode(&self, writer: &mut Writer) -> Result<(), Error> {
        if self.big_endian || self.start % 8 != writer.bytes.len() % 8 {
            return Err(Error::Unsupported("bytes of another alignment or byte order"));
        }
        writer.bytes.extend_from_slice(&self.bytes[self.start..]);
        Ok(())
    }

    fn to_body(&self) -> Result<Cow<'_, Body>, Error> {
        match (self.start, self.big_endian) {
            (0, false) => Ok(Cow::Borrowed(self)),
            _ => Self::of(self).map(Cow::Owned),
        }
    }
}

impl Decode for Body {
    fn decode(reader: Reader<'_>) -> Result<Self, Error> {
        Ok(reader.into())
    }
}
