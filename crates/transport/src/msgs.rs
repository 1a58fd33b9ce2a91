//! The layouts of a few common ROS 2 types. Fields have their ROS names and meanings.
#![allow(missing_docs)]

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::{Message, Service};

macro_rules! messages {
    ($($(#[$extra:meta])* $name:ident = $ros_type:literal { $($field:ident: $type:ty),* })*) => {$(
        #[doc = concat!("`", $ros_type, "`")]
        #[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
        $(#[$extra])*
        pub struct $name { $(pub $field: $type),* }

        impl Message for $name {
            const TYPE: &'static str = $ros_type;
        }
    )*};
}

messages! {
    #[derive(Copy, Eq, PartialOrd, Ord)]
    Time = "builtin_interfaces/msg/Time" { sec: i32, nanosec: u32 }
    #[derive(Copy)] Clock = "rosgraph_msgs/msg/Clock" { clock: Time }
    #[derive(Copy)] Empty = "std_msgs/msg/Empty" {}
    #[derive(Copy)] Bool = "std_msgs/msg/Bool" { data: bool }
    #[derive(Copy)] Int32 = "std_msgs/msg/Int32" { data: i32 }
    #[derive(Copy)] Float64 = "std_msgs/msg/Float64" { data: f64 }
    Text = "std_msgs/msg/String" { data: String }
    Header = "std_msgs/msg/Header" { stamp: Time, frame_id: String }
    #[derive(Copy)] Vector3 = "geometry_msgs/msg/Vector3" { x: f64, y: f64, z: f64 }
    #[derive(Copy)] Point = "geometry_msgs/msg/Point" { x: f64, y: f64, z: f64 }
    #[derive(Copy)] Pose2D = "geometry_msgs/msg/Pose2D" { x: f64, y: f64, theta: f64 }
    #[derive(Copy)] Pose = "geometry_msgs/msg/Pose" { position: Point, orientation: Quaternion }
    #[derive(Copy)] Twist = "geometry_msgs/msg/Twist" { linear: Vector3, angular: Vector3 }
    TwistStamped = "geometry_msgs/msg/TwistStamped" { header: Header, twist: Twist }
    PoseStamped = "geometry_msgs/msg/PoseStamped" { header: Header, pose: Pose }
    PoseWithCovariance = "geometry_msgs/msg/PoseWithCovariance" { pose: Pose, covariance: Covariance }
    PoseWithCovarianceStamped = "geometry_msgs/msg/PoseWithCovarianceStamped" { header: Header, pose: PoseWithCovariance }
    TwistWithCovariance = "geometry_msgs/msg/TwistWithCovariance" { twist: Twist, covariance: Covariance }
    Odometry = "nav_msgs/msg/Odometry" { header: Header, child_frame_id: String, pose: PoseWithCovariance, twist: TwistWithCovariance }
    Path = "nav_msgs/msg/Path" { header: Header, poses: Vec<PoseStamped> }
}

/// `float64[36]`, by rows.
pub type Covariance = [[f64; 6]; 6];

/// `geometry_msgs/msg/Quaternion`. The default is no rotation.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Quaternion {
    pub x: f64,
    pub y: f64,
    pub z: f64,
    pub w: f64,
}

impl Quaternion {
    /// A rotation about the vertical axis, in radians.
    pub fn from_yaw(yaw: f64) -> Self {
        let (z, w) = (yaw / 2.0).sin_cos();
        Self { x: 0.0, y: 0.0, z, w }
    }

    /// The rotation about the vertical axis, from -π to π.
    pub fn yaw(&self) -> f64 {
        let Self { x, y, z, w } = *self;
        (2.0 * (w * z + x * y)).atan2(w * w + x * x - y * y - z * z)
    }
}

impl Default for Quaternion {
    fn default() -> Self {
        Self::from_yaw(0.0)
    }
}

impl From<Duration> for Time {
    fn from(time: Duration) -> Self {
        Self { sec: time.as_secs().try_into().unwrap_or(i32::MAX), nanosec: time.subsec_nanos() }
    }
}

/// A time before zero becomes zero.
impl From<Time> for Duration {
    fn from(time: Time) -> Self {
        time.sec.try_into().map_or(Self::ZERO, |seconds| Self::new(seconds, time.nanosec))
    }
}

/// The response of [`SetBool`] and [`Trigger`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Acknowledgement {
    pub success: bool,
    pub message: String,
}

/// `std_srvs/srv/SetBool`
#[derive(Clone, Copy, Debug)]
pub struct SetBool;

impl Service for SetBool {
    const TYPE: &'static str = "std_srvs/srv/SetBool";
    type Request = Bool;
    type Response = Acknowledgement;
}

/// `std_srvs/srv/Trigger`
#[derive(Clone, Copy, Debug)]
pub struct Trigger;

impl Service for Trigger {
    const TYPE: &'static str = "std_srvs/srv/Trigger";
    type Request = Empty;
    type Response = Acknowledgement;
}
