//! Decides that the robot will never arrive, and why.

use super::Abort;
use super::route::Guidance;
use crate::geometry::{Vector, wrap};
use crate::{Pose, PursuitParameters, Velocity};

/// Notices when neither the distance to go nor the yaw error has shrunk for a while.
pub(super) struct Watchdog {
    progressed_at: f64,
    least_remaining: f64,
    least_yaw: f64,
    previous_remaining: f64,
    /// The most that was left since the last progress, and the least that ever was.
    peak: f64,
    record: f64,
    comebacks: u8,
    movement: Movement,
    effort: Effort,
}

impl Watchdog {
    /// Progress is this share of the error, or the least distance or turn if that is smaller.
    const SHARE: f64 = 0.05;
    const LEAST_DISTANCE: f64 = 0.01;
    const LEAST_TURN: f64 = 0.02;
    /// A setback of this many metres within one period is a correction by localization.
    const JUMP: f64 = 0.1;
    /// How often coming back from an overshoot counts as progress, before new ground is gained.
    const MAX_COMEBACKS: u8 = 3;

    pub(super) fn new(now: f64) -> Self {
        let far = f64::INFINITY;
        Self {
            progressed_at: now,
            least_remaining: far,
            least_yaw: far,
            previous_remaining: far,
            peak: 0.0,
            record: far,
            comebacks: 0,
            movement: Movement::default(),
            effort: Effort::default(),
        }
    }

    /// Starts the wait afresh, while the robot is meant to stand still.
    pub(super) fn excuse(&mut self, now: f64) {
        self.progressed_at = now;
    }

    pub(super) fn check(
        &mut self,
        now: f64,
        measured: Pose,
        guidance: &Guidance,
        command: Velocity,
        p: &PursuitParameters,
    ) -> Result<(), Abort> {
        let is_moving = self.movement.observe(now, measured) < p.blocked_timeout / 2.0;
        self.peak = self.peak.max(guidance.remaining);
        if is_moving {
            self.allow_comeback(guidance.remaining);
        }
        self.note_progress(now, guidance.remaining, guidance.yaw_error, p);
        if self.progressed_at == now {
            self.peak = guidance.remaining;
        }
        if now - self.progressed_at < p.blocked_timeout / 2.0 {
            self.effort = Effort::default();
        }
        self.effort.add(command);
        let must_turn = guidance.yaw_error.abs() >= p.goal_yaw_deg.to_radians();
        if now - self.progressed_at <= p.blocked_timeout {
            Ok(())
        } else if !is_moving && self.effort.is_steady() {
            Err(Abort::Blocked)
        } else if must_turn && (p.max_angular == 0.0 || p.rotate_gain == 0.0) {
            Err(Abort::CannotTurn)
        } else {
            Err(Abort::Unsettled)
        }
    }

    /// A heavy base overshoots, and may need longer than the timeout to make up for it.
    fn allow_comeback(&mut self, remaining: f64) {
        if remaining + Self::JUMP < self.record {
            (self.record, self.comebacks) = (remaining, 0);
        }
        let is_coming_back = (self.least_remaining..self.peak - Self::JUMP).contains(&remaining);
        if is_coming_back && self.comebacks < Self::MAX_COMEBACKS {
            (self.least_remaining, self.comebacks) = (self.peak, self.comebacks + 1);
        }
    }

    fn note_progress(&mut self, now: f64, remaining: f64, yaw: f64, p: &PursuitParameters) {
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
    }
}

/// Tells from the measured poses whether the robot moves, through their noise.
#[derive(Default)]
struct Movement {
    /// The smoothed pose, with its time.
    smoothed: Option<(f64, Pose)>,
    /// When and where the robot was last seen to have moved.
    moved: Option<(f64, Pose)>,
}

impl Movement {
    const SMOOTHING: f64 = 0.2;
    /// In metres, and in radians.
    const LEAST: f64 = 0.05;

    /// Seconds for which the robot has stood still.
    fn observe(&mut self, now: f64, pose: Pose) -> f64 {
        let (then, old) = self.smoothed.unwrap_or((now, pose));
        let pose = Pose { theta: old.theta + wrap(pose.theta - old.theta), ..pose };
        let pose = pose.towards(old, (-(now - then) / Self::SMOOTHING).exp());
        self.smoothed = Some((now, pose));
        let moved = self.moved.get_or_insert((now, pose));
        if pose.distance_to(moved.1).max((pose.theta - moved.1.theta).abs()) > Self::LEAST {
            *moved = (now, pose);
        }
        now - moved.0
    }
}

/// The commands that were sent in the second half of the wait for progress.
#[derive(Default)]
struct Effort {
    periods: f64,
    linear: Vector,
    omega: f64,
    magnitude: f64,
}

impl Effort {
    /// A mean command, in m/s or rad/s, that would move no robot noticeably.
    const LEAST: f64 = 1e-3;

    fn add(&mut self, command: Velocity) {
        self.periods += 1.0;
        self.linear = self.linear + command.linear();
        self.omega += command.omega;
        self.magnitude += command.speed() + command.omega.abs();
    }

    /// Whether the commands push one way, rather than fade out or swing to and fro.
    fn is_steady(&self) -> bool {
        let net = self.linear.norm() + self.omega.abs();
        net > self.magnitude / 2.0 && net > Self::LEAST * self.periods
    }
}
