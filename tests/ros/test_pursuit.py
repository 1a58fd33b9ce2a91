"""`pursuit` as the server of independent clients."""

import os
import signal

import messages as ros
import pytest
from peers import VENDORS
from rig import call, until

SHORT, LONG, MISSING = 0, 1, 7
MAX_LINEAR = "path.follow.velocity.max_linear"
STILL = ros.Twist(ros.Vector3(0, 0, 0), ros.Vector3(0, 0, 0))


class Pilot:
    """A client of the action and of the parameters."""

    def __init__(self, node):
        self.velocities = node.subscription("/cmd_vel", ros.Twist)
        self.send_goal = node.client("/follow_path/_action/send_goal", ros.FollowPath.SendGoal)
        self.get_result = node.client("/follow_path/_action/get_result", ros.FollowPath.GetResult)
        self.cancel_goal = node.client("/follow_path/_action/cancel_goal", ros.CancelGoal)
        self.get = node.client("/simple_pure_pursuit/get_parameters", ros.GetParameters)
        self.set = node.client("/simple_pure_pursuit/set_parameters", ros.SetParameters)

    def start(self, path_index):
        goal = os.urandom(16)
        return goal if call(self.send_goal, goal_id=goal, path_index=path_index).accepted else None

    def set_double(self, name, value):
        return call(self.set, parameters=[ros.double_parameter(name, value)]).results[0]

    def await_speed(self, speed):
        until(f"{speed} m/s", lambda: any(abs(twist.linear.x - speed) < 1e-3 for twist in self.velocities.take()))


@pytest.fixture
def pursuit(rig):
    return rig.pursuit(f"{MAX_LINEAR}:=0.5")


def test_goals_are_rejected_completed_and_cancelled(rig, vendor, pursuit):
    pilot = Pilot(rig.node(vendor))
    assert pilot.start(MISSING) is None

    result = call(pilot.get_result, goal_id=pilot.start(SHORT))
    assert (result.status, result.success) == (ros.SUCCEEDED, True)

    goal = pilot.start(LONG)
    assert pilot.start(SHORT) is None
    assert call(pilot.cancel_goal, goal_info=ros.GoalInfo(goal, ros.Time(0, 0))).return_code == ros.CANCEL_OK
    assert call(pilot.get_result, goal_id=goal).status == ros.CANCELED


def test_clients_of_both_vendors_are_served_side_by_side(rig, pursuit):
    pilots = [Pilot(rig.node(vendor)) for vendor in VENDORS]
    for speed in (0.1, 0.2, 0.3):
        pilots.reverse()
        assert pilots[0].set_double(MAX_LINEAR, speed).successful
        assert call(pilots[1].get, names=[MAX_LINEAR]).values[0].double_value == speed


def test_the_speed_limit_changes_while_driving_and_other_parameters_do_not(rig, vendor, pursuit):
    pilot = Pilot(rig.node(vendor))
    assert pilot.start(LONG)
    pilot.await_speed(0.5)
    assert pilot.set_double(MAX_LINEAR, 0.2).successful
    pilot.await_speed(0.2)
    assert "zero or more" in pilot.set_double(MAX_LINEAR, -1).reason
    assert "read-only" in pilot.set_double("path.follow.lookahead_distance", 1).reason
    assert "not declared" in pilot.set_double("speed", 1).reason


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM], ids=["SIGINT", "SIGTERM"])
def test_a_signal_stops_the_robot_and_aborts_the_goal(rig, vendor, pursuit, number):
    pilot = Pilot(rig.node(vendor))
    goal = pilot.start(LONG)
    until("the server", pilot.get_result.ready)
    pilot.get_result.send(goal_id=goal)
    # Requests are served in order, so the first is known to the server once this one is answered.
    assert call(pilot.get_result, goal_id=bytes(16)).status == ros.UNKNOWN
    pilot.await_speed(0.5)
    pursuit.child.send_signal(number)
    assert until("the result", pilot.get_result.replies)[0].status == ros.ABORTED
    until("zero velocity", lambda: pilot.velocities.take()[-1:] == [STILL])
    assert pursuit.wait() == 130
