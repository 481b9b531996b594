"""Describes what a trace does, so that `VKT_JIT=check` can compare two traces of one call."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..._kernels.launch.plan import Dispatch
from ..._storage.operand import Operand
from ..._tracing.scalars import ScalarRef
from .capture import Capture
from .graph import Node, Origin, Value, value_of
from .results import Argument, Copied, Outside
from .state.objects import has_value, is_immutable


def outline(captured: Capture, starts: Sequence[int]) -> list[Any]:
    """Return a list that is equal for traces that compute the same. It holds no tensor."""
    numbers: dict[Value, int] = {}

    def describe(each: Any) -> Any:
        if type(each) is not Operand:
            return each
        value, (sizes, strides, offset, packing), dtype = value_of(each), *each[1:]
        start, source = offset * dtype.itemsize, value.source
        if value.origin is Origin.ARGUMENT:
            start -= starts[source]
        elif value.origin is Origin.CAPTURED:
            source = id(source)
        return (
            numbers.setdefault(value, len(numbers)),
            source,
            start,
            sizes,
            strides,
            packing,
            dtype,
        )

    launches = [(_work(node), *map(describe, node.operands)) for node in captured.tracer.nodes]
    scalars = [
        (_constant(function), *map(_constant, arguments))
        for function, arguments in captured.tracer.scalars.steps
    ]
    leaves = [describe(x) if type(x) is Operand else _constant(x) for x in captured.leaves]
    return [launches, scalars, captured.treedef, leaves]


def _work(node: Node) -> Any:
    return node.operation or [_step(step) for step in node.plan or ()]


def _step(step: Any) -> Any:
    """A plan may have been made again, so steps are compared by value."""
    if isinstance(step, Dispatch):
        return step.recipe, step.fixed_params, step.groups
    return step if isinstance(step, tuple) else step.key


def _constant(value: Any) -> Any:
    if type(value) is Copied:
        kept = value.original
        return (kept.shape, kept.tobytes()) if type(kept) is np.ndarray else kept
    if type(value) is np.ndarray:  # a new view of an outside array
        return value.__array_interface__
    if type(value) in (Argument, Outside, ScalarRef) or is_immutable(value):
        return type(value), repr(value)
    if callable(value):
        return getattr(value, "__qualname__", None), id(getattr(value, "__self__", None))
    return value if has_value(value) else id(value)
