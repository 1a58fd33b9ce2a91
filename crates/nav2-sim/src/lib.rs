//! Small stand-ins for Navigation2's servers, which drive the simulated robot.
//!
//! They plan straight lines and know of no obstacle, so they test a tree's logic and say nothing of
//! Nav2's planners and controllers.

mod action;
mod drive;
mod faults;
mod plan;
mod services;

use std::sync::Arc;
use std::time::Duration;

use tickwood::{Clock, Error, Result, VirtualClock};
use tickwood_motion::{Mission, Pose, SimulatedRobot, Velocity};
use tickwood_msg::Interfaces;
use tickwood_nav2::Distro;
use tickwood_nav2_ros::{Settings, Stack, TransformStamped};
use tickwood_transport::msgs::{Header, Odometry};
use tickwood_transport::{Bus, Guard, Local, Publisher, Qos, VelocityPublisher};

use crate::action::Server;
use crate::faults::Faults;

/// What the servers know of the robot.
#[derive(Clone, Copy)]
struct Robot {
    now: Duration,
    pose: Pose,
    velocity: Velocity,
}

/// Nav2's servers, transforms and odometry, on a bus of their own.
///
/// They have no thread and read no clock: before each tick, advance the robot and then them.
pub struct StandIns {
    stack: Stack,
    clock: VirtualClock,
    servers: Vec<Server>,
    faults: Faults,
    commands: VelocityPublisher,
    transforms: Publisher<Vec<TransformStamped>>,
    odometry: Publisher<Odometry>,
    period: Duration,
    next_step: Duration,
    is_driving: bool,
    _services: Vec<Guard>,
}

impl StandIns {
    /// The servers of `distro`, at time zero, for the robot of `mission`.
    pub fn new(distro: Distro, mission: &Mission, robot: &SimulatedRobot) -> Result<Self> {
        let clock = VirtualClock::new();
        let stamps = clock.clone();
        let bus = Bus::new(Arc::new(Local::with_clock(move || stamps.now())));
        let stack = Stack::new(&bus, distro, Interfaces::new([]), Settings::default());
        let mut faults = Faults::default();
        let servers = tickwood_nav2_ros::action_types(distro)
            .map(|(name, ros_type)| Server::new(&stack, mission, name, &ros_type, faults.add(name)))
            .collect::<Result<_>>()?;
        // A tree that is built later must hear the transforms before its first tick.
        stack.transforms()?;
        let transforms = bus.publisher_as("/tf", TransformStamped::TOPIC_TYPE, Qos::DEFAULT);
        let stand_ins = Self {
            _services: services::serve(&stack, &mut faults)?,
            commands: robot.bus().velocity_publisher("cmd_vel").map_err(Error::other)?,
            transforms: transforms.map_err(Error::other)?,
            odometry: bus.publisher("odom", Qos::DEFAULT).map_err(Error::other)?,
            period: mission.pursuit.control_period(),
            next_step: Duration::ZERO,
            is_driving: false,
            stack,
            clock,
            servers,
            faults,
        };
        stand_ins.report(robot).map_err(Error::other)?;
        Ok(stand_ins)
    }

    /// The stack whose [nodes](Stack::register) talk to them.
    pub fn stack(&self) -> &Stack {
        &self.stack
    }

    /// Makes a server fail: `SERVER.error_code` gives the code, and `SERVER.failures` how many goals
    /// or requests fail. With only a code, all do.
    pub fn set(&mut self, name: &str, value: f64) -> Result<(), String> {
        self.faults.set(name, value)
    }

    /// Whether `name` is for [`Self::set`], going by its form.
    pub fn is_setting(name: &str) -> bool {
        faults::is_setting(name)
    }

    /// Takes new goals and cancel requests, and runs a control period if one is due.
    pub fn advance_to(&mut self, now: Duration, robot: &SimulatedRobot) {
        self.clock.advance_to(now);
        let state = Robot { now, pose: robot.pose(), velocity: robot.velocity() };
        self.servers.iter_mut().for_each(|server| server.take_goals(state));
        if now >= self.next_step {
            self.next_step = self.next_step.saturating_add(self.period).max(now);
            if let Err(why) = self.step(state).and_then(|()| self.report(robot)) {
                log::warn!("the stand-ins for Nav2's servers: {why}");
            }
        }
    }

    /// After the tree has ended or was halted: ends the cancelled goals, which stops the robot.
    pub fn settle(&mut self, robot: &SimulatedRobot) {
        // A goal that had not been accepted yet is cancelled once it is.
        for _ in 0..2 {
            self.advance_to(self.next_step.max(self.clock.now()), robot);
        }
    }

    fn step(&mut self, robot: Robot) -> Result<(), tickwood_transport::Error> {
        let command = self.servers.iter_mut().fold(None, |other, it| it.step(robot).or(other));
        if std::mem::replace(&mut self.is_driving, command.is_some()) || self.is_driving {
            self.commands.publish(&command.unwrap_or_default().into())?;
        }
        Ok(())
    }

    fn report(&self, robot: &SimulatedRobot) -> Result<(), tickwood_transport::Error> {
        let link = |parent: &str, child: &str, pose: Pose| TransformStamped {
            header: Header { stamp: self.clock.now().into(), frame_id: parent.into() },
            child_frame_id: child.into(),
            transform: pose.into(),
        };
        let base = link("odom", "base_link", robot.pose());
        let mut odometry = Odometry { header: base.header.clone(), ..Odometry::default() };
        (odometry.pose.pose, odometry.twist.twist) = (base.transform, robot.velocity().into());
        self.odometry.publish(&odometry)?;
        self.transforms.publish(&vec![link("map", "odom", Pose::default()), base])
    }
}
