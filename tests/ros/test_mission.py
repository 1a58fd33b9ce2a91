"""The example mission, between two processes."""

from rig import REPOSITORY


def test_the_example_mission_succeeds_over_dds(rig):
    mission = REPOSITORY / "examples" / "relay"
    rig.tickwood("pursuit", mission, "--simulate", "--ros-args", "-p", "path.follow.abort.pose_timeout_sec:=30")
    assert rig.tickwood("run", mission, "--ros").wait(patience=240) == 0
