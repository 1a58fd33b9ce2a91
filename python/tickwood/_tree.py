"""Loaded and running trees."""

import asyncio
import contextlib
import logging
import os
import reprlib
from collections.abc import Iterator, MutableMapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Literal

from . import _exit, _native, _svg, _tasks
from ._native import VirtualClock
from ._ros import RosNode
from ._types import Error, NodeError, Status, diagnostics


class Blueprint:
    """A loaded, checked tree. It makes any number of independent trees."""

    def __init__(self, native: _native.Blueprint, ros: RosNode | None) -> None:
        self._native, self._ros = native, ros
        self.warnings = diagnostics(native.warnings)

    def instantiate(
        self,
        *,
        clock: VirtualClock | None = None,
        record: str | os.PathLike[str] | None = None,
        checkpoint: str | os.PathLike[str] | None = None,
        resume: bool = False,
    ) -> "Tree":
        """A new tree, on the real clock or on `clock`. The other options are those of `tickwood run`."""
        if resume and checkpoint is None:
            raise ValueError("`resume` needs a `checkpoint`")
        return Tree(self, _native.Tree(self._native, clock, record, checkpoint, resume))

    def draw(self, notation: Literal["text", "mermaid", "dot"] = "text") -> str:
        """The tree as `tickwood show` draws it."""
        return self._native.draw(notation)

    def _repr_svg_(self) -> str:
        return _svg.draw(self._native.nodes(), [])


class Blackboard(MutableMapping[str, Any]):
    """The entries of a tree's main scope. Any thread may use them, and a write wakes the tree."""

    def __init__(self, native: _native.Tree) -> None:
        self._native = native

    def __getitem__(self, key: str) -> Any:
        return self._native.get(key)

    def __setitem__(self, key: str, value: Any) -> None:
        self._native.set(key, value)

    def __delitem__(self, key: str) -> None:
        self._native.delete(key)

    def __iter__(self) -> Iterator[str]:
        return iter(self._native.keys())

    def __len__(self) -> int:
        return len(self._native.keys())

    @reprlib.recursive_repr()
    def __repr__(self) -> str:
        return f"Blackboard({dict(self)!r})"


class Tree:
    """A tree's nodes and entries. It is closed when it is collected, and when Python exits."""

    def __init__(self, blueprint: Blueprint, native: _native.Tree) -> None:
        self._native = native
        self.blueprint = blueprint
        self.blackboard = Blackboard(self._native)
        _exit.trees.add(self)
        if blueprint._ros:
            blueprint._ros._trees.add(self)

    def tick(self) -> Status:
        """Ticks the root once. After an exception, which becomes a `NodeError`, the tree has been halted."""
        return self._native.tick()

    def run(self, period: float = 0.01, *, time_limit: float | None = None) -> Status:
        """Ticks every `period` seconds, and whenever a node asks, until the tree has ended.

        IDLE means that it was halted: by `halt`, or after `time_limit` seconds on its clock.
        """
        with _exit.halting_on_signals(self._native, lambda: True), _tasks.blocking():
            return self._native.run(period, time_limit)

    async def run_async(self, period: float = 0.01, *, time_limit: float | None = None) -> Status:
        """Like `run`, on the running asyncio loop. Cancelling it halts the tree."""
        is_ticking = False

        async def finish() -> Status:
            nonlocal is_ticking
            status = Status.RUNNING
            while status is Status.RUNNING:
                await self._wait(waiter)
                try:
                    is_ticking = not self.is_cleaning_up
                    status = self._native.step()
                finally:
                    is_ticking = False
            return status

        async def clean_up() -> None:
            try:
                if self.is_cleaning_up:
                    await finish()
            except NodeError as error:
                logging.getLogger("tickwood").error("while cleaning up: %s", error, exc_info=error.__cause__)

        async with contextlib.AsyncExitStack() as stack:
            stack.enter_context(_exit.halting_on_signals(self._native, lambda: is_ticking))
            await stack.enter_async_context(_tasks.awaited())
            # Not the loop's own executor, which the user's work may fill.
            waiter = ThreadPoolExecutor(1, "tickwood")
            stack.callback(waiter.shutdown, wait=False)
            self._native.begin_run(period, time_limit)
            stack.callback(self._native.end_run)
            try:
                return await finish()
            except BaseException:
                # A cancellation halts the run, and one that comes after its end cuts the clean-ups short.
                if not self._native.has_run_ended():
                    try:
                        self.halt()
                    finally:
                        await clean_up()
                raise

    async def _wait(self, waiter: ThreadPoolExecutor) -> None:
        due = asyncio.wrap_future(waiter.submit(self._native.wait))
        try:
            # A signal does not always wake the loop, and its handler runs only when the loop turns.
            while not due.done():
                await asyncio.wait([due], timeout=_exit.SIGNAL_POLL)
            due.result()
        finally:
            due.cancel()

    @property
    def is_cleaning_up(self) -> bool:
        """Whether the clean-up of a `Finally` outlasts the run. Until it has ended, `tick` ticks only that."""
        return self._native.is_cleaning_up

    def halt(self) -> None:
        """Halts every running node, and ends a `run`. The entries stay.

        Any thread may call it. Called by a node, it takes effect when that node returns.
        """
        self._native.halt()

    def close(self) -> None:
        """Halts the tree for good, waits for its clean-ups, and completes its logs and its recording."""
        with _tasks.blocking():
            self._native.close()

    @property
    def now(self) -> float:
        """The time on the tree's clock, in seconds."""
        return self._native.now

    def statuses(self) -> dict[str, Status]:
        """The status of each node between ticks, by its path."""
        paths = (path for _, _, path, _ in self.blueprint._native.nodes())
        return dict(zip(paths, self._native.statuses(), strict=True))

    def log(self, file: str | os.PathLike[str] | None = None) -> None:
        """Logs every transition to a .btlog, .db3, .json or .txt file, or else to standard output."""
        self._native.log(file)

    def view(self, port: int = 0) -> str:
        """Serves the live viewer on loopback, and gives its URL. Port 0 picks a free one."""
        return self._native.view(port)

    def serve_groot2(self, port: int = 1667) -> None:
        """Serves Groot2 on loopback, on this port and the next."""
        self._native.serve_groot2(port)

    def __enter__(self) -> "Tree":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __del__(self) -> None:
        if hasattr(self, "blackboard"):
            self.close()

    def _repr_svg_(self) -> str:
        statuses = []
        with contextlib.suppress(Error):
            statuses = self._native.statuses()
        return _svg.draw(self.blueprint._native.nodes(), statuses)
