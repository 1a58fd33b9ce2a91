"""Nav2's nodes, against independent servers that have Jazzy's layouts."""

import signal

import messages as ros
from cyclonedds.idl.types import float32, float64, sequence, uint8, uint16
from rig import until

Header = ros.ros_type("std_msgs/msg/Header", stamp=ros.Time, frame_id=str)
Quaternion = ros.ros_type(
    "geometry_msgs/msg/Quaternion", x=float64, y=float64, z=float64, w=float64
)
Pose = ros.ros_type(
    "geometry_msgs/msg/Pose", position=ros.Vector3, orientation=Quaternion
)
Stamped = ros.ros_type("geometry_msgs/msg/PoseStamped", header=Header, pose=Pose)
Path = ros.ros_type("nav_msgs/msg/Path", header=Header, poses=sequence[Stamped])
Link = ros.ros_type(
    "geometry_msgs/msg/TransformStamped",
    header=Header,
    child_frame_id=str,
    transform=Pose,
)
Links = ros.ros_type("tf2_msgs/msg/TFMessage", transforms=sequence[Link])
ERROR = {"error_code": uint16, "error_msg": str}
Plan = ros.action_type(
    "nav2_msgs/action/ComputePathToPose",
    goal={"goal": Stamped, "start": Stamped, "planner_id": str, "use_start": bool},
    result={"path": Path, "planning_time": ros.Time, **ERROR},
    feedback={"empty": uint8},
)
Follow = ros.action_type(
    "nav2_msgs/action/FollowPath",
    goal={
        "path": Path,
        "controller_id": str,
        "goal_checker_id": str,
        "progress_checker_id": str,
    },
    result={"result": uint8, **ERROR},
    feedback={"distance_to_goal": float32, "speed": float32},
)
NOW = ros.Time(0, 0)
MAP = Header(NOW, "map")

TREE = """<Sequence>
  <GetCurrentPose current_pose="{here}"/>
  <ComputePathToPose start="{here}" goal="{goal}" path="{path}" planner_id="Grid" server_timeout="60000"/>
  <FollowPath path="{path}" controller_id="Pursuit" server_timeout="60000"/>
</Sequence>"""


class Action:
    def __init__(self, node, name, kind):
        self.goals = node.server(f"{name}/_action/send_goal", kind.SendGoal)
        self.results = node.server(f"{name}/_action/get_result", kind.GetResult)
        self.cancels = node.server(f"{name}/_action/cancel_goal", ros.CancelGoal)
        self.feedback = node.publisher(f"{name}/_action/feedback", kind.Feedback)
        self.status = node.publisher(
            f"{name}/_action/status", ros.GoalStatusArray, latched=True
        )

    def accept(self, meanwhile=lambda: None):
        """The next goal, and the request for its result."""
        (goal,) = until("a goal", lambda: meanwhile() or self.goals.requests())
        until(
            "the client",
            lambda: self.goals.writer.matched() and self.results.writer.matched(),
        )
        self.goals.reply(goal, accepted=True, stamp=NOW)
        return goal, until("the request for the result", self.results.requests)[0]


def at(x):
    return Pose(ros.Vector3(x, 0.0, 0.0), Quaternion(0.0, 0.0, 0.0, 1.0))


def test_a_goal_is_planned_from_the_robots_pose_and_followed_until_a_signal(
    rig, vendor
):
    node = rig.node(vendor)
    planner, controller = (
        Action(node, "/compute_path_to_pose", Plan),
        Action(node, "/follow_path", Follow),
    )
    fixed = node.publisher("/tf_static", Links, latched=True)
    fixed.write(Links([Link(MAP, "odom", at(1.0))]))
    moving = node.publisher("/tf", Links)
    base = "robot_base_frame:=base_footprint"
    tree = rig.run(
        TREE, "--distro", "jazzy", "--goal", "5;0;0", "--ros-args", "-p", base
    )
    odometry = Links([Link(Header(ros.Time(7, 0), "odom"), "base_footprint", at(2.0))])

    goal, asked = planner.accept(lambda: moving.write(odometry))
    assert (goal.start.pose, goal.goal, goal.planner_id, goal.use_start) == (
        at(3.0),
        Stamped(MAP, at(5.0)),
        "Grid",
        True,
    )
    path = Path(MAP, [Stamped(MAP, at(3.0 + step / 500)) for step in range(1001)])
    planner.results.reply(
        asked,
        status=ros.SUCCEEDED,
        path=path,
        planning_time=NOW,
        error_code=0,
        error_msg="",
    )

    goal, asked = controller.accept()
    assert (goal.path, goal.controller_id) == (path, "Pursuit")
    tree.signal_all(signal.SIGINT)
    (cancel,) = until("the cancel request", controller.cancels.requests)
    assert bytes(cancel.goal_info.goal_id) == bytes(goal.goal_id)
    controller.cancels.reply(
        cancel, return_code=ros.CANCEL_OK, goals_canceling=[cancel.goal_info]
    )
    controller.results.reply(
        asked, status=ros.CANCELED, result=0, error_code=0, error_msg=""
    )
    tree.wait()
    assert "interrupted" in tree.output
