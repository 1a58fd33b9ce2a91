import subprocess
import sys
import textwrap

import pytest

import tickwood as tw

pytest_plugins = ["pytester"]


@pytest.fixture
def registry():
    return tw.Registry()


@pytest.fixture
def xml():
    return lambda body: f'<root BTCPP_format="4"><BehaviorTree ID="Main">{body}</BehaviorTree></root>'


@pytest.fixture
def make(registry, xml):
    """Makes a tree of `registry`'s nodes from the XML of its root."""
    return lambda body, **options: registry.load_text(xml(body)).instantiate(**options)


@pytest.fixture
def start(tmp_path):
    """Starts Python in `tmp_path`, with these files beside it."""
    started = []

    def start(*args, **files):
        for name, text in files.items():
            (tmp_path / name.replace("_", ".")).write_text(textwrap.dedent(text))
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        started.append(subprocess.Popen([sys.executable, "-u", *args], cwd=tmp_path, text=True, **pipes))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.communicate()
