//! What a scenario file's `mission` stands for. `tickwood-runtime` has the usual one.

use std::fmt::Debug;
use std::path::Path;
use std::time::Duration;

use tickwood::{Blackboard, Registry};

pub(crate) type Error = Box<dyn std::error::Error + Send + Sync>;

/// Reads a mission's folder, with a profile.
pub type ReadMission = fn(&Path, Option<&str>) -> Result<Box<dyn Simulator>, Error>;

/// A mission that was read, from which each scenario gets a robot of its own.
pub trait Simulator: Debug + Send + Sync {
    /// The file of the mission's main tree, if it names one.
    fn main_file(&self) -> Option<&Path>;

    /// The mission's settings that have no effect.
    fn warnings(&self) -> &[String];

    /// Writes the entries that the mission starts with.
    fn prepare(&self, blackboard: &mut Blackboard) -> tickwood::Result<()>;

    /// The same, with one of a scenario's `simulator` parameters.
    fn with_parameter(&self, name: &str, value: f64) -> Result<Box<dyn Simulator>, Error>;

    /// A robot at time zero. The nodes that drive it are added to `registry`.
    fn robot(&self, registry: &mut Registry) -> Result<Box<dyn Robot>, Error>;
}

/// The simulated robot of one scenario.
pub trait Robot {
    /// Catches up with the tree's clock.
    fn advance_to(&mut self, now: Duration);

    /// Runs on after the halt, until it has braked. Gives x, y and theta, and whether it is at rest.
    fn settle(&mut self) -> ([f64; 3], bool);
}
