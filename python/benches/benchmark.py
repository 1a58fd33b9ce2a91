"""Ticks 200 Python leaves, each of which reads one entry and writes one, in turns with py_trees."""

import statistics
import time
import timeit
from collections.abc import Callable

import py_trees

import tickwood as tw

LEAVES, TURNS = 200, 41


def with_tickwood() -> Callable[[], object]:
    registry = tw.Registry()

    @registry.action("Step")
    def step(source: float, target: tw.Output[float]) -> None:
        target.set(source + 1.0)

    steps = "".join(f'<Step source="{{x{i}}}" target="{{x{i + 1}}}"/>' for i in range(LEAVES))
    xml = f'<root BTCPP_format="4"><BehaviorTree><Sequence>{steps}</Sequence></BehaviorTree></root>'
    tree = registry.load_text(xml).instantiate()
    tree.blackboard["x0"] = 0.0
    assert tree.tick() and tree.blackboard[f"x{LEAVES}"] == LEAVES
    return tree.tick


class Step(py_trees.behaviour.Behaviour):
    def __init__(self, index: int) -> None:
        super().__init__(f"step {index}")
        self.source, self.target = f"x{index}", f"x{index + 1}"
        self.blackboard = self.attach_blackboard_client()
        self.blackboard.register_key(self.source, py_trees.common.Access.READ)
        self.blackboard.register_key(self.target, py_trees.common.Access.WRITE)

    def update(self) -> py_trees.common.Status:
        setattr(self.blackboard, self.target, getattr(self.blackboard, self.source) + 1.0)
        return py_trees.common.Status.SUCCESS


def with_py_trees() -> Callable[[], object]:
    root = py_trees.composites.Sequence("all", memory=True, children=[Step(i) for i in range(LEAVES)])
    py_trees.blackboard.Blackboard.set("x0", 0.0)
    root.tick_once()
    assert py_trees.blackboard.Blackboard.get(f"x{LEAVES}") == LEAVES
    return root.tick_once


def seconds(tick: Callable[[], object], count: int) -> float:
    return timeit.timeit(tick, number=count, timer=time.process_time) / count


def main() -> None:
    ours, theirs = with_tickwood(), with_py_trees()
    # Both take about as long, so that a busy machine disturbs them alike.
    turns = [(seconds(ours, 300), seconds(theirs, 10)) for _ in range(TURNS)]
    print(f"tickwood: {statistics.median(it for it, _ in turns) * 1e6:.0f} µs a tick")
    print(f"py_trees: {statistics.median(it for _, it in turns) * 1e6:.0f} µs a tick")
    print(f"ratio: {statistics.median(slow / fast for fast, slow in turns):.1f}")


if __name__ == "__main__":
    main()
