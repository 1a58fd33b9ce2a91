//! The `follow_path` action server: the controller, joined to its topics.

use std::fmt;
use std::time::Duration;

use tickwood_transport::action::{ActionServer, ActiveGoal, GoalRequest};
use tickwood_transport::msgs::{
    Float64, Int32, Odometry, Path, Pose2D, PoseStamped, PoseWithCovarianceStamped,
};
use tickwood_transport::{Bus, Error, Inbox, Publisher, Qos, VelocityPublisher};

use super::route::Detour;
use crate::wire::{VELOCITY_TOPIC, map_header, send, warn_if_unsent};
use crate::{
    Abort, Controller, FollowPathAction, FollowPathResult, Mission, ParameterError, ParameterValue,
    Paths, Pose, Step, Velocity,
};

/// The index that is published while no goal runs.
const NO_PATH: Int32 = Int32 { data: -1 };
/// A longer path is thinned for display, so that publishing it does not hold up the control loop.
const MAX_SHOWN_POINTS: usize = 2_000;

/// What became of one goal.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct GoalReport {
    /// The index that it asked for.
    pub path: i32,
    /// How long it ran.
    pub duration: Duration,
    /// How it ended.
    pub end: GoalEnd,
}

/// How a goal ended.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum GoalEnd {
    /// The robot is at the end of the path.
    Arrived,
    /// Its client cancelled it.
    Cancelled,
    /// The server gave it up.
    Aborted(Abort),
    /// It never started, for this reason.
    Rejected(String),
}

impl fmt::Display for GoalEnd {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Arrived => f.write_str("arrived"),
            Self::Cancelled => f.write_str("cancelled"),
            Self::Aborted(cause) => write!(f, "aborted: {cause}"),
            Self::Rejected(reason) => write!(f, "rejected: {reason}"),
        }
    }
}

/// Serves `follow_path`, one goal at a time. It has no thread and reads no clock.
///
/// Dropping it while a goal runs publishes zero velocity and aborts the goal.
pub struct PursuitServer {
    bus: Bus,
    pub(crate) controller: Controller,
    paths: Paths,
    active: Option<Active>,
    action: ActionServer<FollowPathAction>,
    poses: Inbox<PoseWithCovarianceStamped>,
    planar_poses: Inbox<Pose2D>,
    odometry: Inbox<Odometry>,
    velocity: VelocityPublisher,
    shown_path: Publisher<Path>,
    distance: Publisher<Float64>,
    index: Publisher<Int32>,
}

struct Active {
    goal: ActiveGoal<FollowPathAction>,
    path: i32,
    started: Duration,
}

impl PursuitServer {
    /// A server of the paths of `mission`, with its parameters.
    pub fn new(bus: &Bus, mission: &Mission) -> Result<Self, Error> {
        let parameters = &mission.pursuit;
        let server = Self {
            bus: bus.clone(),
            controller: Controller::new(parameters.clone()),
            paths: mission.paths.clone(),
            active: None,
            poses: bus.inbox(&parameters.pose_topic, Qos::BEST_EFFORT)?,
            planar_poses: bus.inbox("/robot_pose", Qos::BEST_EFFORT)?,
            odometry: bus.inbox(&parameters.odometry_topic, Qos::BEST_EFFORT)?,
            velocity: bus.velocity_publisher(VELOCITY_TOPIC)?,
            shown_path: bus.publisher("pure_pursuit_path", Qos::LATCHED)?,
            distance: bus.publisher("distance_to_goal", Qos::DEFAULT)?,
            index: bus.publisher("current_follow_path_index", Qos::LATCHED)?,
            action: bus.action_server(FollowPathAction::NAME)?,
        };
        server.action.set_outlives_client(!parameters.aborts_without_client);
        Ok(server)
    }

    /// Changes one of the [run-time parameters](crate::PursuitParameters::RUN_TIME).
    pub fn set_parameter(
        &mut self,
        name: &str,
        value: &ParameterValue,
    ) -> Result<(), ParameterError> {
        self.controller.set_parameter(name, value)
    }

    /// The index of the path that is being driven.
    pub fn active_path(&self) -> Option<i32> {
        self.active.as_ref().map(|active| active.path)
    }

    /// Runs the control period that starts at `now`, and returns the goals that ended in it.
    /// Rejections and aborts are warnings in the log too, as other clients than ours hear no reason.
    pub fn step(&mut self, now: Duration) -> Vec<GoalReport> {
        self.listen(now);
        // An error here recurs, and is told, when there is a command to send.
        let _ = self.velocity.follow_subscribers();
        let mut reports = Vec::new();
        // Cancellation comes first, so that a goal sent right after it finds the server free.
        if self.is_cancelled() {
            self.controller.cancel(now);
            let is_orphaned = self.active.as_ref().is_some_and(|active| active.goal.is_orphaned());
            let end =
                if is_orphaned { GoalEnd::Aborted(Abort::ClientGone) } else { GoalEnd::Cancelled };
            reports.extend(self.finish(now, end));
        }
        while let Some(request) = self.action.next_request() {
            let path = request.goal().path_index;
            if let Err(reason) = self.start(now, request) {
                let end = GoalEnd::Rejected(reason);
                reports.push(GoalReport { path, duration: Duration::ZERO, end });
            }
        }
        reports.extend(self.drive(now));
        for GoalReport { path, end, .. } in &reports {
            if matches!(end, GoalEnd::Aborted(_) | GoalEnd::Rejected(_)) {
                log::warn!("the goal for path {path} was {end}");
            }
        }
        reports
    }

    fn listen(&mut self, now: Duration) {
        let planar = self.planar_poses.take_latest().map(|p| Pose::new(p.x, p.y, p.theta));
        let full = self.poses.take_latest().map(|message| message.pose.pose.into());
        for pose in planar.into_iter().chain(full) {
            self.controller.observe_pose(now, pose);
        }
        if let Some(odometry) = self.odometry.take_latest() {
            self.controller.observe_velocity(now, odometry.twist.twist.into());
        }
    }

    /// Accepts the goal, or rejects it and says why.
    fn start(
        &mut self,
        now: Duration,
        request: GoalRequest<FollowPathAction>,
    ) -> Result<(), String> {
        let path = request.goal().path_index;
        let points = match (self.paths.drivable(path), self.active_path()) {
            (Err(no_path), _) => Err(no_path.to_string()),
            (_, Some(other)) => Err(format!("the server is busy with path {other}")),
            (Ok(points), None) => Ok(points),
        };
        let points = match points {
            Ok(points) => points,
            Err(reason) => {
                request.reject_because(&reason);
                return Err(reason);
            }
        };
        match request.is_resumed() {
            true => self.controller.follow_again(now, points),
            false => self.controller.follow(now, points),
        }
        self.active = Some(Active { goal: request.accept(), path, started: now });
        send(&self.index, &Int32 { data: path });
        send(&self.shown_path, &shown(points, self.bus.now()));
        Ok(())
    }

    fn drive(&mut self, now: Duration) -> Option<GoalReport> {
        let path = self.active_path().filter(|_| !self.is_cancelled())?;
        let end = self.paths.get(path).and_then(<[Pose]>::last);
        if let Some((robot, &end)) = self.controller.pose().zip(end) {
            send(&self.distance, &Float64 { data: robot.distance_to(end) });
        }
        let step = self.controller.step(now);
        match self.controller.take_detour() {
            Some(Detour::Skips(metres)) => log::warn!(
                "the robot is not at the start of path {path}, and skips its first {metres:.2} m"
            ),
            Some(Detour::Returns(metres)) => log::warn!(
                "the robot is at the end of path {path}, and first drives {metres:.2} m to its start"
            ),
            Some(Detour::Stays) => {
                log::warn!("the robot has already driven path {path}, and stays at its end");
            }
            None => {}
        }
        match step {
            Step::Drive(command) => self.command(command),
            Step::Arrived => return self.finish(now, GoalEnd::Arrived),
            Step::Aborted(cause) => return self.finish(now, GoalEnd::Aborted(cause)),
            Step::Idle => {}
        }
        None
    }

    fn is_cancelled(&self) -> bool {
        self.active.as_ref().is_some_and(|active| active.goal.is_cancel_requested())
    }

    /// Stops the robot before the client hears of the end.
    fn finish(&mut self, now: Duration, end: GoalEnd) -> Option<GoalReport> {
        let Active { goal, path, started } = self.active.take()?;
        self.stand_down();
        let result = FollowPathResult { success: end == GoalEnd::Arrived };
        match &end {
            GoalEnd::Arrived => goal.succeed(&result),
            GoalEnd::Cancelled => goal.canceled(&result),
            GoalEnd::Aborted(cause) => goal.abort_because(&result, &cause.to_string()),
            GoalEnd::Rejected(reason) => goal.abort_because(&result, reason),
        }
        Some(GoalReport { path, duration: now.saturating_sub(started), end })
    }

    fn command(&self, velocity: Velocity) {
        warn_if_unsent(self.velocity.publish(&velocity.into()));
    }

    fn stand_down(&self) {
        self.command(Velocity::ZERO);
        send(&self.index, &NO_PATH);
    }
}

impl Drop for PursuitServer {
    fn drop(&mut self) {
        if self.active.is_some() {
            self.stand_down();
        }
    }
}

fn shown(points: &[Pose], stamp: Duration) -> Path {
    let header = map_header(stamp);
    let (last, others) = points.split_last().unzip();
    let stride = points.len().div_ceil(MAX_SHOWN_POINTS).max(1);
    let kept = others.unwrap_or_default().iter().step_by(stride).chain(last);
    let poses = kept.map(|&pose| PoseStamped { header: header.clone(), pose: pose.into() });
    Path { poses: poses.collect(), header }
}
