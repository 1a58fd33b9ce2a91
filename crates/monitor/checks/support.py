"""Runs the `tickwood` binary for the monitoring checks."""

import os
import random
import socket
import subprocess
import tempfile
import time
import unittest
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

T = TypeVar("T")

TICKWOOD = str(Path(os.environ["TICKWOOD"]).resolve())
PATIENCE = 30


def document(body: str, others: str = "") -> str:
    """A file whose main tree is `body`."""
    return (
        '<root BTCPP_format="4" main_tree_to_execute="Main">'
        f'<BehaviorTree ID="Main">{body}</BehaviorTree>{others}</root>'
    )


def free_ports() -> int:
    """The first of two free neighbours, below those that the system gives to clients."""
    while True:
        port = random.randrange(21_000, 32_000)
        with socket.socket() as first, socket.socket() as second, suppress(OSError):
            first.bind(("127.0.0.1", port))
            second.bind(("127.0.0.1", port + 1))
            return port


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def until(condition: Callable[[], T], patience: float = PATIENCE) -> T:
    """Waits for a true value."""
    deadline = time.monotonic() + patience
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise AssertionError("timed out")
        time.sleep(0.01)
    return value


class Case(unittest.TestCase):
    """A test with a scratch folder, whose processes end with it."""

    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def start(self, *arguments: object, **options: Any) -> subprocess.Popen[str]:
        process = subprocess.Popen(
            [TICKWOOD, *map(str, arguments)],
            cwd=self.folder,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            **options,
        )
        self.enterContext(process)
        self.addCleanup(process.kill)
        return process

    def run_tree(
        self, xml: str, *arguments: object, **options: Any
    ) -> subprocess.Popen[str]:
        (self.folder / "tree.xml").write_text(xml, encoding="utf-8")
        return self.start("run", "./tree.xml", *arguments, **options)
