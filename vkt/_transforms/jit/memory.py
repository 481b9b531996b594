"""How much memory a trace's launches need, and how temporaries share it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from itertools import accumulate

from .graph import Node, Origin, Value


def allocated(nodes: Iterable[Node]) -> set[Value]:
    return {value for node in nodes for value in node.values if value.is_allocated}


def peak(nodes: Sequence[Node], values: Collection[Value]) -> int:
    """Return the most bytes of these values in use at once, each from its first use to its last."""
    first, last = _lifetimes(nodes)
    changes = [0] * (len(nodes) + 1)
    for value in values:
        changes[first[value]] += value.footprint
        changes[last[value] + 1] -= value.footprint * (value.origin is Origin.TEMPORARY)
    return max(accumulate(changes))


def with_reused_storages(nodes: Sequence[Node]) -> list[Node]:
    """Let temporaries whose lifetimes do not overlap use the same storage."""
    _, last = _lifetimes(nodes)
    assigned: dict[Value, Value] = {}
    free: defaultdict[object, list[Value]] = defaultdict(list)
    for position, node in enumerate(nodes):
        used = [value for value in dict.fromkeys(node.values) if value.origin is Origin.TEMPORARY]
        for value in used:
            if value not in assigned:
                assigned[value] = _take_storage(value, free[value.texture, value.source])
        for value in used:
            if last[value] == position:
                free[value.texture, value.source].append(assigned[value])
    return [node.renamed(assigned) for node in nodes]


def with_borrowed_results(nodes: Sequence[Node]) -> list[Node]:
    """Let temporaries use the storage of a result that is written only after their last use."""
    first, last = _lifetimes(nodes)
    buffers = sorted((v for v in first if not v.texture), key=lambda value: value.nbytes)
    results = [value for value in buffers if value.origin is Origin.RESULT]
    borrowed = {}
    for value in reversed(buffers):
        if value.origin is Origin.TEMPORARY:
            fitting = (r for r in results if r.nbytes >= value.nbytes and first[r] > last[value])
            if result := next(fitting, None):
                borrowed[value] = result
                results.remove(result)
    return [node.renamed(borrowed) for node in nodes]


def _lifetimes(nodes: Sequence[Node]) -> tuple[dict[Value, int], dict[Value, int]]:
    uses = [(value, position) for position, node in enumerate(nodes) for value in node.values]
    return dict(reversed(uses)), dict(uses)


def _take_storage(value: Value, free: list[Value]) -> Value:
    """Take the smallest storage that is large enough, or else enlarge the largest."""
    if not free:
        return replace(value)
    best = min(free, key=lambda it: (it.nbytes < value.nbytes, abs(it.nbytes - value.nbytes)))
    free.remove(best)
    best.nbytes = max(best.nbytes, value.nbytes)
    return best
