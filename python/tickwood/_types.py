"""Statuses, findings and exceptions."""

import enum
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Literal


class Status(enum.Enum):
    """The state of a node. Only SUCCESS is true."""

    IDLE = 0
    RUNNING = 1
    SUCCESS = 2
    FAILURE = 3
    SKIPPED = 4

    def __bool__(self) -> bool:
        return self is Status.SUCCESS

    def __repr__(self) -> str:
        return f"Status.{self.name}"


@dataclass(frozen=True)
class Diagnostic:
    """An error or a warning about a file. As a text, it shows the line at fault."""

    is_error: bool
    code: str
    message: str
    place: str | None
    text: str = field(repr=False)

    def __str__(self) -> str:
        return self.text


Finding = tuple[bool, str, str, str | None, str]


def diagnostics(findings: Iterable[Finding]) -> list[Diagnostic]:
    return [Diagnostic(*finding) for finding in findings]


@dataclass(frozen=True)
class Verification:
    """What `Registry.verify` found. It is true only if the properties hold."""

    verdict: Literal["holds", "violated", "inconclusive"]
    reason: str
    counterexample: dict[str, Any] | None  # The mocks of a run that breaks a property.
    assumptions: list[str]
    warnings: list[Diagnostic]

    def __bool__(self) -> bool:
        return self.verdict == "holds"

    def __str__(self) -> str:
        return f"{self.verdict}: {self.reason}" if self.reason else self.verdict


class Error(Exception):
    """The base of this package's exceptions."""


class LoadError(Error):
    """A file was refused before anything ran."""

    def __init__(self, message: str, findings: Iterable[Finding] = ()) -> None:
        super().__init__(message)
        self.diagnostics = diagnostics(findings)


class NodeError(Error):
    """The node at `path` had an error, which has halted the tree. Its exception is `__cause__`."""

    def __init__(self, message: str, path: str | None = None) -> None:
        super().__init__(message)
        self.path = path


class StaleHandleError(Error):
    """A port, a context or a child was used outside its node's hook."""


for _public in Status, Diagnostic, Verification, Error, LoadError, NodeError, StaleHandleError:
    _public.__module__ = "tickwood"
