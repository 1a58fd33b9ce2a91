"""A ROS 2 node for declared leaves."""

import os
import weakref
from collections.abc import Sequence

from . import _exit, _native


class RosNode:
    """Joins the ROS 2 graph, for the declared leaves of the registries that are given it.

    Args:
        name: The node's name.
        args: What would follow `--ros-args`, such as `["-p", "use_sim_time:=true"]`.
        interfaces: Folders of `PKG/{msg,srv,action}/`, searched before `AMENT_PREFIX_PATH`.
        stall_limit: A tick that lasts this many seconds stops a moving robot. The default is 2.
    """

    def __init__(
        self,
        name: str = "tickwood",
        *,
        args: Sequence[str] = (),
        interfaces: Sequence[str | os.PathLike[str]] = (),
        stall_limit: float | None = None,
    ) -> None:
        self._native = _native.RosNode(name, args, interfaces, stall_limit)
        self._interfaces = interfaces
        self._trees: weakref.WeakSet[_exit._Closes] = weakref.WeakSet()
        _exit.ros_nodes.add(self)

    def close(self) -> None:
        """Closes its trees, waits for their goals to end, and leaves the graph."""
        try:
            for tree in list(self._trees):
                tree.close()
        finally:
            self._native.close()

    def __enter__(self) -> "RosNode":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
