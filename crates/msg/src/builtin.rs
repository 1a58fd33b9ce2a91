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
        "geometry_msgs/msg/PoseWithCovariance" => "Pose pose;float64[36] covariance",
        "geometry_msgs/msg/PoseWithCovarianceStamped" => {
            "std_msgs/Header header;PoseWithCovariance pose"
        }
        "geometry_msgs/msg/Quaternion" => "float64 x;float64 y;float64 z;float64 w 1",
        "geometry_msgs/msg/Twist" => "Vector3 linear;Vector3 angular",
        "geometry_msgs/msg/TwistStamped" => "std_msgs/Header header;Twist twist",
        "geometry_msgs/msg/TwistWithCovariance" => "Twist twist;float64[36] covariance",
        "nav_msgs/msg/Odometry" => {
            "std_msgs/Header header;string child_frame_id;geometry_msgs/PoseWithCovariance pose;\
            geometry_msgs/TwistWithCovariance twist"
        }
        "nav_msgs/msg/Path" => "std_msgs/Header header;geometry_msgs/PoseStamped[] poses",
        "rogi_msgs/action/FollowPath" => "int32 path_index;---;bool success;---",
        "rosgraph_msgs/msg/Clock" => "builtin_interfaces/Time clock",
        "std_msgs/msg/Empty" => "",
        "std_msgs/msg/Header" => "builtin_interfaces/Time stamp;string frame_id",
        "std_srvs/srv/Empty" => "---",
        "std_srvs/srv/SetBool" => "bool data;---;bool success;string message",
        "std_srvs/srv/Trigger" => "---;bool success;string message",
        _ => match full_name.strip_prefix("std_msgs/msg/") {
            Some(name) => return wrapper(name),
            None => of_every_node(full_name)?,
        },
    };
    Some(lines.replace(';', "\n"))
}

/// The types of actions' bookkeeping, of parameters and of the log.
fn of_every_node(full_name: &str) -> Option<&'static str> {
    Some(match full_name {
        "action_msgs/msg/GoalInfo" => {
            "unique_identifier_msgs/UUID goal_id;builtin_interfaces/Time stamp"
        }
        "action_msgs/msg/GoalStatus" => "GoalInfo goal_info;int8 status",
        "action_msgs/msg/GoalStatusArray" => "GoalStatus[] status_list",
        "action_msgs/srv/CancelGoal" => {
            "GoalInfo goal_info;---;int8 return_code;GoalInfo[] goals_canceling"
        }
        "rcl_interfaces/msg/FloatingPointRange" => {
            "float64 from_value;float64 to_value;float64 step"
        }
        "rcl_interfaces/msg/IntegerRange" => "int64 from_value;int64 to_value;uint64 step",
        "rcl_interfaces/msg/ListParametersResult" => "string[] names;string[] prefixes",
        "rcl_interfaces/msg/Log" => {
            "builtin_interfaces/Time stamp;uint8 level;string name;string msg;string file;\
            string function;uint32 line"
        }
        "rcl_interfaces/msg/Parameter" => "string name;ParameterValue value",
        "rcl_interfaces/msg/ParameterDescriptor" => {
            "string name;uint8 type;string description;string additional_constraints;\
            bool read_only;bool dynamic_typing;FloatingPointRange[<=1] floating_point_range;\
            IntegerRange[<=1] integer_range"
        }
        "rcl_interfaces/msg/ParameterEvent" => {
            "builtin_interfaces/Time stamp;string node;Parameter[] new_parameters;\
            Parameter[] changed_parameters;Parameter[] deleted_parameters"
        }
        "rcl_interfaces/msg/ParameterValue" => {
            "uint8 type;bool bool_value;int64 integer_value;float64 double_value;\
            string string_value;byte[] byte_array_value;bool[] bool_array_value;\
            int64[] integer_array_value;float64[] double_array_value;string[] string_array_value"
        }
        "rcl_interfaces/msg/SetParametersResult" => "bool successful;string reason",
        "rcl_interfaces/srv/DescribeParameters" => {
            "string[] names;---;ParameterDescriptor[] descriptors"
        }
        "rcl_interfaces/srv/GetParameterTypes" => "string[] names;---;uint8[] types",
        "rcl_interfaces/srv/GetParameters" => "string[] names;---;ParameterValue[] values",
        "rcl_interfaces/srv/ListParameters" => {
            "string[] prefixes;uint64 depth;---;ListParametersResult result"
        }
        "rcl_interfaces/srv/SetParameters" => {
            "Parameter[] parameters;---;SetParametersResult[] results"
        }
        "rcl_interfaces/srv/SetParametersAtomically" => {
            "Parameter[] parameters;---;SetParametersResult result"
        }
        "unique_identifier_msgs/msg/UUID" => "uint8[16] uuid",
        _ => return None,
    })
}

/// `Float64`, `UInt8` and their like wrap one field.
fn wrapper(name: &str) -> Option<String> {
    let primitive = name.to_ascii_lowercase();
    let (capitals, rest) = primitive.split_at_checked(if name.starts_with('U') { 2 } else { 1 })?;
    let is_spelled_right = name == capitals.to_ascii_uppercase() + rest;
    (is_spelled_right && Base::primitive(&primitive).is_some()).then(|| format!("{primitive} data"))
}
