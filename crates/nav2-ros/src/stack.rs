//! What the nodes of one robot share.

use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use tickwood::{Blackboard, Error, PortValue, Result};
use tickwood_msg::Interfaces;
use tickwood_nav2::Distro;
use tickwood_transport::Bus;
use tickwood_transport::msgs::Header;

use crate::data::Stored;
use crate::odometry::Odometer;
use crate::{Goals, Layout, PoseStamped, Transforms, layouts, lock};

/// What Nav2's nodes take from the parameters of `bt_navigator`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Settings {
    /// The frame of the robot's pose, unless a port or a goal names another.
    pub global_frame: String,
    /// The robot's own frame, unless a port names another.
    pub robot_base_frame: String,
    /// Where speeds come from.
    pub odom_topic: String,
    /// How much newer than the latest transform a pose may be.
    pub transform_tolerance: Duration,
    /// How near `GoalReached` needs the robot, in metres.
    pub goal_reached_tol: f64,
    /// How long a server may take to acknowledge a goal or answer a request.
    pub server_timeout: Duration,
    /// How long a node waits for its server to appear.
    pub wait_for_service_timeout: Duration,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            global_frame: "map".into(),
            robot_base_frame: "base_link".into(),
            odom_topic: "odom".into(),
            transform_tolerance: Duration::from_millis(100),
            goal_reached_tol: 0.25,
            server_timeout: Duration::from_secs(1),
            wait_for_service_timeout: Duration::from_secs(5),
        }
    }
}

/// A robot's Nav2 stack, as a tree sees it. Clones are the same stack.
///
/// It reads no file and subscribes to nothing until a node that needs it is built.
#[derive(Clone)]
pub struct Stack(Arc<Shared>);

struct Shared {
    bus: Bus,
    distro: Distro,
    settings: Settings,
    interfaces: Mutex<Interfaces>,
    transforms: OnceLock<Result<Transforms, tickwood_transport::Error>>,
    odometer: OnceLock<Result<Odometer, tickwood_transport::Error>>,
}

impl Stack {
    /// The stack on `bus`. Where `interfaces` lacks a type, it has the layout of `distro`.
    pub fn new(bus: &Bus, distro: Distro, mut interfaces: Interfaces, settings: Settings) -> Self {
        layouts::add_layouts(&mut interfaces, distro);
        Self(Arc::new(Shared {
            bus: bus.clone(),
            distro,
            settings,
            interfaces: Mutex::new(interfaces),
            transforms: OnceLock::new(),
            odometer: OnceLock::new(),
        }))
    }

    /// The bus on which its servers are.
    pub fn bus(&self) -> &Bus {
        &self.0.bus
    }

    /// Its release.
    pub fn distro(&self) -> Distro {
        self.0.distro
    }

    /// Its parameters.
    pub fn settings(&self) -> &Settings {
        &self.0.settings
    }

    /// The sections of a type, such as `nav2_msgs/action/Spin`.
    pub fn layouts<const N: usize>(&self, name: &str) -> Result<[Layout; N]> {
        let interface = lock(&self.0.interfaces).get(name).map_err(Error::other)?;
        let sections: Vec<_> = interface.sections().iter().cloned().map(Layout::new).collect();
        sections.try_into().map_err(|_| Error::other(format!("`{name}` has no {N} sections")))
    }

    /// The robot's transforms. The first call subscribes to them.
    pub fn transforms(&self) -> Result<&Transforms> {
        let listen = || Transforms::listen(self.bus(), self.settings().transform_tolerance);
        self.0.transforms.get_or_init(listen).as_ref().map_err(|why| Error::other(why.clone()))
    }

    pub(crate) fn odometer(&self) -> Result<&Odometer> {
        let listen = || Odometer::listen(self.bus(), &self.settings().odom_topic);
        self.0.odometer.get_or_init(listen).as_ref().map_err(|why| Error::other(why.clone()))
    }

    /// Writes what `bt_navigator` does for a new goal: `goal`, which is the last of `poses`, `goals`,
    /// and from Kilted on `waypoint_statuses`.
    pub fn set_goals(&self, blackboard: &mut Blackboard, poses: Vec<PoseStamped>) -> Result<()> {
        let Some(last) = poses.last().cloned() else { return Ok(()) };
        if self.distro() >= Distro::Kilted {
            let status = |(index, pose)| {
                serde_json::json!({
                    "waypoint_status": 0, "waypoint_index": index, "waypoint_pose": pose,
                    "error_code": 0, "error_msg": "",
                })
            };
            let statuses: tickwood::Json = poses.iter().enumerate().map(status).collect();
            blackboard.set("waypoint_statuses", statuses.into_value())?;
        }
        let goals = Goals { header: Header::clone(&last.header), goals: poses };
        blackboard.set("goals", goals.into_entry(self.distro()))?;
        blackboard.set("goal", Stored::entry(last))
    }
}
