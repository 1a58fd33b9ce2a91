"""A robot that drives, seen by an independent subscriber of /cmd_vel."""

import time

import messages as ros
from rig import until

DRIVE = '<FollowPath path_index="1"/>'
DOMAIN = """(define (domain d) (:predicates (done))
  (:durative-action move :parameters () :duration (= ?duration 1000) :effect (at end (done))))"""
PROBLEM = "(define (problem p) (:init) (:goal (done)))"
# The promise for a dead peer among our own nodes.
NOTICED_SECONDS = 3


class Wheels:
    def __init__(self, node):
        self.commands, self.last = node.subscription("/cmd_vel", ros.Twist), None

    def speed(self):
        for command in self.commands.take():
            self.last = command.linear.x
        return self.last


def await_motion(speed):
    until("the robot to drive", speed)


def seconds_to_stop(speed):
    started = time.monotonic()
    until("zero velocity", lambda: speed() == 0)
    return time.monotonic() - started


def start_driver(rig, command, *parameters):
    """Has `command` drive path 1, and returns its process."""
    if command == "run":
        return rig.run(DRIVE)
    performer = rig.performer(DRIVE, *parameters)
    files = rig.file("domain.pddl", DOMAIN), rig.file("problem.pddl", PROBLEM)
    executor = rig.tickwood("plan", *files, "--ros", "--bid-limit", 60, "--silence-limit", 60)
    return executor if command == "plan" else performer
