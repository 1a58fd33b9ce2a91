"""The nodes that trees may use."""

import json
import logging
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar, overload

from . import _native, _nodes
from ._ros import RosNode
from ._tree import Blueprint
from ._types import Diagnostic, Verification, diagnostics

File = str | os.PathLike[str]
Mocks = Mapping[str, Any] | File
Target = TypeVar("Target", bound=Callable[..., Any])


class Registry:
    """The nodes that trees may use: those that the command knows, and your own.

    Args:
        distro: The ROS 2 release whose rules Nav2's nodes follow. The default is `ROS_DISTRO`.
        plugins: Shared libraries of nodes.
        ros_nodes: YAML files that declare ROS 2 actions, services and topics as leaves.
        interfaces: Folders of `PKG/{msg,srv,action}/`, searched before `AMENT_PREFIX_PATH`.
        ros: The node through which ROS leaves talk. Without one they reach no robot.
    """

    def __init__(
        self,
        *,
        distro: str | None = None,
        plugins: Sequence[File] = (),
        ros_nodes: Sequence[File] = (),
        interfaces: Sequence[File] = (),
        ros: RosNode | None = None,
    ) -> None:
        libraries = [os.fspath(it) for it in _listed(plugins)]
        if python := [it for it in libraries if it.endswith(".py")]:
            raise ValueError(f"`plugins` are shared libraries: import {python[0]}, and use its `registry`")
        folders = [*_listed(interfaces), *(ros._interfaces if ros else ())]
        self._native = _native.Registry(distro, libraries, _listed(ros_nodes), folders, ros._native if ros else None)
        self._ros = ros

    @overload
    def action(self, id: str | None = None, /, *, thread: bool = False) -> Callable[[Target], Target]: ...
    @overload
    def action(self, id: Target, /, *, thread: bool = False) -> Target: ...
    def action(self, id: Any = None, /, *, thread: bool = False) -> Any:
        """Adds a function, a generator, an `async def` or a class with a method `tick` as an action.

        With `thread`, a function that blocks runs on a worker thread, and the node is RUNNING meanwhile.
        """
        return self._add("action", id, thread)

    @overload
    def condition(self, id: str | None = None, /) -> Callable[[Target], Target]: ...
    @overload
    def condition(self, id: Target, /) -> Target: ...
    def condition(self, id: Any = None, /) -> Any:
        """Adds a function or a class that answers a question within its tick."""
        return self._add("condition", id)

    @overload
    def control(self, id: str | None = None, /) -> Callable[[Target], Target]: ...
    @overload
    def control(self, id: Target, /) -> Target: ...
    def control(self, id: Any = None, /) -> Any:
        """Adds a function, a generator or a class whose first parameter takes the node's children."""
        return self._add("control", id)

    @overload
    def decorator(self, id: str | None = None, /) -> Callable[[Target], Target]: ...
    @overload
    def decorator(self, id: Target, /) -> Target: ...
    def decorator(self, id: Any = None, /) -> Any:
        """Adds a function, a generator or a class whose first parameter takes the node's child."""
        return self._add("decorator", id)

    def _add(self, kind: str, id: Any, thread: bool = False) -> Any:
        def add(target: Any) -> Any:
            name = id if isinstance(id, str) else getattr(target, "__name__", "<lambda>")
            if name == "<lambda>":
                raise TypeError(f'this {kind} has no name, so give it an ID: `registry.{kind}("ID")(…)`')
            self._native.add(name, _nodes.node(kind, target, thread))
            return target

        return add(id) if callable(id) else add

    def __contains__(self, id: str) -> bool:
        return id in self._native.ids()

    def models(self) -> str:
        """The `TreeNodesModel` of the Python nodes, for Groot2."""
        return self._native.models()

    def load_text(self, xml: str, *, tree: str | None = None, mocks: Mocks | None = None) -> Blueprint:
        """Loads the main tree of a text, or the one called `tree`. Raises `LoadError`."""
        return self._load(_native.Trees.from_text(xml), tree, mocks)

    def load_file(self, path: File, *, tree: str | None = None, mocks: Mocks | None = None) -> Blueprint:
        """Loads the main tree of a file or a folder, or the one called `tree`. Raises `LoadError`."""
        return self._load(_native.Trees.from_path(path, tree), tree, mocks)

    def _load(self, trees: _native.Trees, tree: str | None, mocks: Mocks | None) -> Blueprint:
        blueprint = Blueprint(self._native.load(trees, tree, _mocks(mocks)), self._ros)
        for warning in blueprint.warnings:
            logging.getLogger("tickwood").warning("%s", warning)
        return blueprint

    def check(self, source: File, *, given: Sequence[str] = ()) -> list[Diagnostic]:
        """What `tickwood check` finds in a file, a folder or XML. `given` are the entries that you write."""
        return diagnostics(_native.check(self._native, _trees(source, None), _listed(given)))

    def verify(
        self,
        source: File,
        *,
        tree: str | None = None,
        invariants: Sequence[str] = (),
        exclusive: Sequence[Sequence[str]] = (),
        only_after: Mapping[str, str] | None = None,
        initial: Mapping[str, object] | None = None,
        inputs: Mapping[str, Iterable[object]] | None = None,
        outputs: Mapping[str, Iterable[object]] | None = None,
        mocks: Mocks | None = None,
        restart: bool = False,
        max_states: int | None = None,
        max_time: float | None = None,
    ) -> Verification:
        """Explores every run of a tree, as `tickwood verify` does with the options of these names."""
        question = {
            "tree": tree,
            "invariants": _listed(invariants),
            "exclusive": exclusive,
            "only_after": list((only_after or {}).items()),
            "initial": [(key, it if isinstance(it, str) else json.dumps(it)) for key, it in (initial or {}).items()],
            "inputs": [(key, json.dumps(list(it))) for key, it in (inputs or {}).items()],
            "outputs": [(key, json.dumps(list(it))) for key, it in (outputs or {}).items()],
            "mocks": _mocks(mocks),
            "restart": restart,
            "max_states": max_states,
            "max_time": max_time,
        }
        verdict, reason, run, assumptions, warnings = _native.verify(self._native, _trees(source, tree), question)
        return Verification(verdict, reason, json.loads(run) if run else None, assumptions, diagnostics(warnings))


def _listed(items: Any) -> list[Any]:
    """A lone text or path is one item."""
    return [items] if isinstance(items, (str, os.PathLike)) else list(items)


def _trees(source: File, tree: str | None) -> _native.Trees:
    if isinstance(source, str) and source.lstrip().startswith("<"):
        return _native.Trees.from_text(source)
    return _native.Trees.from_path(source, tree)


def _mocks(mocks: Mocks | None) -> str | Path | None:
    """JSON as a text, and a file as a path."""
    if isinstance(mocks, Mapping):
        return json.dumps(mocks, default=lambda status: status.name)
    return None if mocks is None else Path(mocks)
