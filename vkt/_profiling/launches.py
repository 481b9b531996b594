"""What a launch is called, and how many bytes it touches."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from .._kernels.launch.plan import BufferFill, Plan, Step
from .._storage.operand import Operand
from .._vulkan.pipelines import Pipeline


def pipeline_of(step: Step) -> Pipeline | None:
    """Return what a step dispatches; None for a transfer command."""
    return getattr(step, "pipeline", None)


def name_of(plan: Plan) -> str:
    if pipeline := pipeline_of(plan[0]):
        return pipeline.name
    return "fill" if isinstance(plan[0], BufferFill) else "copy"


def bytes_of(plan: Plan, operands: Sequence[Any]) -> int:
    """Count each view that is read once, and each that is written once."""
    written = plan[0].written
    views = {
        (id(operand.storage), operand.geometry, number in written): _distinct_bytes(operand)
        for number, operand in enumerate(operands)
        if type(operand) is Operand
    }
    return sum(views.values())


def _distinct_bytes(operand: Operand) -> int:
    _, geometry, dtype = operand
    if not geometry.size:
        return 0
    low, high = geometry.bounds  # windows that overlap hold no more than lies between their ends
    return min(geometry.distinct_size, high - low + 1) * dtype.itemsize
