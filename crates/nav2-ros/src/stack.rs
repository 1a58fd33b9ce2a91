//! What the nodes of one robot share.

use std::any::{Any, TypeId};
use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use tickwood::{Blackboard, Error, Result};
use tickwood_msg::Interfaces;
use tickwood_nav2::Distro;
use tickwood_transport::Bus;
use tickwood_transport::msgs::Header;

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
    /// The time over which speeds are smoothed.
    pub filter_duration: Duration,
    /// The topic of `GoalUpdater`'s poses.
    pub goal_updater_topic: String,
    /// The topic of its lists of goals.
    pub goals_updater_topic: String,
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
            filter_duration: Duration::from_millis(300),
            goal_updater_topic: "goal_update".into(),
            goals_updater_topic: "goals_update".into(),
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
    topics: Mutex<HashMap<(String, TypeId), Arc<dyn Any + Send + Sync>>>,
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
            topics: Mutex::default(),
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
        Layout::sections(&mut lock(&self.0.interfaces), name)
    }

    /// The robot's transforms. The first call subscribes to them.
    pub fn transforms(&self) -> Result<&Transforms> {
        let listen = || Transforms::listen(self.bus(), self.settings().transform_tolerance);
        self.0.transforms.get_or_init(listen).as_ref().map_err(|why| Error::other(why.clone()))
    }

    pub(crate) fn odometer(&self) -> Result<&Odometer> {
        let listen = || Odometer::listen(self.bus(), self.settings());
        self.0.odometer.get_or_init(listen).as_ref().map_err(|why| Error::other(why.clone()))
    }

    /// The robot's speed over the ground, smoothed, in m/s. The first call subscribes to it.
    pub fn speed(&self) -> Result<f64> {
        self.odometer().map(Odometer::smoothed_speed)
    }

    /// The one subscription to `topic` that all trees share, so that a new tree knows at its first
    /// tick what was last said.
    pub(crate) fn shared_topic<T: Send + Sync + 'static, E>(
        &self,
        topic: &str,
        subscribe: impl FnOnce() -> Result<T, E>,
    ) -> Result<Arc<T>, E> {
        let (mut topics, key) = (lock(&self.0.topics), (topic.to_owned(), TypeId::of::<T>()));
        if let Some(known) = topics.get(&key).and_then(|known| known.clone().downcast().ok()) {
            return Ok(known);
        }
        let new = Arc::new(subscribe()?);
        topics.insert(key, new.clone());
        Ok(new)
    }

    /// Writes what `bt_navigator` does for a new goal: `goal`, which is the last of `poses`, `goals`,
    /// and from Kilted on `waypoint_statuses`.
    pub fn set_goals(&self, blackboard: &mut Blackboard, poses: Vec<PoseStamped>) -> Result<()> {
        let Some(last) = poses.last().cloned() else { return Ok(()) };
        let goals = Goals { header: Header::clone(&last.header), goals: poses };
        if self.distro() >= Distro::Kilted {
            blackboard.set("waypoint_statuses", goals.pending_statuses())?;
        }
        blackboard.set("goals", goals.into_entry(self.distro()))?;
        blackboard.set("goal", last.into_entry())
    }
}
