"""`tickwood bt-action`, driven by an executor on another DDS implementation."""

import json
import os
import signal
import struct

import messages as ros
import nav2
import plansys2
import pytest
import zmq
from plansys2 import CANCEL, FEEDBACK, FINISH, REJECT, Executor
from rig import until

FOR_EVER = '<Sleep msec="3600000"/>'
HALL, DOCK = "move r2d2 hall", "move r2d2 dock"


def write_tree(rig, body, name="move.xml"):
    return rig.file(name, f'<root BTCPP_format="4"><BehaviorTree ID="Main">{body}</BehaviorTree></root>')


def performer(rig, body, *options, **parameters):
    parameters = {"action_name": "move", "bt_xml_file": write_tree(rig, body), "rate": 50.0} | parameters
    words = [word for name, value in parameters.items() for word in ("-p", f"{name}:={value}")]
    return rig.tickwood("bt-action", *options, "--ros-args", "-r", "__node:=mover", *words)


@pytest.fixture
def executor(rig):
    return Executor(rig.node("cyclone"))


def test_bid_feedback_and_finish(rig, vendor):
    executor = Executor(rig.node(vendor))
    body = """<Sequence><Sleep msec="100"/><Script code="out_msg := arg0 .. ' is in ' .. arg1"/></Sequence>"""
    performer(rig, body, specialized_arguments="[r2d2, '']")
    status = executor.status(plansys2.READY)
    assert (status.node_name, status.action, status.specialized_arguments) == ("mover", "move", ["r2d2", ""])
    assert status.status_stamp.sec > 0

    executor.get_bid(DOCK, decoys=["charge r2d2 dock", "move c3po dock"])
    executor.send(REJECT, DOCK)
    finish = executor.perform(HALL)
    assert (finish.success, finish.completion, finish.status) == (True, 1.0, "r2d2 is in hall")
    assert executor.take(FEEDBACK, HALL).status == "BTAction behavior tree returned RUNNING"
    said = [message for message in executor.heard if message.node_id == "mover"]
    assert all((message.action, message.arguments[0]) == ("move", "r2d2") for message in said)
    assert not executor.take(FINISH, DOCK)


def test_a_manager_that_activates_it_gets_a_bond(rig, executor):
    bond = executor.node.subscription("/bond", nav2.Bond)
    performer(rig, "<AlwaysSuccess/>", autostart="false")
    assert executor.change(label="configure") and executor.change(label="activate")
    assert {(it.id, it.active) for it in until("a heartbeat", bond.take)} == {("mover", True)}
    assert executor.perform(HALL).success
    assert all(it.active for it in until("a later heartbeat", bond.take))
    assert executor.change(label="deactivate")
    until("the end of the bond", lambda: any(not it.active for it in bond.take()))


def test_an_unanswered_bid_expires(rig, executor):
    performer(rig, "<AlwaysSuccess/>")
    executor.get_bid(DOCK)
    assert executor.perform(HALL).success


def test_it_is_served_again_after_each_kind_of_failure(rig, executor):
    performer(rig, "<Unknown/>").expect("every `move` will fail")
    failures = {"<Unknown/>": "`Unknown`", "<AlwaysFailure/>": "FAILURE", '<Script code="a := arg2"/>': "arg2"}
    for body, cause in failures.items():
        write_tree(rig, body)
        finish = executor.perform(HALL)
        assert (finish.success, finish.completion) == (False, 1.0)
        assert cause in finish.status
        write_tree(rig, "<AlwaysSuccess/>")
        assert executor.perform("move r2d2 hall quickly").success


def test_plugins_and_declared_leaves(rig, executor, monkeypatch):
    monkeypatch.setenv("LD_LIBRARY_PATH", os.path.dirname(os.environ["TICKWOOD"]))
    said = executor.node.subscription("/said", ros.String, latched=True)
    leaves = rig.file("leaves.yaml", "Say: {publish: /said, type: std_msgs/msg/String, latched: true}")
    body = '<Sequence><Grip object="{arg1}" closing="0" holding="{held}"/><Say data="{held}"/></Sequence>'
    performer(rig, body, "--ros-nodes", leaves, action_name="grip", plugins="[gripper]")
    for thing in "wheel", "door":
        assert executor.perform(f"grip r2d2 {thing}").success
        until(thing, lambda thing=thing: thing in [message.data for message in said.take()])
        assert executor.change(label="cleanup") and executor.change(label="configure")


def test_cancel_stops_the_goal_and_sends_no_finish(rig, executor):
    server = rig.server("cyclone")
    performer(rig, '<FollowPath path_index="{arg1}"/>', wait_for_service_timeout=60000, server_timeout=60000)
    executor.start("move r2d2 100000")
    executor.expect(FEEDBACK, "move r2d2 100000")
    (goal,) = until("the goal", lambda: server.events("accepted"))
    executor.send(CANCEL, "move r2d2 100000")
    until("its cancellation", lambda: goal in server.events("canceled"))
    assert executor.perform("move r2d2 3").success
    assert not executor.take(FINISH, "move r2d2 100000")


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_the_goal_and_fails_the_step(rig, executor, stop):
    server = rig.server("cyclone")
    process = performer(rig, '<FollowPath path_index="100000"/>', wait_for_service_timeout=60000, server_timeout=60000)
    executor.start(HALL)
    (goal,) = until("the goal", lambda: server.events("accepted"))
    process.child.send_signal(stop)
    assert not executor.expect(FINISH, HALL).success
    until("its cancellation", lambda: goal in server.events("canceled"))
    assert process.wait() == 130


def test_lifecycle_services(rig, vendor):
    executor = Executor(rig.node(vendor))
    events = executor.node.subscription("/mover/transition_event", plansys2.TransitionEvent)
    process = performer(rig, FOR_EVER, autostart="false")
    assert executor.state() == "unconfigured"
    assert not executor.change(3)
    assert executor.change(1)
    assert not executor.change(label="configure")

    def edges(service):
        return executor.call(service, plansys2.GetEdges, empty=0).edges

    labels = [edge.transition.label for edge in edges("get_available_transitions")]
    assert labels == ["cleanup", "activate", "shutdown"]
    assert len(edges("get_transition_graph")) == 25
    assert len(executor.call("get_available_states", plansys2.GetStates, empty=0).states) == 11

    def hears_an_activation():
        assert executor.change(label="activate") and executor.state() == "active" and executor.change(4)
        seen = [(event.transition.id, event.start_state.label, event.goal_state.label) for event in events.take()]
        return (30, "activating", "active") in seen

    until("a transition event", hears_an_activation)
    executor.start(HALL)
    executor.expect(FEEDBACK, HALL)
    assert executor.change(label="deactivate")
    assert not executor.expect(FINISH, HALL).success

    assert executor.change(label="cleanup")
    assert executor.set_text("action_name", "dock").successful
    assert executor.set_text("bt_xml_file", str(write_tree(rig, "<AlwaysSuccess/>", "dock.xml"))).successful
    assert not executor.set_text("server_address", "nowhere").successful
    assert executor.change(label="configure")
    assert executor.perform("dock r2d2").success
    assert executor.change(6)
    assert executor.state() == "finalized" and not executor.change(1) and process.running


def test_a_plansys2_parameter_file_in_a_namespace(rig):
    executor = Executor(rig.node("cyclone"), "move_1", "/robot1")
    tree = write_tree(rig, """<ScriptCondition code="server_timeout == 250 && home == 'dock' && speed == 0.5"/>""")
    parameters = f"""
/**:
  ros__parameters:
    action_name: move
    bt_xml_file: {tree}
    plugins: [""]
    rate: 20
    bt_file_logging: true
    bt_minitrace_logging: true
    enable_groot_monitoring: true
    publisher_port: 1668
    server_port: 1669
    max_msgs_per_second: 25
    server_timeout: 250
    wait_for_service_timeout: 1000
    home: dock
    speed: 0.5
"""
    names = "-r", "__node:=move_1", "-r", "__ns:=/robot1"
    file = rig.file("params.yaml", parameters)
    process = rig.tickwood("bt-action", "--ros-args", *names, "--params-file", file, TMPDIR=str(rig.folder))
    assert executor.perform(HALL).success
    assert executor.state() == "inactive"
    assert sorted(log.suffix for log in rig.folder.glob("move_1/bt_trace_*")) == [".btlog", ".json"]
    assert "warning: parameter" not in process.output


@pytest.mark.parametrize(
    ("parameter", "message"),
    [
        ({"rate": 0}, "parameter `rate`: it must be from"),
        ({"rate": "fast"}, "parameter `rate`: its type is double, not string"),
        ({"server_port": 65535}, "parameter `server_port`"),
        ({"server_timeout": -1}, "parameter `server_timeout`"),
        ({"plugins": "[plansys2_move_bt_node]"}, "`libplansys2_move_bt_node.so` is not found"),
        ({"action_name": "''", "action_nme": "move"}, "did you mean `action_name`?"),
    ],
)
def test_bad_parameters_are_refused(rig, parameter, message):
    process = performer(rig, FOR_EVER, **parameter)
    assert process.wait() == 2
    assert message in process.output


@pytest.mark.parametrize("stop", ["cancel", "deactivate", "signal"])
def test_a_groot2_breakpoint_does_not_keep_it_from_stopping(rig, executor, stop):
    body = f"<ReactiveSequence><AlwaysSuccess/>{FOR_EVER}</ReactiveSequence>"
    process = performer(rig, body, enable_groot_monitoring="true", server_port=1667)
    executor.start(HALL)
    executor.expect(FEEDBACK, HALL)
    context = zmq.Context()
    try:
        groot2, reached = context.socket(zmq.REQ), context.socket(zmq.SUB)
        groot2.rcvtimeo = 60000
        groot2.connect("tcp://127.0.0.1:1667")
        reached.connect("tcp://127.0.0.1:1668")
        reached.subscribe(b"")
        hook = {"enabled": True, "uid": 2, "mode": 0, "once": False, "position": 0, "desired_status": "SKIPPED"}

        def ask(kind, body):
            groot2.send_multipart([struct.pack("<BcI", 2, kind, 1), json.dumps(body).encode()])
            groot2.recv_multipart()

        def is_held():
            """The subscription may come too late for the first notice."""
            ask(b"I", hook)
            return reached.poll(500) or ask(b"R", hook)

        until("the breakpoint", is_held)
        if stop == "cancel":
            executor.send(CANCEL, HALL)
            executor.get_bid(DOCK)
        elif stop == "deactivate":
            assert executor.change(4)
        else:
            process.child.send_signal(signal.SIGINT)
            assert process.wait() == 130
    finally:
        context.destroy(linger=0)
