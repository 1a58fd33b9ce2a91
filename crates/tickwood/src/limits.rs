//! Bounds on what the engine accepts. Input past one is refused with an error that names it.

/// Nodes in a tree, with its subtrees expanded.
pub const NODES: usize = 1_000_000;
/// Levels in a tree, with its subtrees expanded. Ticking recurses this deep.
pub const DEPTH: usize = 1_024;
/// Bytes of attributes in a tree, with its subtrees expanded.
pub const ATTRIBUTE_BYTES: usize = 64 << 20;
/// Levels of parentheses or chained operators in one script statement.
pub const SCRIPT_DEPTH: usize = 256;
/// Bytes in a script, or in a text that a script builds.
pub const TEXT_BYTES: usize = 1 << 20;
/// Bytes in all the texts of one tree's blackboard.
pub const BLACKBOARD_TEXT_BYTES: usize = 256 << 20;
