"""Turns fused kernels into launches that have plans."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any, cast

from ..._kernels.elementwise.copy import SAME_BITS
from ..._kernels.elementwise.evaluation import plan_expression
from ..._kernels.launch.plan import Dispatch, launch, planned
from ..._kernels.matmul.contraction import reduce_or_multiply
from ..._layout.geometry import Geometry, row_major
from ..._storage.operand import Counter, Operand, Scalar
from ..._tracing import traced_by
from ..._tracing.scalars import ScalarExpressions
from .arguments import ALIGNMENT
from .epilogues import with_epilogues
from .expressions import as_expression, as_reduction
from .graph import AxisReduction, Node, Origin, Value, value_of
from .kernel import FusedKernel
from .row_shader import row_launch
from .rows import RowKernel, in_rows
from .tracer import GraphTracer

# A kernel has a copy of its epilogue for each store that it unrolls.
_MAX_EPILOGUE_WEIGHT = 48


class _LoweringTracer(GraphTracer):
    is_lowering = True

    def reduced(self, *_: Any) -> bool:
        return False


def lowered(kernels: Sequence[FusedKernel], epilogues: bool = True) -> list[Node]:
    planner = _LoweringTracer(ScalarExpressions(0))
    with traced_by(planner):
        for _, group in groupby(in_rows(kernels), _stencil_view):
            run: list[Any] = list(group)
            for node in [row_launch(run[0])] if type(run[0]) is RowKernel else _without_races(run):
                _launch(node, planner)
            if _suits_epilogue(run):  # the tracer takes fused code for a user's, and so for opaque
                planner.nodes[-1] = planner.nodes[-1]._replace(operation=node.operation)
        return with_epilogues(planner.nodes) if epilogues else planner.nodes


def _suits_epilogue(run: Sequence[FusedKernel | RowKernel]) -> bool:
    last = run[-1]
    is_map = isinstance(last, FusedKernel) and bool(last.outputs and last.size)
    return is_map and cast("FusedKernel", last).weight <= _MAX_EPILOGUE_WEIGHT


def _launch(node: Node, planner: GraphTracer) -> None:
    operation, plan, operands, _ = node
    if isinstance(operation, AxisReduction):
        reduce_or_multiply(operation.reduction, operation.axes, *operands)
    elif operation is None or (plan and not _is_buffer_transfer(node)):
        planner.nodes.append(node)
    else:
        runtime = operands[0].storage._runtime
        forms = [each.form for each in operands]
        launch(runtime, planned(runtime, plan_expression, operation, *forms), operands)


def _is_buffer_transfer(node: Node) -> bool:
    """A transfer command holds its buffers' handles, so a replay needs a shader instead."""
    return not node.has_textures and not isinstance((node.plan or ())[0], Dispatch)


def _as_node(kernel: FusedKernel) -> Node:
    node = kernel.node
    if not kernel.weight:
        return node
    if isinstance(node.operation, AxisReduction):
        reduction, inputs = as_reduction(node.operation.reduction, kernel.arguments)
        if all(type(each) is Scalar for each in inputs):  # something has to give the shape
            inputs.append(Counter(row_major(kernel.sizes)))
        return Node(AxisReduction(reduction, kernel.axes), None, (node.operands[0], *inputs))
    targets, terms = zip(*kernel.outputs, strict=True)
    expression, inputs = as_expression(terms)
    return Node(expression, None, (*targets, *inputs), tuple(range(len(targets))))


def _racing(kernel: FusedKernel) -> list[Operand]:
    return [each for each in kernel.loads if kernel.races_with(each)] if kernel.weight else []


def _stencil_view(kernel: FusedKernel | RowKernel) -> object:
    """Return the view that a stencil updates in place; for any other kernel, the kernel itself."""
    steps = isinstance(kernel, FusedKernel) and len(kernel.outputs) == 1 and _racing(kernel)
    return cast("FusedKernel", kernel).outputs[0][0] if steps else kernel


def _without_races(run: Sequence[FusedKernel]) -> Iterator[Node]:
    """Copy the views that kernels read while they write them.

    Consecutive stencils on one view share one copy: they ping-pong between it and the original.
    """
    nodes = [_as_node(kernel) for kernel in run]
    snapshots = {}
    for value in {value_of(each): None for kernel in run for each in _racing(kernel)}:
        views = [x for node in nodes for x in node.operands if _is_view_of(x, value)]
        if len(run) == 1:
            views = [each for each in _racing(run[0]) if value_of(each) is value]
        snapshots[value] = snapshot = _Snapshot(views)
        yield snapshot.copy
    for remaining, node in zip(reversed(range(len(run))), nodes, strict=True):
        operands = list(node.operands)
        outputs = len(node.written)
        for k in range(outputs) if remaining % 2 else range(outputs, len(operands)):
            for value, snapshot in snapshots.items():
                if _is_view_of(operands[k], value) and snapshot.holds(operands[k]):
                    operands[k] = snapshot.view(operands[k])
        yield node._replace(operands=tuple(operands))


def _is_view_of(each: Any, value: Value) -> bool:
    return type(each) is Operand and value_of(each) is value


def _byte_range(view: Operand) -> range:
    low, high = view.geometry.bounds
    return range(low * view.dtype.itemsize, (high + 1) * view.dtype.itemsize)


class _Snapshot:
    """A temporary copy of the range of bytes that some views of one buffer cover."""

    def __init__(self, views: Sequence[Operand]) -> None:
        ranges = [_byte_range(view) for view in views]
        self._bytes = range(min(r.start for r in ranges), max(r.stop for r in ranges))
        self._start = self._bytes.start & -ALIGNMENT
        original = value_of(views[0])
        self._value = Value(
            original._device, Origin.TEMPORARY, None, self._bytes.stop - self._start
        )
        dtype = min((view.dtype for view in views), key=lambda dtype: dtype.itemsize)
        size = dtype.itemsize
        whole = Geometry((len(self._bytes) // size,), (1,), self._bytes.start // size)
        source = original.seen_as(whole, dtype)
        self.copy = Node(SAME_BITS, None, (self.view(source), source))

    def holds(self, view: Operand) -> bool:
        reach = _byte_range(view)
        return reach[0] in self._bytes and reach[-1] in self._bytes

    def view(self, view: Operand) -> Operand:
        offset = view.geometry.offset - self._start // view.dtype.itemsize
        return self._value.seen_as(view.geometry._replace(offset=offset), view.dtype)
