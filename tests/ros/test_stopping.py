"""Whatever goes wrong above the network, an independent base is told to stop."""

import json
import os
import signal
import struct
import subprocess
import time

import messages as ros
import pytest
import zmq
from cyclonedds.builtin import BuiltinDataReader, BuiltinTopicDcpsPublication
from cyclonedds.core import InstanceState
from plansys2 import CANCEL, FINISH, Executor
from rig import HERE, REPOSITORY, until

Header = ros.ros_type("std_msgs/msg/Header", stamp=ros.Time, frame_id=str)
TwistStamped = ros.ros_type("geometry_msgs/msg/TwistStamped", header=Header, twist=ros.Twist)

LEAVES = """
Drive: {publish: /cmd_vel, type: geometry_msgs/msg/Twist}
Servo: {publish: /cmd_vel, type: geometry_msgs/msg/TwistStamped}
Pump: {publish: /pump, type: std_msgs/msg/Float64, stop: {data: -1}}
Estop: {subscribe: /estop, type: std_msgs/msg/Bool}
"""
GO = '<PublishVelocity linear_x="0.5"/>'
FOR_EVER = '<Sleep msec="3600000"/>'
ENDLESS = '<FollowPath path_index="100000"/>'
# Discovery may be one-sided for a moment, so a command is repeated until the base has heard it.
UNTIL_HEARD = "<ReactiveSequence>{}<WaitStart/></ReactiveSequence>"
STEP = "move r2d2 hall"


class Base:
    """Hears one topic, and can say `true` on /start."""

    def __init__(self, node, kind=ros.Twist, topic="/cmd_vel"):
        self.commands, self.start = node.subscription(topic, kind), node.publisher("/start", ros.Bool)
        self.last, self.speeds = None, []

    def listen(self):
        for message in self.commands.take():
            self.last, twist = message, getattr(message, "twist", message)
            self.speeds.append(twist.data if hasattr(twist, "data") else twist.linear.x)
        return self.speeds[-1] if self.speeds else None

    def await_speed(self, speed):
        until(f"{speed} m/s", lambda: self.listen() == speed)

    def start_until(self, what, probe):
        until(what, lambda: probe() or self.start.write(ros.Bool(True)))


@pytest.fixture(scope="session")
def block(tmp_path_factory):
    library = tmp_path_factory.mktemp("plugin") / "libblock.so"
    include = REPOSITORY / "crates/plugin/include"
    subprocess.run(["cc", "-shared", "-fPIC", "-I", include, HERE / "block.c", "-o", library], check=True)
    return library


def run(rig, body, *args):
    return rig.run(body, "--ros-nodes", rig.file("leaves.yaml", LEAVES), *args)


def perform(rig, node, body, *parameters):
    executor = Executor(node)
    parameters = ["action_name:=move", f"bt_xml_file:={rig.tree(body)}", "rate:=50.0", *parameters]
    patient = ["wait_for_service_timeout:=60000", "server_timeout:=60000"]
    words = [word for parameter in parameters + patient for word in ("-p", parameter)]
    process = rig.tickwood("bt-action", "--ros-args", "-r", "__node:=mover", *words)
    executor.start(STEP)
    return executor, process


@pytest.mark.parametrize(
    "branch",
    [
        f"<Parallel success_count='1'><WaitStart/><ReactiveSequence>{GO}{FOR_EVER}</ReactiveSequence></Parallel>",
        f"<Sequence>{UNTIL_HEARD.format(GO)}<AlwaysFailure/></Sequence>",
    ],
    ids=["halted", "failed"],
)
def test_a_zero_follows_a_branch_while_the_tree_goes_on(rig, vendor, branch):
    base = Base(rig.node(vendor))
    tree = run(rig, f"<Sequence><ForceSuccess>{branch}</ForceSuccess>{FOR_EVER}</Sequence>")
    base.await_speed(0.5)
    base.start_until("the zero", lambda: base.listen() == 0)
    assert tree.running


@pytest.mark.parametrize("ending", ["success", "signal"])
@pytest.mark.parametrize(
    ("leaf", "kind", "topic", "stop"),
    [
        ('<Drive linear.x="0.5"/>', ros.Twist, "/cmd_vel", 0),
        ('<Servo twist.linear.x="0.5"/>', TwistStamped, "/cmd_vel", 0),
        ('<Pump data="0.5"/>', ros.Float64, "/pump", -1),
    ],
    ids=["twist", "stamped", "pump"],
)
def test_a_declared_publisher_is_stopped_however_the_run_ends(rig, vendor, leaf, kind, topic, stop, ending):
    base = Base(rig.node(vendor), kind, topic)
    tree = run(rig, UNTIL_HEARD.format(leaf))
    base.await_speed(0.5)
    if ending == "signal":
        tree.child.send_signal(signal.SIGINT)
    else:
        base.start_until("the end", lambda: not tree.running)
    assert tree.wait() == (130 if ending == "signal" else 0)
    base.await_speed(stop)


@pytest.mark.parametrize("ending", ["success", "cancel"])
def test_a_zero_ends_a_step_of_bt_action(rig, vendor, ending):
    node = rig.node(vendor)
    base = Base(node)
    executor, process = perform(rig, node, UNTIL_HEARD.format(GO))
    base.await_speed(0.5)
    if ending == "cancel":
        executor.send(CANCEL, STEP)
    else:
        base.start_until("the end", lambda: executor.take(FINISH, STEP))
    base.await_speed(0)
    assert process.running


def blocked(rig, vendor, block, command, msec):
    """A process whose tick blocks while a goal runs and a velocity is in force."""
    server, node = rig.server(vendor), rig.node(vendor)
    base = Base(node)
    steps = f'{UNTIL_HEARD.format(GO)}<Block name="stuck" msec="{msec}"/><PublishVelocity linear_x="9"/>'
    body = f"<Parallel>{ENDLESS}<Sequence>{steps}</Sequence></Parallel>"
    if command == "run":
        process = run(rig, body, "--plugin", block)
    else:
        _, process = perform(rig, node, body, f"plugins:=[{block}]")
    server.expect("accepted")
    base.await_speed(0.5)
    base.start_until("the leaf to block", lambda: "blocking" in process.output)
    return server, base, process


@pytest.mark.parametrize("command", ["run", "bt-action"])
def test_a_signal_stops_the_robot_and_the_process_though_the_tick_never_returns(rig, vendor, block, command):
    server, base, process = blocked(rig, vendor, block, command, 3_600_000)
    process.child.send_signal(signal.SIGINT)
    base.await_speed(0)
    server.expect("canceled")
    assert process.wait() == 130
    assert "`stuck`" in process.output and "has not returned" in process.output


@pytest.mark.parametrize("command", ["run", "bt-action"])
def test_a_stall_is_named_and_stops_the_robot_and_nothing_starts_after_it(rig, vendor, block, command):
    server, base, process = blocked(rig, vendor, block, command, 5000)
    base.await_speed(0)
    server.expect("canceled")
    assert process.wait() == 3
    assert "stopping the robot: the tick has stalled for 2s in `stuck`" in process.output
    assert base.listen() == 0 and 9 not in base.speeds


def test_a_signal_ends_a_plan_whose_tree_never_returns(rig, block):
    domain = "(define (domain d) (:predicates (done)) (:action move :parameters () :precondition () :effect (done)))"
    problem = "(define (problem p) (:domain d) (:init) (:goal (done)))"
    body = f'<Sequence>{GO}<Block name="stuck" msec="3600000"/></Sequence>'
    rig.tree(body).rename(rig.folder / "move.xml")
    files = rig.file("domain.pddl", domain), rig.file("problem.pddl", problem)
    plan = rig.tickwood("plan", *files, "--trees", rig.folder, "--plugin", block, "--stall-limit", 600)
    plan.expect("the tick has stalled in `stuck`")
    plan.child.send_signal(signal.SIGTERM)
    assert plan.wait() == 130


def test_a_breakpoint_is_no_stall_and_a_signal_does_not_run_its_node(rig):
    base = Base(rig.node("cyclone"))
    body = f'<Sequence>{UNTIL_HEARD.format(GO)}<PublishVelocity linear_x="9"/>{FOR_EVER}</Sequence>'
    tree = run(rig, body, "--groot-port", 1667, "--stall-limit", 0.5)
    base.await_speed(0.5)
    context = zmq.Context()
    try:
        groot2 = context.socket(zmq.REQ)
        groot2.rcvtimeo = 60000
        groot2.connect("tcp://127.0.0.1:1667")
        hook = {"enabled": True, "uid": 5, "mode": 0, "once": False, "position": 0, "desired_status": "SKIPPED"}
        for _ in range(30):
            groot2.send_multipart([struct.pack("<BcI", 2, b"I", 1), json.dumps(hook).encode()])
            groot2.recv_multipart()
            base.start.write(ros.Bool(True))
            time.sleep(0.1)
        assert base.listen() == 0.5 and "stalled" not in tree.output
        tree.child.send_signal(signal.SIGINT)
        assert tree.wait() == 130
    finally:
        context.destroy(linger=0)
    base.await_speed(0)
    assert 9 not in base.speeds


def test_a_recording_to_a_stalled_disk_holds_up_neither_the_robot_nor_the_exit(rig):
    server, disk = rig.server("cyclone"), rig.folder / "disk"
    os.mkfifo(disk)
    unread = os.open(disk, os.O_RDWR)
    busy = '<Repeat num_cycles="-1"><AlwaysSuccess/></Repeat>'
    tree = run(rig, f"<Parallel>{ENDLESS}{busy}</Parallel>", "--record", disk)
    server.expect("accepted")
    tree.expect("disk stopped: the disk fell")
    tree.child.send_signal(signal.SIGINT)
    server.expect("canceled")
    assert tree.wait() == 3
    assert "interrupted after" in tree.output and "stalled" not in tree.output.replace(str(rig.folder), "")
    os.close(unread)


def test_a_guard_stops_passing_when_its_publisher_exits(rig, vendor):
    server, button = rig.server("cyclone"), rig.node(vendor)
    estop = button.publisher("/estop", ros.Bool)
    guard = '<Estop name="guard" data="{stop}"/><ScriptCondition code="!stop"/>'
    tree = run(rig, f"<ReactiveSequence>{guard}{ENDLESS}</ReactiveSequence>")
    until("the goal", lambda: estop.write(ros.Bool(False)) or server.events("accepted"))
    rig.nodes.remove(button)
    button.close()
    server.expect("canceled")
    tree.expect("`guard` no longer counts the last message of `/estop`: its publisher is gone")
    assert tree.running


def test_a_topic_that_nobody_publishes_is_named(rig):
    run(rig, '<Estop name="guard"/>').expect("`guard` is waiting on `/estop`, which nobody publishes")


@pytest.mark.parametrize("kind", [ros.Twist, TwistStamped], ids=["plain", "stamped"])
def test_a_velocity_has_the_type_that_the_base_takes(rig, vendor, kind):
    base = Base(rig.node(vendor), kind)
    tree = run(rig, UNTIL_HEARD.format(GO))
    base.await_speed(0.5)
    base.start_until("the end", lambda: not tree.running)
    base.await_speed(0)
    assert "warning" not in tree.output
    if kind is TwistStamped:
        assert base.last.header.frame_id == "base_link" and abs(base.last.header.stamp.sec - time.time()) < 60


def test_the_parameter_overrides_the_type_that_the_base_takes(rig, vendor):
    base = Base(rig.node(vendor))
    tree = run(rig, UNTIL_HEARD.format(GO), "--ros-args", "-p", "enable_stamped_cmd_vel:=true")
    tree.expect("wrong type on `/cmd_vel`")
    assert base.listen() is None


@pytest.mark.parametrize("parameters", [(), ("-p", "enable_stamped_cmd_vel:=true")], ids=["found", "chosen"])
def test_pursuit_drives_a_base_that_takes_stamped_velocities(rig, vendor, parameters):
    base = Base(rig.node(vendor), TwistStamped)
    rig.file("path/trajectory/0.csv", "0,0,0\n1000,0,0\n")
    slow = "-p", "path.follow.velocity.max_linear:=0.5", "-p", "path.follow.abort.pose_timeout_sec:=30"
    rig.tickwood("pursuit", rig.folder, "--simulate", "--ros-args", *slow, *parameters)
    tree = rig.run('<FollowPath path_index="0"/>')
    until("full speed", lambda: (base.listen() or 0) > 0.499)
    tree.child.send_signal(signal.SIGINT)
    base.await_speed(0)


def test_the_type_that_nobody_takes_leaves_the_graph(rig):
    node = rig.node("cyclone")
    base, publications = Base(node), BuiltinDataReader(node.participant, BuiltinTopicDcpsPublication)
    run(rig, f'<ReactiveSequence>{GO}<Sleep msec="600000"/></ReactiveSequence>')
    base.await_speed(0.5)

    def offered():
        alive = [it for it in publications.read(1000) if it.sample_info.instance_state == InstanceState.Alive]
        return {it.type_name for it in alive if it.topic_name == "rt/cmd_vel"}

    until("one type on cmd_vel", lambda: offered() == {"geometry_msgs::msg::dds_::Twist_"})
