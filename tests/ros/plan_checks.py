"""`tickwood plan --ros`, served by a performer on another DDS implementation."""

import signal
from dataclasses import replace

from plansys2 import (
    CANCEL,
    CONFIRM,
    FINISH,
    REJECT,
    REQUEST,
    RESPONSE,
    ActionExecution,
    AffectNode,
    Node,
    Param,
)
from rig import ros_args, until

DOMAIN = """(define (domain rooms) (:predicates (at ?r) (door ?a ?b))
  (:durative-action move :parameters (?a ?b) :duration (= ?duration 5)
    :condition (and (at start (at ?a)) (at start (door ?a ?b)))
    :effect (and (at start (not (at ?a))) (at end (at ?b)))))"""
PROBLEM = "(define (problem p) (:objects a b c) (:init (at a) (door a b) (door b c)) (:goal (at c)))"


class Hub:
    """Starts the executor, and bids for each of its requests as two performers."""

    def __init__(self, rig, vendor, *options):
        node = rig.node(vendor)
        self.writer = node.publisher("/actions_hub", ActionExecution)
        self.reader = node.subscription("/actions_hub", ActionExecution)
        self.heard = []
        files = rig.file("domain.pddl", DOMAIN), rig.file("problem.pddl", PROBLEM)
        self.executor = rig.tickwood("plan", *files, "--ros", "--bid-limit", 60, *options)

    def said(self, kind):
        for message in self.reader.take():
            self.heard.append(message)
            if message.type == REQUEST:
                for name in ("first", "second"):
                    self.writer.write(replace(message, type=RESPONSE, node_id=name))
        return [message for message in self.heard if message.type == kind]

    def expect(self, kind, count=1):
        return until(f"message {kind}", lambda: self.said(kind)[count - 1 :])[0]

    def finish(self, order, success):
        self.writer.write(replace(order, type=FINISH, success=success, status="stuck"))


def test_each_step_is_confirmed_once_and_a_failure_is_replanned(rig, vendor):
    hub = Hub(rig, vendor, "--silence-limit", 60, "--replan", 1)
    for count, success in enumerate([True, False, True], start=1):
        hub.finish(hub.expect(CONFIRM, count), success)
    assert hub.executor.wait() == 0
    assert [order.arguments for order in hub.said(CONFIRM)] == [["a", "b"], ["b", "c"], ["b", "c"]]
    assert hub.said(REJECT) and hub.said(REQUEST)[0].node_id == "plan_executor"
    assert "reports failure: stuck" in hub.executor.output


def test_a_replan_starts_from_what_a_bt_action_found(rig):
    jammed = '<RetractFact fact="(door {arg0} {arg1})" wait_for_service_timeout="60s" server_timeout="60s"/>'
    tree = rig.tree(f"""<ForceFailure _successIf="arg0 .. arg1 != 'ac'">{jammed}</ForceFailure>""")
    rig.tickwood("bt-action", *ros_args("action_name:=move", f"bt_xml_file:={tree}"))
    problem = PROBLEM.replace("(at a)", "(at a) (door a c)")
    files = rig.file("domain.pddl", DOMAIN), rig.file("problem.pddl", problem), "--plan", rig.file("plan", "(move a c)")
    executor = rig.tickwood("plan", *files, "--ros", "--bid-limit", 60, "--silence-limit", 60, "--replan", 1)
    assert executor.wait() == 0
    assert "(not (door a c))" in executor.output and "goal reached: 2 steps" in executor.output


def test_a_tree_gives_a_value_to_plansys2s_problem_expert(rig):
    expert = rig.node("cyclone").server("/problem_expert/add_problem_function", AffectNode)
    run = rig.run('<SetFunction function="(charge r2d2)" value="0.25"/>')
    request = until("the request", expert.requests)[0]
    assert request.node == Node(6, 0, 0, 0, [], "charge", [Param("r2d2", "", [])], 0.25, False)
    expert.reply(request, success=False, error_info="Function not valid")
    assert run.wait() == 1 and "Function not valid" in run.output


def test_a_silent_performer_is_cancelled(rig):
    hub = Hub(rig, "cyclone", "--silence-limit", 1)
    winner = hub.expect(CONFIRM).node_id
    assert hub.expect(CANCEL).node_id == winner
    assert hub.executor.wait() == 1
    assert f"{winner} has shown no sign of work" in hub.executor.output
    assert len(hub.said(CONFIRM)) == 1


def test_ctrl_c_cancels_and_a_step_that_finishes_anyway_counts(rig):
    hub = Hub(rig, "cyclone", "--silence-limit", 60)
    order = hub.expect(CONFIRM)
    hub.executor.child.send_signal(signal.SIGINT)
    hub.expect(CANCEL)
    hub.finish(order, True)
    assert hub.executor.wait() == 130
    assert ";   (at b)" in hub.executor.output
