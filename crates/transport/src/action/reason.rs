//! Why a server rejected or aborted a goal. ROS 2 has no field for it, so it follows the reply's
//! last field, and only for a client that has asked for it through the first bytes of its goal's ID.

use super::wire::GoalId;
use crate::cdr::Reader;

const ASKING: &[u8] = b"why?";
const OPENING: &[u8] = b"\0tickwood:reason\0";
/// Keeps a reply small, and bounds the search at its end.
const MAX_BYTES: usize = 1000;

/// `id`, changed so that it asks for reasons. 96 of its bits are left as they were.
pub(super) fn asking(mut id: GoalId) -> GoalId {
    id.0[..ASKING.len()].copy_from_slice(ASKING);
    id
}

/// Adds `reason` to a reply about the goal `id`, if that asks for it.
pub(super) fn append(reply: &mut Vec<u8>, id: GoalId, reason: &str) {
    if id.0.starts_with(ASKING) && !reason.is_empty() {
        reply.extend(OPENING);
        reply.extend(reason[..reason.floor_char_boundary(MAX_BYTES)].bytes());
    }
}

/// The reason at the end of a reply, which DDS may have padded with up to three zeros.
pub(super) fn find(reply: Reader<'_>) -> Option<String> {
    let rest = reply.rest();
    let tail = &rest[rest.len().saturating_sub(OPENING.len() + MAX_BYTES + 3)..];
    let start = tail.windows(OPENING.len()).rposition(|bytes| bytes == OPENING)? + OPENING.len();
    Some(String::from_utf8_lossy(&tail[start..]).trim_end_matches('\0').to_owned())
}
