"""Nav2's nodes, against independent servers that have Jazzy's layouts."""

import signal

import messages as ros
from nav2 import MAP, NOW, Follow, Header, Link, Links, Path, Plan, Stamped, at
from rig import until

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
