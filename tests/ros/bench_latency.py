"""Times goals that succeed at once, from the server's side.

The tree sends its next goal when it has the last one's result. So the time between two goals is
one whole round: the goal, its acceptance, the request for the result, the result, and a tick.
"""

import statistics
import time
from itertools import pairwise

import messages as ros
from follow_path_server import FollowPathServer

GOALS = 2000


def test_goal_to_result_latency(rig, vendor, capsys):
    arrivals, node = [], rig.node(vendor)
    server = FollowPathServer(node, "/follow_path", ros.FollowPath, lambda: arrivals.append(time.perf_counter()) or 0)
    started = time.perf_counter()
    run = rig.run(f'<Repeat num_cycles="{GOALS}"><FollowPath path_index="0"/></Repeat>')
    while run.running:
        node.wait(0.1)
        server.spin_once()
    assert (run.wait(), len(arrivals)) == (0, GOALS)
    cuts = statistics.quantiles([(later - earlier) * 1000 for earlier, later in pairwise(arrivals)], n=100)
    with capsys.disabled():
        first = arrivals[0] - started
        print(f"\n{vendor}: first goal after {first:.2f} s; median {cuts[49]:.2f} ms, p99 {cuts[98]:.2f} ms")
