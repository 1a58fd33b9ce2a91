//! Each node against its rule in Nav2.

mod data;
mod gates;
mod loading;
mod servers;
mod topics;

use std::time::Duration;

use serde_json::json;
use tickwood::mock::{Mocks, Rig};
use tickwood::{Json, Registry, ScopeId};
use tickwood_msg::Interfaces;
use tickwood_nav2::Distro;
use tickwood_nav2_ros::{PoseStamped, Settings, Stack, TransformStamped};
use tickwood_transport::msgs::{Header, Odometry};
use tickwood_transport::{Bus, Qos, cdr};

struct Robot {
    stack: Stack,
}

impl Robot {
    fn new(distro: Distro) -> Self {
        Self { stack: Stack::new(&Bus::local(), distro, Interfaces::new([]), Settings::default()) }
    }

    fn registry(&self) -> Registry {
        let mut registry = Registry::new();
        tickwood_nav2::register(&mut registry);
        self.stack.register(&mut registry);
        registry
    }

    fn rig(&self, xml: &str) -> Rig {
        Rig::with(self.registry(), &Mocks::new(), xml)
    }

    fn publish(&self, topic: &str, ros_type: &str, qos: Qos, message: impl cdr::Encode) {
        self.stack.bus().publisher_as(topic, ros_type, qos).unwrap().publish(&message).unwrap();
    }

    fn link(&self, topic: &str, child: &str, at: PoseStamped) {
        let link = TransformStamped {
            header: at.header,
            child_frame_id: child.into(),
            transform: at.pose,
        };
        let qos = if topic == "/tf" { Qos::DEFAULT } else { Qos::LATCHED };
        self.publish(topic, TransformStamped::TOPIC_TYPE, qos, vec![link]);
    }

    fn stand_at(&self, x: f64) {
        self.link("/tf", "base_link", at(x));
    }

    fn drive(&self, millis: u64, speed: f64) {
        let header = Header { stamp: ms(millis).into(), ..Header::default() };
        let mut odometry = Odometry { header, ..Odometry::default() };
        odometry.twist.twist.linear.x = speed;
        self.publish("odom", "nav_msgs/msg/Odometry", Qos::DEFAULT, odometry);
    }
}

fn ms(millis: u64) -> Duration {
    Duration::from_millis(millis)
}

fn at(x: f64) -> PoseStamped {
    PoseStamped::planar("map", x, 0.0, 0.0)
}

fn stamped(millis: u64, mut pose: PoseStamped) -> PoseStamped {
    pose.header.stamp = ms(millis).into();
    pose
}

fn poses(xs: &[f64]) -> Json {
    json!(xs.iter().map(|&x| at(x)).collect::<Vec<_>>())
}

fn path(xs: &[f64]) -> Json {
    json!({ "header": at(0.0).header, "poses": poses(xs) })
}

fn entry(rig: &mut Rig, key: &str) -> Json {
    rig.tree_mut().blackboard().to_json(ScopeId::ROOT)[key].clone()
}

/// The x of each pose in a list, a path or goals.
fn xs(json: &Json) -> Vec<f64> {
    let list = json.get("poses").or(json.get("goals")).unwrap_or(json).as_array().unwrap();
    list.iter().map(|pose| pose["pose"]["position"]["x"].as_f64().unwrap()).collect()
}

/// The initials of the statuses of one tick after each change.
fn after<T>(
    rig: &mut Rig,
    all: impl IntoIterator<Item = T>,
    change: impl Fn(&mut Rig, T),
) -> String {
    let step = |each| {
        change(rig, each);
        rig.tick().as_str().chars().next().unwrap()
    };
    all.into_iter().map(step).collect()
}

/// Ticks `node` on each tick, without ever resetting it, and gives its result in `{ok}`.
fn watching(robot: &Robot, node: &str) -> Rig {
    let node = node.replacen("/>", r#" _onSuccess="ok:=1" _onFailure="ok:=0"/>"#, 1);
    let mut registry = robot.registry();
    struct Keep;
    impl tickwood::Control for Keep {
        fn tick(
            &mut self,
            children: &mut [tickwood::Child],
            cx: &mut tickwood::Context,
        ) -> tickwood::Result<tickwood::Status> {
            children[0].tick(cx).map(|_| tickwood::Status::Running)
        }
    }
    registry.add("Keep", tickwood::Definition::control(Vec::new(), |_| Keep));
    Rig::with(registry, &Mocks::new(), &format!("<Keep>{node}</Keep>"))
}

/// The values of `{key}` after each change and a tick.
fn values<T>(
    rig: &mut Rig,
    key: &str,
    all: impl IntoIterator<Item = T>,
    change: impl Fn(&mut Rig, T),
) -> Vec<i32> {
    let step = |each| {
        change(rig, each);
        rig.tick();
        rig.get(key)
    };
    all.into_iter().map(step).collect()
}
