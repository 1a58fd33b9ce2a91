"""A FollowPath action server that prints what happens to it, one event a line.

A negative path_index is rejected, and 999 is aborted. Any other index N gives N feedbacks,
10 ms apart, and then succeeds. A goal is unknown to the server until it has been accepted.
"""

import argparse
import os
import random
import time
from dataclasses import dataclass, field

import messages as ros
from peers import VENDORS

STEP_SECONDS = 0.01
FINISHED_GOALS_KEPT = 16
ABORTED_INDEX = 999


@dataclass
class Goal:
    info: ros.GoalInfo
    steps_left: int
    next_step: float
    status: int = ros.EXECUTING
    result_requests: list = field(default_factory=list)

    @property
    def finished(self):
        return self.status >= ros.SUCCEEDED


def report(event, goal_id):
    print(event, bytes(goal_id).hex(), flush=True)


class FollowPathServer:
    def __init__(self, node, name, kind, delay):
        base = f"{name}/_action"
        self.send_goal = node.server(f"{base}/send_goal", kind.SendGoal)
        self.get_result = node.server(f"{base}/get_result", kind.GetResult)
        self.cancel_goal = node.server(f"{base}/cancel_goal", ros.CancelGoal)
        self.feedback = node.publisher(f"{base}/feedback", kind.Feedback)
        self.status = node.publisher(f"{base}/status", ros.GoalStatusArray, latched=True)
        self.kind, self.delay, self.waiting, self.goals = kind, delay, [], {}
        self.answers_cancels = True

    def spin_once(self):
        now = time.monotonic()
        for request in self.send_goal.requests():
            report("received", request.goal_id)
            self.waiting.append((now + self.delay(), request))
        for request in [request for due, request in self.waiting if due <= now]:
            self.on_goal(request)
        self.waiting = [(due, request) for due, request in self.waiting if due > now]
        for request in self.cancel_goal.requests():
            report("cancel", request.goal_info.goal_id)
            if self.answers_cancels:
                self.on_cancel(request)
        for request in self.get_result.requests():
            if goal := self.goals.get(bytes(request.goal_id)):
                goal.result_requests.append(request)
            else:
                self.reply_result(request, ros.UNKNOWN)
        for goal in self.goals.values():
            self.advance(goal)
        for key in [key for key, goal in self.goals.items() if goal.finished][:-FINISHED_GOALS_KEPT]:
            del self.goals[key]

    def on_goal(self, request):
        key, stamp = bytes(request.goal_id), ros.Time(*divmod(time.time_ns(), 10**9))
        accepted = request.path_index >= 0 and key not in self.goals
        report("accepted" if accepted else "rejected", key)
        self.send_goal.reply(request, accepted=accepted, stamp=stamp)
        if accepted:
            self.goals[key] = Goal(ros.GoalInfo(key, stamp), request.path_index, time.monotonic() + STEP_SECONDS)
            self.publish_status()
            if request.path_index == ABORTED_INDEX:
                self.finish(self.goals[key], ros.ABORTED, "aborted")

    def on_cancel(self, request):
        """Cancels the goal that is named. The zero ID, which asks to cancel all, names none."""
        goal = self.goals.get(bytes(request.goal_info.goal_id))
        if goal and not goal.finished:
            goal.status = ros.CANCELING
            self.publish_status()
            self.cancel_goal.reply(request, return_code=ros.CANCEL_OK, goals_canceling=[goal.info])
        else:
            code = ros.CANCEL_TERMINATED if goal else ros.CANCEL_UNKNOWN_GOAL
            self.cancel_goal.reply(request, return_code=code, goals_canceling=[])

    def advance(self, goal):
        if goal.status == ros.CANCELING:
            self.finish(goal, ros.CANCELED, "canceled")
        elif not goal.finished and goal.steps_left == 0:
            self.finish(goal, ros.SUCCEEDED, "succeeded")
        elif not goal.finished and time.monotonic() >= goal.next_step:
            goal.steps_left -= 1
            goal.next_step += STEP_SECONDS
            self.feedback.write(self.kind.Feedback(goal.info.goal_id, 0))
        while goal.finished and goal.result_requests:
            self.reply_result(goal.result_requests.pop(), goal.status)

    def finish(self, goal, status, event):
        goal.status = status
        report(event, goal.info.goal_id)
        self.publish_status()

    def reply_result(self, request, status):
        self.get_result.reply(request, status=status, success=status == ros.SUCCEEDED)

    def publish_status(self):
        self.status.write(ros.GoalStatusArray([ros.GoalStatus(g.info, g.status) for g in self.goals.values()]))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("vendor", choices=VENDORS)
    parser.add_argument("--name", default="/follow_path")
    parser.add_argument("--type", default="rogi_msgs/action/FollowPath")
    parser.add_argument("--delay", type=float, nargs=2, default=(0, 0), help="least and most seconds to accept")
    parser.add_argument("--ignore-cancels", action="store_true")
    parser.add_argument("--crowd", type=int, default=0, help="how many other services to offer afterwards")
    args = parser.parse_args()

    node = VENDORS[args.vendor](int(os.environ.get("ROS_DOMAIN_ID", "0")))
    seeded = random.Random(1)
    server = FollowPathServer(node, args.name, ros.follow_path_type(args.type), lambda: seeded.uniform(*args.delay))
    server.answers_cancels = not args.ignore_cancels
    _crowd = [node.server(f"/other{number}", ros.SetBool) for number in range(args.crowd)]
    print("ready", flush=True)
    while True:
        node.wait(STEP_SECONDS / 2)
        server.spin_once()


if __name__ == "__main__":
    main()
