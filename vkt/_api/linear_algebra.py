"""Products of matrices, vectors and tensors."""

from __future__ import annotations

from collections.abc import Sequence

from .._tensor import products
from .._tensor.base import operand_of
from .._tensor.tensor import vTensor, wrap
from .elementwise.calling import Value


def matmul(x1: Value, x2: Value, /, *, out: vTensor | None = None) -> vTensor:
    """Return the matrix product over the last two axes; the axes before those broadcast.

    A vector counts as a row on the left and as a column on the right, and the result lacks that
    axis. `out` may overlap an operand.
    """
    result = products.matmul(x1, x2, out)
    return wrap(result) if out is None else out


def matrix_transpose(x: vTensor, /) -> vTensor:
    """Return the view with the last two axes swapped."""
    operand_of(x, "matrix_transpose")
    return x.mT


def tensordot(
    x1: Value, x2: Value, /, axes: int | tuple[Sequence[int], Sequence[int]] = 2
) -> vTensor:
    """Sum products over pairs of axes, leaving the other axes of `x1` and then those of `x2`.

    A number pairs that many last axes of `x1` with the first ones of `x2`.
    """
    return wrap(products.tensordot(x1, x2, axes))


def vecdot(x1: Value, x2: Value, /, *, axis: int = -1) -> vTensor:
    """Return the sums of `conj(x1) * x2` along an axis; the other axes broadcast."""
    return wrap(products.vecdot(x1, x2, axis))


def dot(a: Value, b: Value, /, *, out: vTensor | None = None) -> vTensor:
    """Sum products over the last axis of `a` and the last but one of `b`, or its only one.

    With a 0-d operand this is `a * b`. As in NumPy, a number counts as one, with its own dtype.
    """
    result = products.dot(a, b, out)
    return wrap(result) if out is None else out


def outer(a: Value, b: Value, /, *, out: vTensor | None = None) -> vTensor:
    """Return the matrix of each element of `a` times each of `b`, both taken flat."""
    result = products.outer(a, b, out)
    return wrap(result) if out is None else out
