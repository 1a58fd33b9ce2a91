"""The command and the tools, with nodes in Python."""

import signal
import socket
import subprocess
import sys
import urllib.request
from datetime import timedelta
from xml.etree import ElementTree

import pytest

import tickwood as tw

LEAVES = '''
import time
import tickwood as tw

registry = tw.Registry()

@registry.action("Scale")
def scale(speed: float, scaled: tw.Output[float], factor: float = 0.5):
    """Slows down."""
    scaled.set(speed / (1 / factor))

@registry.action("Drive")
def drive():
    try:
        print("driving")
        while True:
            yield
    finally:
        time.sleep(0.1)
        print("stopped")
'''
SCALE = '<Scale speed="3" scaled="{slow}"/>'
SCENARIOS = """
version: 1
tree: tree.xml
scenarios:
  - {name: halves, expect: {entries: {slow: 1.5}}}
  - {name: doubles, expect: {entries: {slow: 6}}}
"""


@pytest.fixture
def command(start, xml):
    def command(*args, body=SCALE, leaves=LEAVES):
        files = {"leaves_py": leaves, "tree_xml": xml(body), "cases_yaml": SCENARIOS}
        return start("-m", "tickwood", *args, "--plugin", "leaves.py", **files)

    return command


@pytest.mark.parametrize(
    ("args", "body", "code", "text"),
    [
        ("run tree.xml", SCALE, 0, "slow = 1.5"),
        ("run tree.xml", '<Scale speed="3" factor="0"/>', 3, 'leaves.py", line 10, in scale'),
        ("check tree.xml", '<Scale speed="fast"/>', 1, "cannot read `fast`"),
        ("models", SCALE, 0, "Slows down."),
        ("trace tree.xml --ticks 1", SCALE, 0, "SUCCESS"),
        ("test cases.yaml", SCALE, 1, "1 passed; 1 failed"),
        ("verify tree.xml --exclusive Drive,Scale", f"<Parallel><Drive/>{SCALE}</Parallel>", 1, "violated"),
    ],
)
def test_commands_take_a_python_plugin(command, args, body, code, text):
    process = command(*args.split(), body=body)
    assert text in "".join(process.communicate(timeout=60))
    assert process.returncode == code


@pytest.mark.parametrize(("leaves", "text"), [("x = 1", "variable `registry"), ("import absent", "line 1")])
def test_a_faulty_plugin_is_refused(command, leaves, text):
    process = command("run", "tree.xml", leaves=leaves)
    assert text in process.communicate(timeout=60)[1]
    assert process.returncode == 2


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_halts_the_commands_tree(command, number):
    process = command("run", "tree.xml", body="<Drive/>")
    assert process.stdout.readline() == "driving\n"
    process.send_signal(number)
    assert (process.stdout.readline(), process.wait(60)) == ("stopped\n", 130)


def test_pytest_runs_scenario_files(pytester, xml):
    pytester.makepyfile(leaves=LEAVES)
    pytester.makeconftest("import leaves, pytest\n@pytest.fixture\ndef tickwood_registry(): return leaves.registry")
    pytester.makefile(".xml", tree=xml(SCALE))
    pytester.makefile(".yaml", cases=SCENARIOS, unrelated="a: 1")
    pytester.makeini("[pytest]\ntickwood_scenarios = cases.yaml")
    result = pytester.runpytest_subprocess()
    result.assert_outcomes(passed=1, failed=1)
    result.stdout.fnmatch_lines(["FAILED cases.yaml::doubles*"])


def test_check_knows_the_ports(registry, xml):
    registry.condition("IsNear")(lambda distance: distance < 1)
    source = xml('<IsNear distance="{gap}"/>')
    assert [it.code for it in registry.check(source)] == ["never-written"]
    assert registry.check(source, given=["gap"]) == []


def test_verify_and_its_counterexample(registry, xml):
    for name in "Drive", "Lift":
        registry.action(name)(lambda: (yield))
    both = [["Drive", "Lift"]]
    assert registry.verify(xml("<Sequence><Drive/><Lift/></Sequence>"), exclusive=both)
    found = registry.verify(xml("<Parallel><Drive/><Lift/></Parallel>"), exclusive=both)
    assert not found and found.verdict == "violated" and "RUNNING" in str(found.counterexample)


def test_mocks_stand_in_on_a_virtual_clock(registry, xml):
    mocks = {"Drive": {"statuses": ["SUCCESS"], "delay": 5000}, "Lift": {"statuses": [tw.Status.FAILURE]}}
    blueprint = registry.load_text(xml("<Sequence><Drive/><Lift/></Sequence>"), mocks=mocks)
    tree = blueprint.instantiate(clock=tw.VirtualClock())
    assert (tree.run(), tree.now) == (tw.Status.FAILURE, 5)


@pytest.mark.parametrize(
    ("options", "prefix", "step"), [("", "", ""), ("", "", "yield"), ("", "async ", ""), ("thread=True", "", "")]
)
def test_a_node_says_why_it_fails(command, options, prefix, step):
    leaves = f"""
        import tickwood as tw
        registry = tw.Registry()

        @registry.action({options})
        {prefix}def Grip(reason: str, holds: bool, cx: tw.Context):
            cx.explain(reason)
            {step}
            return holds
    """
    body = '<Sequence><Grip reason="unused" holds="true"/><Grip reason="it slipped" holds="false"/></Sequence>'
    output, _ = command("run", "tree.xml", body=body, leaves=leaves).communicate()
    assert " s: it slipped" in output and "unused" not in output


def test_a_time_in_a_mocks_file_needs_its_unit_as_for_the_command(registry, xml, tmp_path):
    @registry.condition
    def IsShort(pause: timedelta):
        return pause < timedelta(seconds=1)

    (file := tmp_path / "mocks.yaml").write_text("mocks: {Lift: SUCCESS}\nentries: {pause: 1.5}")
    blueprint = registry.load_text(xml('<Sequence><Lift/><IsShort pause="{pause}"/></Sequence>'), mocks=file)
    with pytest.raises(tw.Error, match="needs a unit"):
        blueprint.instantiate()


def test_a_log_and_a_recording_that_replays(registry, make, tmp_path):
    @registry.action
    def Look(cell: tw.Output[dict]):
        yield
        cell.set({"row": 3})

    body = '<Sequence><Look cell="{cell}"/><ScriptCondition code="limit + 1 == cell.row"/></Sequence>'
    with make(body, record=tmp_path / "run.twr") as tree:
        tree.log(tmp_path / "run.txt")
        tree.tick()
        tree.blackboard["limit"] = 2
        assert tree.run()
    assert "Look" in (tmp_path / "run.txt").read_text()
    subprocess.run([sys.executable, "-m", "tickwood", "replay", tmp_path / "run.twr"], check=True)


def test_the_viewer_and_groot2_are_served(make):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with make('<Sleep msec="9000"/>') as tree:
        tree.blackboard["thing"] = object()
        url = tree.view()
        tree.serve_groot2(port)
        tree.tick()
        assert b"<html" in urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url).read()
        with socket.create_connection(("127.0.0.1", port), timeout=60) as groot2:
            assert groot2.recv(1) == b"\xff"


def test_a_tree_draws_itself(make):
    tree = make('<Sequence><Sleep name="a &lt;b&gt;" msec="9000"/></Sequence>')
    tree.tick()
    labels = [it.text for it in ElementTree.fromstring(tree._repr_svg_()).findall(".//{*}text")]
    assert labels == ["Sequence: RUNNING", "a <b> (Sleep): RUNNING"]
    assert tree.blueprint.draw("mermaid").startswith("flowchart")
