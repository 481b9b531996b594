"""Eliminates common subexpressions, and copies of constant host data."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Sequence

from ..._kernels.elementwise.copy import SAME_BITS
from ..._storage.operand import Operand
from .graph import Node, Origin, Value, covers, value_of


def simplified(nodes: Sequence[Node], *, reuse: bool = True) -> list[Node]:
    writes = Counter(value_of(out) for node in nodes for out in node.outputs)
    versions: Counter[Value] = Counter()
    names: dict[Value, Value] = {}
    known: dict[Hashable, Value] = {}
    kept = []
    for node in nodes:
        node = node.renamed(names)
        out, *inputs = node.operands
        if _is_pure(node) and writes[value := value_of(out)] == 1:
            reads = [versions[value_of(each)] for each in inputs if type(each) is Operand]
            key = node.operation or id(node.plan), out[1:], value.nbytes, *inputs, *reads
            earlier = _constant_of(node) or (known.setdefault(key, value) if reuse else value)
            if earlier is not value and value.origin is Origin.TEMPORARY and not value.source:
                names[value] = earlier
                continue
        versions.update(map(value_of, node.outputs))
        kept.append(node)
    return kept


def _is_pure(node: Node) -> bool:
    """Tell whether all that a launch does is to fill a new storage."""
    return node.written == (0,) and covers(node.operands[0]) and not node.has_effects


def _constant_of(node: Node) -> Value | None:
    if node.operation is not SAME_BITS or type(source := node.operands[1]) is not Operand:
        return None
    whole = source[1:] == node.operands[0][1:]
    return value_of(source) if whole and value_of(source).origin is Origin.CONSTANT else None
