"""Runs launches one by one, and gives each value memory only from its first use to its last.

This serves a trace that cannot be replayed, and one whose temporaries would be too large together.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from ..._kernels.launch.plan import launch
from ..._kernels.reduction.planner import reduce
from ..._layout.overlap import QUICK
from ..._storage.operand import Operand, shares_bytes
from ..._storage.storage import new_buffer, new_texture, vTensorStorage
from .binding import bound, shifted, storage_for
from .graph import AxisReduction, Node, Origin, Value, value_of


class StepwiseProgram:
    """Has the interface of `Program`. Several values may have one storage."""

    def __init__(
        self, nodes: Sequence[Node], inputs: Sequence[Value], outputs: Iterable[Value]
    ) -> None:
        self.nodes = nodes
        self.numbers = {value: k for k, value in enumerate(dict.fromkeys([*inputs, *outputs]))}

    def run(self, storages: list[Any], shifts: Sequence[int], scalars: Sequence[Any]) -> None:
        given = dict(zip(self.numbers, shifted(storages, shifts), strict=False))
        outputs = list(self.numbers)[len(storages) :]
        run_stepwise(self.nodes, given, outputs, scalars)
        storages += [given[value] for value in outputs]


def run_stepwise(
    nodes: Sequence[Node],
    storages: dict[Value, Any],
    outputs: Iterable[Value],
    scalars: Sequence[Any],
) -> None:
    """Launch each node. Afterwards `storages` has the outputs too."""
    last_use = {value: node for node in nodes for value in node.values}
    for node in nodes:
        for value in node.values:
            if value not in storages:
                storages[value] = storage_for(value, scalars)
        operands = _without_overlap(node, bound(node, storages.__getitem__, scalars))
        if isinstance(node.operation, AxisReduction):
            reduce(*node.operation, *operands)
        else:
            launch(next(node.values)._runtime, node.plan or (), operands)
        for value in set(node.values):
            if last_use[value] is node and value.origin in (Origin.TEMPORARY, Origin.CONSTANT):
                del storages[value]
        del operands
    for value in outputs:
        if value not in storages:  # as `empty` gives
            storages[value] = storage_for(value, scalars)


def _without_overlap(node: Node, operands: list[Any]) -> list[Any]:
    """Copy each input that overlaps an output through a storage that the trace saw as two."""
    for number, each in enumerate(operands):
        if type(each) is not Operand or number in node.written:
            continue
        name = value_of(node.operands[number])
        others = (operands[k] for k in node.written if value_of(node.operands[k]) is not name)
        if any(shares_bytes(each, out, QUICK) for out in others):
            operands[number] = each._replace(storage=duplicate(each))
    return operands


def duplicate(view: Operand) -> vTensorStorage:
    """Return a copy of the whole storage that a view is of."""
    storage, geometry, dtype = view
    device, runtime = storage._device, storage._runtime
    with runtime.stream.lock:
        if geometry.packing and storage._image:
            twin = new_texture(device, geometry.packing, dtype)
            assert twin._image
            runtime.images.copy(twin._image, storage._image)
        else:
            twin = new_buffer(device, storage._length)
            runtime.stream.copy(twin._span, 0, storage._span, 0, storage._length)
    return twin
