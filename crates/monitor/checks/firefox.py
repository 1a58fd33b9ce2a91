"""Drives headless Firefox by its Marionette protocol. Playwright drives only its own build."""

import json
import os
import signal
import socket
import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from support import free_ports, is_listening, until

# Starting Firefox on a busy machine takes long.
PATIENCE = 180


@contextmanager
def firefox(folder: Path) -> Iterator[Callable[..., Any]]:
    """Gives a function that sends one command and returns its result."""
    port, profile = free_ports(), folder / "firefox"
    profile.mkdir()
    preferences = {
        "marionette.port": port,
        # It reaches nothing but the addresses that the test gives it.
        "network.dns.disabled": True,
        "dom.ipc.processPrelaunch.enabled": False,
        "browser.newtabpage.enabled": False,
    }
    lines = (f'user_pref("{k}", {json.dumps(v)});' for k, v in preferences.items())
    (profile / "user.js").write_text("\n".join(lines))
    process = subprocess.Popen(
        ["firefox-esr", "--headless", "--marionette", "--profile", profile],
        env={**os.environ, "HOME": str(profile)},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    try:
        until(lambda: is_listening(port), PATIENCE)
        with (
            socket.create_connection(("127.0.0.1", port), PATIENCE) as connection,
            connection.makefile("rb") as replies,
        ):

            def receive() -> Any:
                length = b"".join(iter(lambda: replies.read(1) or b":", b":"))
                return json.loads(replies.read(int(length)))

            def ask(command: str, **parameters: object) -> Any:
                message = json.dumps([0, 1, command, parameters]).encode()
                connection.sendall(b"%d:%s" % (len(message), message))
                _, _, error, result = receive()
                if error:
                    raise AssertionError(error)
                return result

            receive()
            ask("WebDriver:NewSession")
            yield ask
    finally:
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()
