//! The physics of a holonomic base.

use std::collections::VecDeque;
use std::f64::consts::TAU;
use std::time::Duration;

use crate::geometry::wrap;
use crate::{Pose, SimulatorParameters, Velocity};

/// The longest step of the integration.
const MAX_STEP: Duration = Duration::from_millis(10);

/// A simulated holonomic base with actuator delay, acceleration limits and seeded noise.
///
/// It holds each command until the next, and the same calls always give the same poses.
pub struct Base {
    parameters: SimulatorParameters,
    now: Duration,
    pose: Pose,
    velocity: Velocity,
    /// The command that has reached the wheels.
    target: Velocity,
    /// Commands on their way to the wheels, with their times of arrival.
    delayed: VecDeque<(Duration, Velocity)>,
    hit_obstacle_at: Option<Duration>,
    /// How long the obstacle had been touched in an earlier run, which this one resumes.
    earlier_contact: Duration,
    random: fastrand::Rng,
}

impl Base {
    /// A base standing at `pose` at time zero.
    pub fn new(pose: Pose, parameters: SimulatorParameters) -> Self {
        Self {
            random: fastrand::Rng::with_seed(parameters.seed.cast_unsigned().into()),
            parameters,
            now: Duration::ZERO,
            pose,
            velocity: Velocity::ZERO,
            target: Velocity::ZERO,
            delayed: VecDeque::new(),
            hit_obstacle_at: None,
            earlier_contact: Duration::ZERO,
        }
    }

    /// The true pose.
    pub fn pose(&self) -> Pose {
        self.pose
    }

    /// The true velocity.
    pub fn velocity(&self) -> Velocity {
        self.velocity
    }

    /// How long ago it first touched the obstacle, if it has.
    pub fn since_contact(&self) -> Option<Duration> {
        self.hit_obstacle_at.map(|at| self.earlier_contact.saturating_add(self.now - at))
    }

    pub(super) fn set_since_contact(&mut self, since: Duration) {
        (self.hit_obstacle_at, self.earlier_contact) = (Some(self.now), since);
    }

    /// Whether the base stands still and no command will move it.
    pub fn is_at_rest(&self) -> bool {
        let pending = self.delayed.iter().map(|&(_, command)| command);
        pending.chain([self.velocity, self.target]).all(|velocity| velocity == Velocity::ZERO)
    }

    /// The command that was sent last, whether or not it has reached the wheels.
    pub fn last_command(&self) -> Velocity {
        self.delayed.back().map_or(self.target, |&(_, command)| command)
    }

    /// Sends a command, which takes effect after the actuator delay. One that is not finite stops
    /// the base.
    pub fn command(&mut self, velocity: Velocity) {
        let due = self.now.saturating_add(Duration::from_secs_f64(self.parameters.delay));
        self.delayed.push_back((due, if velocity.is_finite() { velocity } else { Velocity::ZERO }));
    }

    /// Moves the base on to the time `until`.
    pub fn advance_to(&mut self, until: Duration) {
        while self.now < until {
            while let Some((_, command)) = self.delayed.pop_front_if(|(due, _)| *due <= self.now) {
                self.target = command;
            }
            let mut next = self.delayed.front().map_or(until, |&(due, _)| due.min(until));
            if self.velocity != Velocity::ZERO || self.target != Velocity::ZERO {
                next = next.min(self.now.saturating_add(MAX_STEP));
                self.integrate((next - self.now).as_secs_f64());
            }
            self.now = next;
        }
    }

    /// The pose as localization reports it: with noise, and `None` during a dropout.
    pub fn measure(&mut self) -> Option<Pose> {
        let p = &self.parameters;
        let dropout = p.dropout_start..p.dropout_start + p.dropout_duration;
        let mut noisy = |value, deviation| value + gaussian(&mut self.random, deviation);
        let x = noisy(self.pose.x, p.position_noise);
        let y = noisy(self.pose.y, p.position_noise);
        let theta = wrap(noisy(self.pose.theta, p.yaw_noise_deg.to_radians()));
        (!dropout.contains(&self.now.as_secs_f64())).then_some(Pose::new(x, y, theta))
    }

    fn integrate(&mut self, seconds: f64) {
        let (p, before, target) = (&self.parameters, self.velocity, self.target);
        let (change, most) = (target.linear() - before.linear(), p.linear_acceleration * seconds);
        let linear = if change.norm() > most {
            before.linear() + change.with_norm(most)
        } else {
            target.linear()
        };
        let most = p.angular_acceleration * seconds;
        let omega = target.omega.min(before.omega + most).max(before.omega - most);
        self.velocity = Velocity::new(linear.x, linear.y, omega);

        let mut mean = |a: f64, b: f64| (a + b) / 2.0 * (1.0 + gaussian(&mut self.random, p.slip));
        let moved = Velocity::new(
            mean(before.vx, linear.x),
            mean(before.vy, linear.y),
            mean(before.omega, omega),
        );
        let next = self.pose.advanced(moved, seconds);
        if self.hits_obstacle(next) {
            self.velocity = Velocity::new(0.0, 0.0, omega);
            self.pose.theta = next.theta;
        } else {
            self.pose = next;
        }
    }

    fn hits_obstacle(&mut self, next: Pose) -> bool {
        let p = &self.parameters;
        let distance = |pose: Pose| pose.distance_to(Pose::new(p.obstacle_x, p.obstacle_y, 0.0));
        if distance(next) >= p.obstacle_radius.min(distance(self.pose)) {
            return false;
        }
        self.hit_obstacle_at.get_or_insert(self.now);
        let since_contact = self.since_contact().unwrap_or_default();
        p.obstacle_duration == 0.0 || since_contact.as_secs_f64() < p.obstacle_duration
    }
}

/// A normally distributed number with mean zero, by the Box–Muller transform.
fn gaussian(random: &mut fastrand::Rng, deviation: f64) -> f64 {
    if deviation == 0.0 {
        return 0.0;
    }
    deviation * (-2.0 * (1.0 - random.f64()).ln()).sqrt() * (TAU * random.f64()).cos()
}
