//! How nodes are numbered.

use std::{fmt, num::NonZeroU32};

/// A node's number: from 1, in document order, through subtrees, as in BehaviorTree.CPP.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, serde::Serialize)]
pub struct NodeId(NonZeroU32);

impl NodeId {
    /// The outermost node.
    pub const ROOT: Self = Self(NonZeroU32::MIN);

    #[inline]
    pub(crate) fn at(index: usize) -> Self {
        Self(NonZeroU32::MIN.saturating_add(index as u32))
    }

    /// The number, from 1.
    #[inline]
    pub fn get(self) -> u32 {
        self.0.get()
    }

    /// The node's place in [`Blueprint::nodes`](crate::Blueprint::nodes), from 0.
    #[inline]
    pub fn index(self) -> usize {
        self.get() as usize - 1
    }
}

impl fmt::Display for NodeId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
