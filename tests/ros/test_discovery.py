"""Servers that have only just started, and servers that die."""

import socket
from concurrent.futures import ThreadPoolExecutor

from peers import VENDORS

COLD_STARTS = 50


def test_cold_starts_lose_no_first_goal_and_send_none_twice(new_rig, vendor):
    def cold_start(number):
        with new_rig() as rig:
            server = rig.server(vendor)
            if number % 2:
                server.expect("ready")
            status = rig.run('<FollowPath path_index="0"/>').wait()
            return status, len(server.events("received"))

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(cold_start, range(COLD_STARTS))) == [(0, 1)] * COLD_STARTS


def test_a_killed_server_fails_the_goal_when_its_lease_ends(new_rig):
    def kill_server(vendor):
        with new_rig() as rig:
            server, run = rig.server(vendor), rig.run('<FollowPath path_index="100000"/>')
            server.expect("accepted")
            server.kill()
            assert run.wait() == 1
            assert "its DDS lease ended" in run.output

    with ThreadPoolExecutor() as pool:
        list(pool.map(kill_server, VENDORS))


def test_a_node_whose_usual_data_port_is_taken_is_still_answered(rig):
    with socket.socket(type=socket.SOCK_DGRAM) as taken:
        taken.bind(("127.0.0.1", 7411 + 250 * rig.domain))
        rig.server("cyclone")
        assert rig.run('<FollowPath path_index="0"/>').wait() == 0


def test_a_server_that_shuts_down_fails_the_goal_without_waiting_for_its_lease(rig):
    server, run = rig.server("fastdds"), rig.run('<FollowPath path_index="100000"/>')
    server.expect("accepted")
    # Its bridge then leaves the network in good order.
    server.child.terminate()
    assert run.wait() == 1
    assert "it shut down" in run.output
