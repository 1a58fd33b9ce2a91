//! Whether a goal takes the place of one that an earlier process had sent. ROS 2 has no field for
//! it, so the goal's ID says so, after the bytes that [ask for reasons](super::reason).

use std::ops::Range;

use super::wire::GoalId;

const MARK: &[u8] = b"more";
const PLACE: Range<usize> = 4..8;

pub(super) fn mark(id: &mut GoalId) {
    id.0[PLACE].copy_from_slice(MARK);
}

pub(super) fn is_marked(id: GoalId) -> bool {
    id.0[PLACE] == *MARK
}
