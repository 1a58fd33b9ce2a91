import functools
import threading
import traceback

import pytest

import tickwood as tw
from tickwood import Status


@pytest.fixture
def events(registry):
    """What the action `Drive`, which never ends, has done."""
    events = []

    @registry.action
    def Drive(cx: tw.Context):
        events.append(f"{cx.name} started")
        try:
            while True:
                yield
        finally:
            events.append(f"{cx.name} stopped")

    return events


@pytest.mark.parametrize(
    ("result", "status"),
    [(None, Status.SUCCESS), (True, Status.SUCCESS), (False, Status.FAILURE), (Status.FAILURE, Status.FAILURE)],
)
def test_results_of_functions_and_generators(registry, make, result, status):
    @registry.action
    def Later():
        yield
        return result

    registry.action("Now")(lambda: result)
    assert make("<Now/>").tick() == status
    later = make("<Later/>")
    assert [later.tick(), later.tick(), later.tick()] == [Status.RUNNING, status, Status.RUNNING]


@pytest.mark.parametrize(
    ("kind", "result", "message"),
    [("action", 0, "returned 0"), ("action", Status.RUNNING, "synchronous"), ("condition", None, "returned None")],
)
def test_an_unclear_result_is_an_error(registry, make, kind, result, message):
    getattr(registry, kind)("Odd")(lambda: result)
    with pytest.raises(tw.NodeError, match=message):
        make("<Odd/>").tick()


def test_a_halt_closes_a_generator_once(registry, make, events):
    registry.condition("Clear")(lambda clear: clear)
    tree = make('<ReactiveSequence><Clear clear="{clear}"/><Drive/></ReactiveSequence>')
    tree.blackboard["clear"] = True
    assert tree.tick() == tree.tick() == Status.RUNNING
    tree.blackboard["clear"] = False
    assert tree.tick() == Status.FAILURE
    tree.close()
    assert events == ["Drive started", "Drive stopped"]


def test_clean_up_can_write_outputs(registry, make):
    @registry.action
    def Drive(speed: tw.Output[float]):
        speed.set(1.0)
        try:
            yield
        finally:
            speed.set(0.0)

    tree = make('<Drive speed="{v}"/>')
    tree.tick()
    assert tree.blackboard["v"] == 1.0
    tree.halt()
    assert tree.blackboard["v"] == 0.0


def test_each_node_has_its_own_instance(registry, make):
    halted = []

    @registry.action
    class Count:
        ticks = 0

        def tick(self, until: int):
            self.ticks += 1
            return Status.RUNNING if self.ticks < until else None

        def halt(self):
            halted.append(self.ticks)

    tree = make('<Sequence><Count until="2"/><Count until="9"/></Sequence>')
    for _ in range(4):
        tree.tick()
    tree.halt()
    tree.halt()
    assert halted == [3]


def test_a_constructor_that_raises_refuses_the_tree(registry, make):
    @registry.action
    class Camera:
        def __init__(self):
            raise OSError("no device")

        def tick(self): ...

    with pytest.raises(tw.NodeError, match="in `front`: OSError: no device"):
        make('<Camera name="front"/>')


def test_an_exception_halts_the_tree_and_keeps_its_traceback(registry, make, events):
    @registry.action
    def Divide():
        return 1 / 0

    tree = make('<Parallel><Drive/><Divide name="faulty"/></Parallel>')
    with pytest.raises(tw.NodeError, match="in `faulty`: ZeroDivisionError") as raised:
        tree.tick()
    assert raised.value.path == "faulty"
    assert traceback.extract_tb(raised.value.__cause__.__traceback__)[-1].line == "return 1 / 0"
    assert events == ["Drive started", "Drive stopped"]
    assert set(tree.statuses().values()) == {Status.IDLE}


def test_a_failing_clean_up_does_not_spare_the_others(registry, make, events):
    @registry.action
    def Stuck():
        try:
            yield
        finally:
            raise OSError("jammed")

    tree = make("<Parallel><Stuck/><Drive/></Parallel>")
    tree.tick()
    with pytest.raises(tw.NodeError, match="jammed"):
        tree.halt()
    assert events[-1] == "Drive stopped"


def test_a_generator_that_yields_a_result_is_closed(registry, make):
    closed = []

    @registry.action
    def Odd():
        try:
            yield Status.SUCCESS
        finally:
            closed.append(True)

    with pytest.raises(tw.NodeError, match="each `yield` is RUNNING"):
        make("<Odd/>").tick()
    assert closed


def test_a_control_that_ends_halts_its_children(registry, make, events):
    @registry.control
    def Race(children):
        while Status.SUCCESS not in [child.tick() for child in children]:
            yield
        return True

    clock = tw.VirtualClock()
    assert make('<Race><Drive/><Sleep msec="500"/></Race>', clock=clock).run() == Status.SUCCESS
    assert (clock.now, events) == (0.5, ["Drive started", "Drive stopped"])


def test_a_decorator_is_halted_with_its_child(registry, make, events):
    @registry.decorator
    class Light:
        def tick(self, child: tw.Child):
            return child.tick()

        def halt(self):
            events.append("light off")

    tree = make("<Light><Drive/></Light>")
    assert tree.tick() == Status.RUNNING
    tree.halt()
    assert events == ["Drive started", "light off", "Drive stopped"]


def test_a_control_cannot_swallow_its_childs_error(registry, make):
    @registry.decorator
    def Swallow(child):
        try:
            return child.tick()
        except tw.NodeError:
            return True

    registry.action("Divide")(lambda: 1 / 0)
    with pytest.raises(tw.NodeError, match="in `inner`: ZeroDivisionError"):
        make('<Swallow><Divide name="inner"/></Swallow>').tick()


def test_handles_kept_past_their_hook_raise(registry, make):
    uses = []

    @registry.decorator
    def Keep(child, out: tw.Output[int], source: tw.Input[int], cx: tw.Context):
        uses.extend([child.tick, child.halt, lambda: out.set(1), source.get, lambda: cx.now])
        yield

    @registry.action
    def Plain(out: tw.Output[int]):
        uses.append(lambda: out.set(1))

    tree = make('<Sequence><Plain out="{x}"/><Keep out="{x}" source="1"><AlwaysSuccess/></Keep></Sequence>')
    for step in tree.tick, tree.halt, tree.close:
        step()
        for use in uses:
            with pytest.raises(tw.StaleHandleError):
                use()
    assert len(uses) == 6


def test_a_child_is_out_of_reach_of_other_threads_and_of_itself(registry, make):
    kept, refused = [], []

    def tick_kept():
        try:
            kept[0].tick()
        except tw.StaleHandleError:
            refused.append(threading.current_thread() is threading.main_thread())

    @registry.decorator
    def Share(child):
        kept.append(child)
        (thread := threading.Thread(target=tick_kept)).start()
        thread.join()
        return child.tick()

    registry.action("Again")(tick_kept)
    assert make("<Share><Again/></Share>").tick()
    assert refused == [False, True]


def test_a_node_that_reaches_for_its_own_tree(registry, make, events):
    @registry.action
    def Reach():
        for call in tree.tick, tree.run, tree.close, lambda: tree.blackboard["x"]:
            with pytest.raises(tw.Error):
                call()
        tree.blackboard["x"] = 1
        tree.halt()

    tree = make('<Parallel><Drive/><Reach/><Drive name="late"/></Parallel>')
    assert tree.tick() == Status.IDLE
    assert events == ["Drive started", "Drive stopped"]
    assert tree.blackboard["x"] == 1


def test_other_threads_use_a_running_tree(registry, make, events):
    tree = make(
        '<Parallel><Drive/><KeepRunningUntilFailure><Script code="echo := x"/></KeepRunningUntilFailure></Parallel>'
    )
    tree.blackboard["x"] = 0
    results = []
    (thread := threading.Thread(target=lambda: results.append(tree.run(period=600)))).start()
    for value in 1, 2:
        tree.blackboard["x"] = value
        while tree.blackboard.get("echo") != value:
            assert thread.is_alive()
    tree.halt()
    assert events == ["Drive started", "Drive stopped"]
    thread.join()
    assert results == [Status.IDLE]
    assert tree.tick() == Status.RUNNING


def test_a_time_limit_halts_the_tree(make, events):
    tree = make("<Drive/>", clock=tw.VirtualClock())
    assert tree.run(time_limit=3) == Status.IDLE
    assert (tree.now, events[-1]) == (3, "Drive stopped")


def test_a_partial_gives_a_class_its_arguments(registry, make):
    class Dock:
        def __init__(self, base):
            self.base = base

        def tick(self, bay: int):
            self.base.append(bay)

    base = []
    with pytest.raises(TypeError, match="give it an ID"):
        registry.action(functools.partial(Dock, base))
    registry.action("Dock")(functools.partial(Dock, base))
    assert make('<Dock bay="3"/>').tick() and base == [3]
