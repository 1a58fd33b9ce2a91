//! Lets `rustdds` move CDR bytes without knowing their type.

use std::convert::Infallible;

use rustdds::RepresentationIdentifier as Encoding;
use rustdds::bytes::Bytes;
use rustdds::no_key::{self, Decode, DefaultDecoder, DeserializerAdapter, SerializerAdapter};

use crate::MAX_MESSAGE_BYTES;

pub(super) type RawWriter = no_key::DataWriter<Bytes, Raw>;
pub(super) type RawReader = no_key::SimpleDataReader<Body, Raw>;

/// A received CDR body, without its encapsulation header.
pub(crate) struct Body {
    pub(crate) bytes: Vec<u8>,
    pub(crate) big_endian: bool,
}

#[derive(Debug, thiserror::Error)]
#[error("its {0} bytes are over the limit of {MAX_MESSAGE_BYTES}")]
pub(super) struct Oversized(usize);

#[derive(Clone)]
pub(super) struct Raw;

impl SerializerAdapter<Bytes> for Raw {
    type Error = Infallible;

    fn output_encoding() -> Encoding {
        Encoding::CDR_LE
    }

    fn to_bytes(value: &Bytes) -> Result<Bytes, Infallible> {
        Ok(value.clone())
    }
}

impl DeserializerAdapter<Body> for Raw {
    type Error = Oversized;
    type Decoded = Body;

    fn supported_encodings() -> &'static [Encoding] {
        &[Encoding::CDR_LE, Encoding::CDR_BE]
    }

    fn transform_decoded(body: Body) -> Body {
        body
    }
}

impl DefaultDecoder<Body> for Raw {
    type Decoder = Self;
    const DECODER: Self = Self;
}

impl Decode<'_, Body> for Raw {
    type Error = Oversized;

    fn decode_bytes(self, bytes: &[u8], encoding: Encoding) -> Result<Body, Oversized> {
        if bytes.len() > MAX_MESSAGE_BYTES {
            return Err(Oversized(bytes.len()));
        }
        Ok(Body { bytes: bytes.to_vec(), big_endian: encoding == Encoding::CDR_BE })
    }
}
