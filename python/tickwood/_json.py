"""Objects as JSON: for monitors, recordings and the fields of ROS messages."""

import dataclasses
import enum
import json
import math
import os
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from ._native import Message

# A larger object, such as an image, is only named.
MAX_ITEMS = 100_000


def encode(value: object) -> str:
    room = MAX_ITEMS

    def plain(item: Any) -> object:
        nonlocal room
        room -= 1
        if isinstance(item, enum.Enum):
            return item.name
        if isinstance(item, float) and not math.isfinite(item):
            return json.dumps(item).replace("Infinity", "inf")
        if item is None or isinstance(item, (int, float, str)):
            return item
        if isinstance(item, os.PathLike):
            return os.fsdecode(item)
        if (names := _field_names(item)) is not None:
            return {name: plain(getattr(item, name)) for name in names}
        if hasattr(item, "tolist") and hasattr(item, "shape"):
            if math.prod(item.shape) > room:
                raise OverflowError
            return plain(item.tolist())
        if not isinstance(item, Collection):
            return f"<{type(item).__name__}>"
        if len(item) > room:
            raise OverflowError
        if isinstance(item, Mapping):
            return {str(key): plain(part) for key, part in item.items()}
        return [plain(part) for part in item]

    try:
        return json.dumps(plain(value))
    except (OverflowError, RecursionError):
        return json.dumps(f"<{type(value).__name__}>")


def parts(value: Any) -> Any:
    """For scripts: a dict of the value's fields, something that gives its items by index, or `None`."""
    if (names := _field_names(value)) is not None:
        return {name: getattr(value, name) for name in names}
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, str):
        return None
    if isinstance(value, Sequence) or (hasattr(value, "tolist") and len(getattr(value, "shape", ())) > 0):
        return value
    return list(value) if isinstance(value, Collection) and not hasattr(value, "shape") else None


def _field_names(item: Any) -> Collection[str] | None:
    if isinstance(item, type):
        return None
    if isinstance(item, Message):
        return dir(item)
    if dataclasses.is_dataclass(item):
        return [field.name for field in dataclasses.fields(item)]
    if hasattr(item, "get_fields_and_field_types"):  # A message of rclpy.
        return list(item.get_fields_and_field_types())
    return None
