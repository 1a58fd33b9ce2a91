"""Many goals, halted at random moments."""

import random
import signal

from rig import until


def test_a_thousand_goals_leave_none_running_and_no_memory_behind(rig, vendor):
    seeded = random.Random(4)
    halted = '<ForceSuccess><Timeout msec="{}"><FollowPath path_index="{}"/></Timeout></ForceSuccess>'
    goals = "".join(halted.format(seeded.randint(1, 20), seeded.choice([-1, 0, 1, 999, 100_000])) for _ in range(200))
    server = rig.server(vendor, "--delay", 0, 0.01)
    run = rig.run(f"<KeepRunningUntilFailure><Sequence>{goals}</Sequence></KeepRunningUntilFailure>", "--cancel-timeout", 50)

    def kilobytes_after(count):
        until(f"{count} goals", lambda: server.output.count("received") >= count, patience=240)
        return run.kilobytes()

    early, late = kilobytes_after(100), kilobytes_after(1000)
    run.child.send_signal(signal.SIGINT)
    assert run.wait() == 130

    received, cancelled = server.events("received"), server.events("canceled")
    ended = cancelled + [goal for end in ("succeeded", "aborted", "rejected") for goal in server.events(end)]
    print(f"{vendor}: {len(received)} goals, {len(cancelled)} cancelled, memory grew by {late - early} kB")
    assert len(set(received)) == len(received)
    assert sorted(ended) == sorted(received)
    assert len(cancelled) > 100
    assert late - early < 5000
