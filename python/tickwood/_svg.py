"""Draws a tree for Jupyter."""

from collections.abc import Sequence
from html import escape

from ._types import Status

ROW, INDENT, CHARACTER, MAX_LABEL = 28, 28, 7.3, 80
FILLS = {Status.RUNNING: "#ffe08a", Status.SUCCESS: "#b7e4c0", Status.FAILURE: "#f5b5b0"}


def draw(nodes: Sequence[tuple[str, str, str, int | None]], statuses: Sequence[Status]) -> str:
    """One row for each node, since real trees are too wide to hang from their root."""
    lefts: list[int] = []
    parts, width = [], 0.0
    for row, (id, name, path, parent) in enumerate(nodes):
        status = statuses[row] if statuses else Status.IDLE
        label = (id if name == id else f"{name} ({id})")[:MAX_LABEL]
        label += "" if status is Status.IDLE else f": {status.name}"
        left, top, length = 1 if parent is None else lefts[parent] + INDENT, row * ROW + 1, len(label) * CHARACTER + 16
        lefts.append(left)
        width = max(width, left + length + 1)
        if parent is not None:
            start = f"{lefts[parent] + 12},{parent * ROW + 23}"
            parts.append(f'<path d="M{start}V{top + 11}H{left}" fill="none" stroke="#888"/>')
        parts.append(
            f'<g><title>{escape(path)}</title><rect x="{left}" y="{top}" width="{length:.0f}" height="22" rx="4" '
            f'fill="{FILLS.get(status, "#f2f2f2")}" stroke="#888"/>'
            f'<text x="{left + 8}" y="{top + 15}" fill="#111">{escape(label)}</text></g>'
        )
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width:.0f}" height="{len(nodes) * ROW}" '
        f'font-family="monospace" font-size="12">{"".join(parts)}</svg>'
    )
