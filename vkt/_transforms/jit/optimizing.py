"""Chooses the quickest program for a trace that needs no more memory than the plain function."""

from __future__ import annotations

from collections.abc import Sequence

from ..._vulkan.device import Device
from .fusion import fused
from .graph import Node, Value
from .lowering import lowered
from .memory import allocated, peak, with_borrowed_results, with_reused_storages
from .program import Program
from .simplify import simplified
from .stepwise import StepwiseProgram
from .unrolling import unrolled

_SLACK = 1 << 18  # bytes that are not worth a slower program


def optimized(
    device: Device,
    nodes: Sequence[Node],
    inputs: Sequence[Value],
    outputs: Sequence[Value],
    plain_peak: int,
) -> Program | StepwiseProgram:
    """`plain_peak` is the most that the plain function's tensors take at once."""
    traced = allocated(nodes)
    for frugal in False, True:
        # Fusion and the reuse of an earlier result both keep values alive for longer.
        simple = [*map(unrolled, simplified(nodes, reuse=not frugal))]
        launches = lowered(fused(simple, frugal=frugal), not frugal)
        values = allocated(launches)
        # A reduction's scratch memory comes on top, in the plain function too.
        budget = plain_peak + peak(launches, values - traced) + _SLACK
        if peak(launches, values) > budget:
            continue
        shared = with_reused_storages(launches)
        if _total(shared) > budget:
            shared = with_borrowed_results(shared)
        if _total(shared) > budget:
            return StepwiseProgram(launches, inputs, outputs)
        return Program(device, shared, inputs, outputs)
    return StepwiseProgram(nodes, inputs, outputs)


def _total(nodes: Sequence[Node]) -> int:
    return sum(value.footprint for value in allocated(nodes))
