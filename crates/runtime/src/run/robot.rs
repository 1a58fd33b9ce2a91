//! What the tree drives.

use std::sync::Arc;
use std::time::Duration;

use tickwood::{Clock, RealClock, VirtualClock};
use tickwood_motion::{Mission, Pose, SimulatedRobot, Velocity};
use tickwood_nav2::Distro;
use tickwood_nav2_ros::Stack;
use tickwood_nav2_sim::StandIns;
use tickwood_ros::{Node, Parameter};
use tickwood_transport::Bus;

use super::checkpoints::Simulation;
use super::goals;
use super::track::Track;
use crate::InterfaceFolders;
use crate::exit::{OrExit, Result};
use crate::project::MOVE_INDEX;

pub(super) enum Robot {
    Simulated { robot: Box<SimulatedRobot>, nav2: Option<Box<StandIns>>, fast: bool },
    Ros(Node),
}

impl Robot {
    pub(super) fn simulated(
        mission: &mut Mission,
        resumed: Option<Simulation>,
        fast: bool,
    ) -> Result<Self> {
        if let Some(Simulation { simulated_pose: [x, y, theta], .. }) = resumed {
            mission.initial_pose = Pose::new(x, y, theta);
        }
        let mut robot = Box::new(SimulatedRobot::new(mission).or_refuse()?);
        let since =
            resumed.and_then(|it| Duration::try_from_secs_f64(it.seconds_since_contact?).ok());
        since.into_iter().for_each(|since| robot.set_since_contact(since));
        resumed.and_then(|it| it.path_progress).into_iter().for_each(|it| robot.set_progress(it));
        Ok(Self::Simulated { robot, nav2: None, fast })
    }

    pub(super) fn simulation(&self) -> Option<Simulation> {
        let Self::Simulated { robot, .. } = self else { return None };
        let (Pose { x, y, theta }, since) = (robot.pose(), robot.since_contact());
        let seconds_since_contact = since.map(|since| since.as_secs_f64());
        let path_progress = robot.progress();
        Some(Simulation { simulated_pose: [x, y, theta], seconds_since_contact, path_progress })
    }

    pub(super) fn bus(&self) -> &Bus {
        match self {
            Self::Simulated { robot, .. } => robot.bus(),
            Self::Ros(node) => node.bus(),
        }
    }

    /// The robot's Nav2 stack, or stand-ins for it.
    pub(super) fn nav2(
        &mut self,
        distro: Distro,
        mission: &Mission,
        folders: &InterfaceFolders,
    ) -> Result<Stack> {
        match self {
            Self::Simulated { robot, nav2, .. } => {
                let stand_ins = StandIns::new(distro, mission, robot).or_error()?;
                Ok(nav2.insert(Box::new(stand_ins)).stack().clone())
            }
            Self::Ros(node) => {
                Ok(Stack::new(node.bus(), distro, folders.open()?, goals::settings(node)?))
            }
        }
    }

    /// A clock for the tree. The simulator's starts now.
    pub(super) fn clock(&self) -> Arc<dyn Clock> {
        match self {
            Self::Simulated { fast: true, .. } => Arc::new(VirtualClock::new()),
            Self::Simulated { fast: false, .. } => Arc::new(RealClock::new()),
            Self::Ros(node) => Arc::new(node.clock()),
        }
    }

    /// The mission's value, unless `--ros-args` sets it. A run declares no further parameter.
    pub(super) fn move_index(&self, mission: &Mission) -> Result<String> {
        let Self::Ros(node) = self else { return Ok(mission.move_index.to_string()) };
        let parameter = Parameter::new(MOVE_INDEX, i64::from(mission.move_index)).read_only();
        let value = node.parameters().declare(parameter).or_refuse()?;
        for (name, _) in node.parameters().undeclared() {
            log::warn!("parameter `{name}` has no effect; --set writes blackboard entries");
        }
        Ok(value.to_string())
    }

    pub(super) fn advance_to(&mut self, now: Duration, track: &mut Track) {
        if let Self::Simulated { robot, nav2, .. } = self {
            robot.advance_watched(now, |event| track.see(event));
            nav2.iter_mut().for_each(|it| it.advance_to(now, robot));
        }
    }

    /// Waits until the goals of the halted tree have ended.
    pub(super) fn stop(self, track: &mut Track) {
        match self {
            Self::Simulated { mut robot, nav2, .. } => {
                nav2.into_iter().for_each(|mut it| it.settle(&robot));
                robot.settle(|event| track.see(event));
                let command = robot.last_command();
                if command != Velocity::ZERO {
                    let (speed, turn) = (command.speed(), command.omega);
                    log::warn!("the robot is left driving, at {speed} m/s and {turn} rad/s");
                }
            }
            Self::Ros(node) => drop(node),
        }
    }
}
