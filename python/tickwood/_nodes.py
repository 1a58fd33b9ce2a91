"""Makes the native half's description of a node from a function or a class."""

import dataclasses
import functools
import inspect
import json
import typing
from collections.abc import Callable
from typing import Any

from . import _ports, _tasks, _threads

Hook = Callable[..., Any]
# One node's `tick` and `halt`, and the hooks that save and restore its state as JSON.
Hooks = tuple[Hook, Hook | None, tuple[Hook, Hook] | None]


@dataclasses.dataclass
class Node:
    """What the native half needs to know of one kind of node."""

    kind: str
    description: str
    parameters: list[_ports.Parameter]
    function: Hook | None  # The hook, if it is all that a node needs and ends within its tick.
    build: Callable[[], Hooks]
    is_generator: bool
    runs_between_ticks: bool


def node(kind: str, target: Any, thread: bool = False) -> Node:
    cls = target.func if isinstance(target, functools.partial) else target
    is_class = inspect.isclass(cls)
    hook = getattr(cls, "tick", None) if is_class else target
    if not callable(hook):
        raise TypeError(f"{target!r} is neither a function nor a class with a method `tick`")
    body = _body(hook)
    is_async = inspect.iscoroutinefunction(hook) or inspect.iscoroutinefunction(body)
    yields = inspect.isgeneratorfunction(hook) or inspect.isgeneratorfunction(body)
    if inspect.isasyncgenfunction(body):
        raise TypeError("a node can use `yield` or `async def`, but not both")
    if thread and (is_async or yields):
        raise TypeError("`thread=True` is for a plain function that blocks")
    if is_async and kind != "action":
        raise TypeError(f"a {kind} cannot be `async def`")
    if yields and kind == "condition":
        raise TypeError("a condition answers within its tick, so it cannot `yield`")
    if is_class and inspect.iscoroutinefunction(getattr(cls, "halt", None)):
        raise TypeError("`halt` cannot be `async def`; await in a `finally` block of `tick`")
    if is_class and hasattr(cls, "save_state") != hasattr(cls, "restore_state"):
        raise TypeError("a class needs both `save_state` and `restore_state`, or neither")

    given = list(inspect.signature(hook).parameters.values())[is_class:]
    # What `functools.partial` has bound is no port.
    given = [it for it in given if it.name not in getattr(hook, "keywords", ())]
    has_children = kind in ("control", "decorator")
    if has_children and not given:
        raise TypeError(f"the first parameter of a {kind} takes its children")
    keywords = [it.name for it in given if it.kind is it.KEYWORD_ONLY]
    try:
        hints = typing.get_type_hints(body, include_extras=True)
    except NameError as error:
        raise TypeError(f"{error}: annotations are ports, so their types must be known to the module") from error
    description, described = _ports.split_docstring(inspect.cleandoc(body.__doc__ or ""))
    if is_class and cls.__doc__:
        description, more = _ports.split_docstring(inspect.cleandoc(cls.__doc__))
        described |= more
    parameters = [_ports.parameter(it, hints.get(it.name), described.get(it.name, "")) for it in given[has_children:]]

    def build() -> Hooks:
        instance = target() if is_class else None
        tick = _by_position(hook if instance is None else instance.tick, keywords)
        if is_async:
            tick = _tasks.as_generator(tick)
        elif thread:
            tick = _threads.as_generator(tick)
        return tick, getattr(instance, "halt", None), _memory(instance)

    runs_between_ticks = is_async or thread
    if runs_between_ticks:
        parameters.insert(0, _ports.Parameter("", role="Context"))
    is_generator = yields or runs_between_ticks
    function = None if is_class or is_generator else _by_position(hook, keywords)
    return Node(kind, description, parameters, function, build, is_generator, runs_between_ticks)


def _memory(instance: Any) -> tuple[Hook, Hook] | None:
    if not hasattr(instance, "save_state"):
        return None
    return (
        lambda: json.dumps(instance.save_state(), allow_nan=False),
        lambda text: instance.restore_state(json.loads(text)),
    )


def _body(hook: Any) -> Any:
    """The function behind a partial, a decorator or an object that can be called."""
    while hasattr(hook, "func"):
        hook = hook.func
    hook = inspect.unwrap(hook)
    return hook if inspect.isroutine(hook) else type(hook).__call__


def _by_position(hook: Hook, keywords: list[str]) -> Hook:
    if not keywords:
        return hook
    count = len(keywords)
    return lambda *all: hook(*all[:-count], **dict(zip(keywords, all[-count:], strict=True)))
