"""Halts trees when a signal comes, and when the interpreter exits."""

import atexit
import contextlib
import signal
import threading
import time
import weakref
from collections.abc import Callable, Iterator
from typing import Protocol

from . import _native, _threads

# Launchers forward Ctrl-C to children that have had it already. So a second signal ends the clean-ups
# of `Finally` nodes only after the first of these times, and raises in a node's own code after the second.
ECHO, GRACE = 0.25, 5.0
# The longest that a signal goes unnoticed while a tree waits on an asyncio loop.
SIGNAL_POLL = 0.05


class _Closes(Protocol):
    def close(self) -> None: ...


trees: weakref.WeakSet[_Closes] = weakref.WeakSet()
ros_nodes: weakref.WeakSet[_Closes] = weakref.WeakSet()


@atexit.register
def _close_all() -> None:
    # The stack runs them last to first, and each of them whatever the others raise.
    with contextlib.ExitStack() as stack:
        stack.callback(_threads.join_workers)
        for it in *ros_nodes, *trees:
            stack.callback(it.close)


@contextlib.contextmanager
def halting_on_signals(tree: _native.Tree, is_ticking: Callable[[], bool]) -> Iterator[None]:
    """Makes the signals that would end the process halt the tree first, and then raise.

    Within a tick the exception comes at once, to get out of a node that blocks.
    """
    first: tuple[int, float] | None = None

    def exception(number: int) -> BaseException:
        return KeyboardInterrupt() if number == signal.SIGINT else SystemExit(128 + number)

    def handle(number: int, _: object) -> None:
        nonlocal first
        if first is None:
            first = number, time.monotonic()
            tree.interrupt()
            if is_ticking() and not _native.is_halting():
                raise exception(number)
        elif (waited := time.monotonic() - first[1]) > ECHO:
            tree.abort()
            if waited > GRACE:
                raise exception(number)

    replaced = {}
    try:
        if threading.current_thread() is threading.main_thread():
            for number in signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT:
                if _ends_the_process(signal.getsignal(number)):
                    replaced[number] = signal.signal(number, handle)
        yield
    finally:
        try:
            if first:
                tree.halt()
        finally:
            for number, before in replaced.items():
                if signal.getsignal(number) is handle:
                    signal.signal(number, before)
    if first:
        raise exception(first[0])


def _ends_the_process(handler: object) -> bool:
    is_of_asyncio_run = getattr(getattr(handler, "func", None), "__module__", None) == "asyncio.runners"
    return handler in (signal.SIG_DFL, signal.default_int_handler) or is_of_asyncio_run
