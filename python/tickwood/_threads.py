"""Runs a blocking function on a worker thread."""

import logging
import threading
import weakref
from collections.abc import Callable, Generator
from concurrent.futures import Future
from typing import Any

from ._native import Context
from ._types import StaleHandleError

_workers: weakref.WeakSet[threading.Thread] = weakref.WeakSet()


def as_generator(function: Callable[..., Any]) -> Callable[..., Generator[None, None, Any]]:
    """One node's hook. A halt does not wait for its worker, but the node's next run does."""
    is_free = threading.Event()
    is_free.set()

    def work(cx: Context, arguments: tuple[Any, ...], result: Future[Any]) -> None:
        try:
            result.set_result(function(*arguments))
        except BaseException as error:  # noqa: BLE001 - the tick raises it
            result.set_exception(error)
        is_free.set()
        cx.wake()

    def run(cx: Context, *arguments: Any) -> Generator[None, None, Any]:
        def report(late: Future[Any]) -> None:
            if (error := late.exception()) and not isinstance(error, StaleHandleError):
                logging.getLogger("tickwood").error("`%s` raised after its halt", cx.path, exc_info=error)

        while not is_free.is_set():
            yield
        result: Future[Any] = Future()
        # A daemon, since Python would wait for any other before the exit halts its tree.
        worker = threading.Thread(target=work, args=(cx, arguments, result), name=cx.path, daemon=True)
        _workers.add(worker)
        is_free.clear()
        try:
            worker.start()
        except RuntimeError:
            is_free.set()
            raise
        try:
            yield
            while not result.done():
                yield
        except GeneratorExit:
            result.add_done_callback(report)
            raise
        return result.result()

    return run


def join_workers() -> None:
    for worker in list(_workers):
        if worker.is_alive():
            worker.join()
