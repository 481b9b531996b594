"""Statistical functions."""

from __future__ import annotations

from .._dtypes import DTypeLike
from .._kernels.elementwise import ops
from .._tensor import statistics
from .._tensor.base import operand_of
from .._tensor.reductions import Axes
from .._tensor.tensor import vTensor, wrap


def sum(
    x: vTensor, /, axis: Axes = None, *, dtype: DTypeLike | None = None, keepdims: bool = False
) -> vTensor:
    """Return the sum over `axis`: one axis, several, or by default all.

    Elements are converted to `dtype` first. Without it, bools and signed integers give int64, and
    unsigned ones uint64. Floats add up with compensation, to the same bits on every run.
    """
    return wrap(statistics.total(operand_of(x, "sum"), axis, dtype, keepdims))


def prod(
    x: vTensor, /, axis: Axes = None, *, dtype: DTypeLike | None = None, keepdims: bool = False
) -> vTensor:
    """Return the product over `axis`, with the dtypes of `sum`.

    A product of floats overflows or underflows only if its final value does.
    """
    return wrap(statistics.product(operand_of(x, "prod"), axis, dtype, keepdims))


def max(x: vTensor, /, axis: Axes = None, *, keepdims: bool = False) -> vTensor:
    """Return the largest element over `axis`, or NaN if there is one.

    Complex numbers are ordered by real and then imaginary part. No elements is a `ValueError`.
    """
    return wrap(statistics.extreme(ops.maximum, operand_of(x, "max"), axis, keepdims))


def min(x: vTensor, /, axis: Axes = None, *, keepdims: bool = False) -> vTensor:
    """Return the smallest element over `axis`, or NaN if there is one.

    Complex numbers are ordered by real and then imaginary part. No elements is a `ValueError`.
    """
    return wrap(statistics.extreme(ops.minimum, operand_of(x, "min"), axis, keepdims))


def mean(x: vTensor, /, axis: Axes = None, *, keepdims: bool = False) -> vTensor:
    """Return the mean over `axis`; NaN for no elements.

    Bools and integers add up exactly, and give float32.
    """
    return wrap(statistics.mean(operand_of(x, "mean"), axis, keepdims))


def var(
    x: vTensor,
    /,
    axis: Axes = None,
    *,
    correction: float = 0.0,
    ddof: float | None = None,
    keepdims: bool = False,
) -> vTensor:
    """Return the variance over `axis`. It is real, and float32 for bools and integers.

    The squared deviations' sum is divided by their count less `correction`, for which `ddof` is
    NumPy's name. Where that is not positive the result is NaN.
    """
    return wrap(
        statistics.variance(operand_of(x, "var"), axis, correction, ddof, keepdims, root=False)
    )


def std(
    x: vTensor,
    /,
    axis: Axes = None,
    *,
    correction: float = 0.0,
    ddof: float | None = None,
    keepdims: bool = False,
) -> vTensor:
    """Return the standard deviation over `axis`: the square root of `var`."""
    return wrap(
        statistics.variance(operand_of(x, "std"), axis, correction, ddof, keepdims, root=True)
    )
