"""Two nodes of this process talk over DDS. Run it through .ci/netns.sh."""

import dataclasses
from pathlib import Path

import pytest

import tickwood as tw

routes = Path("/proc/net/route").read_text().splitlines()[1:]
pytestmark = pytest.mark.skipif(any(it.split()[0] != "lo" for it in routes), reason="needs .ci/netns.sh")

LEAVES = """
Say: {publish: /pose, type: geometry_msgs/msg/PoseStamped, latched: true}
Hear: {subscribe: /pose, type: geometry_msgs/msg/PoseStamped, latched: true}
Post: {publish: /orders, type: std_msgs/msg/Int32, latched: true, depth: 500}
Take: {subscribe: /orders, type: std_msgs/msg/Int32, latched: true}
"""


@dataclasses.dataclass
class Point:
    x: float


def test_an_object_goes_out_and_its_message_is_read_by_attribute(tmp_path, xml):
    (leaves := tmp_path / "leaves.yaml").write_text(LEAVES)
    with tw.RosNode("talker") as talker, tw.RosNode("listener") as listener:
        say = tw.Registry(ros=talker, ros_nodes=[leaves]).load_text(xml('<Say pose="{pose}"/>')).instantiate()
        say.blackboard["pose"] = {"position": Point(1.5)}
        assert say.run()

        registry = tw.Registry(ros=listener, ros_nodes=[leaves])
        registry.condition("IsFar")(lambda it: it.pose.position.x > 1)
        body = '<Sequence><Hear message="{it}" message_timeout="60s"/><IsFar it="{it}"/></Sequence>'
        hear = registry.load_text(xml(body)).instantiate()
        assert hear.run()

    message = hear.blackboard["it"]
    assert dir(message) == ["header", "pose"]
    with pytest.raises(AttributeError, match="among header, pose"):
        _ = message.position
    hear.blackboard["part"] = message.pose
    assert hear.blackboard["part"] == message.pose
    with pytest.raises(tw.Error, match="closed"):
        hear.tick()


def test_a_queue_gets_all_of_a_burst_in_order(tmp_path, xml):
    (leaves := tmp_path / "leaves.yaml").write_text(LEAVES)
    taken, orders = [], list(range(500))
    with tw.RosNode("talker") as talker, tw.RosNode("listener") as listener:
        registry = tw.Registry(ros=listener, ros_nodes=[leaves])
        registry.action("Note")(lambda it: taken.append(it))
        step = '<Take queue_size="500" data="{it}" message_timeout="60s"/><Note it="{it}"/>'
        take = registry.load_text(xml(f'<Repeat num_cycles="500"><Sequence>{step}</Sequence></Repeat>')).instantiate()
        body = '<ForEach items="{orders}" item="{it}"><Post data="{it}"/></ForEach>'
        post = tw.Registry(ros=talker, ros_nodes=[leaves]).load_text(xml(body)).instantiate()
        post.blackboard["orders"] = orders
        assert post.run() and take.run()
    assert taken == orders


def test_bt_action_takes_a_python_plugin(start, xml):
    leaves = """
        import tickwood as tw
        registry = tw.Registry()

        @registry.action
        async def Greet(who: str):
            print("hello", who)
    """
    parameters = ["action_name:=greet", "bt_xml_file:=greet.xml", "plugins:=[leaves.py]"]
    args = [word for parameter in parameters for word in ("-p", parameter)]
    tree = xml('<Greet who="{arg0}"/>')
    performer = start("-m", "tickwood", "bt-action", "--ros-args", *args, leaves_py=leaves, greet_xml=tree)
    domain = """(define (domain d) (:requirements :strips) (:predicates (greeted ?x))
                  (:action greet :parameters (?x) :precondition (and) :effect (greeted ?x)))"""
    problem = "(define (problem p) (:domain d) (:objects r2d2) (:init) (:goal (greeted r2d2)))"
    plan = start("-m", "tickwood", "plan", "d.pddl", "p.pddl", "--ros", d_pddl=domain, p_pddl=problem)
    assert plan.wait(120) == 0, plan.stderr.read()
    performer.terminate()
    assert "hello r2d2" in performer.communicate(timeout=60)[0]
    assert performer.returncode == 130
