import asyncio
import queue
import threading

import pytest

import tickwood as tw
from tickwood import Status


@pytest.fixture
def events(registry):
    """What the async action `Drive` has done."""
    events = []

    @registry.action
    async def Drive(seconds: float, done: tw.Output[bool]):
        events.append(asyncio.get_running_loop())
        try:
            await asyncio.sleep(seconds)
            done.set(True)
        except asyncio.CancelledError:
            await asyncio.sleep(0.01)
            events.append("stopped")
            raise

    return events


def test_without_a_loop_asyncio_follows_the_trees_clock(make, events):
    tree = make('<Drive seconds="20" done="{done}"/>', clock=tw.VirtualClock())
    assert tree.run(period=0.5) == Status.SUCCESS
    assert 20 <= tree.now <= 20.5
    assert tree.blackboard["done"]


def test_without_a_loop_a_halt_waits_for_the_clean_up(make, events):
    tree = make('<Timeout msec="50"><Drive seconds="20"/></Timeout>', clock=tw.VirtualClock())
    assert tree.run() == Status.FAILURE
    assert events[1:] == ["stopped"]


def test_a_halt_cancels_the_task_on_the_users_loop(make, events):
    async def main():
        tree = make('<Drive seconds="600"/>')
        assert tree.tick() == Status.RUNNING
        await asyncio.sleep(0)
        tree.halt()
        await asyncio.wait(asyncio.all_tasks() - {asyncio.current_task()})
        assert events == [asyncio.get_running_loop(), "stopped"]

    asyncio.run(main())


def test_a_finished_task_wakes_its_tree(make, events):
    tree = make('<Drive seconds="0.01" done="{done}"/>')
    assert asyncio.run(asyncio.wait_for(tree.run_async(period=600), 60)) == Status.SUCCESS
    assert tree.blackboard["done"]


@pytest.mark.parametrize("by_halt", [False, True])
def test_run_async_ends_only_after_the_clean_up(make, events, by_halt):
    async def main():
        tree = make('<Drive seconds="600"/>')
        run = asyncio.create_task(tree.run_async(period=600))
        while not events:
            await asyncio.sleep(0.001)
        tree.halt() if by_halt else run.cancel()
        await asyncio.wait([run])
        assert events[1:] == ["stopped"]
        assert run.result() == Status.IDLE if by_halt else run.cancelled()

    asyncio.run(main())


def test_exceptions_of_tasks_and_workers_reach_the_caller(registry, make):
    @registry.action
    async def Task():
        await asyncio.sleep(0)
        raise KeyError("lost")

    @registry.action(thread=True)
    def Worker():
        raise KeyError("lost")

    for node in "<Task/>", "<Worker/>":
        for run in tw.Tree.run, lambda tree: asyncio.run(tree.run_async()):
            with pytest.raises(tw.NodeError, match="KeyError: 'lost'"):
                run(make(node))


def test_a_worker_does_not_stall_the_tick(registry, make):
    answers = queue.Queue()

    @registry.action(thread=True)
    def Infer(label: tw.Output[str]):
        label.set(answers.get())

    tree = make('<Infer label="{label}"/>')
    assert tree.tick() == tree.tick() == Status.RUNNING
    answers.put("cup")
    assert tree.run(period=600) == Status.SUCCESS
    assert tree.blackboard["label"] == "cup"


def test_a_halted_worker_writes_nothing_and_the_next_run_waits_for_it(registry, make):
    release, runs = threading.Event(), []

    @registry.action(thread=True)
    def Infer(cx: tw.Context, label: tw.Output[str], failed: tw.Output[bool]):
        release.wait()
        runs.append(cx.is_halted)
        (failed if cx.is_halted else label).set(True if cx.is_halted else "fresh")

    tree = make('<Infer label="{label}" failed="{failed}"/>')
    tree.tick()
    tree.halt()
    threads = threading.active_count()
    assert tree.tick() == Status.RUNNING
    assert threading.active_count() <= threads
    release.set()
    assert tree.run() == Status.SUCCESS
    assert (runs, dict(tree.blackboard)) == ([True, False], {"label": "fresh"})


def test_a_run_that_blocks_the_users_loop_does_not_wait_for_it(registry, make, events, xml, tmp_path):
    (tmp_path / "tree.xml").write_text(xml('<Drive seconds="2"/>'))
    (tmp_path / "cases.yaml").write_text("{version: 1, tree: tree.xml, scenarios: [{name: ends, limit: 3000}]}")

    async def notebook_cell():
        assert make('<Drive seconds="2"/>', clock=tw.VirtualClock()).run(time_limit=3) == Status.SUCCESS
        tw.scenarios(tmp_path / "cases.yaml")[0].run(registry)

    asyncio.run(notebook_cell())
