"""Peers that come and go, as PlanSys2's executor does with a publisher and a subscriber for each step."""

import time
from concurrent.futures import ThreadPoolExecutor

import messages as ros
from plansys2 import ActionExecution, Executor, GetState
from rig import call, until

STEP = "move r2d2 hall"
PAIRS, BATCH = 10_000, 50
COLD_STARTS = 40


def test_ten_thousand_destroyed_pairs_leave_no_memory_behind(rig, vendor):
    node, performer = rig.node(vendor), rig.performer("<AlwaysSuccess/>")
    executor = Executor(node)

    def kilobytes_after(pairs):
        for _ in range(pairs // BATCH):
            writers = [node.publisher("/actions_hub", ActionExecution) for _ in range(BATCH)]
            readers = [node.subscription("/actions_hub", ActionExecution) for _ in range(BATCH)]
            # A new client is answered only once the performer has met all that came before it.
            client = node.client("/mover/get_state", GetState)
            call(client, empty=0)
            for endpoint in [*writers, *readers, client.writer, client.reader]:
                endpoint.close()
        assert executor.perform(STEP).success
        return performer.kilobytes()

    early, late = kilobytes_after(1000), kilobytes_after(PAIRS)
    print(f"{vendor}: memory grew by {late - early} kB over {PAIRS} pairs")
    assert late - early < 1000


def test_killed_peers_leave_no_memory_behind(rig):
    performer, executor = rig.performer("<AlwaysSuccess/>"), Executor(rig.node("cyclone"))
    says = "".join(f"Say{n}: {{publish: /topic{n}, type: std_msgs/msg/Bool}}\n" for n in range(100))
    leaves, body = rig.file("leaves.yaml", says), "".join(f"<Say{n}/>" for n in range(100))
    start = executor.node.publisher("/start", ros.Bool)

    def kilobytes_after(rounds):
        for _ in range(rounds):
            peers = [rig.run(f"<Sequence><WaitStart/>{body}</Sequence>", "--ros-nodes", leaves) for _ in range(10)]
            until("the peers", lambda: start.matched() == 10)
            time.sleep(1)
            for peer in peers:
                peer.kill()
            until("their leases to end", lambda: not start.matched())
        assert executor.perform(STEP).success
        return performer.kilobytes()

    early, late = kilobytes_after(2), kilobytes_after(3)
    print(f"memory grew by {late - early} kB over 30 killed peers")
    assert late - early < 1000


def test_a_peer_with_a_thousand_endpoints_is_known_whole(rig):
    server = rig.server("cyclone", "--crowd", 500)
    server.expect("ready")
    # The client is made only after the server's endpoints have all been announced.
    run = rig.run('<Sequence><Sleep msec="2000"/><Script code="name := \'follow_path\'"/><FollowPath server_name="{name}" path_index="0"/></Sequence>')
    assert run.wait() == 0


def test_a_first_request_is_answered_and_only_after_autostart(new_rig, vendor):
    def cold_start(_):
        with new_rig() as rig:
            rig.performer('<Sleep msec="3600000"/>')
            executor = Executor(rig.node(vendor))
            return executor.state(), executor.change(label="activate")

    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(cold_start, range(COLD_STARTS))) == [("inactive", True)] * COLD_STARTS
