//! Beyond these limits, input is refused.

/// The size of an interface file or of a file of declarations.
pub const FILE_BYTES: u64 = 1 << 20;
/// How deep messages nest.
pub const DEPTH: usize = 32;
/// The values in one message. An array of `uint8`, `byte` or `char` counts one per 32 items.
pub const VALUES: usize = 4_000_000;
/// A message with more fields, counted through its nested messages, has ports only for its own.
pub const NESTED_PORTS: usize = 500;
