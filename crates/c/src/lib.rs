//! The functions of `crates/plugin/include/tickwood.h`, which documents them and states what their
//! callers must promise. The tests in `cpp/tests` exercise them.

#![allow(unsafe_code, reason = "this crate is the boundary to foreign code")]
#![deny(clippy::undocumented_unsafe_blocks)]

mod board;
mod call;
mod document;
mod monitors;
mod registry;
mod scalars;
mod tree;
mod types;
