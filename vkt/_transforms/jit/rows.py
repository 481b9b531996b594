"""Fuses reductions along one axis with the element-wise work around them, as in a softmax.

Nothing is stored between the passes along a row. A GPU keeps a row in registers if it fits. Else
each pass recomputes its terms from the inputs, which are in the cache by then.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from ..._kernels.elementwise.planner import Expression
from ..._kernels.reduction.rows import suits_rows
from ..._kernels.reduction.shader import Reduction
from ..._layout.geometry import Geometry, row_major
from ..._layout.overlap import QUICK
from ..._storage.operand import Operand, Scalar, shares_bytes
from .graph import AxisReduction, Origin, Value, value_of
from .kernel import FusedKernel, Term

_MAX_KERNELS = 8
_MAX_OPERANDS = 24
_MAX_TERMS = 96
# With more elements, a lone reduction gains more from its own kernel than it loses by a dispatch.
_SMALL = 2**18
_WORTH_REPEATING = 6  # the most weight of element-wise work before the first reduction


class RowTotal(Term):
    """The reduction of `arguments` along a row."""

    reduction: Reduction


class _CannotFuse(Exception):
    """A kernel cannot join this `RowKernel`."""


class RowKernel:
    """Several kernels as one. Its views have the reduced axis last, and no axes of size 1."""

    def __init__(self, first_reduction: FusedKernel, kernels: Sequence[FusedKernel]) -> None:
        self._sizes, self._axis = _squeezed(first_reduction)
        self._outer = self._sizes[: self._axis] + self._sizes[self._axis + 1 :]
        self._leaves: dict[Any, Term] = {}
        self._terms = self._iterations = 0
        self.totals: list[RowTotal] = []
        self.outputs: dict[Operand, Term] = {}
        for kernel in kernels:
            self._add(kernel)
        operands = [*self.outputs, *self._leaves]
        loads = [each for each in self._leaves if type(each) is Operand]
        forms = [each.form for each in operands]
        # A store comes after the invocation's own loads, but not after those of all others.
        if (
            any(_conflicts(out, each) for out in self.outputs for each in (*self.outputs, *loads))
            or len(operands) > _MAX_OPERANDS
            or self._terms > _MAX_TERMS
            or not suits_rows(
                next(iter(self.outputs)).storage._runtime,
                len(self.totals) + 1,
                self._iterations,
                forms,
            )
        ):
            raise _CannotFuse

    def _add(self, kernel: FusedKernel) -> None:
        operation, copies = kernel.node.operation, dict[Term, Term]()
        if operation is None or kernel.has_own_shader or any(map(kernel.races_with, kernel.loads)):
            raise _CannotFuse
        if isinstance(operation, AxisReduction):
            if len(kernel.axes) != 1 or _squeezed(kernel) != (self._sizes, self._axis):
                raise _CannotFuse
            out = kernel.node.operands[0]
            view = row_major(self._outer)._replace(offset=out.geometry.offset)
            total = RowTotal(kernel, self._as_rows(out.seen_as(view)))
            total.reduction = operation.reduction
            total.arguments = [self._copy(term, copies) for term in kernel.arguments]
            self.totals.append(total)
            self.outputs[total.source] = total
        self.outputs |= {
            self._as_rows(out): self._copy(term, copies) for out, term in kernel.outputs
        }

    def _copy(self, term: Term, copies: dict[Term, Term]) -> Term:
        """Copy a term, replacing loads of earlier kernels' outputs by their terms."""
        if term not in copies and term.expression:
            copies[term] = copy = Term(term.kernel, term.source)
            copy.expression = term.expression
            copy.arguments = [self._copy(each, copies) for each in term.arguments]
            self._terms += 1
            self._iterations += term.expression.iterations
        elif term not in copies:
            source = self._as_rows(term.source)
            known = self.outputs.get(source) or self._leaves.get(source)
            copies[term] = known or self._leaves.setdefault(source, Term(term.kernel, source))
        return copies[term]

    def _as_rows(self, each: Any) -> Any:
        """Reshape a view of all elements, or of one for each row, to this kernel's shape."""
        if type(each) is Scalar:
            return each
        sizes, strides, offset, packing = each.geometry
        steps = [step for n, step in zip(sizes, strides, strict=True) if n > 1]
        sizes = tuple(n for n in sizes if n > 1)
        if packing or sizes not in (self._sizes, self._outer):
            raise _CannotFuse
        along = steps.pop(self._axis) if sizes == self._sizes else 0
        view = Geometry((*self._outer, self._sizes[self._axis]), (*steps, along), offset)
        return each._replace(geometry=view)

    @property
    def passes(self) -> int:
        return len(self.totals) + any(out.geometry.strides[-1] for out in self.outputs)

    def drop_unread(self, last_read: dict[Value, int], end: int) -> None:
        self.outputs = {
            out: term
            for out, term in self.outputs.items()
            if value_of(out).origin is not Origin.TEMPORARY
            or last_read.get(value_of(out), 0) >= end
        }


def _squeezed(kernel: FusedKernel) -> tuple[tuple[int, ...], int]:
    """Return a reduction's sizes without those of 1, and the index of its axis among them."""
    if kernel.sizes[kernel.axes[0]] == 1:
        raise _CannotFuse
    before = sum(n > 1 for n in kernel.sizes[: kernel.axes[0]])
    return tuple(n for n in kernel.sizes if n > 1), before


def _conflicts(out: Operand, other: Operand) -> bool:
    """Tell whether a store could race with another access, as a row's single result does."""
    same = other is out or (other == out and out.geometry.strides[-1] != 0)
    return not same and shares_bytes(out, other, QUICK)


def in_rows(kernels: Sequence[FusedKernel]) -> Iterator[FusedKernel | RowKernel]:
    last_read = {value_of(load): i for i, kernel in enumerate(kernels) for load in kernel.loads}
    done = 0
    for index, kernel in enumerate(kernels):
        if index < done or len(kernel.axes) != 1:
            continue
        start, end, rows = index, index + 1, None
        while end < min(len(kernels), index + _MAX_KERNELS) and (
            longer := _attempt(kernel, kernels[start : end + 1])
        ):
            end, rows = end + 1, longer
        before = kernels[index - 1] if index > done else None
        if (
            before
            and _is_cheap_map(before)
            and (longer := _attempt(kernel, kernels[index - 1 : end]))
        ):
            start, rows = index - 1, longer
        if rows and (rows.passes > 1 or kernel.size <= _SMALL):
            rows.drop_unread(last_read, end)
            yield from kernels[done:start]
            yield rows
            done = end
    yield from kernels[done:]


def _is_cheap_map(kernel: FusedKernel) -> bool:
    root = kernel.node.operation
    return isinstance(root, Expression) and root.weight + kernel.weight <= _WORTH_REPEATING


def _attempt(first_reduction: FusedKernel, kernels: Sequence[FusedKernel]) -> RowKernel | None:
    try:
        return RowKernel(first_reduction, kernels)
    except _CannotFuse:
        return None
