//! The simulated base's parameters.

use tickwood_params::ParameterValue;

use super::table::Range::{Any, Between, NonNegative, Positive};
use super::table::Slot::{Integer, Number};
use super::table::{ParameterError, Slot, Table};

/// The parameters of the simulated base. Every value in it has been validated.
#[derive(Clone, Debug, PartialEq)]
pub struct SimulatorParameters {
    pub(crate) delay: f64,
    pub(crate) linear_acceleration: f64,
    pub(crate) angular_acceleration: f64,
    pub(crate) seed: i32,
    pub(crate) position_noise: f64,
    pub(crate) yaw_noise_deg: f64,
    pub(crate) slip: f64,
    pub(crate) obstacle_x: f64,
    pub(crate) obstacle_y: f64,
    pub(crate) obstacle_radius: f64,
    pub(crate) obstacle_duration: f64,
    pub(crate) dropout_start: f64,
    pub(crate) dropout_duration: f64,
}

impl Default for SimulatorParameters {
    fn default() -> Self {
        Self {
            delay: 0.15,
            linear_acceleration: 5.0,
            angular_acceleration: 15.0,
            seed: 0,
            position_noise: 0.0,
            yaw_noise_deg: 0.0,
            slip: 0.0,
            obstacle_x: 0.0,
            obstacle_y: 0.0,
            obstacle_radius: 0.0,
            obstacle_duration: 0.0,
            dropout_start: 0.0,
            dropout_duration: 0.0,
        }
    }
}

impl SimulatorParameters {
    /// Sets the parameter `name`; on an error nothing changes.
    pub fn set(&mut self, name: &str, value: &ParameterValue) -> Result<(), ParameterError> {
        self.store(name, value)
    }
}

impl Table for SimulatorParameters {
    fn slots(&mut self) -> Vec<(&'static str, Slot<'_>)> {
        vec![
            ("actuator_delay_sec", Number(&mut self.delay, Between(0.0, 10.0))),
            ("max_linear_acceleration", Number(&mut self.linear_acceleration, Positive)),
            ("max_angular_acceleration", Number(&mut self.angular_acceleration, Positive)),
            ("noise.seed", Integer(&mut self.seed)),
            ("noise.position", Number(&mut self.position_noise, NonNegative)),
            ("noise.yaw_deg", Number(&mut self.yaw_noise_deg, NonNegative)),
            ("noise.slip", Number(&mut self.slip, Between(0.0, 1.0))),
            ("obstacle.x", Number(&mut self.obstacle_x, Any)),
            ("obstacle.y", Number(&mut self.obstacle_y, Any)),
            ("obstacle.radius", Number(&mut self.obstacle_radius, NonNegative)),
            ("obstacle.duration_sec", Number(&mut self.obstacle_duration, NonNegative)),
            ("pose_dropout.start_sec", Number(&mut self.dropout_start, NonNegative)),
            ("pose_dropout.duration_sec", Number(&mut self.dropout_duration, NonNegative)),
        ]
    }
}
