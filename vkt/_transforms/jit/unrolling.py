"""Turns a reduction of a few elements, such as a point's coordinates, into element-wise work."""

from __future__ import annotations

import hashlib
from functools import lru_cache, reduce
from itertools import product
from math import prod

from ..._kernels.elementwise.planner import Expression
from ..._kernels.launch.interface import bits_type
from ..._kernels.reduction.shader import OWN_NAMES, TOTALS_AS_TERMS, Reduction, total_lines
from ..._layout.geometry import row_major
from ..._layout.views import broadcast, broadcast_sizes, part
from ..._storage.operand import Scalar
from .graph import AxisReduction, Node

_MAX_ELEMENTS = 4


def unrolled(node: Node) -> Node:
    """Return a short reduction as an expression with an input for each element, else `node`."""
    if not isinstance(node.operation, AxisReduction):
        return node
    (reduction, axes), (out, *inputs) = node.operation, node.operands
    views = [each.geometry for each in inputs if type(each) is not Scalar]
    sizes = broadcast_sizes(*(view.sizes for view in views))
    count = prod(sizes[axis] for axis in axes)
    if count > _MAX_ELEMENTS or any(view.packing for view in views):
        return node
    keys = product(*(range(n) if axis in axes else [slice(None)] for axis, n in enumerate(sizes)))
    elements = [
        x if type(x) is Scalar else x._replace(geometry=part(broadcast(x.geometry, sizes), key))
        for key in keys
        for x in inputs
    ]
    kept = row_major(tuple(n for axis, n in enumerate(sizes) if axis not in axes))
    types = tuple(bits_type(each.dtype) for each in inputs)
    expression = _expression(reduction, types, bits_type(out.dtype), count)
    return Node(
        expression, None, (out.seen_as(kept._replace(offset=out.geometry.offset)), *elements)
    )


@lru_cache(maxsize=256)
def _expression(
    reduction: Reduction, types: tuple[str, ...], result: str, count: int
) -> Expression:
    suffix = hashlib.sha256(repr((reduction, types, result, count)).encode()).hexdigest()[:8]
    each = len(types)
    names = [f"x{k}" for k in range(each * count)]
    declared = [f"{type_} {name}" for type_, name in zip(types * count, names, strict=True)]
    terms = [f"map({', '.join(names[k : k + each])})" for k in range(0, len(names), each)]
    joined = reduce(lambda left, right: f"join({left}, {right})", terms)
    lines = [
        *(f"#define {name} {name}_{suffix}" for name in OWN_NAMES),
        *total_lines(reduction, ", ".join(declared[:each]), shuffles=False),
        f"Total alone_{suffix}(Term a) {{ {(reduction.terms or TOTALS_AS_TERMS).alone} }}",
        f"{result} reduce_{suffix}({', '.join(declared)}) {{",
        f"Total total = alone_{suffix}({joined});",
        f"{reduction.finish} }}",
        *(f"#undef {name}" for name in (*OWN_NAMES, "Term", "IDENTITY")),
    ]
    return Expression(
        f"return reduce_{suffix}({', '.join(names)});",
        ("values.glsl", *reduction.includes),
        reduction.weight + 1,
        reduction.name,
        preamble="\n".join(lines),
    )
