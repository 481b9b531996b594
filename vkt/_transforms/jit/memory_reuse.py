"""Lets temporaries whose lifetimes do not overlap use the same storage."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from .graph import Node, Origin, Value


def with_reused_storages(nodes: Sequence[Node]) -> list[Node]:
    last_use = {value: position for position, node in enumerate(nodes) for value in node.values}
    assigned: dict[Value, Value] = {}
    free: defaultdict[object, list[Value]] = defaultdict(list)
    for position, node in enumerate(nodes):
        used = [value for value in dict.fromkeys(node.values) if value.origin is Origin.TEMPORARY]
        for value in used:
            if value not in assigned:
                assigned[value] = _take_storage(value, free[value.texture])
        for value in used:
            if last_use[value] == position:
                free[value.texture].append(assigned[value])
    return [node.renamed(assigned) for node in nodes]


def _take_storage(value: Value, free: list[Value]) -> Value:
    """Take the smallest storage that is large enough, or else enlarge the largest."""
    if not free:
        return replace(value)
    best = min(free, key=lambda it: (it.nbytes < value.nbytes, abs(it.nbytes - value.nbytes)))
    free.remove(best)
    best.nbytes = max(best.nbytes, value.nbytes)
    return best
