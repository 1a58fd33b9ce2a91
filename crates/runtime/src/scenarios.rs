//! Scenario files, with the simulated robot for those that name a `mission`.

use std::path::Path;
use std::time::Duration;

use tickwood::{Blackboard, Diagnostics, Registry};
use tickwood_motion::{Mission, ParameterValue, Pose, SimulatedRobot};
use tickwood_nav2_sim::StandIns;
use tickwood_scenario::{Coverage, Robot, Simulator, Suite};

use crate::nodes::distro_of;
use crate::project::MOVE_INDEX;

/// Like [`Suite::from_file`], for a file that may name a `mission`.
pub fn read(path: impl AsRef<Path>) -> Result<Suite, Diagnostics> {
    Suite::with_simulator(path.as_ref(), |folder, profile| {
        Ok(Box::new(Simulated(Mission::load(folder, profile)?, Vec::new())))
    })
}

/// Like [`tickwood_scenario::assert_passes`], for a file that may name a `mission`.
#[track_caller]
pub fn assert_passes(path: impl AsRef<Path>, registry: &Registry) -> Coverage {
    tickwood_scenario::assert_suite_passes(read(path), registry)
}

type Error = Box<dyn std::error::Error + Send + Sync>;

/// The mission, and the failures of Nav2's servers.
#[derive(Clone, Debug)]
struct Simulated(Mission, Vec<(String, f64)>);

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
        match StandIns::is_setting(name) {
            true => changed.1.push((name.to_owned(), value)),
            false => changed.0.simulator.set(name, &ParameterValue::Double(value))?,
        }
        Ok(Box::new(changed))
    }

    fn robot(&self, registry: &mut Registry) -> Result<Box<dyn Robot>, Error> {
        let robot = SimulatedRobot::new(&self.0)?;
        robot.register(registry);
        let stand_ins = distro_of(registry).map(|distro| StandIns::new(distro, &self.0, &robot));
        let mut stand_ins = stand_ins.transpose()?;
        for (name, value) in &self.1 {
            let no_distro = || format!("`{name}` needs `--distro`, or ROS_DISTRO");
            stand_ins.as_mut().ok_or_else(no_distro)?.set(name, *value)?;
        }
        stand_ins.iter().for_each(|it| it.stack().register(registry));
        Ok(Box::new(Driven(robot, stand_ins)))
    }
}

struct Driven(SimulatedRobot, Option<StandIns>);

impl Robot for Driven {
    fn advance_to(&mut self, now: Duration) {
        self.0.advance_to(now);
        self.1.iter_mut().for_each(|it| it.advance_to(now, &self.0));
    }

    fn settle(&mut self) -> ([f64; 3], bool) {
        self.1.iter_mut().for_each(|it| it.settle(&self.0));
        self.0.settle(drop);
        let Pose { x, y, theta } = self.0.pose();
        ([x, y, theta], self.0.is_at_rest())
    }
}
