"""Scenario files, as Python tests."""

from dataclasses import dataclass, field

from . import _native, _tasks
from ._registry import File, Registry


@dataclass(frozen=True)
class Scenario:
    """One scenario of a file."""

    name: str
    _suite: _native.Suite = field(repr=False)
    _index: int = field(repr=False)

    def run(self, registry: Registry | None = None) -> None:
        """Runs it on a virtual clock. If it fails, the `AssertionError` has its timeline."""
        __tracebackhide__ = True
        with _tasks.blocking():
            report = self._suite.run(self._index, (registry or Registry())._native)
        if report:
            raise AssertionError(report)


def scenarios(path: File) -> list[Scenario]:
    """Reads a scenario file. Raises `LoadError`."""
    suite = _native.Suite(path)
    return [Scenario(name, suite, index) for index, name in enumerate(suite.names())]
