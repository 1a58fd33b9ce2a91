"""`tickwood navigator` with Jazzy's own parameter file and trees, between independent DDS peers."""

import itertools
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import messages as ros
import nav2
import pytest
from actions import ActionClient
from nav2 import MAP, Stamped, at
from plansys2 import ChangeState, Transition
from rig import HERE, call, ros_args, until

JAZZY = Path(os.environ["SHARED"]) / "nav2" / "jazzy"
# A loaded machine may keep the Python servers from answering for long.
PATIENT = "default_server_timeout:=60000", "wait_for_service_timeout:=60000"


class Robot:
    """The navigator, with its manager and its clients on one node, and Nav2's servers on another."""

    def __init__(self, rig, vendor, has_controller=True):
        share = rig.folder / "ros" / "share" / "nav2_bt_navigator"
        share.mkdir(parents=True)
        (share / "behavior_trees").symlink_to(JAZZY / "trees")
        arguments = "--ros-args", "--params-file", JAZZY / "nav2_params.yaml", *ros_args(*PATIENT)
        self.navigator = rig.tickwood("navigator", *arguments, ROS_DISTRO="jazzy", AMENT_PREFIX_PATH=str(share.parents[1]))
        self.stack, self.node = nav2.Stack(rig.node(vendor), has_controller), rig.node(vendor)
        self.manager = self.node.client("/bt_navigator/change_state", ChangeState)
        self.bond = self.node.subscription("/bond", nav2.Bond)
        self.to_pose = ActionClient(self.node, "/navigate_to_pose", nav2.ToPose)
        self.through = ActionClient(self.node, "/navigate_through_poses", nav2.ThroughPoses)
        assert self.change("configure")
        self.until("the actions", lambda: self.to_pose.ready() and self.through.ready())
        assert self.change("activate")
        # A goal for a tree that does nothing is aborted until the transforms have arrived.
        idle = rig.tree("<AlwaysSuccess/>")
        until("the transforms", lambda: self.result(self.go(0, tree=idle)).status == ros.SUCCEEDED)

    def change(self, label):
        return call(self.manager, transition=Transition(0, label)).success

    def until(self, what, probe):
        def stepped():
            for peer in self.stack, self.to_pose, self.through:
                peer.step()
            return probe()

        return until(what, stepped)

    def go(self, x, header=MAP, tree=""):
        return self.to_pose.send(pose=Stamped(header, at(x)), behavior_tree=str(tree))

    def drive(self, x):
        """Sends a goal, and waits until the controller is on its way there."""
        self.stack.following, self.stack.calls = lambda: None, []
        goal = self.go(x)
        self.until("the controller", lambda: f"follow {x} FollowPath" in self.stack.calls)
        return goal

    def result(self, goal):
        return self.until("the result", lambda: goal.result)

    def recoveries(self):
        """Replanning goes by the clock, so the plans are left out, with the paths that they resend."""
        return [it for it in self.stack.calls if not it.startswith(("plan", "follow"))]


@pytest.fixture
def robot(rig):
    return Robot(rig, "cyclone")


def test_a_goal_succeeds_with_feedback_a_log_and_a_bond(rig, vendor):
    robot = Robot(rig, vendor)
    log, seen = robot.node.subscription("/behavior_tree_log", nav2.TreeLog), []
    beat = robot.until("a heartbeat", robot.bond.take)[0]
    assert (beat.id, beat.active, round(beat.period, 3)) == ("bt_navigator", True, 0.1)

    robot.stack.following = lambda: None
    goal = robot.go(4, nav2.Header(nav2.NOW, "odom"))
    feedback = robot.until("feedback", lambda: [it for it in goal.feedback if it.distance])[0]
    assert (feedback.pose.pose, feedback.distance, feedback.recoveries) == (at(1.0), 4.0, 0)

    def has_replanned():
        seen.extend((change.name, change.current) for message in log.take() for change in message.changes)
        return ("ComputePathToPose", "SUCCESS") in seen and robot.stack.controller.running

    robot.until("the log", has_replanned)
    robot.stack.controller.end(ros.SUCCEEDED)
    assert (robot.result(goal).status, goal.result.error_code) == (ros.SUCCEEDED, 0)
    assert robot.stack.calls[:2] == ["plan 5 map GridBased", "follow 5 FollowPath"]

    goal = robot.through.send(poses=[Stamped(MAP, at(x)) for x in (3, 6)], behavior_tree="")
    robot.until("the controller", lambda: "follow 6 FollowPath" in robot.stack.calls and goal.feedback)
    assert goal.feedback[0].poses_left == 2
    robot.stack.controller.end(ros.SUCCEEDED)
    assert robot.result(goal).status == ros.SUCCEEDED


def test_every_recovery_runs_in_turn_and_the_error_code_is_reported(robot):
    robot.stack.following = lambda: {"status": ros.ABORTED, "error_code": 105}
    goal = robot.go(5)
    assert (robot.result(goal).status, goal.result.error_code) == (ros.ABORTED, 105)
    rounds = [["clear local", "clear global"], ["spin 1.57"], ["wait 5"], ["back up 0.30"]]
    expected = [it for recovery in itertools.islice(itertools.cycle(rounds), 6) for it in ["clear local", *recovery]]
    assert robot.recoveries() == [*expected, "clear local"]
    assert max(it.recoveries for it in goal.feedback) >= 12

    robot.stack.calls, robot.stack.planner_error = [], 204
    assert (robot.result(robot.go(5)).error_code, robot.recoveries()) == (204, [])
    robot.stack.planner_error, robot.stack.following = 0, lambda: nav2.DONE
    result = robot.result(robot.go(5))
    assert (result.status, result.error_code) == (ros.SUCCEEDED, 0)


def test_a_new_goal_takes_over_without_a_stop_and_a_cancel_stops(robot):
    first = robot.drive(5)
    second = robot.drive(7)
    assert robot.result(first).status == ros.ABORTED
    strangers = [
        robot.go(9, tree=JAZZY / "trees" / "navigate_w_replanning_time.xml"),
        robot.go(9, nav2.Header(nav2.NOW, "nowhere")),
        robot.through.send(poses=[Stamped(MAP, at(9))], behavior_tree=""),
    ]
    assert [robot.result(it).status for it in strangers] == [ros.ABORTED] * 3
    assert not robot.change("configure")
    assert (second.result, robot.stack.controller.canceled) == (None, 0)

    robot.to_pose.cancel(second.id)
    assert robot.result(second).status == ros.CANCELED
    robot.until("the controller's stop", lambda: robot.stack.controller.canceled == 1)
    assert "missing.xml" in robot.result(robot.go(9, tree="missing.xml")).error_msg


def test_goal_pose_and_a_selected_planner(robot):
    robot.stack.following = lambda: None
    selector = robot.node.publisher("/planner_selector", ros.String, latched=True)
    selector.write(ros.String("Smac"))
    poses = robot.node.publisher("/goal_pose", Stamped)
    robot.until("the subscriber", lambda: poses.matched() and not poses.write(Stamped(MAP, at(3))) and robot.stack.calls)
    robot.until("the selection", lambda: "plan 3 map Smac" in robot.stack.calls and robot.stack.controller.running)
    robot.to_pose.cancel()
    robot.until("the controller's stop", lambda: robot.stack.controller.canceled)


def test_no_goal_outlives_a_deactivation_or_the_process(robot):
    goal = robot.drive(5)
    robot.manager.send(transition=Transition(0, "deactivate"))
    assert robot.until("the reply", robot.manager.replies)[0].success
    assert robot.result(goal).status == ros.ABORTED
    robot.until("the controller's stop", lambda: robot.stack.controller.canceled == 1)
    robot.until("the end of the bond", lambda: any(not it.active for it in robot.bond.take()))
    refused = robot.go(5)
    robot.until("the rejection", lambda: refused.accepted is False)

    assert robot.change("activate")
    robot.until("a new bond", lambda: any(it.active for it in robot.bond.take()))
    goal = robot.drive(6)
    robot.navigator.signal_all(signal.SIGTERM)
    robot.until("the controller's stop", lambda: robot.stack.controller.canceled == 2)
    assert robot.result(goal).status == ros.ABORTED
    robot.until("the exit", lambda: not robot.navigator.running)
    assert robot.navigator.wait() == 130


def test_a_cancel_that_is_lost_is_sent_again(robot):
    robot.drive(5)
    # Long enough for DDS's timers to have slowed down.
    quiet = time.monotonic() + 2
    robot.until("the quiet", lambda: time.monotonic() > quiet and robot.stack.controller.running)
    rules = "table ip outage { chain in { type filter hook input priority 0; meta l4proto udp drop; }; }"
    subprocess.run(["nft", rules], check=True)
    try:
        robot.navigator.signal_all(signal.SIGTERM)
        over = time.monotonic() + 0.5
        robot.until("the outage's end", lambda: time.monotonic() > over)
        assert robot.stack.controller.canceled == 0
    finally:
        subprocess.run(["nft", "delete table ip outage"], check=True)
    robot.until("the controller's stop", lambda: robot.stack.controller.canceled)


def test_a_killed_controller_fails_the_goal_and_its_successor_is_used(rig):
    robot = Robot(rig, "cyclone", has_controller=False)
    for is_killed in True, False:
        controller = rig.start("controller", sys.executable, HERE / "nav2.py", "cyclone")
        goal = robot.go(5)
        robot.until("the controller", lambda it=controller: "following" in it.output)
        if is_killed:
            controller.kill()
        else:
            robot.to_pose.cancel(goal.id)
        assert robot.result(goal).status == (ros.ABORTED if is_killed else ros.CANCELED)


def test_a_goal_ends_with_its_client(rig, robot):
    client = rig.run('<NavigateToPose goal="5;0;0" server_timeout="60000"/>', "--distro", "jazzy")
    robot.stack.following = lambda: None
    robot.until("the controller", lambda: robot.stack.controller.running)
    client.kill()
    robot.until("the controller's stop", lambda: robot.stack.controller.canceled)
    robot.navigator.expect("client is gone")
