"""A launch, with the element-wise work that has been fused into it."""

from __future__ import annotations

from math import prod
from typing import Any, cast

from ..._kernels.elementwise.copy import same_positions
from ..._kernels.elementwise.planner import Expression
from ..._kernels.matmul.contraction import is_vector_product
from ..._layout.composition import compose, merged_axis, split_axis
from ..._layout.geometry import MAX_RANK, Geometry, Sizes
from ..._layout.loops import collapse
from ..._layout.overlap import QUICK
from ..._layout.views import broadcast_sizes, broadcast_value
from ..._storage.operand import Counter, Operand, Scalar, shares_bytes
from .graph import AxisReduction, Node, Value, value_of

# Past these, registers spill and compilers take seconds.
_MAX_OPERANDS = 32
_MAX_WEIGHT = 128
_MAX_TEXTURES = 4  # what every device can bind


class Term:
    """A node of a kernel's expression tree: an input, or an expression over other terms."""

    def __init__(self, kernel: FusedKernel, source: Any) -> None:
        self.kernel, self.source, self.dtype = kernel, source, source.dtype
        self.expression: Expression | None = None
        self.arguments: list[Term] = []
        self.mixed = False  # a load whose elements come from more than one write

    @property
    def value(self) -> Value:
        return value_of(self.source)

    def expand(self, node: Node, sources: list[Any]) -> None:
        """Replace this load by the expression of `node`, over inputs with the kernel's sizes."""
        self.expression = cast("Expression", node.operation)
        self.arguments = [self.kernel.leaf(source) for source in sources]
        self.kernel.weight += self.expression.weight


class FusedKernel:
    """Every view here is broadcast to the kernel's `sizes`, except for a reduction's output."""

    def __init__(self, node: Node, position: int) -> None:
        self.node, self.position = node, position
        self.leaves: dict[Any, Term] = {}
        self.outputs: list[tuple[Operand, Term]] = []  # empty unless it is element-wise
        self.weight = 0  # the cost of the work that was fused in
        self.sizes: Sizes = ()
        self.axes: Sizes = ()  # of a reduction
        self._new_loads: list[Term] = []
        operation, (out, *inputs) = node.operation, node.operands
        if operation is None:
            self.arguments = [self.leaf(each) for each in node.operands if type(each) is Operand]
            return
        if isinstance(operation, AxisReduction):
            self.axes = operation.axes
            self.sizes = broadcast_sizes(*(x.geometry.sizes for x in inputs if not _is_scalar(x)))
        else:
            self.sizes = out.geometry.sizes
        self.arguments = [self.leaf(_broadcast(each, self.sizes)) for each in inputs]
        if isinstance(operation, Expression):
            root = Term(self, out)
            root.expression, root.arguments = operation, self.arguments
            self.outputs.append((_broadcast(out, self.sizes), root))

    @property
    def takes_outputs(self) -> bool:
        return bool(self.outputs) and not self.outputs[0][0].geometry.packing

    @property
    def has_own_shader(self) -> bool:
        """It is a reduction that a product's kernel does sooner, unless work is fused into it."""
        operation = self.node.operation
        is_bare = isinstance(operation, AxisReduction) and not self.weight
        return is_bare and is_vector_product(*cast("AxisReduction", operation), *self.node.operands)

    @property
    def loads(self) -> list[Operand]:
        return [each for each in self.leaves if type(each) is Operand]

    def leaf(self, source: Any) -> Term:
        if source not in self.leaves:
            self.leaves[source] = term = Term(self, source)
            self._new_loads += [term] * (type(source) is Operand)
        return self.leaves[source]

    def take_new_loads(self) -> list[Term]:
        loads, self._new_loads = self._new_loads, []
        return loads

    def has_room(self, node: Node, times: int) -> bool:
        """Tell whether an element-wise launch can be fused in this many times."""
        ours = [*self.leaves, *(out for out, _ in self.outputs)]
        theirs = node.operands[1:] * times
        textures = [x for x in (*ours, *theirs) if type(x) is Operand and x.geometry.packing]
        return (
            self.node.operation is not None
            and len(ours) + len(theirs) <= _MAX_OPERANDS
            and len(textures) <= _MAX_TEXTURES
            and self.weight + times * cast("Expression", node.operation).weight <= _MAX_WEIGHT
        )

    def races_with(self, source: Operand) -> bool:
        """Tell whether one invocation could write what another has yet to read."""
        if not self.outputs:
            return shares_bytes(source, self.node.operands[0], QUICK)
        return any(
            shares_bytes(source, out, QUICK) and not same_positions(source, out)
            for out, _ in self.outputs
        )

    def inputs_for(self, node: Node, load: Term) -> list[Any] | None:
        """Return the views of `node`'s inputs that `load` depends on, if they are strided views."""
        out, *inputs = node.operands
        if out.dtype.itemsize != load.dtype.itemsize:
            return None
        moving = [_broadcast(x, out.geometry.sizes) for x in inputs if not _is_scalar(x)]
        loop = collapse([out.geometry, *(each.geometry for each in moving)])
        while (views := compose(loop, load.source.geometry)) is None:
            merged = merged_axis(loop, load.source.geometry)
            if merged is None or len(self.sizes) == MAX_RANK:
                return None
            self._split(*merged)
        found = iter(views[1:])
        return [
            x if _is_scalar(x) else _seen_as(x, next(found)._replace(packing=x.geometry.packing))
            for x in inputs
        ]

    def _split(self, axis: int, inner: int) -> None:
        def split(each: Any) -> Any:
            if _is_scalar(each):
                return each
            return _seen_as(each, split_axis(each.geometry, axis, inner))

        for term in self.leaves.values():
            term.source = split(term.source)
        self.leaves = {term.source: term for term in self.leaves.values()}
        self.outputs = [(split(out), term) for out, term in self.outputs]
        self.sizes = split_axis(Geometry(self.sizes, self.sizes), axis, inner).sizes
        self.axes = (*(i + (i > axis) for i in self.axes), *[axis + 1] * (axis in self.axes))

    @property
    def size(self) -> int:
        return prod(self.sizes)


def _is_scalar(each: Any) -> bool:
    return type(each) is Scalar


def _seen_as(each: Operand | Counter, geometry: Geometry) -> Any:
    return each._replace(geometry=geometry)


def _broadcast(each: Any, sizes: Sizes) -> Any:
    """Broadcast an input, in the one way that makes equal views compare equal."""
    if _is_scalar(each):
        return each
    view = broadcast_value(each.geometry, sizes)
    strides = tuple(step * (n > 1) for n, step in zip(sizes, view.strides, strict=True))
    return _seen_as(each, view._replace(strides=strides))
