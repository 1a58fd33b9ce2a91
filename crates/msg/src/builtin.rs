//! The layouts that need no file. A file of the same name comes first.

use crate::types::Base;

/// The text of the interface `package/kind/name`.
pub(crate) fn text(full_name: &str) -> Option<String> {
    let lines = match full_name {
        "builtin_interfaces/msg/Duration" | "builtin_interfaces/msg/Time" => {
            "int32 sec;uint32 nanosec"
        }
        "geometry_msgs/msg/Point" | "geometry_msgs/msg/Vector3" => "float64 x;float64 y;float64 z",
        "geometry_msgs/msg/Pose" => "Point position;Quaternion orientation",
        "geometry_msgs/msg/Pose2D" => "float64 x;float64 y;float64 theta",
        "geometry_msgs/msg/PoseStamped" => "std_msgs/Header header;Pose pose",
        "geometry_msgs/msg/Quaternion" => "float64 x;float64 y;float64 z;float64 w 1",
        "geometry_msgs/msg/Twist" => "Vector3 linear;Vector3 angular",
        "geometry_msgs/msg/TwistStamped" => "std_msgs/Header header;Twist twist",
        "nav_msgs/msg/Path" => "std_msgs/Header header;geometry_msgs/PoseStamped[] poses",
        "rogi_msgs/action/FollowPath" => "int32 path_index;---;bool success;---",
        "std_msgs/msg/Empty" => "",
        "std_msgs/msg/Header" => "builtin_interfaces/Time stamp;string frame_id",
        "std_srvs/srv/Empty" => "---",
        "std_srvs/srv/SetBool" => "bool data;---;bool success;string message",
        "std_srvs/srv/Trigger" => "---;bool success;string message",
        _ => return wrapper(full_name.strip_prefix("std_msgs/msg/")?),
    };
    Some(lines.replace(';', "\n"))
}

/// `Float64`, `UInt8` and their like wrap one field.
fn wrapper(name: &str) -> Option<String> {
    let primitive = name.to_ascii_lowercase();
    let (capitals, rest) = primitive.split_at_checked(if name.starts_with('U') { 2 } else { 1 })?;
    let is_spelled_right = name == capitals.to_ascii_uppercase() + rest;
    (is_spelled_right && Base::primitive(&primitive).is_some()).then(|| format!("{primitive} data"))
}
