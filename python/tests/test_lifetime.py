"""However a tree or its process ends, its nodes are halted and nothing leaks."""

import gc
import signal
import sys
import weakref

import pytest

import tickwood as tw


class Thing:
    pass


def test_100_000_ticks_with_halts_and_exceptions_leak_nothing(registry, make):
    things = weakref.WeakSet()

    @registry.action
    def Produce(step: int, thing: tw.Output[Thing]):
        things.add(made := Thing())
        thing.set(made)
        if step % 7 == 0:
            raise ValueError(made)

    @registry.action
    def Hold(thing: Thing, latest: tw.Input[Thing], cx: tw.Context):
        yield
        yield

    @registry.control
    def Both(children):
        return [child.tick() for child in children][-1]

    tree = make('<Both><Produce step="{step}" thing="{it}"/><Hold thing="{it}" latest="{it}"/></Both>')

    def blocks_after(ticks):
        errors = 0
        for step in range(ticks):
            tree.blackboard["step"] = step
            try:
                tree.tick()
            except tw.NodeError:
                errors += 1
            if step % 5 == 0:
                tree.halt()
        assert errors == len(range(0, ticks, 7))
        gc.collect()
        # It keeps the names of the last 4,096 attributes that were looked up.
        getattr(sys, "_clear_internal_caches", sys._clear_type_cache)()
        return sys.getallocatedblocks()

    before = blocks_after(1000)
    assert blocks_after(100_000) - before < 50
    assert len(things) <= 3
    tree.close()
    tree.blackboard.clear()
    gc.collect()
    assert not things


@pytest.mark.parametrize("through", ["closure", "entry", "instance", "generator"])
def test_a_tree_in_a_cycle_is_collected_and_halted(xml, through):
    halts = []

    def abandon():
        registry, holder, slots = tw.Registry(), Thing(), []

        @registry.action
        class Drive:
            def tick(self):
                local = Thing()
                slots.append({"instance": self, "generator": local}.get(through, holder))
                yield

            def halt(self):
                halts.append(True)

        tree = registry.load_text(xml("<Drive/>")).instantiate()
        tree.tick()
        if through == "entry":
            tree.blackboard["tree"] = (tree,)
        else:
            slots[0].tree = tree
        slots.clear()
        return weakref.ref(tree), weakref.ref(holder)

    gc.disable()
    try:
        tree, holder = abandon()
        assert tree() and not halts
    finally:
        gc.enable()
    gc.collect()
    gc.collect()
    assert (tree(), holder(), halts) == (None, None, [True])


def test_a_live_tree_keeps_its_objects_through_collections(xml):
    def build():
        registry, calls = tw.Registry(), []
        registry.action("Note")(lambda it: calls.append(it) or len(calls) == len(it.cycle))
        registry.cycle = registry
        return registry.load_text(xml('<Note it="{it}"/>')).instantiate()

    tree, thing = build(), Thing()
    thing.cycle = [thing]
    tree.blackboard["it"] = thing
    del thing
    gc.collect()
    assert tree.tick() == tw.Status.SUCCESS


PROGRAM = """
    import asyncio, sys, time
    import tickwood as tw

    registry = tw.Registry()

    @registry.action
    def Drive():
        try:
            print("driving")
            while True:
                yield
        finally:
            print("stopping")
            time.sleep(0.3)
            print("stopped")

    @registry.action
    def Block():
        time.sleep(600)

    xml = '<root BTCPP_format="4"><BehaviorTree><Parallel>%s</Parallel></BehaviorTree></root>'
    tree = registry.load_text(xml % sys.argv[1]).instantiate()
    exec(sys.argv[2])
"""


@pytest.mark.parametrize(("number", "code"), [(signal.SIGINT, -signal.SIGINT), (signal.SIGTERM, 143)])
@pytest.mark.parametrize(
    ("nodes", "call"),
    [
        ("<Drive/>", "tree.run(period=600)"),
        ("<Drive/><Block/>", "tree.run()"),
        ("<Drive/>", "asyncio.run(tree.run_async(period=600))"),
    ],
)
def test_a_signal_halts_the_tree_and_a_second_one_spares_its_clean_up(start, nodes, call, number, code):
    process = start("main.py", nodes, call, main_py=PROGRAM)
    assert process.stdout.readline() == "driving\n"
    process.send_signal(number)
    assert process.stdout.readline() == "stopping\n"
    process.send_signal(number)
    assert (process.stdout.read(), process.wait(60)) == ("stopped\n", code)


SIGNAL_IN_A_THREAD = """
import signal, threading

def send():
    while signal.getsignal(signal.SIGTERM) == signal.SIG_DFL:
        time.sleep(0.01)
    time.sleep(0.2)
    signal.raise_signal(signal.SIGTERM)

threading.Thread(target=send).start()
"""


@pytest.mark.parametrize("call", ["tree.run(period=600)", "asyncio.run(tree.run_async(period=600))"])
def test_a_signal_that_wakes_another_thread_ends_the_run(start, call):
    assert start("main.py", "<Drive/>", SIGNAL_IN_A_THREAD + call, main_py=PROGRAM).wait(20) == 143


@pytest.mark.parametrize("ending", ["pass", "1 / 0", "sys.exit()"])
def test_the_end_of_the_program_halts_the_tree(start, ending):
    process = start("main.py", "<Drive/>", f"tree.tick(); {ending}", main_py=PROGRAM)
    assert process.communicate(timeout=60)[0] == "driving\nstopping\nstopped\n"
