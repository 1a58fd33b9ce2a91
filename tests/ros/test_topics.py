"""Topics, simulated time and the node graph of `run --ros`."""

import signal
import time
from pathlib import Path

import messages as ros
import pytest
from cyclonedds.builtin import BuiltinDataReader, BuiltinTopicDcpsSubscription
from cyclonedds.core import Policy
from rig import until
from rosbags.typesys import Stores, get_typestore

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


def test_a_wall_clock_that_steps_back_silences_nothing(rig, vendor):
    offset, (library,) = rig.file("offset", "+0"), Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1")
    fake = {"FAKETIME_TIMESTAMP_FILE": offset, "FAKETIME_NO_CACHE": "1", "FAKETIME_DONT_FAKE_MONOTONIC": "1"}
    leaves = rig.file("leaves.yaml", "Hear: {subscribe: /n, type: std_msgs/msg/Int32, best_effort: true}")
    node = rig.node(vendor)
    numbers, log = node.publisher("/n", ros.Int32, reliable=False), node.subscription("/rosout", ros.Log, latched=True)
    awaited = '<RetryUntilSuccessful num_attempts="-1"><Sequence><Hear data="{{n}}" fresh="true"/><ScriptCondition code="n == {}"/></Sequence></RetryUntilSuccessful>'
    fails = '<ForceSuccess><FollowPath path_index="0" wait_for_service_timeout="1"/></ForceSuccess>'
    tree = f"<Sequence>{awaited.format(1)}{fails}{awaited.format(2)}{fails}<WaitStart/></Sequence>"
    rig.run(tree, "--ros-nodes", leaves, LD_PRELOAD=library, **fake)

    def stamp_of_the_warning_after(number):
        def warnings():
            numbers.write(ros.Int32(number))
            return [entry for entry in log.take() if "FollowPath" in entry.msg]

        return until("the warning", warnings)[-1].stamp.sec

    before = stamp_of_the_warning_after(1)
    offset.write_text("-1h")
    assert stamp_of_the_warning_after(2) < before - 3000


def test_warnings_are_published_on_rosout(rig, vendor):
    rig.run('<FollowPath path_index="0"/>', "--ros-args", "-r", "__ns:=/r1").expect("waiting for a server")
    log = rig.node(vendor).subscription("/rosout", ros.Log, latched=True)
    entry = until("the warning", log.take)[-1]
    assert (entry.level, entry.name, "waiting for a server" in entry.msg) == (30, "r1.state_node", True)


def test_endpoints_announce_the_hashes_of_their_types(rig):
    announcements = BuiltinDataReader(rig.node("cyclone").participant, BuiltinTopicDcpsSubscription)
    rig.run("<WaitStart/>")
    (reader,) = until("the subscriber", lambda: [it for it in announcements.read(100) if it.topic_name == "rt/start"])
    expected = get_typestore(Stores.ROS2_JAZZY).hash_rihs01("std_msgs/msg/Bool")
    assert reader.qos[Policy.Userdata].data == f"typehash={expected};".encode()


@pytest.mark.parametrize(
    ("gid_bytes", "shown_by"), [(24, "peer"), (16, "peer"), (16, "variable"), (24, "nothing")], ids=str
)
def test_the_node_describes_itself_in_the_short_layout_only_on_evidence(rig, vendor, gid_bytes, shown_by):
    graph, node = ros.graph_type(gid_bytes), rig.node(vendor)
    gid = graph.Gid(bytes([1] * 16).ljust(gid_bytes, b"\0"))
    writer = node.writer("ros_discovery_info", graph.Info, latched=True)
    if shown_by == "peer":
        writer.write(graph.Info(gid, [graph.Node("/", "peer", [], [])]))
    reader = node.reader("ros_discovery_info", graph.Info, latched=True)
    distribution = "jazzy" if shown_by == "variable" else ""
    rig.run("<WaitStart/>", "--ros-args", "-r", "__node:=pilot", "-r", "__ns:=/r1", ROS_DISTRO=distribution)

    def complete_entries():
        nodes = [entry for info in reader.take() for entry in info.nodes]
        return [entry for entry in nodes if min(len(entry.readers), len(entry.writers)) >= PARAMETER_SERVICES]

    entry = until("the entry", complete_entries)[0]
    assert (entry.namespace, entry.name) == ("/r1", "pilot")
