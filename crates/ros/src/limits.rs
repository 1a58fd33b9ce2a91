//! The limits on what a node sends and takes.

/// The largest message that a node sends or delivers.
pub const MAX_MESSAGE_BYTES: usize = 16 << 20;
