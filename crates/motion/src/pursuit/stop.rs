//! The three ways of slowing down for the end of a path.

use crate::PursuitParameters;
use crate::config::StopMode;
use crate::geometry::Vector;

/// Speed per metre of distance, at most, in the modes that would otherwise reach the end at
/// speed. A steeper approach chatters around the goal as soon as the latency is misjudged.
const STEEPEST_APPROACH: f64 = 6.0;
/// How often an overshoot may halve that slope.
const MAX_HALVINGS: u8 = 3;

#[derive(Default)]
pub(super) struct Stop {
    /// When `bang_bang` switched; it stays switched for the rest of the goal.
    latched_at: Option<f64>,
    /// The way to the end when the present approach began. A robot that circles the end never
    /// turns far from one period to the next, but it does from this.
    approach: Option<Vector>,
    overshoots: u8,
}

impl Stop {
    /// Counts the times that the robot has run past or round the end, which now lies at `to_end`.
    /// Returns whether a new, gentler approach begins.
    pub(super) fn watch_approach(&mut self, to_end: Vector, p: &PursuitParameters) -> bool {
        let starts_over = to_end.norm() > p.goal_distance
            && self.approach.get_or_insert(to_end).dot(to_end) < 0.0
            && self.overshoots < MAX_HALVINGS;
        if starts_over {
            (self.approach, self.overshoots) = (Some(to_end), self.overshoots + 1);
        }
        starts_over
    }

    /// The speed with `distance` metres to go.
    ///
    /// Every mode aims at the end itself. Aiming at the edge of the goal's tolerance would
    /// converge on it from outside and never arrive.
    pub(super) fn speed(&mut self, distance: f64, now: f64, p: &PursuitParameters) -> f64 {
        if p.stop_mode == StopMode::BangBang && distance < p.bang_bang_distance {
            self.latched_at.get_or_insert(now);
        }
        let gentle = STEEPEST_APPROACH * distance;
        let speed = match p.stop_mode {
            StopMode::DistanceInterpolation if distance < p.interpolation_distance => {
                let share = distance / p.interpolation_distance;
                share * p.max_linear + (1.0 - share) * p.interpolation_gain * distance
            }
            StopMode::VelocityFeedForward if distance < p.feed_forward_distance => {
                braking_speed(distance, p).min(gentle)
            }
            StopMode::BangBang if self.is_holding(now, p) => p.hold_speed.min(gentle),
            StopMode::BangBang if self.is_latched() => p.hold_speed.min(p.p_gain * distance),
            _ => p.max_linear,
        };
        // A base that is slower than the parameters assume would swing about the end for ever.
        let damped = match self.overshoots {
            0 => f64::INFINITY,
            count => gentle / 2f64.powi(count.into()),
        };
        speed.min(damped).min(p.max_linear)
    }

    pub(super) fn is_latched(&self) -> bool {
        self.latched_at.is_some()
    }

    /// Arrival is not judged while `bang_bang` holds its speed.
    pub(super) fn is_holding(&self, now: f64, p: &PursuitParameters) -> bool {
        self.latched_at.is_some_and(|since| now - since < p.hold_duration)
    }
}

/// The speed from which the robot can stop within `distance`.
pub(super) fn braking_speed(distance: f64, p: &PursuitParameters) -> f64 {
    (2.0 * p.max_deceleration * distance).sqrt()
}
