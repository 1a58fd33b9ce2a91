//! What a run of a Nav2 tree does in the place of `bt_navigator`.

use std::time::{Duration, Instant};

use anyhow::anyhow;
use tickwood::Tree;
use tickwood_motion::Pose;
use tickwood_nav2_ros::{PoseStamped, Settings, Stack};
use tickwood_ros::Node;

use crate::parameters::Reader;
use crate::{OrExit, Result, Stop};

/// How long the transforms may take to arrive.
const PATIENCE: Duration = Duration::from_secs(10);

/// The usual settings, but for the frames and the topic that `--ros-args` gives.
pub(crate) fn settings(node: &Node) -> Result<Settings> {
    let (mut settings, mut reader) = (Settings::default(), Reader::new(node.parameters(), true));
    let Settings { global_frame, robot_base_frame, odom_topic, .. } = &mut settings;
    let all = [
        ("global_frame", global_frame),
        ("robot_base_frame", robot_base_frame),
        ("odom_topic", odom_topic),
    ];
    for (name, value) in all {
        if node.parameters().given().contains_key(name) {
            *value = reader.text(name, value).or_refuse()?;
        }
    }
    Ok(settings)
}

/// Writes the goals, once the robot's pose is known: no node waits for a transform.
pub(super) fn give(
    goals: &[Pose],
    stack: Option<&Stack>,
    tree: &mut Tree,
    stop: &Stop,
) -> Result<()> {
    if goals.is_empty() {
        return Ok(());
    }
    let no_distro =
        || anyhow!("--goal needs `--distro humble|jazzy|kilted|lyrical`, or ROS_DISTRO");
    let stack = stack.ok_or_else(no_distro).or_refuse()?;
    let Settings { global_frame: frame, robot_base_frame: base, .. } = stack.settings();
    let (transforms, started) = (stack.transforms().or_error()?, Instant::now());
    while transforms.pose_of(base, frame).is_none() && !stop.is_requested() {
        if started.elapsed() > PATIENCE {
            let why = anyhow!(
                "no transform from `{frame}` to `{base}` came within {PATIENCE:?}; is the robot localized?"
            );
            return Err(why).or_error();
        }
        std::thread::sleep(Duration::from_millis(10));
    }
    let poses = goals.iter().map(|goal| PoseStamped::planar(frame, goal.x, goal.y, goal.theta));
    stack.set_goals(tree.blackboard_mut(), poses.collect()).or_refuse()
}
