"""What ends a breakpoint of Groot2's while its client stays."""

import asyncio
import contextlib
import json
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import tickwood as tw

HOOK = {"enabled": True, "uid": 3, "mode": 0, "once": False, "position": 0, "desired_status": "SKIPPED"}


def frame(flags, body):
    return bytes([flags, len(body)]) + body


@contextlib.contextmanager
def groot2(tree):
    """Serves `tree`, and gives a function that makes a request in just enough of ZeroMQ."""
    for port in range(18_000, 19_000, 2):
        with contextlib.suppress(tw.Error):
            tree.serve_groot2(port)
            break
    with socket.create_connection(("127.0.0.1", port), timeout=60) as client, client.makefile("rb") as replies:

        def skip_message():
            flags = 1
            while flags & 1:
                flags, size = replies.read(2)
                replies.read(size)

        def ask(kind, argument=b""):
            client.sendall(frame(1, b"") + frame(1, b"\2" + kind + bytes(4)) + frame(0, argument))
            skip_message()

        client.sendall(b"\xff\0\0\0\0\0\0\0\1\x7f\3\0NULL".ljust(64, b"\0"))
        client.sendall(frame(4, b"\5READY\13Socket-Type\0\0\0\3REQ"))
        replies.read(64)
        skip_message()
        yield ask


@pytest.mark.parametrize(("time_limit", "awaited"), [(None, False), (1, False), (1, True)])
def test_a_halt_or_the_time_limit_ends_a_breakpoint(registry, make, time_limit, awaited):
    reached = threading.Event()

    @registry.action("Announce")
    def announce() -> tw.Status:
        reached.set()
        return tw.Status.SUCCESS

    tree = make('<Sequence><Announce/><Sleep msec="600000"/></Sequence>')
    with tree, groot2(tree) as ask, ThreadPoolExecutor(2) as threads:
        ask(b"I", json.dumps(HOOK).encode())
        if awaited:
            run = threads.submit(asyncio.run, tree.run_async(time_limit=time_limit))
        else:
            run = threads.submit(tree.run, time_limit=time_limit)
        if time_limit is None:
            assert reached.wait(60)
            threads.submit(tree.halt)
        patience = time.monotonic() + 30
        while not run.done() and time.monotonic() < patience:
            ask(b"S")
            time.sleep(0.02)
        assert run.result(timeout=0) == tw.Status.IDLE
