"""Small nodes that run as processes of their own, so that they can be killed or cut off."""

import os
import sys
import time

import messages as ros
from peers import VENDORS
from rig import call, until


def base(node):
    """Prints the speed of each command on /cmd_vel."""
    commands = node.subscription("/cmd_vel", ros.Twist)
    until("a publisher", commands.matched, patience=3600)
    print("matched", flush=True)
    while True:
        node.wait(1)
        for command in commands.take():
            print("speed", command.linear.x, flush=True)


def client(node):
    """Sends a goal for path 1."""
    goals = node.client("/follow_path/_action/send_goal", ros.FollowPath.SendGoal)
    print("accepted", call(goals, goal_id=os.urandom(16), path_index=1).accepted, flush=True)
    time.sleep(3600)


def estop(node):
    """Says, again and again, that the emergency stop is not pressed."""
    publisher = node.publisher("/estop", ros.Bool)
    while True:
        publisher.write(ros.Bool(False))
        time.sleep(0.05)


if __name__ == "__main__":
    vendor, role = sys.argv[1:]
    {"base": base, "client": client, "estop": estop}[role](VENDORS[vendor](int(os.environ["ROS_DOMAIN_ID"])))
