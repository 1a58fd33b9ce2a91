//! A change of a node's status, and the numbers that BehaviorTree.CPP's formats give it.

use std::time::Duration;

use tickwood::{Change, Status, Tree};

/// A change of one node's status.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Transition {
    /// When it happened, counted from the start of the log.
    pub time: Duration,
    /// The node.
    pub uid: u32,
    /// Its status before.
    pub from: Status,
    /// Its status after.
    pub to: Status,
}

/// The size of a transition in a `.btlog` and in a Groot2 recording.
pub(crate) const PACKED_LEN: usize = 9;

/// The last microsecond that the 48 bits of a packed transition hold: nearly nine years.
const LAST_PACKED_MICROSECOND: u64 = (1 << 48) - 1;

impl Transition {
    /// `None` for a node that was SKIPPED, and so kept its status.
    #[inline]
    pub(crate) fn of(time: Duration, Change { node, from, to, .. }: Change) -> Option<Self> {
        (to != Status::Skipped).then_some(Self { time, uid: node.get(), from, to })
    }

    /// 48 bits of microseconds, 16 of uid and 8 of status, little-endian.
    ///
    /// The caller has checked the tree with `Outline::require_16_bit_uids`.
    pub(crate) fn pack(&self) -> [u8; PACKED_LEN] {
        let head = micros(self.time).min(LAST_PACKED_MICROSECOND) | u64::from(self.uid) << 48;
        let mut packed = [self.to as u8; PACKED_LEN];
        packed[..8].copy_from_slice(&head.to_le_bytes());
        packed
    }
}

/// What brings a monitor that joins a running tree up to date.
pub(crate) fn changes_to_present(tree: &mut Tree) -> Vec<Change> {
    let statuses = tree.statuses();
    let active = tree.blueprint().nodes().zip(statuses).filter(|&(_, to)| to != Status::Idle);
    active.map(|(node, to)| Change::new(node.uid(), Status::Idle, to)).collect()
}

/// The time, uid and status code of a packed transition.
pub(crate) fn unpack([head @ .., status]: [u8; PACKED_LEN]) -> (Duration, u32, u8) {
    let head = u64::from_le_bytes(head);
    (Duration::from_micros(head & LAST_PACKED_MICROSECOND), (head >> 48) as u32, status)
}

pub(crate) fn micros(time: Duration) -> u64 {
    u64::try_from(time.as_micros()).unwrap_or(u64::MAX)
}

pub(crate) fn from_code(code: u8) -> Option<Status> {
    Status::ALL.get(usize::from(code)).copied()
}

/// What a display shows: an idle node keeps its previous status, plus ten, so that it can be
/// drawn in a faded colour.
pub(crate) fn display_code(from: Status, to: Status) -> u8 {
    if to == Status::Idle { 10 + from as u8 } else { to as u8 }
}
