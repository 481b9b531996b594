"""Moves element-wise work into the kernels that read its results, and drops what nothing reads.

The pass goes from the last launch to the first, so that a launch's readers are all known, and
already in their kernels, when its turn comes. A kernel runs at the place of its last launch.
"""

from __future__ import annotations

from bisect import insort
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import takewhile
from math import inf, prod
from typing import Any, cast

from ..._kernels.elementwise.copy import shares_bytes
from ..._kernels.elementwise.planner import LIGHT, Expression
from ..._layout.composition import compose
from ..._layout.loops import collapse
from ..._layout.overlap import QUICK, overlaps_itself
from ..._storage.operand import Operand
from .graph import Node, Origin, Value, covers, value_of
from .kernel import Kernel, Term

# Repeating this much work, in elements times weight, costs less than one more dispatch.
_CHEAP = 2**16
# What a kernel both reads and writes is copied first, if that is at most this many results' worth.
_WORTH_A_COPY = 1.5
_SHORT_AXIS = 4
# A value is computed in at most this many kernels. Else each link of a chain repeats all before it.
_MOST_REPEATS = 3
# Each write is compared with this many loads of its storage at most, so that time stays linear.
_MOST_WAITING = 64


def fused(nodes: Sequence[Node]) -> list[Kernel]:
    fusion = _Fusion()
    for place in reversed(range(len(nodes))):
        fusion.take(nodes[place], place)
    return fusion.kernels[::-1]


class _Fusion:
    def __init__(self) -> None:
        self.kernels: list[Kernel] = []
        # Loads that have not met the write that they see.
        self._waiting: defaultdict[Value, list[Term]] = defaultdict(list)
        # For a value with loads that were given up on, the place of the first kernel among them.
        self._read_from: dict[Value, int] = {}
        # Stores, last first, and the views that they replace for whoever looks after the call.
        self._stores: defaultdict[Value, list[tuple[Kernel, Operand]]] = defaultdict(list)
        self._replaced: set[Operand] = set()

    def take(self, node: Node, place: int) -> None:
        readers = [load for out in node.outputs for load in self._readers(node, out)]
        shown = any(
            value_of(out) in self._read_from
            or (
                value_of(out).origin is not Origin.TEMPORARY
                and not (node.how and out in self._replaced)
            )
            for out in node.outputs
        )
        if not (readers or shown or node.has_effects):
            return
        moved = isinstance(node.how, Expression) and (
            (not shown and self._inline(node, readers)) or self._sink(node, readers)
        )
        for load in readers:
            if load.expression or (node.how and _within(load, node.operands[0])):
                self._waiting[load.value].remove(load)
            else:
                load.mixed = True
        if node.how:
            self._replaced.add(node.operands[0])
        if not moved:
            self.kernels.append(Kernel(node, place))
            for out in node.outputs:
                self._store(self.kernels[-1], out)
        for kernel in {load.kernel: None for load in readers} if moved else self.kernels[-1:]:
            for load in kernel.take_new_loads():
                self._wait(load)

    def _wait(self, load: Term) -> None:
        value, waiting = load.value, self._waiting[load.value]
        waiting.append(load)
        if len(waiting) > _MOST_WAITING:
            place = waiting.pop(0).kernel.place
            self._read_from[value] = min(place, self._read_from.get(value, place))

    def _readers(self, node: Node, out: Operand) -> list[Term]:
        return [
            load
            for load in self._waiting[value_of(out)]
            if not (node.how and load.kernel.node.how) or _meet(load.source, out)
        ]

    def _store(self, kernel: Kernel, out: Operand) -> None:
        insort(self._stores[value_of(out)], (kernel, out), key=lambda store: -store[0].place)

    def _writers_until(self, last: Kernel, view: Operand) -> set[Kernel]:
        """Return the kernels that could change a view, from the present launch up to the last."""
        stores = reversed(self._stores[value_of(view)])
        near = takewhile(lambda store: store[0].place <= last.place, stores)
        return {kernel for kernel, out in near if not kernel.node.how or _meet(out, view)}

    def _inline(self, node: Node, readers: Sequence[Term]) -> bool:
        """Compute a launch's result wherever it is read, and never store it."""
        expression = cast("Expression", node.how)
        counts = Counter(load.kernel for load in readers)
        if not all(kernel.has_room(node, times) for kernel, times in counts.items()):
            return False
        if not _worth_repeating(node, expression.weight, readers):
            return False
        if not all(self._sources(node, load) is not None for load in readers):
            return False
        # Again, since one of them may have split an axis under another.
        sources = [load.kernel.through(node, load) or [] for load in readers]
        for load in readers:
            del load.kernel.leaves[load.source]
        for load, inputs in zip(readers, sources, strict=True):
            load.expand(node, inputs)
        return True

    def _sink(self, node: Node, readers: Sequence[Term]) -> bool:
        """Compute a launch's result in the first kernel that reads it, and store it there too."""
        if not readers:
            return False
        out, kernel = (
            node.operands[0],
            min((load.kernel for load in readers), key=lambda k: k.place),
        )
        load, *others = (each for each in readers if each.kernel is kernel)
        if others or not kernel.takes_outputs or not kernel.has_room(node, 1):
            return False
        if self._read_from.get(load.value, inf) <= kernel.place:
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
        sources = None if load.mixed else kernel.through(node, load)
        for source in (each for each in sources or () if type(each) is Operand):
            if self._writers_until(kernel, source) - {kernel}:
                return None
            if kernel.races_with(source) and not _worth_copying(source, node.operands[0]):
                return None
        return sources


def _meet(a: Operand, b: Operand) -> bool:
    return a.geometry == b.geometry or shares_bytes(a, b, QUICK)


def _within(load: Term, out: Operand) -> bool:
    if covers(out):
        return True
    alike = load.kernel.node.how and load.dtype.itemsize == out.dtype.itemsize
    return bool(alike and compose(collapse([out.geometry]), load.source.geometry))


def _worth_copying(source: Operand, out: Operand) -> bool:
    low, high = source.geometry.bounds
    most = _WORTH_A_COPY * out.geometry.size * out.dtype.itemsize
    return not source.geometry.packing and (high - low) * source.dtype.itemsize <= most


def _worth_repeating(node: Node, weight: int, readers: Sequence[Term]) -> bool:
    """Tell whether computing an element each time that it is read costs less than storing it."""
    out, *inputs = node.operands
    size = out.geometry.size
    repeated = sum(prod(load.kernel.sizes) for load in readers) - size
    if repeated <= 0 or (len(readers) == 1 and repeated * weight <= _CHEAP):
        return True
    if len(readers) == 1 and readers[0].kernel.axes and repeated < _SHORT_AXIS * size:
        return True  # a reduction takes so short an axis as one vector, and shares the work
    loads = {x for x in inputs if type(x) is Operand and x.geometry.distinct_size >= size}
    kernels = {load.kernel for load in readers}
    return weight == LIGHT and len(loads) <= 1 and len(kernels) <= _MOST_REPEATS
