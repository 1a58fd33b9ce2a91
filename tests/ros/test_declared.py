"""Declared leaves, against independent services, topics and actions."""

import messages as ros
from peers import VENDORS
from rig import until

LEAVES = """
SetLight: {service: /set_light, type: std_srvs/srv/SetBool}
Say: {publish: /chatter, type: std_msgs/msg/String, latched: true}
Name: {subscribe: /name, type: std_msgs/msg/String, latched: true}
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


def test_one_tree_drives_servers_of_both_vendors(rig):
    servers = [rig.server(vendor, "--name", f"/{vendor}") for vendor in VENDORS]
    goals = "".join(f'<Drive server_name="/{vendor}" path_index="3"/>' for vendor in VENDORS)
    assert run(rig, f"<Parallel>{goals}</Parallel>").wait() == 0
    assert [len(server.events("succeeded")) for server in servers] == [1, 1]
