//! Finds faults in behavior trees without running them, and draws them.

mod drawing;

pub use drawing::{Drawing, Notation};
