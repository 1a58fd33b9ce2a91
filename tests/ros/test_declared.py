"""Declared leaves, against independent services, topics and actions."""

import os
import time

import messages as ros
from peers import VENDORS
from rig import until

LEAVES = """
SetLight: {service: /set_light, type: std_srvs/srv/SetBool}
Say: {publish: /chatter, type: std_msgs/msg/String, latched: true}
Name: {subscribe: /name, type: std_msgs/msg/String, latched: true}
Hear: {subscribe: /name, type: std_msgs/msg/String}
Drive: {action: /drive, type: rogi_msgs/action/FollowPath}
"""


def run(rig, body):
    return rig.run(body, "--ros-nodes", rig.file("leaves.yaml", LEAVES))


def test_a_service_is_called_once_and_its_response_reaches_the_tree(rig, vendor):
    server = rig.node(vendor).server("/set_light", ros.SetBool)
    check = """<ScriptCondition code="said == 'lit'"/>"""
    tree = run(rig, f'<Sequence><SetLight data="true" message="{{said}}"/>{check}</Sequence>')
    (request,) = until("the request", server.requests)
    until("the client", server.writer.matched)
    server.reply(request, success=True, message="lit")
    assert (request.data, tree.wait(), server.requests()) == (True, 0, [])


def test_latched_messages_reach_late_subscribers_in_both_directions(rig, vendor):
    node = rig.node(vendor)
    name = node.publisher("/name", ros.String, latched=True)
    name.write(ros.String("Zoë" * 30_000))
    run(rig, '<Sequence><Name data="{name}" message_timeout="60000"/><Say data="{name}"/><WaitStart/></Sequence>')
    first = node.subscription("/chatter", ros.String, latched=True)
    assert until("the message", first.take) == [ros.String("Zoë" * 30_000)]
    late = rig.node(vendor).subscription("/chatter", ros.String, latched=True)
    assert until("the kept message", late.take) == [ros.String("Zoë" * 30_000)]


def test_a_subscriber_that_is_not_latched_hears_no_message_from_before_its_start(rig, vendor):
    name = rig.node(vendor).publisher("/name", ros.String, latched=True)
    name.write(ros.String("old"))
    tree = run(rig, '<Hear data="{name}"/>')
    until("the subscriber", name.matched)
    time.sleep(1)
    until("the tree to end", lambda: name.write(ros.String("new")) or not tree.running)
    assert 'name = "new"' in tree.output


def test_more_actions_than_the_usual_limit_on_open_files_allows(rig):
    server = rig.server("cyclone", "--name", "/drive_59")
    unused = "".join(f'<Drive server_name="/drive_{number}" _skipIf="true"/>' for number in range(59))
    tree = rig.tree(f'<Sequence>{unused}<Drive server_name="/drive_59" path_index="3"/></Sequence>')
    command = [os.environ["TICKWOOD"], "run", tree, "--ros", "--ros-nodes", rig.file("leaves.yaml", LEAVES)]
    assert rig.start("run", "sh", "-c", 'ulimit -Sn 1024 && exec "$@"', "sh", *command).wait() == 0
    assert len(server.events("succeeded")) == 1


def test_one_tree_drives_servers_of_both_vendors(rig):
    servers = [rig.server(vendor, "--name", f"/{vendor}") for vendor in VENDORS]
    goals = "".join(f'<Drive server_name="/{vendor}" path_index="3"/>' for vendor in VENDORS)
    assert run(rig, f"<Parallel>{goals}</Parallel>").wait() == 0
    assert [len(server.events("succeeded")) for server in servers] == [1, 1]
