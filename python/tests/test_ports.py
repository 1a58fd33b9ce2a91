import dataclasses
import enum
import functools
import math
from collections.abc import Sequence
from datetime import timedelta
from pathlib import Path
from typing import Annotated, Literal
from xml.etree import ElementTree

import numpy as np
import pytest

import tickwood as tw
from tickwood import Status


class Gait(enum.Enum):
    WALK = 1
    TROT = 2


@dataclasses.dataclass
class Cell:
    row: int
    column: int

    @classmethod
    def parse(cls, text):
        return cls(*map(int, text.split(";")))


def test_a_function_reads_and_writes_entries(registry, make):
    @registry.action("Scale")
    def scale(speed: float, scaled: tw.Output[float], factor: float = 0.5):
        scaled.set(speed * factor)

    tree = make('<Sequence><Scale speed="{speed}" scaled="{slow}"/><Script code="slower := slow - 1"/></Sequence>')
    tree.blackboard["speed"] = 3
    assert tree.tick() == Status.SUCCESS
    assert dict(tree.blackboard) == {"speed": 3.0, "slow": 1.5, "slower": 0.5}


@pytest.mark.parametrize(
    ("hint", "literal", "value"),
    [
        (int, "-7", -7),
        (bool, "true", True),
        (str, "a b", "a b"),
        (list[float], "1;2.5", [1.0, 2.5]),
        (list[str], "a;b", ["a", "b"]),
        (timedelta, "0.25s", timedelta(milliseconds=250)),
        (Gait, "TROT", Gait.TROT),
        (Status, "FAILURE", Status.FAILURE),
        (Literal["left", "right"], "left", "left"),
        (Cell, "3;4", Cell(3, 4)),
        (Path, "a/b", Path("a/b")),
        (dict, "json:{&quot;a&quot;: 1}", {"a": 1}),
        (int | None, "4", 4),
    ],
)
def test_literals_and_outputs_have_the_annotated_type(registry, make, hint, literal, value):
    seen = []

    @registry.action
    def Copy(source: hint, copy: tw.Output[hint]):
        seen.append(source)
        copy.set(source)

    make(f'<Sequence><Copy source="{literal}" copy="{{x}}"/><Copy source="{{x}}"/></Sequence>').tick()
    assert seen == [value, value]
    assert [type(it) for it in seen] == [type(value)] * 2


@pytest.mark.parametrize(
    ("hint", "literal"),
    [(int, "3.5"), (int, "x"), (float, "fast"), (list[int], "1;2.5"), (Gait, "RUN"), (Cell, "3"), (np.ndarray, "a")],
)
def test_a_bad_literal_is_refused_at_load(registry, make, hint, literal):
    @registry.action
    def Use(it: hint): ...

    with pytest.raises(tw.LoadError, match="port `it` of `Use`") as refusal:
        make(f'<Use it="{literal}"/>')
    assert [it.code for it in refusal.value.diagnostics] == ["bad-literal"]


def test_an_unknown_port_and_a_type_clash_are_refused_at_load(registry, make):
    @registry.action
    def Use(speed: tw.Output[float], fast: bool = False): ...

    with pytest.raises(tw.LoadError, match="did you mean `speed`"):
        make('<Use sped="{x}"/>')
    with pytest.raises(tw.LoadError, match="entry `x` holds double"):
        make('<Use speed="{x}" fast="{x}"/>')


def test_an_int_shares_entries_with_every_width(registry, make):
    ticks = []
    registry.action("Count")(lambda: ticks.append(1))

    @registry.action
    def Plan(laps: tw.Output[int]):
        laps.set(3)

    assert make('<Sequence><Plan laps="{n}"/><Repeat num_cycles="{n}"><Count/></Repeat></Sequence>').run()
    assert len(ticks) == 3


def test_defaults_and_optional_ports(registry, make):
    seen, marker = [], object()

    @registry.action
    def Use(a: int | None, b=marker, *, from_: Gait = Gait.WALK, d: list[int] = (1, 2), e: bool = True):
        seen.extend([a, b, from_, d, e])

    make('<Use a="{unset}" from="TROT"/>').tick()
    assert seen == [None, marker, Gait.TROT, [1, 2], True]


def test_none_clears_the_entry_of_an_optional_output(registry, make):
    @registry.action
    def Look(distance: tw.Output[float | None]):
        distance.set(None)

    tree = make('<Look distance="{d}"/>')
    tree.blackboard["d"] = 2.0
    tree.tick()
    assert "d" not in tree.blackboard


def test_what_a_partial_binds_is_no_port(registry, make):
    def say(text: str, speaker):
        speaker.append(text)

    heard = []
    registry.action("Say")(functools.partial(say, speaker=heard))
    make('<Say text="hi"/>').tick()
    assert heard == ["hi"]


def test_docstrings_describe_nodes_and_ports(registry):
    @registry.action
    def Dock(bay: int, charger: tw.Output[str], cx: tw.Context, speed: Annotated[float, "In m/s."] = 0.5):
        """Drives into a bay.

        Args:
            bay: Counted from
                the left: 1 to 8.
            charger (str): Where it ended.
        """

    [model] = ElementTree.fromstring(registry.models()).iter("Action")
    ports = {it.get("name"): (it.tag, it.get("default"), it.text) for it in model if it.tag.endswith("_port")}
    assert ports == {
        "bay": ("input_port", None, "Counted from the left: 1 to 8."),
        "charger": ("output_port", None, "Where it ended."),
        "speed": ("input_port", "0.5", "In m/s."),
    }
    assert "Drives into a bay." in registry.models()


@pytest.mark.parametrize("function", [lambda name: 0, lambda *all: 0, lambda _skipIf: 0])
def test_parameters_that_cannot_be_ports_are_refused(registry, function):
    with pytest.raises(TypeError, match="cannot be a port"):
        registry.action("Use")(function)


def test_objects_keep_their_identity(registry, make):
    image, seen = np.zeros((480, 640)), []

    @registry.action
    def Pass(image: np.ndarray, copy: tw.Output[np.ndarray]):
        seen.append(image)
        copy.set(image)

    tree = make('<Sequence><Pass image="{a}" copy="{b}"/><SetBlackboard value="{b}" output_key="c"/></Sequence>')
    tree.blackboard["a"] = image
    tree.tick()
    assert seen[0] is tree.blackboard["b"] is tree.blackboard["c"] is image


def test_a_value_of_another_class_names_its_port(registry, make):
    @registry.action
    def Use(cell: Cell, speed: tw.Output[float]):
        speed.set("fast")

    tree = make('<Use cell="{c}" speed="{s}"/>')
    tree.blackboard["c"] = 1.5
    with pytest.raises(tw.NodeError, match="port `cell`: expected Cell, not float"):
        tree.tick()
    tree.blackboard["c"] = Cell(1, 2)
    with pytest.raises(tw.NodeError, match="port `speed`"):
        tree.tick()
    with pytest.raises(TypeError, match="entry `s`"):
        tree.blackboard["s"] = "fast"


@pytest.mark.parametrize("value", [True, -5, 2**70, 0.5, "é", [], [1, 2], [1.0, math.inf], ["a", 1, True], None, (1,)])
def test_entries_come_back_as_they_went_in(make, value):
    blackboard = make("<AlwaysSuccess/>").blackboard
    blackboard["it"] = value
    assert repr(blackboard["it"]) == repr(value)
    del blackboard["it"]
    assert "it" not in blackboard


def test_scripts_and_loops_use_lists_and_numpy_scalars(make):
    tree = make('<LoopDouble queue="{all}" value="{one}"><Script code="sum += one"/></LoopDouble>')
    tree.blackboard.update(all=[1.5, 2.0], sum=np.float32(1))
    assert tree.run(0.001)
    assert tree.blackboard["sum"] == 4.5


def test_a_generator_can_follow_its_inputs(registry, make):
    @registry.action
    def Add(first: int, step: tw.Input[int], total: tw.InOut[int]):
        while True:
            total.set(total.get() + first + step.get())
            yield

    tree = make('<Add first="{step}" step="{step}" total="{total}"/>')
    tree.blackboard.update(step=1, total=0)
    tree.tick()
    tree.blackboard["step"] = 10
    tree.tick()
    assert tree.blackboard["total"] == 13


def test_a_default_gives_a_port_without_an_annotation_its_type(registry, make):
    seen = []
    registry.action("Go")(lambda laps=1, speed=0.5, reverse=True: seen.append((laps, speed, reverse)))
    make('<Go laps="4" speed="2" reverse="false"/>').tick()
    assert repr(seen) == "[(4, 2.0, False)]"
    with pytest.raises(tw.LoadError, match="cannot read `fast`"):
        make('<Go speed="fast"/>')


@dataclasses.dataclass
class Stop:
    x: float


@dataclasses.dataclass
class Route:
    stops: list[Stop]
    home: Stop | None = None


def test_a_literal_is_no_sequence_of_letters_and_dataclasses_nest(registry, make):
    seen = []

    @registry.action
    def Go(speeds: Sequence[float], others: Sequence, route: Route):
        seen.extend([speeds, others, route])

    route = 'json:{"stops": [{"x": 1}], "home": {"x": 2}}'
    make(f"<Go speeds='1;2' others='[3]' route='{route}'/>").tick()
    assert seen == [[1.0, 2.0], [3], Route([Stop(1)], Stop(2))]


def test_scripts_and_for_each_reach_into_objects(registry, make):
    seen, route = [], Route([Stop(1.5), Stop(4.0)])
    registry.action("Visit")(lambda stop: seen.append(stop))
    code = "stops := route.stops; sum := stops[-1].x + len(image) + image[999][2] + order.sizes[0]"
    loop = '<ForEach items="{stops}" item="{stop}"><Visit stop="{stop}"/></ForEach>'
    tree = make(f'<Sequence><Script code="{code}"/>{loop}</Sequence>')
    tree.blackboard.update(route=route, image=np.ones((1000, 1000)), order={"sizes": (7,)})
    assert tree.run() and tree.blackboard["sum"] == 4 + 1000 + 1 + 7
    assert [id(it) for it in seen] == [id(it) for it in route.stops]
    tree.blackboard["order"] = object()
    with pytest.raises(tw.NodeError, match="entry `order`: .* is no dict"):
        tree.run()
