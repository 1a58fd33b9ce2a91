//! Robot missions for tickwood: `FollowPath`, its pure-pursuit server and a simulated robot.

mod config;
mod geometry;
mod pursuit;
mod sim;

pub use config::{
    ConfigError, Mission, ParameterError, ParameterValue, Paths, PursuitParameters,
    SimulatorParameters,
};
pub use geometry::{ParsePoseError, Pose, Velocity};
pub use pursuit::{Abort, Controller, Step};
pub use sim::Base;
