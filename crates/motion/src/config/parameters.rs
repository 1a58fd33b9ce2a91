//! The pure-pursuit server's parameters, under their ROS 2 names.

use std::time::Duration;

use tickwood_params::ParameterValue;

use super::table::Range::{Between, NonNegative, Positive};
use super::table::Slot::{Flag, List, Mode, Number, Text};
use super::table::{ParameterError, Slot, Table};

/// Still found in configuration files, and without effect there too.
const RETIRED: [&str; 2] =
    ["path.follow.stop.bang_bang.max_acceleration", "path.follow.stop.bang_bang.max_deceleration"];

/// How the robot slows down for the end of a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum StopMode {
    DistanceInterpolation,
    VelocityFeedForward,
    BangBang,
}

impl StopMode {
    const ALL: [Self; 3] = [Self::DistanceInterpolation, Self::VelocityFeedForward, Self::BangBang];

    pub(super) fn name(self) -> &'static str {
        match self {
            Self::DistanceInterpolation => "distance_interpolation",
            Self::VelocityFeedForward => "velocity_ff",
            Self::BangBang => "bang_bang",
        }
    }

    pub(super) fn from_name(name: &str) -> Result<Self, String> {
        let mode = Self::ALL.into_iter().find(|mode| mode.name() == name);
        mode.ok_or_else(|| format!("one of {}", Self::ALL.map(Self::name).join(", ")))
    }
}

/// The parameters of the pure-pursuit server. Every value in it has been validated.
///
/// ```
/// use tickwood_motion::{ParameterValue, PursuitParameters};
///
/// let mut parameters = PursuitParameters::default();
/// let name = "path.follow.velocity.max_linear";
/// parameters.set(name, &ParameterValue::Double(0.5))?;
/// assert!(parameters.set(name, &ParameterValue::Double(-1.0)).is_err());
/// assert_eq!(parameters.get(name), Some(ParameterValue::Double(0.5)));
/// # Ok::<(), tickwood_motion::ParameterError>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct PursuitParameters {
    pub(crate) path_files: Option<Vec<String>>,
    pub(crate) pose_topic: String,
    pub(crate) odometry_topic: String,
    control_period_ms: f64,
    pub(crate) lookahead: f64,
    pub(crate) latency: f64,
    pub(crate) max_linear: f64,
    pub(crate) max_angular: f64,
    pub(crate) rotate_gain: f64,
    pub(crate) xy_scale: f64,
    pub(crate) lateral_gain: f64,
    pub(crate) stop_mode: StopMode,
    pub(crate) interpolation_distance: f64,
    pub(crate) interpolation_gain: f64,
    pub(crate) feed_forward_distance: f64,
    pub(crate) max_deceleration: f64,
    pub(crate) bang_bang_distance: f64,
    pub(crate) hold_duration: f64,
    pub(crate) hold_speed: f64,
    pub(crate) p_gain: f64,
    pub(crate) goal_distance: f64,
    pub(crate) goal_yaw_deg: f64,
    pub(crate) goal_speed: f64,
    pub(crate) goal_turn_rate: f64,
    pub(crate) pose_timeout: f64,
    pub(crate) blocked_timeout: f64,
    pub(crate) aborts_without_client: bool,
    pub(crate) graph_enabled: bool,
    pub(crate) graph_distance: f64,
    graph_directory: String,
}

impl Default for PursuitParameters {
    fn default() -> Self {
        Self {
            path_files: None,
            pose_topic: "/localization_pose".into(),
            odometry_topic: "/odom".into(),
            control_period_ms: 10.0,
            lookahead: 0.5,
            latency: 0.2,
            max_linear: 1.0,
            max_angular: 3.0,
            rotate_gain: 1.0,
            xy_scale: 1.0,
            lateral_gain: 0.5,
            stop_mode: StopMode::DistanceInterpolation,
            interpolation_distance: 0.1,
            interpolation_gain: 1.0,
            feed_forward_distance: 1.0,
            max_deceleration: 1.0,
            bang_bang_distance: 1.0,
            hold_duration: 0.5,
            hold_speed: 0.5,
            p_gain: 1.0,
            goal_distance: 0.01,
            goal_yaw_deg: 1.0,
            goal_speed: 0.05,
            goal_turn_rate: 0.05,
            pose_timeout: 0.5,
            blocked_timeout: 3.0,
            aborts_without_client: true,
            graph_enabled: true,
            graph_distance: 1.0,
            graph_directory: "output".into(),
        }
    }
}

impl PursuitParameters {
    /// The parameters that may change while the server runs.
    pub const RUN_TIME: &[&str] = &[
        "path.follow.velocity.max_linear",
        "path.follow.velocity.max_angular",
        "path.follow.latency_compensation_sec",
    ];

    /// Sets the parameter `name`; on an error nothing changes.
    pub fn set(&mut self, name: &str, value: &ParameterValue) -> Result<(), ParameterError> {
        self.store(name, value)
    }

    /// The value of the parameter `name`.
    pub fn get(&self, name: &str) -> Option<ParameterValue> {
        self.all().into_iter().find(|(known, _)| *known == name).map(|(_, value)| value)
    }

    /// Every parameter with its value.
    pub fn all(&self) -> Vec<(&'static str, ParameterValue)> {
        self.clone().slots().iter().map(|(name, slot)| (*name, slot.get())).collect()
    }

    /// The time between two velocity commands.
    pub fn control_period(&self) -> Duration {
        Duration::from_micros((self.control_period_ms * 1e3).round() as u64)
    }

    /// Whether a file may name `key` without being warned that it does nothing.
    pub(super) fn tolerates(key: &str) -> bool {
        RETIRED.contains(&key) || key == "use_sim_time"
    }
}

impl Table for PursuitParameters {
    #[rustfmt::skip]
    fn slots(&mut self) -> Vec<(&'static str, Slot<'_>)> {
        vec![
            ("input.csv.follow_path_files", List(&mut self.path_files)),
            ("pose_with_covariance_topic", Text(&mut self.pose_topic)),
            ("odometry_topic", Text(&mut self.odometry_topic)),
            ("control_period_ms", Number(&mut self.control_period_ms, Between(0.1, 1000.0))),
            ("path.follow.lookahead_distance", Number(&mut self.lookahead, Positive)),
            ("path.follow.latency_compensation_sec", Number(&mut self.latency, Between(0.0, 10.0))),
            ("path.follow.velocity.max_linear", Number(&mut self.max_linear, NonNegative)),
            ("path.follow.velocity.max_angular", Number(&mut self.max_angular, NonNegative)),
            ("path.follow.gain.rotate", Number(&mut self.rotate_gain, NonNegative)),
            ("path.follow.gain.xy_scale_adjust", Number(&mut self.xy_scale, NonNegative)),
            ("path.follow.gain.lateral", Number(&mut self.lateral_gain, NonNegative)),
            ("path.follow.stop.mode", Mode(&mut self.stop_mode)),
            ("path.follow.stop.distance_interpolation.switching_distance", Number(&mut self.interpolation_distance, Positive)),
            ("path.follow.stop.distance_interpolation.gain", Number(&mut self.interpolation_gain, NonNegative)),
            ("path.follow.stop.velocity_ff.switching_distance", Number(&mut self.feed_forward_distance, Positive)),
            ("path.follow.stop.velocity_ff.max_deceleration", Number(&mut self.max_deceleration, Positive)),
            ("path.follow.stop.bang_bang.switching_distance", Number(&mut self.bang_bang_distance, Positive)),
            ("path.follow.stop.bang_bang.hold_duration_sec", Number(&mut self.hold_duration, NonNegative)),
            ("path.follow.stop.bang_bang.hold_speed", Number(&mut self.hold_speed, Positive)),
            ("path.follow.stop.bang_bang.p_gain", Number(&mut self.p_gain, Positive)),
            ("path.follow.goal.dist_threshold", Number(&mut self.goal_distance, NonNegative)),
            ("path.follow.goal.yaw_threshold_deg", Number(&mut self.goal_yaw_deg, NonNegative)),
            ("path.follow.goal.linear_velocity_threshold", Number(&mut self.goal_speed, NonNegative)),
            ("path.follow.goal.angular_velocity_threshold", Number(&mut self.goal_turn_rate, NonNegative)),
            ("path.follow.abort.pose_timeout_sec", Number(&mut self.pose_timeout, Positive)),
            ("path.follow.abort.blocked_timeout_sec", Number(&mut self.blocked_timeout, Positive)),
            ("path.follow.abort.on_client_loss", Flag(&mut self.aborts_without_client)),
            ("path.follow.graph.enabled", Flag(&mut self.graph_enabled)),
            ("path.follow.graph.start_distance", Number(&mut self.graph_distance, NonNegative)),
            ("path.follow.graph.output_directory", Text(&mut self.graph_directory)),
        ]
    }
}
