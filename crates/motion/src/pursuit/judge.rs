//! Decides that the robot has arrived, or that it never will.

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

/// Notices when neither the distance to go nor the yaw error has shrunk for a while.
pub(super) struct Watchdog {
    progressed_at: f64,
    least_remaining: f64,
    least_yaw: f64,
    previous_remaining: f64,
}

impl Watchdog {
    /// Progress is this share of the error, or the least distance or turn if that is smaller.
    const SHARE: f64 = 0.05;
    const LEAST_DISTANCE: f64 = 0.01;
    const LEAST_TURN: f64 = 0.02;
    /// A setback of this many metres within one period is a correction by localization.
    const JUMP: f64 = 0.1;

    pub(super) fn new(now: f64) -> Self {
        let far = f64::INFINITY;
        Self { progressed_at: now, least_remaining: far, least_yaw: far, previous_remaining: far }
    }

    /// Starts the wait afresh, while the robot is meant to stand still.
    pub(super) fn excuse(&mut self, now: f64) {
        self.progressed_at = now;
    }

    pub(super) fn is_blocked(
        &mut self,
        now: f64,
        remaining: f64,
        yaw: f64,
        p: &PursuitParameters,
    ) -> bool {
        let setback = remaining - std::mem::replace(&mut self.previous_remaining, remaining);
        if setback > Self::JUMP {
            self.least_remaining += setback;
        }
        let step = |error: f64, least: f64, limit: f64| {
            least.min(Self::SHARE * error.min(limit * p.blocked_timeout))
        };
        // Errors that are well within tolerance shrink for ever without getting anywhere.
        let remaining = remaining.max(p.goal_distance / 2.0);
        let yaw = yaw.abs().max(p.goal_yaw_deg.to_radians() / 2.0).max(1e-6);
        if remaining + step(remaining, Self::LEAST_DISTANCE, p.max_linear) < self.least_remaining {
            (self.least_remaining, self.least_yaw, self.progressed_at) = (remaining, yaw, now);
        } else if yaw + step(yaw, Self::LEAST_TURN, p.max_angular) < self.least_yaw {
            (self.least_yaw, self.progressed_at) = (yaw, now);
        }
        now - self.progressed_at > p.blocked_timeout
    }
}
