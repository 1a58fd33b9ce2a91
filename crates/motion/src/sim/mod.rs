//! The simulated robot.

mod base;
mod node;
mod robot;

pub use base::Base;
pub use node::SimulatedBase;
pub use robot::{Event, Sample, SimulatedRobot};
