"""The pytest plugin: each scenario of a file is a test."""

from collections.abc import Callable, Iterator
from pathlib import Path

import pytest

from . import LoadError, Registry, Scenario, scenarios


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addini("tickwood_scenarios", "patterns of tickwood's scenario files", type="args")


@pytest.fixture
def tickwood_registry() -> Registry:
    """The nodes of scenario files. Override it in `conftest.py` to add your own."""
    return Registry()


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    if file_path.suffix.lower() not in (".yaml", ".yml"):
        return None
    if parent.session.isinitpath(file_path) or any(map(file_path.match, parent.config.getini("tickwood_scenarios"))):
        return ScenarioFile.from_parent(parent, path=file_path)
    return None


class ScenarioFile(pytest.File):
    obj = None

    def collect(self) -> Iterator[pytest.Item]:
        try:
            found = scenarios(self.path)
        except LoadError as error:
            raise self.CollectError(str(error)) from None
        for scenario in found:
            yield ScenarioTest.from_parent(self, name=scenario.name, callobj=_test_of(scenario))


class ScenarioTest(pytest.Function):
    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.name


def _test_of(scenario: Scenario) -> Callable[[Registry], None]:
    def test(tickwood_registry: Registry) -> None:
        try:
            return scenario.run(tickwood_registry)
        except (AssertionError, LoadError) as error:
            report = str(error)
        pytest.fail(report, pytrace=False)

    return test
