"""Behavior trees in BehaviorTree.CPP's XML, with nodes in Python."""

from ._native import Child, Context, InOut, Input, Message, Output, VirtualClock, __version__
from ._registry import Registry
from ._ros import RosNode
from ._scenarios import Scenario, scenarios
from ._tree import Blackboard, Blueprint, Tree
from ._types import Diagnostic, Error, LoadError, NodeError, StaleHandleError, Status, Verification

__all__ = [
    "Blackboard",
    "Blueprint",
    "Child",
    "Context",
    "Diagnostic",
    "Error",
    "InOut",
    "Input",
    "LoadError",
    "Message",
    "NodeError",
    "Output",
    "Registry",
    "RosNode",
    "Scenario",
    "StaleHandleError",
    "Status",
    "Tree",
    "Verification",
    "VirtualClock",
    "__version__",
    "scenarios",
]
