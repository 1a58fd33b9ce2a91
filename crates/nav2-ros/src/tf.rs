//! The tree of frames that `/tf` and `/tf_static` describe.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use tickwood_transport::msgs::{self, Header, Point, Pose, Time};
use tickwood_transport::{Bus, Error, Guard, Qos};
use transforms::Registry;
use transforms::geometry::{Quaternion, Transform, Vector3};
use transforms::time::{Stamp, Timestamp};

use crate::{PoseStamped, lock};

/// As much as tf2 keeps.
const HISTORY: Duration = Duration::from_secs(10);

/// `geometry_msgs/msg/TransformStamped`. A `tf2_msgs/msg/TFMessage` is a list of them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TransformStamped {
    /// The time, and the parent frame.
    pub header: Header,
    /// The child frame.
    pub child_frame_id: String,
    /// Where the child is in the parent.
    pub transform: Pose,
}

impl TransformStamped {
    /// The type of the topics that carry them.
    pub const TOPIC_TYPE: &str = "tf2_msgs/msg/TFMessage";
}

/// The last ten seconds of a robot's transforms. No look-up waits.
pub struct Transforms {
    bus: Bus,
    frames: Arc<Mutex<Registry>>,
    tolerance: Duration,
    _subscriptions: [Guard; 2],
}

fn timestamp(time: Time) -> Timestamp {
    Timestamp::from_nanos(Duration::from(time).as_nanos() as u64)
}

fn parts(pose: Pose) -> (Vector3, Quaternion) {
    let (Point { x, y, z }, turn) = (pose.position, pose.orientation);
    (Vector3::new(x, y, z), Quaternion::from_wxyz(turn.w, turn.x, turn.y, turn.z))
}

/// ROS 1 began frames with a slash.
fn bare(frame: &str) -> &str {
    frame.trim_start_matches('/')
}

fn insert(frames: &mut Registry, given: &TransformStamped, is_static: bool) -> Option<()> {
    let (parent, child) = (bare(&given.header.frame_id), bare(&given.child_frame_id));
    let (shift, turn) = parts(given.transform);
    let time = timestamp(given.header.stamp);
    let stamp = if is_static { Stamp::Static } else { Stamp::At(time) };
    let transform = Transform::new(parent, child, shift, turn.normalize().ok()?, stamp).ok()?;
    // After a simulator's clock is reset, the old history would hide every new transform.
    let latest = frames.latest_common_time(parent, child).ok().and_then(Stamp::at);
    let lag = latest.map_or(0, |latest| latest.as_nanos().saturating_sub(time.as_nanos()));
    if Duration::from_nanos(lag) > HISTORY || frames.add_transform(transform.clone()).is_err() {
        frames.remove_frame(child);
        frames.add_transform(transform).ok()?;
    }
    Some(())
}

impl Transforms {
    /// Subscribes. A pose that is up to `tolerance` newer than the latest transform uses that one.
    pub fn listen(bus: &Bus, tolerance: Duration) -> Result<Self, Error> {
        let frames = Arc::new(Mutex::new(Registry::with_max_age(HISTORY)));
        let subscribe = |topic, qos: Qos| {
            let frames = frames.clone();
            let take = move |all: Vec<TransformStamped>| {
                for given in &all {
                    if insert(&mut lock(&frames), given, qos.latched).is_none() {
                        log::debug!("ignored a faulty transform to `{}`", given.child_frame_id);
                    }
                }
            };
            let qos = qos.with_depth(100).unhurried();
            bus.subscribe_as(topic, TransformStamped::TOPIC_TYPE, qos, take)
        };
        let both = [subscribe("/tf", Qos::DEFAULT)?, subscribe("/tf_static", Qos::LATCHED)?];
        Ok(Self { bus: bus.clone(), frames, tolerance, _subscriptions: both })
    }

    /// Where `frame` is in `target`, at the latest time for which that is known.
    pub fn pose_of(&self, frame: &str, target: &str) -> Option<PoseStamped> {
        self.transform(&PoseStamped::planar(frame, 0.0, 0.0, 0.0), target)
    }

    /// `pose` in the frame `target`, interpolated to its time. A time of zero means the latest.
    pub fn transform(&self, pose: &PoseStamped, target: &str) -> Option<PoseStamped> {
        let (source, target) = (bare(&pose.header.frame_id), bare(target));
        if source == target {
            return (!source.is_empty()).then(|| pose.clone());
        }
        self.bus.transport().catch_up();
        let frames = lock(&self.frames);
        let wanted = timestamp(pose.header.stamp);
        let time = match frames.latest_common_time(target, source).ok()?.at() {
            Some(latest) if wanted.as_nanos() == 0 => latest,
            Some(latest) if let Some(lead) = wanted.as_nanos().checked_sub(latest.as_nanos()) => {
                (Duration::from_nanos(lead) <= self.tolerance).then_some(latest)?
            }
            _ => wanted,
        };
        let transform = frames.get_transform(target, source, time).ok()?;
        let (position, orientation) = parts(pose.pose);
        let Vector3 { x, y, z } =
            transform.rotation().rotate_vector(position) + transform.translation();
        let turn = transform.rotation() * orientation;
        let stamp = Duration::from_nanos(time.as_nanos()).into();
        Some(PoseStamped {
            header: Header { stamp, frame_id: target.to_owned() },
            pose: Pose {
                position: Point { x, y, z },
                orientation: msgs::Quaternion { x: turn.x, y: turn.y, z: turn.z, w: turn.w },
            },
        })
    }
}
