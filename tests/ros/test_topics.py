"""Topics, simulated time and the node graph of `run --ros`."""

import signal
import time

import messages as ros
import pytest
from rig import until

PARAMETER_SERVICES = 6


def test_a_tree_hears_the_start_signal_and_publishes_a_velocity(rig, vendor):
    node = rig.node(vendor)
    velocities, start = node.subscription("/r1/cmd_vel", ros.Twist), node.publisher("/start", ros.Bool)
    # A peer may announce its subscriber a heartbeat later than its publisher.
    tree = '<Sequence><WaitStart/><Sleep msec="3000"/><PublishVelocity linear_x="0.25" angular_z="-1" keep_command="true"/></Sequence>'
    run = rig.run(tree, "--ros-args", "-r", "__ns:=/r1")
    until("the publisher", velocities.matched)
    until("the tree to end", lambda: start.write(ros.Bool(True)) or not run.running)
    assert run.wait() == 0
    assert until("the velocity", velocities.take) == [ros.Twist(ros.Vector3(0.25, 0, 0), ros.Vector3(0, 0, -1))]


def test_a_topic_of_another_type_or_qos_is_named(rig, vendor):
    node = rig.node(vendor)
    _endpoints = node.publisher("/start", ros.Bool, reliable=False), node.subscription("/cmd_vel", ros.String)
    run = rig.run('<Sequence><WaitStart/><PublishVelocity linear_x="0"/></Sequence>')
    run.expect("wrong type on `/cmd_vel`: a peer uses `std_msgs/msg/String`")
    run.expect("incompatible QoS on `/start`: a peer offers best-effort reliability")


def test_a_tree_without_the_node_is_no_publisher_of_velocities(rig):
    node = rig.node("cyclone")
    velocities, publisher = node.subscription("/cmd_vel", ros.Twist), node.publisher("/start", ros.Bool)
    rig.run("<WaitStart/>")
    until("the tree", publisher.matched)
    assert not velocities.matched()


def test_a_malformed_message_is_dropped_and_counted(rig, vendor):
    too_short = ros.ros_type("rosgraph_msgs/msg/Clock", sec=ros.int32)
    publisher = rig.node(vendor).publisher("/clock", too_short)
    run = rig.run("<WaitStart/>", "--ros-args", "-p", "use_sim_time:=true")
    until("the warning", lambda: publisher.write(too_short(1)) or "dropped a message on `/clock`" in run.output)
    run.child.send_signal(signal.SIGINT)
    assert run.wait() == 130
    assert "messages dropped in all" in run.output


def test_timers_follow_simulated_time(rig, vendor):
    publisher = rig.node(vendor).publisher("/clock", ros.Clock)
    run = rig.run('<Sleep msec="3600000"/>', "--ros-args", "-p", "use_sim_time:=true")

    def publish(seconds):
        publisher.write(ros.Clock(ros.Time(seconds, 0)))

    until("the subscriber", publisher.matched)
    paused = time.monotonic()
    until("a second", lambda: publish(100_000) or time.monotonic() > paused + 1)
    assert run.running
    minutes = iter(range(100_000, 10**9, 60))
    until("an hour to pass", lambda: publish(next(minutes)) or not run.running)
    assert run.wait() == 0


@pytest.mark.parametrize("gid_bytes", [24, 16], ids=["humble", "iron"])
def test_the_node_describes_itself_in_the_layout_of_its_distribution(rig, vendor, gid_bytes):
    graph, node = ros.graph_type(gid_bytes), rig.node(vendor)
    gid = graph.Gid(bytes([1] * 16).ljust(gid_bytes, b"\0"))
    writer = node.writer("ros_discovery_info", graph.Info, latched=True)
    writer.write(graph.Info(gid, [graph.Node("/", "peer", [], [])]))
    reader = node.reader("ros_discovery_info", graph.Info, latched=True)
    distribution = "humble" if gid_bytes == 24 else "jazzy"
    rig.run("<WaitStart/>", "--ros-args", "-r", "__node:=pilot", "-r", "__ns:=/r1", ROS_DISTRO=distribution)

    def complete_entries():
        nodes = [entry for info in reader.take() for entry in info.nodes]
        return [entry for entry in nodes if min(len(entry.readers), len(entry.writers)) >= PARAMETER_SERVICES]

    entry = until("the entry", complete_entries)[0]
    assert (entry.namespace, entry.name) == ("/r1", "pilot")
