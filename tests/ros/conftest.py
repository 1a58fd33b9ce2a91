"""Fixtures for the checks against DDS peers. Run them through .ci/netns.sh."""

import itertools
import os
import subprocess
from contextlib import closing
from pathlib import Path

import pytest
from peers import VENDORS
from rig import REPOSITORY, Rig

DOMAINS = itertools.cycle(range(1, 100))


def pytest_sessionstart():
    routes = Path("/proc/net/route").read_text().splitlines()[1:]
    if any(route.split()[0] != "lo" for route in routes):
        pytest.exit("DDS announces itself on every interface: run these tests through .ci/netns.sh")
    source = Path(__file__).with_name("fastdds_bridge.cpp")
    bridge = REPOSITORY / "target" / "fastdds_bridge"
    if not bridge.exists() or bridge.stat().st_mtime < source.stat().st_mtime:
        bridge.parent.mkdir(exist_ok=True)
        # Another check may be running the bridge, or building it.
        fresh = bridge.with_suffix(f".{os.getpid()}")
        subprocess.run(["g++", "-std=c++17", source, "-o", fresh, "-lfastrtps", "-lfastcdr", "-pthread"], check=True)
        fresh.replace(bridge)
    os.environ["FASTDDS_BRIDGE"] = str(bridge)


@pytest.fixture(params=VENDORS)
def vendor(request):
    return request.param


@pytest.fixture
def new_rig(tmp_path):
    """Makes rigs, each on a DDS domain of its own."""

    def make():
        domain = next(DOMAINS)
        return closing(Rig(domain, tmp_path / str(domain)))

    return make


@pytest.fixture
def rig(new_rig):
    with new_rig() as rig:
        yield rig
