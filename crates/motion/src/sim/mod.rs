//! The simulated robot.

mod base;

pub use base::Base;
