//! Decides that the robot has arrived.

use crate::geometry::Vector;
use crate::{Pose, PursuitParameters, Velocity};

/// The time constant, in seconds, over which pose noise is averaged out.
const SMOOTHING: f64 = 0.1;
/// The share of the tolerances that the smoothed error must get within, so that neither noise nor
/// coasting leaves the true pose outside them.
const MARGIN: f64 = 0.7;
/// Seconds after which a robot that is within tolerance, but cannot reach the margin, is accepted.
const PATIENCE: f64 = 1.0;

#[derive(Default)]
pub(super) struct Arrival {
    /// When the error was last smoothed, and its position and yaw.
    smoothed: Option<(f64, Vector, f64)>,
    within_since: Option<f64>,
}

impl Arrival {
    /// Whether the robot is at `end` and still, both as `measured` and as `predicted`.
    pub(super) fn judge(
        &mut self,
        now: f64,
        [measured, predicted]: [Pose; 2],
        velocity: Velocity,
        end: Pose,
        p: &PursuitParameters,
    ) -> bool {
        let within = |distance: f64, yaw: f64, share: f64| {
            distance < p.goal_distance * share && yaw.abs() < p.goal_yaw_deg.to_radians() * share
        };
        let (offset, yaw) = (end.position() - measured.position(), measured.turn_to(end));
        let (then, old_offset, old_yaw) = self.smoothed.unwrap_or((now, offset, yaw));
        let kept = (-(now - then) / SMOOTHING).exp();
        let (offset, yaw) = (offset + (old_offset - offset) * kept, yaw + (old_yaw - yaw) * kept);
        self.smoothed = Some((now, offset, yaw));

        let is_there = |pose: Pose| within(pose.distance_to(end), pose.turn_to(end), 1.0);
        let is_still = velocity.speed() < p.goal_speed && velocity.omega.abs() < p.goal_turn_rate;
        if !(is_there(measured) && is_still) {
            return false;
        }
        let waited = now - *self.within_since.get_or_insert(now);
        is_there(predicted) && (within(offset.norm(), yaw, MARGIN) || waited >= PATIENCE)
            || waited >= 2.0 * PATIENCE
    }
}
