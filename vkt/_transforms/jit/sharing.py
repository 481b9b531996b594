"""Lets temporaries whose lives do not meet have one storage."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from .graph import Node, Origin, Value


def with_shared_memory(nodes: Sequence[Node]) -> list[Node]:
    last_use = {value: place for place, node in enumerate(nodes) for value in node.values}
    homes: dict[Value, Value] = {}
    vacant: defaultdict[object, list[Value]] = defaultdict(list)
    for place, node in enumerate(nodes):
        used = [value for value in dict.fromkeys(node.values) if value.origin is Origin.TEMPORARY]
        for value in used:
            if value not in homes:
                homes[value] = _home(value, vacant[value.texture])
        for value in used:
            if last_use[value] == place:
                vacant[value.texture].append(homes[value])
    return [node.renamed(homes) for node in nodes]


def _home(value: Value, vacant: list[Value]) -> Value:
    """Take the smallest storage that is large enough, or else enlarge the largest."""
    if not vacant:
        return replace(value)
    home = min(vacant, key=lambda it: (it.nbytes < value.nbytes, abs(it.nbytes - value.nbytes)))
    vacant.remove(home)
    home.nbytes = max(home.nbytes, value.nbytes)
    return home
