"""Both ends of a ROS 2 action of any type, each stepped by its owner."""

import os
import time
from dataclasses import dataclass, field

import messages as ros


@dataclass
class Sent:
    id: bytes
    accepted: bool | None = None
    result: object = None
    feedback: list = field(default_factory=list)


class ActionClient:
    def __init__(self, node, name, kind):
        self.goals = node.client(f"{name}/_action/send_goal", kind.SendGoal)
        self.results = node.client(f"{name}/_action/get_result", kind.GetResult)
        self.cancels = node.client(f"{name}/_action/cancel_goal", ros.CancelGoal)
        self.feedback = node.subscription(f"{name}/_action/feedback", kind.Feedback)
        self.unanswered, self.running = {}, {}

    def ready(self):
        return all(it.ready() for it in (self.goals, self.results, self.cancels)) and self.feedback.matched()

    def send(self, **fields):
        goal = Sent(os.urandom(16))
        self.unanswered[self.goals.send(goal_id=goal.id, **fields)] = goal
        return goal

    def cancel(self, goal_id=bytes(16)):
        self.cancels.send(goal_info=ros.GoalInfo(goal_id, ros.Time(0, 0)))

    def step(self):
        for reply in self.goals.replies():
            goal = self.unanswered.pop(reply.seq)
            goal.accepted = reply.accepted
            if reply.accepted:
                self.running[self.results.send(goal_id=goal.id)] = goal
        for message in self.feedback.take():
            for goal in [*self.unanswered.values(), *self.running.values()]:
                if goal.id == bytes(message.goal_id):
                    goal.feedback.append(message)
        for reply in self.results.replies():
            self.running.pop(reply.seq).result = reply
        self.cancels.replies()


class ActionServer:
    """Runs one goal at a time, and a new one aborts the old, as in Nav2.

    `script` gives a goal's status and result, or None for a goal that runs until `end`.
    """

    def __init__(self, node, name, kind, empty, script):
        self.goals = node.server(f"{name}/_action/send_goal", kind.SendGoal)
        self.results = node.server(f"{name}/_action/get_result", kind.GetResult)
        self.cancels = node.server(f"{name}/_action/cancel_goal", ros.CancelGoal)
        self.feedback = node.publisher(f"{name}/_action/feedback", kind.Feedback)
        self.status = node.publisher(f"{name}/_action/status", ros.GoalStatusArray, latched=True)
        self.empty, self.script = empty, script
        self.running, self.ended, self.asked, self.canceled = None, {}, [], 0

    def end(self, status, **fields):
        if self.running:
            self.ended[self.running], self.running = {"status": status} | self.empty | fields, None

    def step(self):
        if not all(it.writer.matched() for it in (self.goals, self.results, self.cancels)):
            return
        for goal in self.goals.requests():
            self.goals.reply(goal, accepted=True, stamp=ros.Time(*divmod(time.time_ns(), 10**9)))
            self.end(ros.ABORTED)
            self.running = bytes(goal.goal_id)
            if ending := self.script(goal):
                self.end(**ending)
        for request in self.cancels.requests():
            is_meant = bytes(request.goal_info.goal_id) == self.running
            code = ros.CANCEL_OK if is_meant else ros.CANCEL_TERMINATED
            self.cancels.reply(request, return_code=code, goals_canceling=[request.goal_info] * is_meant)
            if is_meant:
                self.canceled += 1
                self.end(ros.CANCELED)
        asked, self.asked = self.asked + self.results.requests(), []
        for request in asked:
            if ending := self.ended.get(bytes(request.goal_id)):
                self.results.reply(request, **ending)
            else:
                self.asked.append(request)
