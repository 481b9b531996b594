"""Moves element-wise work into the kernels that read its results, and drops what nothing reads.

The pass goes from the last launch to the first, so when it reaches a launch, all of its readers
are already in their kernels. A kernel runs at the position of the last launch fused into it.
"""

from __future__ import annotations

from bisect import insort
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import takewhile
from math import inf, prod
from typing import Any, cast

from ..._kernels.elementwise.planner import LIGHT, Expression
from ..._kernels.launch.builder import FinalDispatch
from ..._layout.composition import compose
from ..._layout.loops import collapse
from ..._layout.overlap import QUICK, overlaps_itself
from ..._storage.operand import Operand, shares_bytes
from .graph import AxisReduction, Node, Origin, Value, covers, value_of
from .kernel import FusedKernel, Term

# Repeating this much work, in elements times weight, costs less than one more dispatch.
_CHEAP = 2**16
# A view that a kernel both reads and writes is copied first, if at most this many times the output.
_WORTH_A_COPY = 1.5
_SHORT_AXIS = 4
# A value is recomputed in at most this many kernels, or a chain's cost would grow quadratically.
_MAX_REPEATS = 3
# Each write is compared with this many loads of its storage at most, so that time stays linear.
_MAX_WAITING = 64


def fused(nodes: Sequence[Node], *, frugal: bool = False) -> list[FusedKernel]:
    """If `frugal`, no work moves past a kernel where that would keep more memory in use."""
    fusion = _Fusion(frugal, _after_products(nodes))
    for position in reversed(range(len(nodes))):
        fusion.take(nodes[position], position)
    return fusion.kernels[::-1]


def _after_products(nodes: Sequence[Node]) -> set[Value]:
    """Return the values that depend on a launch which could take an epilogue."""
    values: set[Value] = set()
    for node in nodes:
        if isinstance(node.operation, AxisReduction):
            is_product = node.operation.reduction.takes_epilogue
        else:
            is_product = any(isinstance(step, FinalDispatch) for step in node.plan or ())
        if is_product or not values.isdisjoint(node.values):
            values.update(map(value_of, node.outputs))
    return values


class _Fusion:
    def __init__(self, frugal: bool, after_products: set[Value]) -> None:
        self._frugal, self._after_products = frugal, after_products
        self.kernels: list[FusedKernel] = []
        # Loads for which the pass has not yet reached the write that produces their values.
        self._waiting: defaultdict[Value, list[Term]] = defaultdict(list)
        # For a value with loads dropped from `_waiting`, the position of their first kernel.
        self._read_from: dict[Value, int] = {}
        # Stores, last first, and the views that they overwrite before the caller can see them.
        self._stores: defaultdict[Value, list[tuple[FusedKernel, Operand]]] = defaultdict(list)
        self._replaced: set[Operand] = set()

    def take(self, node: Node, position: int) -> None:
        readers = [load for out in node.outputs for load in self._readers(node, out)]
        visible = any(
            value_of(out) in self._read_from
            or (
                value_of(out).origin is not Origin.TEMPORARY
                and not (node.operation and out in self._replaced)
            )
            for out in node.outputs
        )
        if not (readers or visible or node.has_effects):
            return
        moved = self._may_move(node, readers) and (
            (not visible and self._inline(node, readers)) or self._sink(node, readers)
        )
        for load in readers:
            if load.expression or (node.operation and _within(load, node.operands[0])):
                self._waiting[load.value].remove(load)
            else:
                load.mixed = True
        if node.operation:
            self._replaced.add(node.operands[0])
        if not moved:
            self.kernels.append(FusedKernel(node, position))
            for out in node.outputs:
                self._store(self.kernels[-1], out)
        for kernel in {load.kernel: None for load in readers} if moved else self.kernels[-1:]:
            for load in kernel.take_new_loads():
                self._wait(load)

    def _may_move(self, node: Node, readers: Sequence[Term]) -> bool:
        if not isinstance(node.operation, Expression):
            return False
        if not self._frugal or all(load.kernel is self.kernels[-1] for load in readers):
            return True
        out, *inputs = node.values
        held = {value for value in inputs if value.origin is Origin.TEMPORARY} - {out}
        return sum(value.footprint for value in held) <= out.footprint * out.is_allocated

    def _wait(self, load: Term) -> None:
        value, waiting = load.value, self._waiting[load.value]
        waiting.append(load)
        if len(waiting) > _MAX_WAITING:
            position = waiting.pop(0).kernel.position
            self._read_from[value] = min(position, self._read_from.get(value, position))

    def _readers(self, node: Node, out: Operand) -> list[Term]:
        return [
            load
            for load in self._waiting[value_of(out)]
            if not (node.operation and load.kernel.node.operation) or _overlap(load.source, out)
        ]

    def _store(self, kernel: FusedKernel, out: Operand) -> None:
        insort(self._stores[value_of(out)], (kernel, out), key=lambda store: -store[0].position)

    def _writers_until(self, last: FusedKernel, view: Operand) -> set[FusedKernel]:
        """Return the kernels that could change a view, from the current launch up to `last`."""
        stores = reversed(self._stores[value_of(view)])
        near = takewhile(lambda store: store[0].position <= last.position, stores)
        return {kernel for kernel, out in near if not kernel.node.operation or _overlap(out, view)}

    def _inline(self, node: Node, readers: Sequence[Term]) -> bool:
        """Compute a launch's result wherever it is read, and never store it."""
        expression = cast("Expression", node.operation)
        counts = Counter(load.kernel for load in readers)
        if not all(kernel.has_room(node, times) for kernel, times in counts.items()):
            return False
        cheap = 0 if self._prepares_epilogue(node, readers) else _CHEAP
        if not _worth_repeating(node, expression.weight, readers, cheap):
            return False
        if not all(self._sources(node, load) is not None for load in readers):
            return False
        # Ask again, since one load may have split an axis of a kernel that another is in.
        sources = [load.kernel.inputs_for(node, load) or [] for load in readers]
        for load in readers:
            del load.kernel.leaves[load.source]
        for load, inputs in zip(readers, sources, strict=True):
            load.expand(node, inputs)
        return True

    def _prepares_epilogue(self, node: Node, readers: Sequence[Term]) -> bool:
        """Tell whether it is work on parameters, such as a batch norm's, for a product's result.

        Inlined in the small layers of a network, that would give each a large shader of its own.
        """
        loads = (value_of(each) for load in readers for each in load.kernel.loads)
        after = self._after_products
        return bool(after) and after.isdisjoint(node.values) and not after.isdisjoint(loads)

    def _sink(self, node: Node, readers: Sequence[Term]) -> bool:
        """Compute a launch's result in the first kernel that reads it, and store it there too."""
        if not readers:
            return False
        out = node.operands[0]
        kernel = min((load.kernel for load in readers), key=lambda k: k.position)
        load, *others = (each for each in readers if each.kernel is kernel)
        if others or not kernel.takes_outputs or not kernel.has_room(node, 1):
            return False
        if self._read_from.get(load.value, inf) <= kernel.position:
            return False
        view = load.source.geometry
        if view.packing or view.size != out.geometry.size or overlaps_itself(view):
            return False
        if self._writers_until(kernel, out) or (sources := self._sources(node, load)) is None:
            return False
        kernel.outputs.append((load.source, load))
        self._store(kernel, load.source)
        del kernel.leaves[load.source]
        load.expand(node, sources)
        return True

    def _sources(self, node: Node, load: Term) -> list[Any] | None:
        """Return what a load's kernel would read in its place, if that gives the same values."""
        kernel = load.kernel
        sources = None if load.mixed else kernel.inputs_for(node, load)
        for source in (each for each in sources or () if type(each) is Operand):
            if self._writers_until(kernel, source) - {kernel}:
                return None
            if kernel.races_with(source) and not _worth_copying(source, node.operands[0]):
                return None
        return sources


def _overlap(a: Operand, b: Operand) -> bool:
    return a.geometry == b.geometry or shares_bytes(a, b, QUICK)


def _within(load: Term, out: Operand) -> bool:
    if covers(out):
        return True
    alike = load.kernel.node.operation and load.dtype.itemsize == out.dtype.itemsize
    return bool(alike and compose(collapse([out.geometry]), load.source.geometry))


def _worth_copying(source: Operand, out: Operand) -> bool:
    low, high = source.geometry.bounds
    most = _WORTH_A_COPY * out.geometry.size * out.dtype.itemsize
    return not source.geometry.packing and (high - low) * source.dtype.itemsize <= most


def _worth_repeating(node: Node, weight: int, readers: Sequence[Term], cheap: int) -> bool:
    """Tell whether computing an element each time that it is read costs less than storing it."""
    out, *inputs = node.operands
    size = out.geometry.size
    repeated = sum(prod(load.kernel.sizes) for load in readers) - size
    if repeated > 0 and any(load.kernel.has_own_shader for load in readers):
        return False
    if repeated <= 0 or (len(readers) == 1 and repeated * weight <= cheap):
        return True
    if len(readers) == 1 and readers[0].kernel.axes and repeated < _SHORT_AXIS * size:
        return True  # a reduction takes so short an axis as one vector, and shares the work
    loads = {x for x in inputs if type(x) is Operand and x.geometry.distinct_size >= size}
    kernels = {load.kernel for load in readers}
    return weight == LIGHT and len(loads) <= 1 and len(kernels) <= _MAX_REPEATS
