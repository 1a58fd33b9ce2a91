//! The layouts of Nav2's types, release by release, for a machine that has not installed them.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use tickwood::{Error, Json, Result};
use tickwood_msg::{Interfaces, MessageType, Value};
use tickwood_nav2::Distro;
use tickwood_transport::Action;
use tickwood_transport::cdr::{Body, Reader};

/// Fields are separated by `;`. One that starts with initials and a colon is in those releases only.
#[rustfmt::skip]
const LAYOUTS: &[(&str, &str)] = &[
    ("action/AssistedTeleop", "$Duration time_allowance;---;$Duration total_elapsed_time;$error;---;$Duration current_teleop_duration"),
    ("action/BackUp", DRIVE),
    ("action/ComputeAndTrackRoute", "$route;---;$Duration execution_duration;jkl:uint16 error_code;kl:string error_msg;---;\
        uint16 last_node_id;uint16 next_node_id;uint16 current_edge_id;Route route;$Path path;string[] operations_triggered;bool rerouted"),
    ("action/ComputePathThroughPoses", "hj:$Pose[] goals;kl:nav_msgs/Goals goals;$Pose start;string planner_id;bool use_start;---;\
        $Path path;l:int16 last_reached_index -1;$Duration planning_time;$error;---"),
    ("action/ComputePathToPose", "$Pose goal;$Pose start;l:$Pose[] viapoints;string planner_id;bool use_start;---;\
        $Path path;$Duration planning_time;$error;---"),
    ("action/ComputeRoute", "$route;---;$Duration planning_time;$Path path;Route route;jkl:uint16 error_code;kl:string error_msg;---"),
    ("action/DockRobot", "bool use_dock_id true;string dock_id;$Pose dock_pose;string dock_type;float32 max_staging_time 1000.0;\
        bool navigate_to_staging_pose true;---;bool success true;uint16 error_code;uint16 num_retries;string error_msg;---;\
        uint16 state;$Duration docking_time;uint16 num_retries"),
    ("action/DriveOnHeading", DRIVE),
    ("action/FollowObject", "string pose_topic;string tracked_frame;$Duration max_duration;---;$Duration total_elapsed_time;\
        uint16 error_code;uint16 num_retries;string error_msg;---;uint16 state;$Duration following_time;uint16 num_retries"),
    ("action/FollowPath", "$Path path;string controller_id;string goal_checker_id;jkl:string progress_checker_id;l:string path_handler_id;---;\
        std_msgs/Empty result;$error;---;hjk:float32 distance_to_goal;hjk:float32 speed;l:TrackingFeedback tracking_feedback"),
    ("action/NavigateThroughPoses", "hj:$Pose[] poses;kl:nav_msgs/Goals poses;string behavior_tree;---;\
        h:std_msgs/Empty result;$error;kl:WaypointStatus[] waypoint_statuses;---;\
        $progress;int16 number_of_poses_remaining;kl:WaypointStatus[] waypoint_statuses"),
    ("action/NavigateToPose", "$Pose pose;string behavior_tree;---;h:std_msgs/Empty result;$error;---;$progress"),
    ("action/SmoothPath", "$Path path;string smoother_id;$Duration max_smoothing_duration;bool check_for_collisions;---;\
        $Path path;$Duration smoothing_duration;bool was_completed;$error;---"),
    ("action/Spin", "float32 target_yaw;$Duration time_allowance;kl:bool disable_collision_checks false;---;\
        $Duration total_elapsed_time;$error;---;float32 angular_distance_traveled"),
    ("action/UndockRobot", "string dock_type;float32 max_undocking_time 30.0;---;bool success true;$error;---"),
    ("action/Wait", "$Duration time;---;$Duration total_elapsed_time;$error;---;$Duration time_left"),
    ("msg/BehaviorTreeLog", "builtin_interfaces/Time timestamp;BehaviorTreeStatusChange[] event_log"),
    ("msg/BehaviorTreeStatusChange", "builtin_interfaces/Time timestamp;string node_name;jkl:uint16 uid;\
        string previous_status;string current_status"),
    ("msg/Route", "std_msgs/Header header;float32 route_cost;RouteNode[] nodes;RouteEdge[] edges"),
    ("msg/RouteEdge", "uint16 edgeid;geometry_msgs/Point start;geometry_msgs/Point end"),
    ("msg/RouteNode", "uint16 nodeid;geometry_msgs/Point position"),
    ("msg/TrackingFeedback", "std_msgs/Header header;float32 position_tracking_error;float32 heading_tracking_error;\
        uint32 current_path_index;$Pose robot_pose;float32 distance_to_goal;float32 speed;float32 remaining_path_length"),
    ("msg/WaypointStatus", "uint8 waypoint_status;uint32 waypoint_index;$Pose waypoint_pose;uint16 error_code;string error_msg"),
    ("srv/ClearCostmapAroundPose", "$Pose pose;float64 reset_distance;$clear"),
    ("srv/ClearCostmapAroundRobot", "float32 reset_distance;$clear"),
    ("srv/ClearCostmapExceptRegion", "float32 reset_distance;$clear"),
    ("srv/ClearEntireCostmap", "hjk:std_msgs/Empty request;$clear"),
    ("srv/GetCosts", "bool use_footprint;$Pose[] poses;---;float32[] costs;bool success"),
    ("srv/IsPathValid", "$Path path;kl:uint8 max_cost 254;kl:bool consider_unknown_as_obstacle false;l:string layer_name \"\";\
        l:string footprint \"\";l:bool stop_at_first_collision true;l:float64 max_lookahead_distance -1.0;---;\
        l:bool success;bool is_valid;int32[] invalid_pose_indices"),
    ("srv/Toggle", "bool enable;---;bool success;string message"),
];

const DRIVE: &str = "geometry_msgs/Point target;float32 speed;$Duration time_allowance;\
    kl:bool disable_collision_checks false;---;$Duration total_elapsed_time;$error;---;\
    float32 distance_traveled";

#[rustfmt::skip]
const SHORTHANDS: [(&str, &str); 7] = [
    ("$error", "jkl:uint16 error_code;jkl:string error_msg"),
    ("$clear", "l:string[] plugins;---;hjk:std_msgs/Empty response;l:bool success"),
    ("$route", "uint16 start_id;$Pose start;uint16 goal_id;$Pose goal;bool use_start;bool use_poses"),
    ("$progress", "$Pose current_pose;$Duration navigation_time;$Duration estimated_time_remaining;int16 number_of_recoveries;\
        float32 distance_remaining;l:float32 position_tracking_error;l:float32 heading_tracking_error"),
    ("$Duration", "builtin_interfaces/Duration"),
    ("$Pose", "geometry_msgs/PoseStamped"),
    ("$Path", "nav_msgs/Path"),
];

/// Whether `initials`, such as `jkl`, name `distro`.
pub(crate) fn is_among(distro: Distro, initials: &str) -> bool {
    initials.contains(match distro {
        Distro::Humble => 'h',
        Distro::Jazzy => 'j',
        Distro::Kilted => 'k',
        _ => 'l',
    })
}

/// Gives `interfaces` the layouts that the nodes of `distro` use, for when it has no file for them.
pub fn add_layouts(interfaces: &mut Interfaces, distro: Distro) {
    for (name, short) in LAYOUTS {
        let long = SHORTHANDS.iter().fold((*short).to_owned(), |text, it| text.replace(it.0, it.1));
        let lines = long.split(';').filter_map(|field| match field.split_once(':') {
            Some((initials, field)) => is_among(distro, initials).then_some(field),
            None => Some(field),
        });
        interfaces.add_fallback(&format!("nav2_msgs/{name}"), lines.collect::<Vec<_>>().join("\n"));
    }
    let goals = "std_msgs/Header header\ngeometry_msgs/PoseStamped[] goals";
    interfaces.add_fallback("nav_msgs/msg/Goals", goals.into());
}

/// Converts one section of a type between CDR and JSON.
#[derive(Clone, Debug)]
pub struct Layout {
    message: Arc<MessageType>,
    empty: Arc<Json>,
}

/// A message that is ready to be sent.
struct Outgoing(Arc<MessageType>, Value);

impl Serialize for Outgoing {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.serializable(&self.1).serialize(serializer)
    }
}

/// An action of any type, as its server sees it.
#[derive(Debug)]
pub struct AnyAction;

impl Action for AnyAction {
    const TYPE: &'static str = "";
    type Goal = Body;
    type Result = Fields;
    type Feedback = Fields;
}

/// A result or a feedback. It is encoded in place, as its alignment depends on what comes before it.
#[derive(Debug)]
pub struct Fields(Layout, Json);

impl Serialize for Fields {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.fit(&self.1).map_err(serde::ser::Error::custom)?.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Fields {
    fn deserialize<D: serde::Deserializer<'de>>(_: D) -> Result<Self, D::Error> {
        Err(serde::de::Error::custom("a server reads no answer"))
    }
}

impl Layout {
    /// The sections of the type `name`, such as `nav2_msgs/action/Spin`.
    pub fn sections<const N: usize>(interfaces: &mut Interfaces, name: &str) -> Result<[Self; N]> {
        let interface = interfaces.get(name).map_err(Error::other)?;
        let layout = |message: &Arc<MessageType>| Self {
            empty: message.default_value().to_json().into(),
            message: message.clone(),
        };
        let sections: Vec<_> = interface.sections().iter().map(layout).collect();
        sections.try_into().map_err(|_| Error::other(format!("`{name}` has no {N} sections")))
    }

    /// What [`Self::fit`] gives, for a server of [`AnyAction`] to send.
    pub fn with(&self, fields: Json) -> Fields {
        Fields(self.clone(), fields)
    }

    /// The message in which every field has its default.
    pub fn empty(&self) -> &Json {
        &self.empty
    }

    /// Reads a message.
    pub fn decode(&self, reader: Reader<'_>) -> Result<Json> {
        self.message.decode(reader).map(|message| message.to_json()).map_err(Error::other)
    }

    /// Encodes what [`Self::fit`] gives.
    pub fn encode(&self, fields: &Json) -> Result<Body> {
        Body::of(&self.fit(fields)?).map_err(Error::other)
    }

    /// The message with these fields. Types grow from one version of Nav2 to the next, so a field
    /// that this one lacks is left out, and goals lose their header where it takes a plain list.
    pub fn fit(&self, fields: &Json) -> Result<impl Serialize + Send + use<>> {
        let known = fields.as_object().into_iter().flatten().filter_map(|(name, value)| {
            let goals = value.get("goals").filter(|_| self.empty[name].is_array());
            let value = Value::deserialize(goals.unwrap_or(value));
            self.empty.get(name).map(|_| value.map(|value| (name.as_str(), value)))
        });
        let known = known.collect::<Result<_, _>>().map_err(Error::other)?;
        let whole = self.message.complete(&Value::Message(known)).map_err(Error::other)?;
        Ok(Outgoing(self.message.clone(), whole))
    }
}
