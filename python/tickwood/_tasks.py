"""Runs an `async def` action as an asyncio task."""

import asyncio
import contextlib
import contextvars
import logging
import threading
import time
from collections.abc import AsyncIterator, Callable, Coroutine, Generator, Iterator
from typing import Any

from ._native import Context

# Enough for a result to pass through a few nested tasks within one tick.
TURNS_PER_TICK = 8
# How long a cancelled task may go on awaiting, in seconds.
CLEAN_UP_LIMIT = 5.0

_started: contextvars.ContextVar[set[asyncio.Task[Any]]] = contextvars.ContextVar("started")
_blocked: contextvars.ContextVar[asyncio.AbstractEventLoop | None] = contextvars.ContextVar("blocked", default=None)
_local = threading.local()


class _TickedLoop(asyncio.SelectorEventLoop):
    """The loop of a thread that has none. It runs within ticks, and on the trees' clocks."""

    def __init__(self) -> None:
        super().__init__()
        self.now = 0.0
        self.real_since: float | None = None
        self.lock = threading.RLock()

    def time(self) -> float:
        return self.now + (0 if self.real_since is None else time.monotonic() - self.real_since)

    def turn(self, task: asyncio.Task[Any], now: float) -> None:
        with self.lock:
            self.now = max(self.now, now)
            for _ in range(TURNS_PER_TICK):
                if task.done() or self.is_running():
                    break
                self.call_soon(self.stop)
                self._run_alone(self.run_forever)

    def cancel(self, task: asyncio.Task[Any]) -> None:
        """Lets the task clean up, in real time since no tick may follow."""
        with self.lock:
            task.cancel()
            if task.done() or self.is_running():
                return
            self.real_since = time.monotonic()
            try:
                self._run_alone(lambda: self.run_until_complete(_finish({task})))
            finally:
                self.now, self.real_since = self.time(), None

    def _run_alone(self, run: Callable[[], None]) -> None:
        # A tree that began outside asyncio may be ticked or halted from a coroutine.
        outer = asyncio._get_running_loop()
        asyncio._set_running_loop(None)
        try:
            run()
        finally:
            asyncio._set_running_loop(outer)

    def __del__(self, *_: object) -> None:
        self.close()


async def _finish(tasks: set[asyncio.Task[Any]]) -> None:
    """Waits for cancelled tasks to clean up."""
    if tasks:
        _, late = await asyncio.wait(tasks, timeout=CLEAN_UP_LIMIT)
        for task in late:
            logging.getLogger("tickwood").error("`%s` still runs after its halt", task.get_name())
            task.cancel()


@contextlib.asynccontextmanager
async def awaited() -> AsyncIterator[None]:
    """Waits at its end for the tasks that nodes have started within it."""
    tasks: set[asyncio.Task[Any]] = set()
    token = _started.set(tasks)
    try:
        yield
    finally:
        _started.reset(token)
        await _finish(tasks)


@contextlib.contextmanager
def blocking() -> Iterator[None]:
    """Keeps new tasks off the running loop, such as Jupyter's, which cannot turn meanwhile."""
    token = _blocked.set(asyncio._get_running_loop())
    try:
        yield
    finally:
        _blocked.reset(token)


def as_generator(function: Callable[..., Coroutine[Any, Any, Any]]) -> Callable[..., Generator[None, None, Any]]:
    def run(cx: Context, *arguments: Any) -> Generator[None, None, Any]:
        running = asyncio._get_running_loop()
        loop = running if running and running is not _blocked.get() else _own_loop()
        own = loop if isinstance(loop, _TickedLoop) else None
        offset = loop.time() - cx.now
        task = loop.create_task(function(*arguments), name=cx.path)
        task.add_done_callback(lambda _: cx.wake())
        tasks = _started.get(set())
        tasks.add(task)
        task.add_done_callback(tasks.discard)
        try:
            while True:
                if own:
                    own.turn(task, cx.now + offset)
                if task.done():
                    break
                yield
        except BaseException:
            if own:
                own.cancel(task)
            elif loop is asyncio._get_running_loop():
                task.cancel()
            elif not loop.is_closed():
                loop.call_soon_threadsafe(task.cancel)
            if task.done() and not task.cancelled():
                task.result()
            raise
        if task.cancelled():
            raise RuntimeError("the node's task was cancelled, but not by a halt")
        return task.result()

    return run


def _own_loop() -> asyncio.AbstractEventLoop:
    if not hasattr(_local, "loop"):
        _local.loop = _TickedLoop()
    loop: _TickedLoop = _local.loop
    return loop
