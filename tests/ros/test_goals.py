"""`run --ros` as the client of an independent action server. No goal may outlive its node."""

import os
import signal
import time

import pytest
from rig import until

ENDLESS = '<FollowPath path_index="100000"/>'
LATE = ("--delay", 1, 1)
PATIENT = ("--cancel-timeout", 50)


def assert_cancelled_by_id(server):
    server.expect("canceled")
    (goal,) = server.events("received")
    assert server.events("canceled") == [goal]
    assert set(server.events("cancel")) == {goal}


@pytest.mark.parametrize(("index", "status", "event"), [(3, 0, "succeeded"), (-1, 1, "rejected"), (999, 1, "aborted")])
def test_the_outcome_of_the_goal_is_that_of_the_tree(rig, vendor, index, status, event):
    server = rig.server(vendor)
    assert rig.run(f'<FollowPath path_index="{index}"/>').wait() == status
    assert server.events(event) == server.events("received") != []


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGQUIT], ids=lambda number: number.name)
@pytest.mark.parametrize(("delay", "moment"), [((), "accepted"), (LATE, "received")], ids=["running", "unanswered"])
def test_a_signal_cancels_the_goal(rig, vendor, number, delay, moment):
    server, run = rig.server(vendor, *delay), rig.run(ENDLESS, *PATIENT)
    server.expect(moment)
    run.child.send_signal(number)
    assert run.wait() == 130
    assert_cancelled_by_id(server)


def test_output_that_nobody_reads_keeps_neither_the_goal_nor_the_process_alive(rig):
    server = rig.server("cyclone")
    pipe = rig.folder / "pipe"
    os.mkfifo(pipe)
    unread = os.open(pipe, os.O_RDWR | os.O_NONBLOCK)
    with pytest.raises(BlockingIOError):
        while True:
            os.write(unread, b".")
    warns = '<ForceSuccess><FollowPath path_index="-1"/></ForceSuccess>'
    tree = rig.tree(f"<Sequence>{warns}{ENDLESS}</Sequence>")
    command = [os.environ["TICKWOOD"], "run", tree, "--ros", "--log", "-"]
    run = rig.start("run", "sh", "-c", 'exec "$@" >"$0" 2>&1', pipe, *command)
    server.expect("accepted")
    run.child.send_signal(signal.SIGTERM)
    assert run.wait() == 130
    server.expect("canceled")
    assert server.events("canceled") == server.events("accepted")
    os.close(unread)


@pytest.mark.parametrize(
    ("sibling", "status"),
    [("<AlwaysSuccess/>", 0), ("<AlwaysFailure/>", 1), ('<Script code="a := missing + 1"/>', 3)],
    ids=["success", "failure", "error"],
)
def test_however_the_tree_ends_a_goal_that_is_accepted_late_is_cancelled(rig, vendor, sibling, status):
    server = rig.server(vendor, *LATE)
    start = rig.start_signal(vendor)
    ending = f"<Sequence><WaitStart/>{sibling}</Sequence>"
    run = rig.run(f'<Parallel success_count="1" failure_count="1">{ENDLESS}{ending}</Parallel>', *PATIENT)
    server.expect("received")
    until("the tree to end", lambda: start() or not run.running)
    assert run.wait() == status
    assert_cancelled_by_id(server)


def test_a_server_that_ignores_the_cancel_delays_the_exit_but_does_not_prevent_it(rig):
    server, run = rig.server("cyclone", "--ignore-cancels"), rig.run(ENDLESS)
    server.expect("accepted")
    interrupted = time.monotonic()
    run.child.send_signal(signal.SIGINT)
    assert run.wait() == 130
    assert time.monotonic() - interrupted > 4
    assert "may still be running" in run.output


def test_a_server_of_another_type_is_named_and_gets_no_goal(rig, vendor):
    server, run = rig.server(vendor, "--type", "nav2_msgs/action/FollowPath"), rig.run(ENDLESS)
    assert run.wait() == 1
    assert "a peer uses `nav2_msgs/action/FollowPath`, but this node uses `rogi_msgs/action/FollowPath`" in run.output
    assert server.events("received") == []


def test_the_namespace_and_remappings_move_the_action(rig, vendor):
    rig.server(vendor, "--name", "/r1/drive")
    arguments = ["--ros-args", "-r", "__ns:=/r1", "-r", "follow_path:=drive"]
    assert rig.run('<FollowPath path_index="0"/>', *arguments).wait() == 0


def test_only_the_server_on_our_domain_gets_the_goal(new_rig):
    with new_rig() as ours, new_rig() as theirs:
        other = theirs.server("cyclone")
        other.expect("ready")
        run = ours.run('<FollowPath path_index="0"/>')
        ours.server("cyclone")
        assert run.wait() == 0
        assert other.events("received") == []


def test_localhost_only_finds_a_server_on_this_machine(rig, vendor):
    rig.server(vendor)
    assert rig.run('<FollowPath path_index="0"/>', ROS_LOCALHOST_ONLY="1").wait() == 0


def test_the_move_index_parameter_reaches_the_tree(rig):
    server = rig.server("cyclone")
    assert rig.run('<FollowPath path_index="{move_index}"/>', "--ros-args", "-p", "move_index:=999").wait() == 1
    assert len(server.events("aborted")) == 1
