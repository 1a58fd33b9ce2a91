//! The identities of participants and endpoints.

use zerodds_rtps::wire_types::EntityId;

const CYCLONE_VENDOR: [u8; 2] = [0x01, 0x10];
const ZERODDS_VENDOR: [u8; 2] = [0x01, 0xf0];
/// Those two, Fast DDS, Connext and RustDDS.
pub(super) const KNOWN_VENDORS: [[u8; 2]; 5] =
    [CYCLONE_VENDOR, ZERODDS_VENDOR, [0x01, 0x0f], [0x01, 0x01], [0x01, 0x12]];
/// Ends the prefix of our nodes, which tells them from other users of the same library.
const TICKWOOD_MARK: [u8; 2] = *b"tw";

/// The first twelve bytes of a GUID, which all endpoints of a participant share.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Prefix(pub(super) [u8; 12]);

impl Prefix {
    /// A prefix for one of our nodes.
    pub(super) fn random() -> Self {
        let mut bytes = [0; 12];
        bytes[..2].copy_from_slice(&ZERODDS_VENDOR);
        // Not the thread's generator, which a program may have seeded.
        let seed = std::hash::BuildHasher::hash_one(&std::hash::RandomState::new(), ());
        bytes[2..10].copy_from_slice(&seed.to_le_bytes());
        bytes[10..].copy_from_slice(&TICKWOOD_MARK);
        Self(bytes)
    }

    pub(super) fn is_cyclone(self) -> bool {
        self.0.starts_with(&CYCLONE_VENDOR)
    }

    pub(super) fn is_tickwood(self) -> bool {
        self.0.starts_with(&ZERODDS_VENDOR) && self.0.ends_with(&TICKWOOD_MARK)
    }

    pub(super) fn with(self, entity: EntityId) -> Guid {
        let mut bytes = [0; 16];
        bytes[..12].copy_from_slice(&self.0);
        bytes[12..].copy_from_slice(&entity.to_bytes());
        Guid(bytes)
    }
}

/// A participant, a reader or a writer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Guid(pub(super) [u8; 16]);

impl Guid {
    pub(super) const UNKNOWN: Self = Self([0; 16]);

    pub(super) fn prefix(self) -> Prefix {
        let [prefix @ .., _, _, _, _] = self.0;
        Prefix(prefix)
    }

    pub(super) fn entity(self) -> EntityId {
        let [.., a, b, c, kind] = self.0;
        EntityId::from_bytes([a, b, c, kind])
    }

    pub(super) fn is_reader(self) -> bool {
        matches!(self.0[15] & 0x0f, 0x04 | 0x07)
    }
}
