"""A server that falls silent for longer than its lease, and then returns."""

import signal


def test_a_server_that_returns_has_its_old_goal_cancelled_and_gets_the_next(rig, vendor):
    server = rig.server(vendor)
    run = rig.run('<Fallback><FollowPath path_index="100000"/><FollowPath path_index="50"/></Fallback>')
    server.expect("accepted")
    server.signal_all(signal.SIGSTOP)
    run.expect("its DDS lease ended")
    server.signal_all(signal.SIGCONT)
    assert run.wait() == 0
    assert server.events("canceled") + server.events("succeeded") == server.events("received")
