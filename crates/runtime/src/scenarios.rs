//! Scenario files, with the simulated robot for those that name a `mission`.

use std::path::Path;
use std::time::Duration;

use tickwood::{Blackboard, Diagnostics, Registry};
use tickwood_motion::{Mission, ParameterValue, Pose, SimulatedRobot};
use tickwood_scenario::{Coverage, Robot, Simulator, Suite};

use crate::project::MOVE_INDEX;

/// Like [`Suite::from_file`], for a file that may name a `mission`.
pub fn read(path: impl AsRef<Path>) -> Result<Suite, Diagnostics> {
    Suite::with_simulator(path.as_ref(), |folder, profile| {
        Ok(Box::new(Simulated(Mission::load(folder, profile)?)))
    })
}

/// Like [`tickwood_scenario::assert_passes`], for a file that may name a `mission`.
#[track_caller]
pub fn assert_passes(path: impl AsRef<Path>, registry: &Registry) -> Coverage {
    tickwood_scenario::assert_suite_passes(read(path), registry)
}

type Error = Box<dyn std::error::Error + Send + Sync>;

#[derive(Clone, Debug)]
struct Simulated(Mission);

impl Simulator for Simulated {
    fn main_file(&self) -> Option<&Path> {
        self.0.main_file()
    }

    fn warnings(&self) -> &[String] {
        &self.0.warnings
    }

    fn prepare(&self, blackboard: &mut Blackboard) -> tickwood::Result<()> {
        blackboard.set(MOVE_INDEX, self.0.move_index)
    }

    fn with_parameter(&self, name: &str, value: f64) -> Result<Box<dyn Simulator>, Error> {
        let mut changed = self.clone();
        changed.0.simulator.set(name, &ParameterValue::Double(value))?;
        Ok(Box::new(changed))
    }

    fn robot(&self, registry: &mut Registry) -> Result<Box<dyn Robot>, Error> {
        let robot = SimulatedRobot::new(&self.0)?;
        robot.register(registry);
        Ok(Box::new(Driven(robot)))
    }
}

struct Driven(SimulatedRobot);

impl Robot for Driven {
    fn advance_to(&mut self, now: Duration) {
        self.0.advance_to(now);
    }

    fn settle(&mut self) -> ([f64; 3], bool) {
        self.0.settle(drop);
        let Pose { x, y, theta } = self.0.pose();
        ([x, y, theta], self.0.is_at_rest())
    }
}
