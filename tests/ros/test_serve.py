"""`tickwood serve`, driven by clients on other DDS implementations."""

import json
import random
import signal
from collections import Counter
from pathlib import Path

import messages as ros
import zmq
from actions import ActionClient
from cyclonedds.idl.types import float64, int32, sequence, uint8
from rig import call, ros_args, until

ExecuteTree = ros.action_type(
    "btcpp_ros2_interfaces/action/ExecuteTree",
    goal={"target_tree": str, "payload": str},
    result={"node_status": uint8, "return_message": str},
    feedback={"message": str},
)
GetTrees = ros.service_type("btcpp_ros2_interfaces/srv/GetTrees", {"empty": uint8}, {"tree_ids": sequence[str]})
Patrol = ros.action_type(
    "site_msgs/action/Patrol",
    goal={"laps": int32, "stops": sequence[float64]},
    result={"success": bool, "done": int32, "stops": sequence[float64]},
    feedback={"lap": int32},
)
TREES = {
    "Job": """<Sequence>
        <Script code="out_msg := 'job ' .. number"/><Sleep msec="{time}"/><ScriptCondition code="number >= 0"/>
      </Sequence>""",
    "Drive": '<FollowPath path_index="100000" server_timeout="60000" wait_for_service_timeout="60000"/>',
    "Rounds": """<Sequence><Script code="done := 0"/>
        <Repeat num_cycles="{laps}"><Sequence><Script code="done += 1"/><Sleep msec="20"/></Sequence></Repeat>
      </Sequence>""",
}


def serve(rig, *arguments):
    for name, body in TREES.items():
        rig.file(f"trees/{name}.xml", f'<root BTCPP_format="4"><BehaviorTree ID="{name}">{body}</BehaviorTree></root>')
    return rig.tickwood("serve", rig.folder / "trees", *arguments)


def connect(node, name="/bt_execution", kind=ExecuteTree):
    client = ActionClient(node, name, kind)
    until("the server", client.ready)
    return client


def wait(client, what, probe):
    return until(what, lambda: client.step() or probe())


def job(client, number, time):
    return client.send(target_tree="Job", payload=json.dumps({"number": number, "time": time}))


def test_trees_are_listed_run_and_stopped(rig, vendor):
    follower, server, node = rig.server("cyclone"), serve(rig, "--log", rig.folder / "run.txt"), rig.node(vendor)
    assert call(node.client("/get_loaded_trees", GetTrees), empty=0).tree_ids == ["Drive", "Job", "Rounds"]
    client = connect(node)
    goals = job(client, 7, 50), job(client, -1, 0), client.send(target_tree="Jb", payload="")
    wait(client, "the results", lambda: all(goal.result for goal in goals))
    good, bad, unknown = (goal.result for goal in goals)
    assert (good.status, good.node_status, good.return_message) == (ros.SUCCEEDED, 2, "job 7")
    assert (bad.status, bad.node_status) == (ros.ABORTED, 3)
    assert unknown.status == ros.ABORTED and "no tree `Jb`" in unknown.return_message
    assert sorted(log.name for log in rig.folder.glob("run-*")) == ["run-001-Job.txt", "run-002-Job.txt"]

    with zmq.Context() as context, context.socket(zmq.REQ) as groot:
        groot.linger = 0
        groot.connect("tcp://127.0.0.1:1667")
        groot.send(b"\x02T\0\0\0\0")
        assert groot.poll(60_000) and b'ID="Job"' in groot.recv_multipart()[1]

    driving, queued = client.send(target_tree="Drive", payload=""), job(client, 1, 0)
    (goal,) = wait(client, "the tree's goal", lambda: queued.accepted and follower.events("accepted"))
    server.signal_all(signal.SIGTERM)
    wait(client, "the results", lambda: driving.result and queued.result)
    assert (driving.result.status, queued.result.status, server.wait()) == (ros.ABORTED, ros.ABORTED, 130)
    until("the cancellation", lambda: goal in follower.events("canceled"))


def test_an_action_of_any_type(rig):
    layout = "int32 laps\nfloat64[] stops\n---\nbool success\nint32 done\nfloat64[] stops\n---\nint32 lap"
    rig.file("types/site_msgs/action/Patrol.action", layout)
    parameters = "actions:=[patrol]", "patrol.type:=site_msgs/action/Patrol", "patrol.tree:=Rounds"
    serve(rig, "--interfaces", rig.folder / "types", *ros_args(*parameters, "patrol.feedback.lap:=done", "when_busy:=preempt"))
    client = connect(rig.node("cyclone"), "/patrol", Patrol)
    endless = client.send(laps=-1, stops=[])
    wait(client, "feedback", lambda: any(it.lap > 1 for it in endless.feedback))
    short = client.send(laps=3, stops=[1.5, 2.0])
    result = wait(client, "the results", lambda: endless.result and short.result)
    assert (result.status, result.success, result.done, result.stops) == (ros.SUCCEEDED, True, 3, [1.5, 2.0])
    assert (endless.result.status, endless.result.success) == (ros.ABORTED, False)


def test_a_thousand_goals_with_random_cancels(rig):
    server, node, dice = serve(rig), rig.node("cyclone"), random.Random(16)
    client, statuses = connect(node), Counter()

    def run(numbers):
        # Four are in flight at a time, so that some are cancelled while they wait.
        for batch in zip(*[iter(numbers)] * 4, strict=True):
            times = {number: dice.choice([0, 0, 2, 10, 3_600_000]) for number in batch}
            goals = {number: job(client, number, time) for number, time in times.items()}
            wait(client, "the acceptances", lambda goals=goals: all(it.accepted for it in goals.values()))
            canceled = [number for number, time in times.items() if time > 10 or dice.random() < 0.3]
            for number in dice.sample(canceled, len(canceled)):
                node.wait(dice.random() * 0.005)
                client.cancel(goals[number].id)
            wait(client, "the results", lambda goals=goals: all(it.result for it in goals.values()))
            for number, goal in goals.items():
                statuses[goal.result.status] += 1
                if goal.result.status == ros.SUCCEEDED:
                    assert goal.result.return_message == f"job {number}"
                else:
                    assert goal.result.status == ros.CANCELED and number in canceled
        open_files = len(list(Path(f"/proc/{server.child.pid}/fd").iterdir()))
        return server.kilobytes("RssAnon"), open_files

    (warm, files_before), (last, files) = run(range(300)), run(range(300, 1000))
    print(f"{dict(statuses)}; {warm} kB after 300 goals, {last} kB after 1,000")
    assert statuses.total() == 1000 and min(statuses[ros.SUCCEEDED], statuses[ros.CANCELED]) > 150
    assert last - warm < 512 and files <= files_before + 8
