"""ROS 2 types, laid out by Cyclone DDS's own IDL library, and so independently of tickwood."""

from types import SimpleNamespace

from cyclonedds.idl import make_idl_struct
from cyclonedds.idl.types import (
    array,
    float64,
    int8,
    int32,
    int64,
    sequence,
    uint8,
    uint32,
    uint64,
)

UNKNOWN, ACCEPTED, EXECUTING, CANCELING, SUCCEEDED, CANCELED, ABORTED = range(7)
CANCEL_OK, CANCEL_REJECTED, CANCEL_UNKNOWN_GOAL, CANCEL_TERMINATED = range(4)

Uuid = array[uint8, 16]
# rmw_cyclonedds starts every request and reply with this. Fast DDS peers strip it.
HEADER = {"client": uint64, "seq": int64}


def ros_type(ros_name, /, **fields):
    """Declares "pkg/kind/Name" as the DDS type pkg::kind::dds_::Name_."""
    package, kind, short = ros_name.split("/")
    return make_idl_struct(short, f"{package}::{kind}::dds_::{short}_", fields)


def service_type(name, request, response):
    return SimpleNamespace(
        Request=ros_type(f"{name}_Request", **HEADER, **request),
        Response=ros_type(f"{name}_Response", **HEADER, **response),
    )


def action_type(name, goal, result, feedback):
    """The wrappers are flattened, which gives the same XCDR1 bytes as nesting."""
    return SimpleNamespace(
        SendGoal=service_type(f"{name}_SendGoal", {"goal_id": Uuid, **goal}, {"accepted": bool, "stamp": Time}),
        GetResult=service_type(f"{name}_GetResult", {"goal_id": Uuid}, {"status": int8, **result}),
        Feedback=ros_type(f"{name}_FeedbackMessage", goal_id=Uuid, **feedback),
    )


def follow_path_type(name):
    # An empty message travels as one zero byte.
    return action_type(name, goal={"path_index": int32}, result={"success": bool}, feedback={"empty": uint8})


def graph_type(gid_bytes):
    gid = ros_type("rmw_dds_common/msg/Gid", data=array[uint8, gid_bytes])
    node = ros_type(
        "rmw_dds_common/msg/NodeEntitiesInfo", namespace=str, name=str, readers=sequence[gid], writers=sequence[gid]
    )
    info = ros_type("rmw_dds_common/msg/ParticipantEntitiesInfo", gid=gid, nodes=sequence[node])
    return SimpleNamespace(Gid=gid, Node=node, Info=info)


Time = ros_type("builtin_interfaces/msg/Time", sec=int32, nanosec=uint32)
Clock = ros_type("rosgraph_msgs/msg/Clock", clock=Time)
Bool = ros_type("std_msgs/msg/Bool", data=bool)
Int32 = ros_type("std_msgs/msg/Int32", data=int32)
Float64 = ros_type("std_msgs/msg/Float64", data=float64)
String = ros_type("std_msgs/msg/String", data=str)
Vector3 = ros_type("geometry_msgs/msg/Vector3", x=float64, y=float64, z=float64)
Twist = ros_type("geometry_msgs/msg/Twist", linear=Vector3, angular=Vector3)
Log = ros_type("rcl_interfaces/msg/Log", stamp=Time, level=uint8, name=str, msg=str, file=str, function=str, line=uint32)
SetBool = service_type("std_srvs/srv/SetBool", {"data": bool}, {"success": bool, "message": str})

GoalInfo = ros_type("action_msgs/msg/GoalInfo", goal_id=Uuid, stamp=Time)
GoalStatus = ros_type("action_msgs/msg/GoalStatus", goal_info=GoalInfo, status=int8)
GoalStatusArray = ros_type("action_msgs/msg/GoalStatusArray", status_list=sequence[GoalStatus])
CancelGoal = service_type(
    "action_msgs/srv/CancelGoal",
    {"goal_info": GoalInfo},
    {"return_code": int8, "goals_canceling": sequence[GoalInfo]},
)
FollowPath = follow_path_type("rogi_msgs/action/FollowPath")

DOUBLE = 3
ParameterValue = ros_type(
    "rcl_interfaces/msg/ParameterValue",
    type=uint8,
    bool_value=bool,
    integer_value=int64,
    double_value=float64,
    string_value=str,
    byte_array_value=sequence[uint8],
    bool_array_value=sequence[bool],
    integer_array_value=sequence[int64],
    double_array_value=sequence[float64],
    string_array_value=sequence[str],
)
Parameter = ros_type("rcl_interfaces/msg/Parameter", name=str, value=ParameterValue)
SetParametersResult = ros_type("rcl_interfaces/msg/SetParametersResult", successful=bool, reason=str)
GetParameters = service_type(
    "rcl_interfaces/srv/GetParameters", {"names": sequence[str]}, {"values": sequence[ParameterValue]}
)
SetParameters = service_type(
    "rcl_interfaces/srv/SetParameters", {"parameters": sequence[Parameter]}, {"results": sequence[SetParametersResult]}
)


def double_parameter(name, value):
    return Parameter(name, ParameterValue(DOUBLE, False, 0, value, "", [], [], [], [], []))
