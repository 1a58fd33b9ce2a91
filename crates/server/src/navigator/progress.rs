//! The feedback of a navigation.

use std::time::Duration;

use serde_json::json;
use tickwood::{EntryId, Json, PortValue, ScopeId, Tree};
use tickwood_nav2_ros::{Goals, Path, PoseStamped, RECOVERIES, Settings, Stack};
use tickwood_transport::msgs::Time;

use super::{Destination, NavigatorSettings};
use crate::{entry, writes};

/// The time between feedbacks, while no entry that they depend on is written.
const PERIOD: Duration = Duration::from_millis(100);
/// Below this speed, in m/s, and this distance, in metres, Nav2 estimates no time.
const STANDING: f64 = 0.01;
const ARRIVED: f64 = 0.1;

#[derive(Default)]
pub(super) struct Progress {
    /// When the goal began, on the tree's clock.
    started: Duration,
    /// When the last feedback went, and how often its entries had been written.
    sent: Option<(Duration, u64)>,
    /// Those entries, as they were found then, so that a tick looks up no key.
    watched: [Option<EntryId>; 4],
    /// How often the path had been written, and the index on it where the robot was.
    place: (u64, usize),
}

impl Progress {
    pub(super) fn starting(tree: &Tree) -> Self {
        Self { started: tree.clock().now(), ..Self::default() }
    }

    pub(super) fn feedback(
        &mut self,
        stack: &Stack,
        settings: &NavigatorSettings,
        tree: &Tree,
    ) -> Option<Json> {
        let NavigatorSettings { goal_entry, path_entry, statuses_entry, tracking_entry, .. } =
            settings;
        let now = tree.clock().now();
        if self.sent.is_some_and(|(then, seen)| {
            seen == self.writes(tree) && now.saturating_sub(then) < PERIOD
        }) {
            return None;
        }
        self.watched = [goal_entry, path_entry, statuses_entry, RECOVERIES]
            .map(|key| tree.blackboard().find(ScopeId::ROOT, key).map(|entry| entry.id()));
        let Settings { robot_base_frame, global_frame, .. } = stack.settings();
        let robot = stack.transforms().ok()?.pose_of(robot_base_frame, global_frame)?;
        self.sent = Some((now, self.writes(tree)));

        let (distance, speed) = (self.distance_left(&robot, settings, tree), stack.speed().ok()?);
        let time_left = if speed > STANDING && distance > ARRIVED { distance / speed } else { 0.0 };
        let recoveries = entry(tree, RECOVERIES).and_then(|count| count.to::<i64>().ok());
        let mut fields = json!({
            "current_pose": robot,
            "navigation_time": Time::from(now.saturating_sub(self.started)),
            "estimated_time_remaining": Time::from(Duration::try_from_secs_f64(time_left).unwrap_or_default()),
            "number_of_recoveries": recoveries.unwrap_or(0).clamp(0, i16::MAX.into()),
            "distance_remaining": if distance.is_finite() { distance } else { 0.0 },
        });
        let tracking = entry(tree, tracking_entry).map(PortValue::to_json).unwrap_or_default();
        for name in ["position_tracking_error", "heading_tracking_error"] {
            tracking.get(name).into_iter().for_each(|error| fields[name] = error.clone());
        }
        if settings.destination == Destination::Poses {
            let left = entry(tree, goal_entry).and_then(Goals::in_entry).unwrap_or_default();
            fields["number_of_poses_remaining"] = left.goals.len().min(i16::MAX as usize).into();
            if let Some(statuses) = entry(tree, statuses_entry) {
                fields["waypoint_statuses"] = statuses.to_json();
            }
        }
        Some(fields)
    }

    fn writes(&self, tree: &Tree) -> u64 {
        let entries = self.watched.iter().filter_map(|id| tree.blackboard().entry((*id)?));
        entries.map(|entry| entry.sequence()).sum()
    }

    /// The path's length from its pose that is nearest to the robot.
    fn distance_left(
        &mut self,
        robot: &PoseStamped,
        settings: &NavigatorSettings,
        tree: &Tree,
    ) -> f64 {
        let Some(path) = entry(tree, &settings.path_entry).and_then(Path::in_entry) else {
            return 0.0;
        };
        let written = writes(tree, &settings.path_entry);
        // A window keeps a path that crosses itself from being cut short.
        let goes_on = self.place.0 == written && settings.search_window.is_finite();
        let start = if goes_on { self.place.1 } else { 0 };
        let (mut nearest, mut along) = ((f64::INFINITY, start), 0.0);
        for (index, pose) in path.poses.iter().enumerate().skip(start) {
            if robot.distance_to(pose) < nearest.0 {
                nearest = (robot.distance_to(pose), index);
            }
            along += path.poses.get(index + 1).map_or(0.0, |next| pose.distance_to(next));
            if along > settings.search_window && index > start {
                break;
            }
        }
        self.place = (written, nearest.1);
        path.length_from(nearest.1)
    }
}
