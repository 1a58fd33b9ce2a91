"""Clients, servers and publishers that die without a word."""

import signal
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from peers import VENDORS
from rig import until
from robot import (
    DRIVE,
    NOTICED_SECONDS,
    Wheels,
    await_motion,
    seconds_to_stop,
    start_driver,
)

LEASE_SECONDS = {"cyclone": 10, "fastdds": 20}
ESTOP = "Estop: {subscribe: /estop, type: std_msgs/msg/Bool}\nClear: {publish: /estop, type: std_msgs/msg/Bool}"
GUARDED = f'<ReactiveSequence><Estop data="{{stop}}"/><ScriptCondition code="!stop"/>{DRIVE}</ReactiveSequence>'


def for_each_vendor(new_rig, check):
    def run(vendor):
        with new_rig() as rig:
            check(rig, vendor)

    with ThreadPoolExecutor() as pool:
        list(pool.map(run, VENDORS))


@pytest.mark.parametrize("command", ["run", "bt-action", "plan"])
def test_the_robot_stops_when_its_driver_is_killed_and_takes_the_next_goal(rig, vendor, command):
    wheels, _pursuit = Wheels(rig.node(vendor)), rig.pursuit()
    driver = start_driver(rig, command)
    await_motion(wheels.speed)
    driver.kill()
    assert seconds_to_stop(wheels.speed) < NOTICED_SECONDS
    rig.run(DRIVE)
    await_motion(wheels.speed)


@pytest.mark.parametrize(
    ("command", "server", "performer"),
    [("run", ["path.follow.abort.on_client_loss:=false"], []), ("plan", [], ["halt_on_executor_loss:=false"])],
)
def test_a_parameter_lets_a_goal_outlive_its_client(rig, command, server, performer):
    wheels, _pursuit = Wheels(rig.node("cyclone")), rig.pursuit(*server)
    driver = start_driver(rig, command, *performer)
    await_motion(wheels.speed)
    driver.kill()
    time.sleep(NOTICED_SECONDS + 1)
    assert wheels.speed() > 0


def test_the_goal_of_another_vendors_client_is_aborted_when_its_lease_ends(new_rig):
    def check(rig, vendor):
        wheels, pursuit, client = Wheels(rig.node(vendor)), rig.pursuit(), rig.peer(vendor, "client")
        await_motion(wheels.speed)
        client.kill()
        assert seconds_to_stop(wheels.speed) < LEASE_SECONDS[vendor] + 2
        pursuit.expect("aborted: its client is gone")

    for_each_vendor(new_rig, check)


def test_a_long_pause_of_the_client_stops_the_robot_and_the_client_carries_on(rig):
    wheels, _pursuit = Wheels(rig.node("cyclone")), rig.pursuit()
    run = rig.run(f"<Fallback>{DRIVE}{DRIVE}</Fallback>")
    await_motion(wheels.speed)
    run.child.send_signal(signal.SIGSTOP)
    assert seconds_to_stop(wheels.speed) < NOTICED_SECONDS
    run.child.send_signal(signal.SIGCONT)
    await_motion(wheels.speed)
    run.child.send_signal(signal.SIGINT)
    assert run.wait() == 130
    seconds_to_stop(wheels.speed)


def test_a_killed_server_fails_the_goal_and_its_successor_gets_the_next(rig):
    wheels, pursuit = Wheels(rig.node("cyclone")), rig.pursuit()
    run = rig.run(f'<Fallback>{DRIVE}<FollowPath path_index="0"/></Fallback>')
    await_motion(wheels.speed)
    pursuit.kill()
    killed = time.monotonic()
    rig.pursuit()
    run.expect("its heartbeat stopped")
    assert time.monotonic() - killed < NOTICED_SECONDS
    assert run.wait() == 0


def stop_by_killing(rig, start_publisher):
    leaves = rig.file("leaves.yaml", ESTOP)
    wheels, _pursuit, publisher = Wheels(rig.node("cyclone")), rig.pursuit(), start_publisher(leaves)
    run = rig.run(GUARDED, "--ros-nodes", leaves)
    await_motion(wheels.speed)
    publisher.kill()
    seconds = seconds_to_stop(wheels.speed)
    until("the reason", lambda: "gone" in run.output)
    return seconds


def test_a_guard_stops_passing_when_the_lease_of_its_killed_publisher_ends(new_rig):
    def check(rig, vendor):
        assert stop_by_killing(rig, lambda _: rig.peer(vendor, "estop")) < LEASE_SECONDS[vendor] + 2

    for_each_vendor(new_rig, check)


def test_a_guard_soon_stops_passing_when_one_of_our_nodes_was_its_publisher(rig):
    clear = '<KeepRunningUntilFailure><Clear data="false"/></KeepRunningUntilFailure>'
    assert stop_by_killing(rig, lambda leaves: rig.run(clear, "--ros-nodes", leaves)) < NOTICED_SECONDS
