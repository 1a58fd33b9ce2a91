"""Signals that interrupt the network's threads must not keep the robot from being stopped."""

import itertools
import signal
import time
from concurrent.futures import ThreadPoolExecutor

from peers import VENDORS
from robot import Wheels, await_motion, seconds_to_stop, start_driver

CASES = list(itertools.product(["run", "pursuit", "bt-action"], VENDORS))


def repeat(new_rig, times, disturb):
    """Disturbs and ends each command in turn, while the robot drives."""

    def trial(case):
        command, vendor = case
        with new_rig() as rig:
            wheels, pursuit = Wheels(rig.node(vendor)), rig.pursuit()
            driver = start_driver(rig, "run" if command == "pursuit" else command)
            victim = pursuit if command == "pursuit" else driver
            await_motion(wheels.speed)
            disturb(victim.child)
            assert victim.wait() == 130
            seconds_to_stop(wheels.speed)
            # The server would also stop a client that had gone deaf and dumb, but as aborted.
            if victim is driver:
                pursuit.expect("path 1: cancelled")

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(trial, itertools.islice(itertools.cycle(CASES), times)))


def test_a_node_carries_on_after_a_pause(new_rig):
    def pause_and_interrupt(child):
        child.send_signal(signal.SIGSTOP)
        time.sleep(0.2)
        child.send_signal(signal.SIGCONT)
        time.sleep(1)
        assert child.poll() is None
        child.send_signal(signal.SIGINT)

    repeat(new_rig, 50, pause_and_interrupt)


def test_a_burst_of_signals_stops_the_robot(new_rig):
    def burst(child):
        for number in [signal.SIGINT, signal.SIGTERM, signal.SIGHUP] * 3:
            child.send_signal(number)

    repeat(new_rig, 100, burst)
