//! The parameters of one of `bt_navigator`'s two actions.

use std::net::SocketAddr;
use std::path::PathBuf;

use tickwood_nav2::Distro;

/// Which of the two actions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Destination {
    /// `navigate_to_pose`.
    Pose,
    /// `navigate_through_poses`.
    Poses,
}

impl Destination {
    /// The action's name.
    pub fn action_name(self) -> &'static str {
        match self {
            Self::Pose => "navigate_to_pose",
            Self::Poses => "navigate_through_poses",
        }
    }

    /// The action's type.
    pub fn ros_type(self) -> &'static str {
        match self {
            Self::Pose => "nav2_msgs/action/NavigateToPose",
            Self::Poses => "nav2_msgs/action/NavigateThroughPoses",
        }
    }
}

/// What a [`Navigator`](crate::Navigator) takes from the parameters, beside the stack's settings.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct NavigatorSettings {
    /// The action.
    pub destination: Destination,
    /// The tree of the goals that name none: a file, or an ID in the search folders.
    pub default_tree: String,
    /// Where subtrees and IDs are looked for.
    pub search_folders: Vec<PathBuf>,
    /// Whether each goal reads its tree's file again.
    pub always_reload: bool,
    /// Whether a goal pre-empts one of the other action.
    pub preempts_other: bool,
    /// The entry of the goal, or of the goals.
    pub goal_entry: String,
    /// The entry of the path, for the feedback.
    pub path_entry: String,
    /// The entry of the waypoints' statuses, from Kilted on.
    pub statuses_entry: String,
    /// The entry of the controller's tracking errors, from Lyrical on.
    pub tracking_entry: String,
    /// The entries of error codes. The message for `X_code` is in `X_msg`.
    pub error_code_entries: Vec<String>,
    /// How far along the path the robot is looked for, in metres, from where it last was.
    pub search_window: f64,
    /// Whether `behavior_tree_log` has the transitions to IDLE.
    pub logs_idle: bool,
    /// Where Groot2 is served.
    pub groot2: Option<SocketAddr>,
}

impl NavigatorSettings {
    /// The defaults of `distro`, without a default tree.
    pub fn new(destination: Destination, distro: Distro) -> Self {
        let servers = match distro {
            Distro::Humble => "",
            Distro::Jazzy => "follow_path compute_path",
            _ => {
                "assisted_teleop backup compute_path dock_robot drive_on_heading follow_object \
                follow_path nav_thru_poses nav_to_pose spin undock_robot wait"
            }
        };
        let codes = servers.split_whitespace().map(|server| format!("{server}_error_code"));
        Self {
            destination,
            default_tree: String::new(),
            search_folders: Vec::new(),
            always_reload: false,
            preempts_other: false,
            goal_entry: if destination == Destination::Pose { "goal" } else { "goals" }.into(),
            path_entry: "path".into(),
            statuses_entry: "waypoint_statuses".into(),
            tracking_entry: "tracking_feedback".into(),
            error_code_entries: codes.collect(),
            search_window: if distro < Distro::Lyrical { f64::INFINITY } else { 2.0 },
            logs_idle: true,
            groot2: None,
        }
    }
}
