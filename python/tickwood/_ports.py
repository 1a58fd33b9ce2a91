"""Reads a hook's ports from its annotations, its defaults and its docstring."""

import dataclasses
import enum
import inspect
import json
import re
import sys
import types
import typing
from collections.abc import Callable, Iterable, Sequence
from datetime import timedelta
from pathlib import PurePath
from typing import Annotated, Any, Literal, get_args, get_origin

from ._native import Context, InOut, Input, Message, Output

Convert = Callable[[Any], Any]

_SCALARS = (bool, int, float, str)
_PORT_SECTION = re.compile(r"^(Args|Arguments|Parameters|Ports):\s*$|^:param ", re.MULTILINE)


@dataclasses.dataclass
class Parameter:
    """What the native half needs to know of one parameter."""

    name: str
    role: str = "Value"
    description: str = ""
    native: str | None = None  # The engine's type, if it has one.
    type_name: str | None = None
    read: Convert | None = None
    write: Convert | None = None
    literal: str | None = None  # The default, as XML would give it.
    is_optional: bool = False
    default: object = None


def split_docstring(docstring: str) -> tuple[str, dict[str, str]]:
    """The description of the node, and those of its ports in Google's or Sphinx's style."""
    section = _PORT_SECTION.search(docstring)
    start = section.start() if section else len(docstring)
    entry = r"^(?:( +)|:param (?:\S+ )?)(\w+)(?: \(.*?\))?:(.*(?:\n(?(1)\1) +\S.*)*)"
    found = re.findall(entry, docstring[start:], re.MULTILINE)
    return " ".join(docstring[:start].split()), {name: " ".join(text.split()) for _, name, text in found}


def parameter(given: inspect.Parameter, hint: Any, description: str) -> Parameter:
    if given.kind in (given.VAR_POSITIONAL, given.VAR_KEYWORD):
        raise TypeError(f"`{given}` cannot be a port")
    port = Parameter(given.name.removesuffix("_"), description=description)
    if hint is None:
        hint = type(given.default) if isinstance(given.default, (*_SCALARS, timedelta, enum.Enum)) else Any
    hint = _unwrap(hint, port)
    if (handle := get_origin(hint) or hint) in (Input, Output, InOut, Context):
        port.role = handle.__name__
        hint = _unwrap(next(iter(get_args(hint)), Any), port)
    if port.role == "Context":
        return port
    if port.name in ("name", "ID") or not port.name[:1].isalpha():
        raise TypeError(f"`{given.name}` cannot be a port: trees reserve that attribute")
    _set_type(hint, port)
    if given.default is not given.empty:
        port.literal = _literal(given.default, port)
        if port.literal is None:
            port.is_optional, port.default = True, given.default
    return port


def _unwrap(hint: Any, port: Parameter) -> Any:
    """`hint` without `Annotated` and `| None`, which `port` takes note of."""
    parts = get_args(hint)
    if get_origin(hint) is Annotated:
        port.description = next((it for it in parts if isinstance(it, str)), port.description)
        return _unwrap(parts[0], port)
    if _is_union(hint) and type(None) in parts:
        port.is_optional = True
        if len(parts) == 2:
            return _unwrap(next(it for it in parts if it is not type(None)), port)
    return hint


def _is_union(hint: Any) -> bool:
    return get_origin(hint) in (typing.Union, types.UnionType)


def _set_type(hint: Any, port: Parameter) -> None:
    origin, parts = get_origin(hint) or hint, get_args(hint)
    if hint in _SCALARS:
        port.native = hint.__name__
    elif hint is timedelta:
        port.native, port.read = "timedelta", lambda it: timedelta(milliseconds=it)
    elif origin in (list, Sequence, Iterable) and parts and parts[0] in _SCALARS:
        port.native = f"list[{parts[0].__name__}]"
    elif origin is Literal:
        port.type_name = "|".join(map(str, parts))
        port.read = port.write = _one_of({str(it): it for it in parts})
    elif hint is Any or hint is object or _is_union(hint) or not isinstance(origin, type):
        pass
    elif issubclass(origin, enum.Enum):
        port.type_name = origin.__name__
        member = port.read = _one_of(dict(origin.__members__))
        port.write = lambda it: member(it).name
    elif not typing.is_typeddict(origin) and not getattr(origin, "_is_protocol", False):
        port.type_name = origin.__name__
        port.read = port.write = _instance_of(origin)


def _one_of(choices: dict[str, Any]) -> Convert:
    def choose(value: Any) -> Any:
        if isinstance(value, str) and value in choices:
            return choices[value]
        for choice in choices.values():
            if value == choice:
                return choice
        raise ValueError(f"expected one of {', '.join(choices)}")

    return choose


def _instance_of(cls: Any) -> Convert:
    def convert(value: Any) -> Any:
        # A text is a sequence too, but of letters.
        if isinstance(value, cls) and not (isinstance(value, str) and inspect.isabstract(cls)):
            return value
        if isinstance(value, Message) and hasattr(cls, "get_fields_and_field_types"):
            return value
        if isinstance(value, str):
            if hasattr(cls, "parse"):
                return cls.parse(value)
            if issubclass(cls, PurePath):
                return cls(value)
            if not value.startswith(("json:", '{"', "[")):
                raise TypeError(f"name an entry in braces, or give {cls.__name__} a class method `parse`")
            value = json.loads(value.removeprefix("json:"))
        # Mocks, scenarios and checkpoints hold JSON.
        if isinstance(value, dict) and dataclasses.is_dataclass(cls):
            return _from_json(cls, value)
        if isinstance(value, list) and cls is tuple:
            return tuple(value)
        if isinstance(value, list) and (numpy := sys.modules.get("numpy")) and cls is numpy.ndarray:
            return numpy.array(value)
        if isinstance(value, cls):
            return value
        raise TypeError(f"expected {cls.__name__}, not {type(value).__name__}")

    return convert


def _from_json(hint: Any, value: Any) -> Any:
    """Builds the dataclasses that `hint` has, at any depth."""
    parts = [it for it in get_args(hint) if it is not type(None)]
    if isinstance(value, dict) and isinstance(hint, type) and dataclasses.is_dataclass(hint):
        hints = typing.get_type_hints(hint)
        return hint(**{name: _from_json(hints.get(name), it) for name, it in value.items()})
    if len(parts) == 1 and _is_union(hint):
        return _from_json(parts[0], value)
    if len(parts) == 1 and isinstance(value, list):
        return [_from_json(parts[0], it) for it in value]
    return value


def _literal(default: object, port: Parameter) -> str | None:
    if isinstance(default, enum.Enum):
        return default.name if port.read else None
    if isinstance(default, str):
        return default
    if port.native is None or default is None:
        return None
    if isinstance(default, timedelta):
        return f"{default.total_seconds()}s"
    if isinstance(default, (list, tuple)):
        return f"json:{json.dumps(default)}"
    return str(default).lower()
