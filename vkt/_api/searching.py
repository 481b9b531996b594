"""Finding and choosing elements by a condition."""

from __future__ import annotations

from typing import overload

from .._kernels.elementwise import ops
from .._tensor import selection
from .._tensor.base import operand_of
from .._tensor.tensor import vTensor, wrap
from .elementwise.calling import Value, call


def nonzero(x: vTensor, /) -> tuple[vTensor, ...]:
    """Return the indices of the elements that are not zero, in row-major order, for each axis.

    It waits for their count.
    """
    return tuple(map(wrap, selection.nonzero(operand_of(x, "nonzero"))))


def argwhere(x: vTensor, /) -> vTensor:
    """Return a row of indices for each element that is not zero. It waits for their count."""
    return wrap(selection.argwhere(operand_of(x, "argwhere")))


@overload
def where(condition: vTensor, /) -> tuple[vTensor, ...]: ...
@overload
def where(condition: Value, x1: Value, x2: Value, /) -> vTensor: ...
def where(
    condition: Value, x1: Value | None = None, x2: Value | None = None, /
) -> vTensor | tuple[vTensor, ...]:
    """Return `x1` where the condition holds and `x2` elsewhere, with all three broadcast.

    With only a condition, it is `nonzero`.
    """
    if x1 is None and x2 is None:
        return tuple(map(wrap, selection.nonzero(operand_of(condition, "where"))))
    if x1 is None or x2 is None:
        raise ValueError("where takes both of x1 and x2, or neither")
    return call(ops.where, (condition, x1, x2), None)
