"""PlanSys2's executor, as far as a performer can tell, and the types that it uses."""

import messages as ros
from cyclonedds.idl.types import (
    float32,
    float64,
    int8,
    int16,
    sequence,
    uint8,
    uint32,
    uint64,
)
from rig import call, until

REQUEST, RESPONSE, CONFIRM, REJECT, FEEDBACK, FINISH, CANCEL = range(1, 8)
NOT_READY, READY, RUNNING, FAILURE = 0, 1, 2, 4

ActionExecution = ros.ros_type(
    "plansys2_msgs/msg/ActionExecution",
    type=int16,
    node_id=str,
    action=str,
    arguments=sequence[str],
    success=bool,
    completion=float32,
    status=str,
)
ActionPerformerStatus = ros.ros_type(
    "plansys2_msgs/msg/ActionPerformerStatus",
    status_stamp=ros.Time,
    state=int8,
    action=str,
    specialized_arguments=sequence[str],
    node_name=str,
)

Param = ros.ros_type("plansys2_msgs/msg/Param", name=str, type=str, sub_types=sequence[str])
Node = ros.ros_type(
    "plansys2_msgs/msg/Node",
    node_type=uint8,
    expression_type=uint8,
    modifier_type=uint8,
    node_id=uint32,
    children=sequence[uint32],
    name=str,
    parameters=sequence[Param],
    value=float64,
    negate=bool,
)
AffectNode = ros.service_type("plansys2_msgs/srv/AffectNode", {"node": Node}, {"success": bool, "error_info": str})

State = ros.ros_type("lifecycle_msgs/msg/State", id=uint8, label=str)
Transition = ros.ros_type("lifecycle_msgs/msg/Transition", id=uint8, label=str)
EDGE = {"transition": Transition, "start_state": State, "goal_state": State}
Description = ros.ros_type("lifecycle_msgs/msg/TransitionDescription", **EDGE)
TransitionEvent = ros.ros_type("lifecycle_msgs/msg/TransitionEvent", timestamp=uint64, **EDGE)
EMPTY = {"empty": uint8}
ChangeState = ros.service_type("lifecycle_msgs/srv/ChangeState", {"transition": Transition}, {"success": bool})
GetState = ros.service_type("lifecycle_msgs/srv/GetState", EMPTY, {"current_state": State})
GetStates = ros.service_type("lifecycle_msgs/srv/GetAvailableStates", EMPTY, {"states": sequence[State]})
GetEdges = ros.service_type("lifecycle_msgs/srv/GetAvailableTransitions", EMPTY, {"edges": sequence[Description]})


class Executor:
    """Talks to the one performer `name`. A step is a text such as "move r2d2 hall"."""

    def __init__(self, node, name="mover", namespace=""):
        self.node, self.name, self.path = node, name, f"{namespace}/{name}"
        self.orders = node.publisher(f"{namespace}/actions_hub", ActionExecution)
        self.hub = node.subscription(f"{namespace}/actions_hub", ActionExecution)
        self.statuses = node.subscription(f"{namespace}/performers_status", ActionPerformerStatus)
        self.heard, self.clients = [], {}

    def send(self, kind, step):
        action, *arguments = step.split()
        sender = "executor" if kind == REQUEST else self.name
        self.orders.write(ActionExecution(kind, sender, action, arguments, False, 0.0, ""))

    def take(self, kind, step):
        """The oldest such message that was not taken yet."""
        self.heard += self.hub.take()
        for message in self.heard:
            if (message.type, message.node_id, [message.action, *message.arguments]) == (kind, self.name, step.split()):
                self.heard.remove(message)
                return message
        return None

    def expect(self, kind, step):
        return until(f"message {kind} about {step}", lambda: self.take(kind, step))

    def get_bid(self, step, decoys=()):
        """Repeats the request, as PlanSys2 does, each time after those of the decoys."""

        def ask():
            for asked in (*decoys, step):
                self.send(REQUEST, asked)
            self.node.wait(0.1)
            return self.take(RESPONSE, step)

        return until(f"a bid for {step}", lambda: self.take(RESPONSE, step) or ask())

    def start(self, step):
        self.get_bid(step)
        self.send(CONFIRM, step)

    def perform(self, step):
        self.start(step)
        return self.expect(FINISH, step)

    def status(self, state):
        return until(f"the status {state}", lambda: [it for it in self.statuses.take() if it.state == state])[0]

    def call(self, service, kind, **fields):
        if service not in self.clients:
            self.clients[service] = self.node.client(f"{self.path}/{service}", kind)
        return call(self.clients[service], **fields)

    def change(self, number=0, label=""):
        return self.call("change_state", ChangeState, transition=Transition(number, label)).success

    def state(self):
        return self.call("get_state", GetState, empty=0).current_state.label

    def set_text(self, name, text):
        value = ros.ParameterValue(4, False, 0, 0.0, text, [], [], [], [], [])
        return self.call("set_parameters", ros.SetParameters, parameters=[ros.Parameter(name, value)]).results[0]
