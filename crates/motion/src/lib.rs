//! Robot missions for tickwood: `FollowPath`, its pure-pursuit server and a simulated robot.
//!
//! [`Mission`] reads a mission's folder. [`register`] adds the nodes, on any bus. On a robot, a
//! [`PursuitServer`] answers them; without one, a [`SimulatedRobot`] does.

mod config;
mod geometry;
mod nodes;
mod plot;
mod pursuit;
mod sim;
mod wire;

pub use config::{
    ConfigError, Mission, ParameterError, ParameterValue, Paths, PursuitParameters,
    SimulatorParameters,
};
pub use geometry::{ParsePoseError, Pose, Velocity};
pub use nodes::register;
pub use plot::Plot;
pub use pursuit::{Abort, Controller, GoalEnd, GoalReport, PathProgress, PursuitServer, Step};
pub use sim::{Base, Event, Sample, SimulatedBase, SimulatedRobot};
pub use wire::{FollowPathAction, FollowPathGoal, FollowPathResult};
