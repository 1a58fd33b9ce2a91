"""`Finally`, with a clean-up that takes many ticks."""

import asyncio
import signal
import time

import pytest

import tickwood as tw
from tickwood import Status

PICK = "<Finally><Pick/><Stow/></Finally>"


@pytest.fixture
def events(registry):
    events = []

    @registry.action
    def Pick(fails: bool = False):
        events.append("pick")
        yield
        while not fails:
            yield
        raise KeyError("jam")

    @registry.action
    async def Stow(stowed: tw.Output[bool]):
        await asyncio.sleep(0.05)
        stowed.set(True)
        events.append("stowed")

    return events


@pytest.mark.parametrize("run", [tw.Tree.run, lambda tree, **options: asyncio.run(tree.run_async(**options))])
def test_a_run_ends_after_its_clean_ups(make, events, run):
    tree = make('<Finally><Pick fails="{fails}"/><Stow stowed="{stowed}"/></Finally>')
    tree.blackboard["fails"] = True
    with pytest.raises(tw.NodeError, match="jam"):
        run(tree)
    assert events == ["pick", "stowed"] and tree.blackboard["stowed"]
    tree.blackboard["fails"] = False
    assert run(tree, time_limit=0.5) == Status.IDLE
    assert events == ["pick", "stowed"] * 2 and not tree.is_cleaning_up


@pytest.mark.parametrize("run", [tw.Tree.run, lambda tree, **options: asyncio.run(tree.run_async(**options))])
def test_an_error_in_the_clean_up_of_a_halted_run_is_raised(make, events, run):
    tree = make('<Finally><Pick/><Pick fails="true"/></Finally>', clock=tw.VirtualClock())
    with pytest.raises(tw.NodeError, match="jam"):
        run(tree, time_limit=0.05)
    assert events == ["pick", "pick"] and not tree.is_cleaning_up


def test_a_cancelled_run_cleans_up_on_the_users_loop(make, events):
    async def main():
        run = asyncio.create_task(make(PICK).run_async())
        while not events:
            await asyncio.sleep(0.001)
        run.cancel()
        await asyncio.wait([run])
        assert run.cancelled() and events == ["pick", "stowed"]

    asyncio.run(main())


def test_after_a_halt_ticks_or_closing_clean_up(make, events):
    tree = make(PICK, clock=(clock := tw.VirtualClock()))
    tree.tick()
    tree.halt()
    assert tree.is_cleaning_up and tree.tick() == Status.RUNNING
    clock.advance(0.06)
    tree.tick()
    assert not tree.is_cleaning_up and events == ["pick", "stowed"]
    tree.tick()
    tree.close()
    assert events == ["pick", "stowed"] * 2


PROGRAM = """
    import tickwood as tw

    registry = tw.Registry()

    @registry.action
    def Work(what: str):
        try:
            print(what)
            while True:
                yield
        finally:
            print("halted", what)

    body = '<Finally timeout="600s"><Work what="pick"/><Work what="stow"/></Finally>'
    registry.load_text(f'<root BTCPP_format="4"><BehaviorTree>{body}</BehaviorTree></root>').instantiate().run()
"""


def test_a_signal_starts_the_clean_up_and_a_later_one_ends_it(start):
    process = start("main.py", main_py=PROGRAM)
    assert process.stdout.readline() == "pick\n"
    process.send_signal(signal.SIGTERM)
    assert [process.stdout.readline() for _ in range(2)] == ["halted pick\n", "stow\n"]
    time.sleep(0.3)
    process.send_signal(signal.SIGTERM)
    assert (process.stdout.readline(), process.wait(60)) == ("halted stow\n", 143)
