//! The pure-pursuit control law for a holonomic base.

use std::f64::consts::PI;
use std::time::Duration;

use super::bookmarks::{Bookmarks, PathProgress, RouteKey};
use super::judge::Arrival;
use super::predictor::Predictor;
use super::route::{Bookmark, Detour, Guidance, Route};
use super::stop::{Stop, braking_speed};
use super::watchdog::Watchdog;
use crate::geometry::Vector;
use crate::{ParameterError, ParameterValue, Pose, PursuitParameters, Velocity};

/// Keeps the lateral correction defined, and negligible, when the robot is on the path.
const EPSILON: f64 = 1e-6;
/// How near, in metres and radians, the robot comes to either end of a turn in mid-path.
const TURN_TOLERANCE: (f64, f64) = (0.03, 0.05);

/// The result of one control period.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Step {
    /// There is no path to follow.
    Idle,
    /// Send this command.
    Drive(Velocity),
    /// The robot is at the end of the path. Send zero velocity.
    Arrived,
    /// The path was given up. Send zero velocity.
    Aborted(Abort),
}

/// Why a path was given up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Abort {
    /// The path has no points, or one that is not finite.
    #[error("the path has no points, or one that is not finite")]
    BadPath,
    /// No pose arrived after the goal did.
    #[error("no pose has arrived; is localization running?")]
    NoPose,
    /// Poses stopped arriving.
    #[error("the pose is stale")]
    StalePose,
    /// The robot is told to move, and does not.
    #[error("the robot is blocked: it makes no progress")]
    Blocked,
    /// The robot moves as it is told, or is told to rest, and comes no nearer to arriving.
    #[error("the robot gets no nearer to its goal; check the speed limits, gains and thresholds")]
    Unsettled,
    /// The path needs a turn that the parameters forbid.
    #[error("the robot must turn, but `velocity.max_angular` or `gain.rotate` is 0")]
    CannotTurn,
    /// Nobody is left who could cancel the goal.
    #[error("its client is gone")]
    ClientGone,
}

/// Follows one path at a time. It does no I/O and reads no clock.
///
/// The cost of a [`step`](Self::step) does not depend on the length or density of the path.
pub struct Controller {
    parameters: PursuitParameters,
    /// The latest measurements, with the times at which they arrived.
    pose: Option<(f64, Pose)>,
    odometry: Option<(f64, Velocity)>,
    predictor: Predictor,
    state: State,
    bookmarks: Bookmarks,
    /// Kept until the server has heard of it.
    detour: Option<Detour>,
}

enum State {
    Idle,
    AwaitingPose { since: f64, points: Vec<Pose> },
    Following(Box<Following>),
}

struct Following {
    key: RouteKey,
    route: Route,
    stop: Stop,
    arrival: Arrival,
    watchdog: Watchdog,
}

impl Controller {
    /// An idle controller.
    pub fn new(parameters: PursuitParameters) -> Self {
        let predictor = Predictor::default();
        Self {
            parameters,
            pose: None,
            odometry: None,
            predictor,
            state: State::Idle,
            bookmarks: Bookmarks::default(),
            detour: None,
        }
    }

    /// The parameters in force.
    pub fn parameters(&self) -> &PursuitParameters {
        &self.parameters
    }

    /// Changes one of the [run-time parameters](PursuitParameters::RUN_TIME).
    pub fn set_parameter(
        &mut self,
        name: &str,
        value: &ParameterValue,
    ) -> Result<(), ParameterError> {
        if !PursuitParameters::RUN_TIME.contains(&name) && self.parameters.get(name).is_some() {
            return Err(ParameterError::Fixed(name.to_owned()));
        }
        self.parameters.set(name, value)
    }

    /// Takes a pose from localization. One that is not finite is ignored.
    pub fn observe_pose(&mut self, now: Duration, pose: Pose) {
        if pose.is_finite() && pose.position().norm().is_finite() {
            self.pose = Some((now.as_secs_f64(), pose));
        }
    }

    /// Takes a velocity from odometry. Without odometry, arrival is judged on the commands.
    pub fn observe_velocity(&mut self, now: Duration, velocity: Velocity) {
        if velocity.is_finite() {
            self.odometry = Some((now.as_secs_f64(), velocity));
        }
    }

    /// The latest pose observed.
    pub fn pose(&self) -> Option<Pose> {
        self.pose.map(|(_, pose)| pose)
    }

    /// Starts on `points`, in place of any other path. Points that were given up before resume
    /// where the robot stands. Those that it has driven to the end, and not left, are driven again
    /// only if they loop.
    pub fn follow(&mut self, now: Duration, points: &[Pose]) {
        self.put_aside();
        self.state = State::AwaitingPose { since: now.as_secs_f64(), points: points.to_vec() };
    }

    /// As [`follow`](Self::follow), for points that an earlier process may have driven: a robot that
    /// stands at their end is not sent back to their start.
    pub fn follow_again(&mut self, now: Duration, points: &[Pose]) {
        self.follow(now, points);
        let key = RouteKey::new(points, lookahead(&self.parameters));
        let bookmark = self.bookmarks.take(key).unwrap_or(Bookmark::Arrived);
        self.bookmarks.keep(key, bookmark);
    }

    /// How far it has come on its latest path.
    pub fn progress(&self) -> Option<PathProgress> {
        let State::Following(following) = &self.state else { return self.bookmarks.newest() };
        Some(PathProgress { route: following.key, bookmark: following.route.bookmark()? })
    }

    /// Takes on the [`progress`](Self::progress) of an earlier controller.
    pub fn set_progress(&mut self, progress: PathProgress) {
        self.bookmarks.take(progress.route);
        self.bookmarks.keep(progress.route, progress.bookmark);
    }

    /// Gives up the path. The caller sends zero velocity.
    pub fn cancel(&mut self, now: Duration) {
        self.put_aside();
        self.predictor.record(now.as_secs_f64(), Velocity::ZERO);
    }

    /// Computes the command for the period that starts at `now`.
    pub fn step(&mut self, now: Duration) -> Step {
        let step = self.decide(now.as_secs_f64()).unwrap_or_else(Step::Aborted);
        if let (Step::Arrived, State::Following(following)) = (&step, &self.state) {
            self.bookmarks.keep(following.key, Bookmark::Arrived);
            self.state = State::Idle;
        }
        match step {
            Step::Drive(command) => self.predictor.record(now.as_secs_f64(), command),
            _ => self.cancel(now),
        }
        step
    }

    pub(super) fn take_detour(&mut self) -> Option<Detour> {
        self.detour.take()
    }

    fn put_aside(&mut self) {
        if let State::Following(following) = std::mem::replace(&mut self.state, State::Idle)
            && let Some(bookmark) = following.route.bookmark()
        {
            self.bookmarks.keep(following.key, bookmark);
        }
    }

    fn decide(&mut self, now: f64) -> Result<Step, Abort> {
        let p = &self.parameters;
        let is_fresh = |at: f64| now - at <= p.pose_timeout;
        let pose = self.pose.filter(|&(at, _)| is_fresh(at));
        if let State::AwaitingPose { since, points } = &self.state {
            let Some((_, pose)) = pose else {
                // Localization may be discovered a little later than the first goal.
                let gave_up = now - since > p.blocked_timeout.max(p.pose_timeout);
                let cause = if self.pose.is_some() { Abort::StalePose } else { Abort::NoPose };
                return if gave_up { Err(cause) } else { Ok(Step::Drive(Velocity::ZERO)) };
            };
            let mut following = Following::new(points, now, p)?;
            self.detour = match self.bookmarks.take(following.key) {
                Some(bookmark) => following.route.resume(pose, bookmark),
                None => following.route.begin(pose),
            };
            self.state = State::Following(Box::new(following));
        }
        let State::Following(following) = &mut self.state else { return Ok(Step::Idle) };

        let (measured_at, measured) = pose.ok_or(Abort::StalePose)?;
        let since = if p.latency > 0.0 { measured_at - p.latency } else { now };
        let predicted = self.predictor.predict(measured, since, now);
        let odometry = self.odometry.filter(|&(at, _)| is_fresh(at));
        let velocity = odometry.map_or(self.predictor.last(), |(_, velocity)| velocity);
        following.step(now, [measured, predicted], velocity, p)
    }
}

impl Following {
    fn new(points: &[Pose], now: f64, p: &PursuitParameters) -> Result<Self, Abort> {
        let lookahead = lookahead(p);
        let is_finite = points.iter().all(|point| point.is_finite());
        let route = Route::new(points, lookahead).filter(|_| is_finite);
        Ok(Self {
            key: RouteKey::new(points, lookahead),
            route: route.ok_or(Abort::BadPath)?,
            stop: Stop::default(),
            arrival: Arrival::default(),
            watchdog: Watchdog::new(now),
        })
    }

    fn step(
        &mut self,
        now: f64,
        poses @ [measured, robot]: [Pose; 2],
        velocity: Velocity,
        p: &PursuitParameters,
    ) -> Result<Step, Abort> {
        let mut guidance = self.route.update(robot);
        if self.has_finished_leg(&guidance, p) {
            self.route.next_leg();
            (self.stop, self.watchdog) = (Stop::default(), Watchdog::new(now));
            guidance = self.route.update(robot);
        }
        let yaw_error = guidance.yaw_error;
        let to_end = self.route.end().position() - robot.position();
        if guidance.finishing && self.stop.watch_approach(to_end, p) {
            self.watchdog = Watchdog::new(now);
        }
        let mut speed = self.stop.speed(guidance.remaining, now, p);
        if let Some(distance) = guidance.turnaround {
            speed = speed.min(braking_speed(distance, p));
        }
        let is_holding = self.stop.is_holding(now, p);
        if guidance.finishing
            && self.route.is_last_leg()
            && yaw_error.abs() <= PI
            && !is_holding
            && self.arrival.judge(now, poses, velocity, self.route.end(), p)
        {
            return Ok(Step::Arrived);
        }

        let aims_at_end = guidance.finishing && self.stop.is_latched() && !is_holding;
        let lateral_gain = if aims_at_end { 1.0 } else { p.lateral_gain };
        let linear = heading(robot, &guidance, lateral_gain).rotated(-robot.theta).with_norm(speed);
        // A robot that may not turn need not wait for a turn that is within tolerance.
        let is_excused = p.max_angular == 0.0 && yaw_error.abs() < p.goal_yaw_deg.to_radians();
        let omega = if is_excused { 0.0 } else { p.rotate_gain * yaw_error };
        let command = limit_turn(linear, omega, p);
        if !command.is_finite() {
            return Err(Abort::Unsettled);
        }

        if p.max_linear == 0.0 || (is_holding && guidance.remaining < p.goal_distance) {
            self.watchdog.excuse(now);
        }
        self.watchdog.check(now, measured, &guidance, command, p)?;
        Ok(Step::Drive(command))
    }

    fn has_finished_leg(&self, guidance: &Guidance, p: &PursuitParameters) -> bool {
        let (distance, yaw) = TURN_TOLERANCE;
        let has_turned = guidance.yaw_error.abs() < yaw.max(p.goal_yaw_deg.to_radians());
        !self.route.is_last_leg()
            && guidance.finishing
            && guidance.remaining < distance.max(p.goal_distance)
            && (has_turned || self.route.is_lead_in())
    }
}

/// The robot must not pass the lookahead point within one period.
fn lookahead(p: &PursuitParameters) -> f64 {
    p.lookahead.max(2.0 * p.max_linear * p.control_period().as_secs_f64())
}

/// The direction to the lookahead point, with its part towards the path scaled by `lateral_gain`.
fn heading(robot: Pose, guidance: &Guidance, lateral_gain: f64) -> Vector {
    let to_lookahead = guidance.lookahead.position() - robot.position();
    let to_nearest = guidance.nearest.position() - robot.position();
    let lateral =
        to_nearest * (to_lookahead.dot(to_nearest) / (to_nearest.dot(to_nearest) + EPSILON));
    let heading = to_lookahead - lateral * (1.0 - lateral_gain);
    if heading.norm() > EPSILON { heading } else { to_lookahead }
}

/// Clamps the turn rate, and slows the translation so that the turn can keep up.
fn limit_turn(linear: Vector, omega: f64, p: &PursuitParameters) -> Velocity {
    if omega.abs() <= p.max_angular {
        return Velocity::new(linear.x, linear.y, omega);
    }
    let linear = linear * (p.xy_scale * p.max_angular / omega.abs()).min(1.0);
    Velocity::new(linear.x, linear.y, p.max_angular.copysign(omega))
}
