"""The example mission, between two processes."""

from rig import REPOSITORY


def test_the_example_mission_succeeds_over_dds(rig):
    mission = REPOSITORY / "examples" / "relay"
    rig.tickwood("pursuit", mission, "--simulate", "--ros-args", "-p", "path.follow.abort.pose_timeout_sec:=30")
    assert rig.tickwood("run", mission, "--ros").wait(patience=240) == 0


def test_the_pursuit_servers_reason_reaches_the_tree(rig):
    rig.file("path/trajectory/0.csv", "0,0,0\n1,0,0\n")
    rig.tickwood("pursuit", rig.folder, "--simulate")
    tree = rig.run('<Sequence><Script code="n := 4"/><FollowPath path_index="{n}" failure_reason="{why}"/></Sequence>')
    assert tree.wait() == 1
    tree.expect("failed on `follow_path`: there is no path 4")
