//! The mission stack's ROS 2 names and types, and poses and velocities as its messages.

use serde::{Deserialize, Serialize};
use tickwood_transport::cdr::Encode;
use tickwood_transport::msgs::{self, Empty, Header, Point, Quaternion, Twist, Vector3};
use tickwood_transport::{Action, Publisher};

use crate::{Pose, Velocity};

pub(crate) const VELOCITY_TOPIC: &str = "cmd_vel";
pub(crate) const START_TOPIC: &str = "/start";

/// The action `rogi_msgs/action/FollowPath`.
#[derive(Clone, Copy, Debug)]
pub struct FollowPathAction;

impl FollowPathAction {
    /// The name under which it is served.
    pub const NAME: &str = "follow_path";
}

impl Action for FollowPathAction {
    const TYPE: &'static str = "rogi_msgs/action/FollowPath";
    type Goal = FollowPathGoal;
    type Result = FollowPathResult;
    type Feedback = Empty;
}

/// The goal of a [`FollowPathAction`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FollowPathGoal {
    /// The path to drive.
    pub path_index: i32,
}

/// The result of a [`FollowPathAction`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct FollowPathResult {
    /// Whether the robot arrived.
    pub success: bool,
}

pub(crate) fn send<T: Encode>(publisher: &Publisher<T>, message: &T) {
    warn_if_unsent(publisher.publish(message));
}

/// A failure is only logged: the control loop must go on, if only to stop the robot.
pub(crate) fn warn_if_unsent(sent: Result<(), tickwood_transport::Error>) {
    if let Err(error) = sent {
        log::warn!("a message was not published: {error}");
    }
}

pub(crate) fn map_header(stamp: std::time::Duration) -> Header {
    Header { stamp: stamp.into(), frame_id: "map".into() }
}

impl From<Pose> for msgs::Pose {
    fn from(Pose { x, y, theta }: Pose) -> Self {
        Self { position: Point { x, y, z: 0.0 }, orientation: Quaternion::from_yaw(theta) }
    }
}

impl From<msgs::Pose> for Pose {
    fn from(pose: msgs::Pose) -> Self {
        Self::new(pose.position.x, pose.position.y, pose.orientation.yaw())
    }
}

impl From<Velocity> for Twist {
    fn from(Velocity { vx, vy, omega }: Velocity) -> Self {
        Self {
            linear: Vector3 { x: vx, y: vy, z: 0.0 },
            angular: Vector3 { x: 0.0, y: 0.0, z: omega },
        }
    }
}

impl From<Twist> for Velocity {
    fn from(twist: Twist) -> Self {
        Self::new(twist.linear.x, twist.linear.y, twist.angular.z)
    }
}
