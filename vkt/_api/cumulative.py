"""Running sums and products."""

from __future__ import annotations

from .._dtypes import DTypeLike
from .._kernels.elementwise import ops
from .._storage.operand import Operand
from .._tensor.base import operand_of
from .._tensor.scans import cumulative
from .._tensor.tensor import vTensor, wrap


def cumulative_sum(
    x: vTensor,
    /,
    *,
    axis: int | None = None,
    dtype: DTypeLike | None = None,
    include_initial: bool = False,
) -> vTensor:
    """Return the running sums along an axis, which only a vector may leave out.

    Elements are cast to `dtype` first; by default bools and integers widen to 64 bits. Sums of
    floats are compensated. `include_initial` puts a 0 in front.
    """
    operand = _with_axis(x, axis, "cumulative_sum")
    return wrap(cumulative(ops.add, operand, axis, dtype, include_initial))


def cumulative_prod(
    x: vTensor,
    /,
    *,
    axis: int | None = None,
    dtype: DTypeLike | None = None,
    include_initial: bool = False,
) -> vTensor:
    """Return the running products along an axis, which only a vector may leave out.

    Elements are cast to `dtype` first; by default bools and integers widen to 64 bits. A float
    product that overflows or underflows does not spoil later ones. `include_initial` puts a 1 in
    front.
    """
    operand = _with_axis(x, axis, "cumulative_prod")
    return wrap(cumulative(ops.multiply, operand, axis, dtype, include_initial))


def _with_axis(x: vTensor, axis: int | None, function: str) -> Operand:
    operand = operand_of(x, function)
    if axis is None and x.ndim > 1:
        raise ValueError(f"{function} needs an axis for a tensor of shape {x.shape}")
    return operand
