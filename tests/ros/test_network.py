"""Two hosts, as network namespaces joined by veth, with packet loss and partitions."""

import signal
import subprocess
import time
from pathlib import Path

import pytest
from rig import until
from robot import DRIVE, NOTICED_SECONDS, await_motion, seconds_to_stop

ADDRESSES = "10.77.0.1", "10.77.0.2"
LOSS = "numgen random mod 10 == 0 drop"
PARTITION = "drop"
DEPTH = 10


class Link:
    """`robot` and `desk` are what a command starts with, to run on that host."""

    def __init__(self, rig):
        self.rig, own = rig, Path("/proc/self/ns/net").readlink()
        pids = [rig.start("host", "unshare", "-n", "sleep", "3600").child.pid for _ in ADDRESSES]
        until("the hosts", lambda: all(Path(f"/proc/{pid}/ns/net").readlink() != own for pid in pids))
        self.robot, self.desk = self.hosts = [("nsenter", "-t", str(pid), "-n") for pid in pids]
        subprocess.run(f"ip link add eth0 netns {pids[0]} type veth peer name eth0 netns {pids[1]}".split(), check=True)
        for host, address in zip(self.hosts, ADDRESSES, strict=True):
            setup = f"ip link set lo up; ip addr add {address}/24 dev eth0; ip link set eth0 up"
            subprocess.run([*host, "sh", "-ec", f"{setup}; ip route add 224.0.0.0/4 dev eth0"], check=True)

    def filter(self, rule):
        """Applies the rule to what each host receives from the other."""
        for host, other in zip(self.hosts, reversed(ADDRESSES), strict=True):
            chain = f"chain in {{ type filter hook input priority 0; ip saddr {other} {rule}; }}"
            subprocess.run([*host, "nft", "-f", "-"], input=f"flush ruleset\ntable ip link {{ {chain}\n}}\n", text=True, check=True)

    def on(self, host):
        self.rig.host = host
        return self.rig


@pytest.fixture
def link(rig):
    return Link(rig)


def speeds(base):
    return [float(speed) for speed in base.events("speed")]


def last_speed(base):
    return lambda: (speeds(base) or [None])[-1]


def test_goals_survive_loss_and_a_partition_stops_the_robot(link, vendor):
    link.filter(LOSS)
    pursuit, base = link.on(link.robot).pursuit(), link.rig.peer(vendor, "base")
    # On a busy machine, the first run could end before the base has started.
    base.expect("matched")
    speed = last_speed(base)
    halted = f'<Repeat num_cycles="10"><ForceSuccess><Timeout msec="400">{DRIVE}</Timeout></ForceSuccess></Repeat>'
    run = link.on(link.desk).run(f'<Sequence><FollowPath path_index="0"/>{halted}</Sequence>')
    assert run.wait() == 0
    seconds_to_stop(speed)
    assert "cancelled" in pursuit.output
    assert "aborted" not in pursuit.output and "rejected" not in pursuit.output

    run = link.rig.run(f'<RetryUntilSuccessful num_attempts="-1">{DRIVE}</RetryUntilSuccessful>')
    # The second partition outlasts the DDS lease.
    for seconds in 1, 12:
        await_motion(speed)
        link.filter(PARTITION)
        assert seconds_to_stop(speed) < NOTICED_SECONDS
        time.sleep(seconds)
        link.filter(LOSS)
    await_motion(speed)
    link.filter(PARTITION)
    run.child.send_signal(signal.SIGINT)
    assert seconds_to_stop(speed) < NOTICED_SECONDS
    assert run.wait() == 130


def test_another_vendors_server_gets_each_goal_once_despite_loss(link, vendor):
    link.filter(LOSS)
    server = link.on(link.robot).server(vendor)
    halted = '<ForceSuccess><Timeout msec="300"><FollowPath path_index="100000"/></Timeout></ForceSuccess>'
    run = link.on(link.desk).run(f'<Repeat num_cycles="10"><Sequence><FollowPath path_index="1"/>{halted}</Sequence></Repeat>', "--cancel-timeout", 50)
    assert run.wait() == 0
    assert len(server.events("succeeded")) == 10
    assert sorted(server.events("succeeded") + server.events("canceled")) == sorted(server.events("received"))


def test_after_a_gap_no_more_stale_commands_come_than_the_depth_allows(link, vendor):
    base = link.on(link.robot).peer(vendor, "base")
    count = '<Sequence><Script code="n += 1"/><PublishVelocity linear_x="{n}"/></Sequence>'
    link.on(link.desk).run(f'<Sequence><Script code="n := 0.0"/><KeepRunningUntilFailure>{count}</KeepRunningUntilFailure></Sequence>')
    until("commands", lambda: len(speeds(base)) > 50)
    link.filter(PARTITION)
    time.sleep(0.5)
    before = speeds(base)
    # At 100 Hz, the next 200 commands are all sent during the gap.
    time.sleep(3)
    link.filter("accept")
    until("a new command", lambda: speeds(base)[-1] > before[-1] + 300)
    assert min(speeds(base)[len(before) :]) > before[-1] + 200 - DEPTH


@pytest.mark.parametrize("discovery_range", ["SUBNET", "LOCALHOST"])
def test_static_peers_find_each_other_without_multicast(link, discovery_range):
    link.filter("ip daddr 224.0.0.0/4 drop")
    link.on(link.robot).pursuit()
    variables = {"ROS_STATIC_PEERS": ADDRESSES[0], "ROS_AUTOMATIC_DISCOVERY_RANGE": discovery_range}
    assert link.on(link.desk).run('<FollowPath path_index="0"/>', **variables).wait() == 0


def test_a_node_that_keeps_to_its_host_is_not_reached_from_another(link):
    pursuit = link.on(link.robot).pursuit(ROS_LOCALHOST_ONLY="1")
    distant = link.on(link.desk).run('<FollowPath path_index="0"/>', ROS_STATIC_PEERS=ADDRESSES[0])
    assert link.on(link.robot).run('<FollowPath path_index="0"/>', ROS_LOCALHOST_ONLY="1").wait() == 0
    distant.expect("waiting for a server")
    assert distant.running and pursuit.output.count("arrived") == 1


def test_loopback_without_multicast_suffices_among_twenty_other_participants(link):
    rig = link.on(link.robot)
    subprocess.run([*link.robot, "ip", "link", "delete", "eth0"], check=True)
    others = [rig.run("<WaitStart/>") for _ in range(20)]
    sockets = Path(f"/proc/{link.robot[2]}/net/udp")
    until("their ports", lambda: f":{7410 + 250 * rig.domain + 2 * 19:04X} " in sockets.read_text())
    # As rmw_cyclonedds configures it for ROS_AUTOMATIC_DISCOVERY_RANGE=LOCALHOST.
    general = "<General><AllowMulticast>false</AllowMulticast></General>"
    discovery = """<Discovery><ParticipantIndex>auto</ParticipantIndex><MaxAutoParticipantIndex>32</MaxAutoParticipantIndex>
        <Peers><Peer address="localhost"/></Peers></Discovery>"""
    server = rig.server("cyclone", CYCLONEDDS_URI=general + discovery)
    server.expect("ready")
    assert rig.run('<FollowPath path_index="0"/>', ROS_AUTOMATIC_DISCOVERY_RANGE="LOCALHOST").wait() == 0
    assert all(other.running for other in others)
