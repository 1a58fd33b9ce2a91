//! The headers and request types of Groot2's protocol 2.

const VERSION: u8 = 2;

/// The version, the request type, and a number that the reply repeats.
pub(super) type RequestHeader = [u8; 6];

/// Follows the request's header in every reply. It changes when the tree does.
pub(super) type TreeId = [u8; 16];

/// The first frame of a refusal. The second gives the reason.
pub(super) const ERROR: &[u8] = b"error";

pub(super) const TREE: u8 = b'T';
pub(super) const STATUS: u8 = b'S';
pub(super) const BLACKBOARDS: u8 = b'B';
pub(super) const INSERT_HOOK: u8 = b'I';
pub(super) const REMOVE_HOOK: u8 = b'R';
pub(super) const HOOK_REACHED: u8 = b'N';
pub(super) const UNLOCK: u8 = b'U';
pub(super) const DUMP_HOOKS: u8 = b'D';
pub(super) const REMOVE_ALL_HOOKS: u8 = b'A';
pub(super) const DISABLE_ALL_HOOKS: u8 = b'X';
pub(super) const TOGGLE_RECORDING: u8 = b'r';
pub(super) const TRANSITIONS: u8 = b't';

pub(super) fn request_header(request_type: u8) -> Vec<u8> {
    [&[VERSION, request_type][..], &fastrand::u32(..).to_le_bytes()].concat()
}

pub(super) fn reply_header(request: RequestHeader, tree: TreeId) -> Vec<u8> {
    [&[VERSION][..], &request[1..], &tree].concat()
}

/// A random (version 4) UUID.
pub(super) fn new_tree_id() -> TreeId {
    let mut id = fastrand::u128(..).to_le_bytes();
    id[6] = id[6] & 0x0f | 0x40;
    id[8] = id[8] & 0x3f | 0x80;
    id
}
