"""Jazzy's types, and scripted servers in the place of Nav2's.

As a program, it is a controller that never arrives, and that a test can kill.
"""

import os
import sys

import messages as ros
from actions import ActionServer
from cyclonedds.idl.types import float32, float64, int16, sequence, uint8, uint16
from peers import VENDORS

Header = ros.ros_type("std_msgs/msg/Header", stamp=ros.Time, frame_id=str)
Quaternion = ros.ros_type("geometry_msgs/msg/Quaternion", x=float64, y=float64, z=float64, w=float64)
Pose = ros.ros_type("geometry_msgs/msg/Pose", position=ros.Vector3, orientation=Quaternion)
Stamped = ros.ros_type("geometry_msgs/msg/PoseStamped", header=Header, pose=Pose)
Path = ros.ros_type("nav_msgs/msg/Path", header=Header, poses=sequence[Stamped])
Link = ros.ros_type("geometry_msgs/msg/TransformStamped", header=Header, child_frame_id=str, transform=Pose)
Links = ros.ros_type("tf2_msgs/msg/TFMessage", transforms=sequence[Link])
Bond = ros.ros_type(
    "bond/msg/Status", header=Header, id=str, instance_id=str, active=bool, timeout=float32, period=float32
)
Change = ros.ros_type(
    "nav2_msgs/msg/BehaviorTreeStatusChange", stamp=ros.Time, name=str, uid=uint16, previous=str, current=str
)
TreeLog = ros.ros_type("nav2_msgs/msg/BehaviorTreeLog", stamp=ros.Time, changes=sequence[Change])
EMPTY = {"empty": uint8}
Clear = ros.service_type("nav2_msgs/srv/ClearEntireCostmap", EMPTY, EMPTY)


def action(name, goal, result, feedback):
    return ros.action_type(f"nav2_msgs/action/{name}", goal, result | {"error_code": uint16, "error_msg": str}, feedback)


PLANNING = {"start": Stamped, "planner_id": str, "use_start": bool}
PLANNED = {"path": Path, "planning_time": ros.Time}
ELAPSED = {"elapsed": ros.Time}
PROGRESS = {"pose": Stamped, "time": ros.Time, "time_left": ros.Time, "recoveries": int16, "distance": float32}
Plan = action("ComputePathToPose", {"goal": Stamped, **PLANNING}, PLANNED, EMPTY)
PlanThrough = action("ComputePathThroughPoses", {"goals": sequence[Stamped], **PLANNING}, PLANNED, EMPTY)
Follow = action(
    "FollowPath",
    {"path": Path, "controller_id": str, "goal_checker_id": str, "progress_checker_id": str},
    {"result": uint8},
    {"distance_to_goal": float32, "speed": float32},
)
Spin = action("Spin", {"target_yaw": float32, "allowance": ros.Time}, ELAPSED, {"angle": float32})
BackUp = action("BackUp", {"target": ros.Vector3, "speed": float32, "allowance": ros.Time}, ELAPSED, {"way": float32})
Wait = action("Wait", {"time": ros.Time}, ELAPSED, {"left": ros.Time})
ToPose = action("NavigateToPose", {"pose": Stamped, "behavior_tree": str}, {}, PROGRESS)
ThroughPoses = action(
    "NavigateThroughPoses", {"poses": sequence[Stamped], "behavior_tree": str}, {}, PROGRESS | {"poses_left": int16}
)
NOW = ros.Time(0, 0)
MAP = Header(NOW, "map")
NO_ERROR = {"error_code": 0, "error_msg": ""}
DONE = {"status": ros.SUCCEEDED}


def at(x):
    return Pose(ros.Vector3(x, 0.0, 0.0), Quaternion(0.0, 0.0, 0.0, 1.0))


def controller(node, script):
    return ActionServer(node, "/follow_path", Follow, {"result": 0} | NO_ERROR, script)


class Stack:
    """A robot that stands at x = 1, and its servers. `calls` has what they were asked, in order."""

    def __init__(self, node, has_controller=True):
        self.calls, self.planner_error, self.following = [], 0, lambda: DONE
        self.frames = node.publisher("/tf_static", Links, latched=True)
        self.frames.write(Links([Link(MAP, "odom", at(1.0)), Link(Header(NOW, "odom"), "base_link", at(0.0))]))
        no_path, no_time = {"path": Path(MAP, []), "planning_time": NOW} | NO_ERROR, {"elapsed": NOW} | NO_ERROR
        self.servers = [
            ActionServer(node, "/compute_path_to_pose", Plan, no_path, lambda it: self.plan(it.goal, it)),
            ActionServer(node, "/compute_path_through_poses", PlanThrough, no_path, lambda it: self.plan(it.goals[-1], it)),
            ActionServer(node, "/spin", Spin, no_time, lambda it: self.recover(f"spin {it.target_yaw:.2f}")),
            ActionServer(node, "/wait", Wait, no_time, lambda it: self.recover(f"wait {it.time.sec}")),
            ActionServer(node, "/backup", BackUp, no_time, lambda it: self.recover(f"back up {it.target.x:.2f}")),
        ]
        if has_controller:
            self.controller = controller(node, self.follow)
            self.servers.append(self.controller)
        self.costmaps = {it: node.server(f"/{it}_costmap/clear_entirely_{it}_costmap", Clear) for it in ("local", "global")}

    def plan(self, goal, request):
        self.calls.append(f"plan {goal.pose.position.x:g} {goal.header.frame_id} {request.planner_id}")
        if self.planner_error:
            return {"status": ros.ABORTED, "error_code": self.planner_error}
        return DONE | {"path": Path(MAP, [Stamped(MAP, at(1.0)), goal])}

    def follow(self, goal):
        self.calls.append(f"follow {goal.path.poses[-1].pose.position.x:g} {goal.controller_id}")
        return self.following()

    def recover(self, call):
        self.calls.append(call)
        return DONE

    def step(self):
        for server in self.servers:
            server.step()
        for name, costmap in self.costmaps.items():
            for request in costmap.requests() if costmap.writer.matched() else ():
                self.calls.append(f"clear {name}")
                costmap.reply(request, empty=0)


if __name__ == "__main__":
    own = VENDORS[sys.argv[1]](int(os.environ["ROS_DOMAIN_ID"]))
    server = controller(own, lambda _: print("following", flush=True))
    while True:
        server.step()
        own.wait(0.05)
