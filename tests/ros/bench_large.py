"""Times a 5 MB nav_msgs/Path to a Cyclone DDS subscriber, from tickwood and from Cyclone itself.

Each publisher repeats a path that it has already got, when it is asked to, and the time runs
from that request to the arrival. No side's serialization in Python is counted.
"""

import statistics
import sys
import time

import messages as ros
from cyclonedds._clayer import ddspy_take, ddspy_write
from cyclonedds.core import InstanceState, SampleState, ViewState
from cyclonedds.idl.types import array, float64, sequence
from peers import Cyclone
from rig import until

POSES, ROUNDS = 70_000, 9
Header = ros.ros_type("std_msgs/msg/Header", stamp=ros.Time, frame_id=str)
PoseStamped = ros.ros_type("geometry_msgs/msg/PoseStamped", header=Header, pose=array[float64, 7])
Path = ros.ros_type("nav_msgs/msg/Path", header=Header, poses=sequence[PoseStamped])
LEAVES = """
Hear: {subscribe: /given, type: nav_msgs/msg/Path, latched: true}
Asked: {subscribe: /ask, type: std_msgs/msg/Bool}
Say: {publish: /path, type: nav_msgs/msg/Path, depth: 1}
"""
REPEAT = """<Sequence><Hear message="{path}"/><KeepRunningUntilFailure>
    <Sequence><Asked fresh="true"/><Say message="{path}"/></Sequence></KeepRunningUntilFailure></Sequence>"""


def path_bytes():
    header = Header(ros.Time(1, 0), "map")
    return Path(header, [PoseStamped(header, [1.0] * 7)] * POSES).serialize(use_version_2=False)


def repeat_in_cyclone(domain):
    node, data = Cyclone(domain), path_bytes()
    asked, writer = node.subscription("/ask", ros.Bool), node.publisher("/path", Path)
    while True:
        node.wait(1)
        if asked.take():
            ddspy_write(writer._ref, data)


def median_seconds(node):
    ask, paths = node.publisher("/ask", ros.Bool), node.subscription("/path", Path)
    anything, times = SampleState.Any | ViewState.Any | InstanceState.Any, []
    until("a first path", lambda: ask.write(ros.Bool(True)) or time.sleep(1) or ddspy_take(paths._ref, anything, 10))
    for _ in range(ROUNDS):
        asked = time.perf_counter()
        ask.write(ros.Bool(True))
        while not (samples := ddspy_take(paths._ref, anything, 1)):
            assert time.perf_counter() < asked + 10, f"path {len(times)} has not arrived"
            node.wait(1)
        times.append(time.perf_counter() - asked)
        assert len(samples[0][0]) > 5_000_000
        time.sleep(0.3)
    return statistics.median(times)


def test_a_large_path(new_rig, capsys):
    with new_rig() as rig:
        rig.start("cyclone", sys.executable, __file__, rig.domain)
        theirs = median_seconds(rig.node("cyclone"))
    with new_rig() as rig:
        node = rig.node("cyclone")
        given = node.publisher("/given", Path, latched=True)
        ddspy_write(given._ref, path_bytes())
        run = rig.run(REPEAT, "--ros-nodes", rig.file("leaves.yaml", LEAVES))
        ours, peak = median_seconds(node), run.kilobytes("VmHWM") / 1000
    with capsys.disabled():
        print(f"\ntickwood {ours * 1000:.0f} ms in {peak:.0f} MB; Cyclone {theirs * 1000:.0f} ms; ratio {ours / theirs:.1f}")


if __name__ == "__main__":
    repeat_in_cyclone(int(sys.argv[1]))
