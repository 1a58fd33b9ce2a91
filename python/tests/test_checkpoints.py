import dataclasses

import numpy as np
import pytest

import tickwood as tw
from tickwood import Status


@dataclasses.dataclass
class Shelf:
    row: int


def test_a_resume_brings_back_a_nodes_state_objects_and_a_loops_place(registry, make, tmp_path):
    seen = []

    @registry.action
    class Count:
        def __init__(self):
            self.total = 0

        def tick(self, shelf: Shelf, weights: np.ndarray):
            yield
            self.total += shelf.row * int(weights.sum())
            seen.append((shelf, self.total))

        def save_state(self):
            return {"total": self.total}

        def restore_state(self, state):
            self.total = state["total"]

    body = '<ForEach items="{shelves}" item="{it}"><Count shelf="{it}" weights="{weights}"/></ForEach>'
    file = tmp_path / "run.json"
    with make(body, checkpoint=file, clock=tw.VirtualClock()) as tree:
        tree.blackboard.update(shelves=[Shelf(1), Shelf(2), Shelf(3)], weights=np.array([4, 6]))
        assert tree.tick() == tree.tick() == Status.RUNNING
    with pytest.raises(tw.LoadError, match="run.json"):
        make(body, checkpoint=file)
    with make(body, checkpoint=file, resume=True, clock=tw.VirtualClock()) as tree:
        assert tree.run() == Status.SUCCESS
    assert seen == [(Shelf(1), 10), (Shelf(2), 30), (Shelf(3), 60)]


def test_a_state_that_is_no_json_is_an_error_of_its_node(registry, make, tmp_path):
    @registry.action
    class Hoard:
        def tick(self):
            return Status.RUNNING

        def save_state(self):
            return object()

        def restore_state(self, state):
            pass

    with make("<Hoard/>", checkpoint=tmp_path / "run.json") as tree, pytest.raises(tw.NodeError, match="JSON"):
        tree.run(time_limit=60)
