//! How a reply names its request, which each DDS vendor's ROS layer does in its own way.

use zerodds_dcps::sample_bytes::SampleBytes;

use super::guid::Guid;
use super::reader::{Body, Sample};
use crate::network::ServiceMapping;

const CYCLONE_HEADER_BYTES: usize = 16;

/// The mapping that an endpoint uses, unless the user has forced one. Our own nodes use Cyclone's
/// with each other, since only that can be sent to chosen readers.
pub(super) fn mapping_of(endpoint: Guid, forced: Option<ServiceMapping>) -> ServiceMapping {
    let has_header = endpoint.prefix().is_cyclone() || endpoint.prefix().is_tickwood();
    forced.unwrap_or(if has_header { ServiceMapping::Cyclone } else { ServiceMapping::FastDds })
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum RequestId {
    /// Travels as inline QoS. `client` is the client's reply reader, or else its request writer.
    FastDds { client: Guid, sequence: i64 },
    /// Travels before the body.
    Cyclone { client: u64, sequence: i64 },
}

impl RequestId {
    /// Separates a request from its identity. `None` if it is too short to have one.
    pub(super) fn of_request(sample: Sample, mapping: ServiceMapping) -> Option<(Self, Body)> {
        if mapping == ServiceMapping::Cyclone && sample.related.is_none() {
            return split_cyclone(sample.body);
        }
        let named = sample.related.map(|(client, _)| client);
        let client = named.filter(|guid| *guid != Guid::UNKNOWN).unwrap_or(sample.writer);
        Some((Self::FastDds { client, sequence: sample.sequence }, sample.body))
    }

    /// Separates a reply from the identity of its request. `None` if it has none.
    pub(super) fn of_reply(sample: Sample, mapping: ServiceMapping) -> Option<(Self, Body)> {
        match (sample.related, mapping) {
            (Some((client, sequence)), _) => {
                Some((Self::FastDds { client, sequence }, sample.body))
            }
            (None, ServiceMapping::Cyclone) => split_cyclone(sample.body),
            (None, ServiceMapping::FastDds) => None,
        }
    }
}

pub(super) fn with_cyclone_header(client: u64, sequence: i64, body: &[u8]) -> SampleBytes {
    [&client.to_le_bytes(), &sequence.to_le_bytes(), body].concat().into()
}

/// The header is a multiple of the widest alignment, so the body's own padding is unaffected.
fn split_cyclone(Body { bytes, big_endian }: Body) -> Option<(RequestId, Body)> {
    let (client, rest) = bytes.split_first_chunk()?;
    let (client, sequence) = match (*client, *rest.first_chunk()?) {
        (c, s) if big_endian => (u64::from_be_bytes(c), i64::from_be_bytes(s)),
        (c, s) => (u64::from_le_bytes(c), i64::from_le_bytes(s)),
    };
    let bytes = bytes.slice(CYCLONE_HEADER_BYTES..bytes.len());
    Some((RequestId::Cyclone { client, sequence }, Body { bytes, big_endian }))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sample(bytes: &[u8], big_endian: bool) -> Sample {
        let body = Body { bytes: bytes.to_vec().into(), big_endian };
        Sample { body, writer: Guid([7; 16]), sequence: 5, related: None }
    }

    #[test]
    fn a_cyclone_header_is_read_in_the_byte_order_of_its_message() {
        let id = RequestId::Cyclone { client: 0x0102, sequence: 3 };
        let little = with_cyclone_header(0x0102, 3, &[9]);
        let big = [&0x0102_u64.to_be_bytes()[..], &3_i64.to_be_bytes(), &[9]].concat();
        for request in [sample(&little, false), sample(&big, true)] {
            let (read, body) = RequestId::of_request(request, ServiceMapping::Cyclone).unwrap();
            assert_eq!((read, &*body.bytes), (id, &[9][..]));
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
        assert_eq!(id, RequestId::FastDds { client: Guid([7; 16]), sequence: 5 });
    }
}
