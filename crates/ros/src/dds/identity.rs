//! How a reply names its request, which each DDS vendor's ROS layer does in its own way.

use rustdds::bytes::Bytes;
use rustdds::{GUID, SampleIdentity, SequenceNumber};

use super::matches::participant_of;
use super::raw::Body;
use super::reader::Sample;
use crate::ServiceMapping;

const CYCLONE_VENDOR: [u8; 2] = [0x01, 0x10];
const CYCLONE_HEADER_BYTES: usize = 16;

/// The mapping that an endpoint uses, unless the user has forced one.
pub(super) fn mapping_of(endpoint: GUID, forced: Option<ServiceMapping>) -> ServiceMapping {
    let is_cyclone = participant_of(endpoint).starts_with(&CYCLONE_VENDOR);
    forced.unwrap_or(if is_cyclone { ServiceMapping::Cyclone } else { ServiceMapping::FastDds })
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum RequestId {
    /// Travels as inline QoS. `client` is the client's reply reader, or else its request writer.
    FastDds { client: GUID, sequence: i64 },
    /// Travels before the body.
    Cyclone { client: u64, sequence: i64 },
}

impl RequestId {
    /// Separates a request from its identity. `None` if it is too short to have one.
    pub(super) fn of_request(sample: Sample, mapping: ServiceMapping) -> Option<(Self, Body)> {
        if mapping == ServiceMapping::Cyclone {
            return split_cyclone(sample.body);
        }
        let named = sample.related.map(|related| related.writer_guid);
        let client = named.filter(|guid| *guid != GUID::GUID_UNKNOWN).unwrap_or(sample.writer);
        Some((Self::FastDds { client, sequence: sample.sequence }, sample.body))
    }

    /// Separates a reply from the identity of its request. `None` if it has none.
    pub(super) fn of_reply(sample: Sample, mapping: ServiceMapping) -> Option<(Self, Body)> {
        if mapping == ServiceMapping::Cyclone {
            return split_cyclone(sample.body);
        }
        let SampleIdentity { writer_guid: client, sequence_number } = sample.related?;
        Some((Self::FastDds { client, sequence: sequence_number.into() }, sample.body))
    }

    /// The payload and inline QoS of a sample that carries this identity.
    pub(super) fn attach(self, body: &Bytes) -> (Bytes, Option<SampleIdentity>) {
        match self {
            Self::FastDds { client, sequence } => {
                let sequence_number = SequenceNumber::from(sequence);
                (body.clone(), Some(SampleIdentity { writer_guid: client, sequence_number }))
            }
            Self::Cyclone { client, sequence } => {
                ([&client.to_le_bytes(), &sequence.to_le_bytes(), &body[..]].concat().into(), None)
            }
        }
    }

    pub(super) fn mapping(self) -> ServiceMapping {
        match self {
            Self::FastDds { .. } => ServiceMapping::FastDds,
            Self::Cyclone { .. } => ServiceMapping::Cyclone,
        }
    }
}

/// The header is a multiple of the widest alignment, so the body's own padding is unaffected.
fn split_cyclone(mut body: Body) -> Option<(RequestId, Body)> {
    let (client, rest) = body.bytes.split_first_chunk()?;
    let (client, sequence) = match (*client, *rest.first_chunk()?) {
        (c, s) if body.big_endian => (u64::from_be_bytes(c), i64::from_be_bytes(s)),
        (c, s) => (u64::from_le_bytes(c), i64::from_le_bytes(s)),
    };
    body.bytes.drain(..CYCLONE_HEADER_BYTES);
    Some((RequestId::Cyclone { client, sequence }, body))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sample(bytes: &[u8], big_endian: bool) -> Sample {
        let body = Body { bytes: bytes.to_vec(), big_endian };
        Sample {
            body,
            writer: GUID::from_bytes([7; 16]),
            sequence: 5,
            related: None,
            predates_reader: false,
        }
    }

    #[test]
    fn a_cyclone_header_is_read_in_the_byte_order_of_its_message() {
        let id = RequestId::Cyclone { client: 0x0102, sequence: 3 };
        let little = id.attach(&Bytes::from_static(&[9])).0;
        let big = [&0x0102_u64.to_be_bytes()[..], &3_i64.to_be_bytes(), &[9]].concat();
        for request in [sample(&little, false), sample(&big, true)] {
            let (read, body) = RequestId::of_request(request, ServiceMapping::Cyclone).unwrap();
            assert_eq!((read, body.bytes), (id, vec![9]));
        }
    }

    #[test]
    fn a_message_without_an_identity_is_refused() {
        assert!(RequestId::of_request(sample(&[0; 15], false), ServiceMapping::Cyclone).is_none());
        assert!(RequestId::of_reply(sample(&[0; 32], false), ServiceMapping::FastDds).is_none());
    }

    #[test]
    fn a_request_that_names_no_reader_is_known_by_its_writer() {
        let (id, _) = RequestId::of_request(sample(&[0], false), ServiceMapping::FastDds).unwrap();
        assert_eq!(id, RequestId::FastDds { client: GUID::from_bytes([7; 16]), sequence: 5 });
    }
}
