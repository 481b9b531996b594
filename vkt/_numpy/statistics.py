"""Statistics."""

from __future__ import annotations

from collections.abc import Callable
from math import inf, nan
from numbers import Real
from typing import Any, Literal

from .._dtypes import DTypeLike, as_dtype, default_float, float64, kind_of
from .._primitives import ops
from .._primitives.reduction import reduce_extreme, reduce_mean, variance
from .._tensor.tensor import vTensor
from . import searching
from .arguments import Axes, Out, cast, check_option, reduced_tensor, stored, unsupported
from .arithmetic import maximum, minimum
from .logic import isnan
from .registry import export
from .sums import accumulator
from .ufuncs import serves_as


@export
@serves_as(maximum, "reduce")
def max(
    a: vTensor,
    axis: Axes = None,
    out: Out = None,
    keepdims: bool = False,
    initial: None = None,
    where: Literal[True] = True,
) -> vTensor:
    """Return the largest element over some axes, or NaN if there is one.

    Complex numbers are ordered by their real and then their imaginary parts.

    Args:
        a: A tensor.
        axis: The axes to reduce: one, a tuple, or by default all.
        out: A tensor of the result's shape to write it into.
        keepdims: Keep the reduced axes, with size 1.
        initial: Must be None.
        where: Must be True.

    Returns:
        The maxima, or `out`.

    Raises:
        ValueError: The axes have no elements.

    Examples:
        >>> vkt.max(vkt.asarray([[1, 5], [3, 2]]), axis=1)
        vTensor([5, 3], dtype=int64)
    """
    a = reduced_tensor(a, "max", out, initial, where)
    return stored(a._wrap(reduce_extreme(ops.maximum, a._operand, axis, keepdims)), out, "max")


@export
@serves_as(minimum, "reduce")
def min(
    a: vTensor,
    axis: Axes = None,
    out: Out = None,
    keepdims: bool = False,
    initial: None = None,
    where: Literal[True] = True,
) -> vTensor:
    """Return the smallest element over some axes, or NaN if there is one.

    Complex numbers are ordered by their real and then their imaginary parts.

    Args:
        a: A tensor.
        axis: The axes to reduce: one, a tuple, or by default all.
        out: A tensor of the result's shape to write it into.
        keepdims: Keep the reduced axes, with size 1.
        initial: Must be None.
        where: Must be True.

    Returns:
        The minima, or `out`.

    Raises:
        ValueError: The axes have no elements.

    Examples:
        >>> vkt.min(vkt.asarray([[1, 5], [3, 2]]), axis=0)
        vTensor([1, 2], dtype=int64)
    """
    a = reduced_tensor(a, "min", out, initial, where)
    return stored(a._wrap(reduce_extreme(ops.minimum, a._operand, axis, keepdims)), out, "min")


amax = export(max, "amax")
amin = export(min, "amin")


@export
def nanmax(
    a: vTensor,
    axis: Axes = None,
    out: Out = None,
    keepdims: bool = False,
    initial: None = None,
    where: Literal[True] = True,
) -> vTensor:
    """Return the largest element over some axes that is not NaN.

    Args:
        a: A tensor.
        axis: The axes to reduce: one, a tuple, or by default all.
        out: A tensor of the result's shape to write it into.
        keepdims: Keep the reduced axes, with size 1.
        initial: Must be None.
        where: Must be True.

    Returns:
        The maxima, or `out`. Where all are NaN, so is the result.

    Differences from NumPy:
        There is no warning where all are NaN, since that would need a wait.

    Examples:
        >>> vkt.nanmax(vkt.asarray([1, vkt.nan, 2])).item()
        2.0
    """
    a = reduced_tensor(a, "nanmax", out, initial, where)
    return stored(_skipping_nan(max, -inf, a, axis, keepdims), out, "nanmax")


@export
def nanmin(
    a: vTensor,
    axis: Axes = None,
    out: Out = None,
    keepdims: bool = False,
    initial: None = None,
    where: Literal[True] = True,
) -> vTensor:
    """Return the smallest element over some axes that is not NaN.

    Args:
        a: A tensor.
        axis: The axes to reduce: one, a tuple, or by default all.
        out: A tensor of the result's shape to write it into.
        keepdims: Keep the reduced axes, with size 1.
        initial: Must be None.
        where: Must be True.

    Returns:
        The minima, or `out`. Where all are NaN, so is the result.

    Differences from NumPy:
        There is no warning where all are NaN, since that would need a wait.

    Examples:
        >>> vkt.nanmin(vkt.asarray([1, vkt.nan, 2])).item()
        1.0
    """
    a = reduced_tensor(a, "nanmin", out, initial, where)
    return stored(_skipping_nan(min, inf, a, axis, keepdims), out, "nanmin")


def _skipping_nan(
    extreme: Callable[..., vTensor], worst: float, a: vTensor, axis: Axes, keepdims: bool
) -> vTensor:
    found = extreme(searching.without_nan(a, worst), axis, keepdims=keepdims)
    if kind_of(a.dtype) not in "fc":
        return found
    return searching.where(isnan(a).all(axis, keepdims=keepdims), nan, found)


@export
def mean(
    a: vTensor,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: Out = None,
    keepdims: bool = False,
    *,
    where: Literal[True] = True,
) -> vTensor:
    """Return the mean over some axes.

    Args:
        a: A tensor.
        axis: The axes to reduce: one, a tuple, or by default all.
        dtype: A float or complex dtype that the elements are converted to first.
        out: A tensor of the result's shape to write it into.
        keepdims: Keep the reduced axes, with size 1.
        where: Must be True.

    Returns:
        The means, or `out`. That of no elements is NaN.

    Differences from NumPy:
        Bools and integers add up exactly, and give float32.

    Examples:
        >>> vkt.mean(vkt.asarray([[1, 2], [3, 4]]), axis=0)
        vTensor([2., 3.], dtype=float32)
    """
    a = reduced_tensor(a, "mean", out, None, where)
    x = _averaged("mean", a, accumulator(a, dtype, out))
    return stored(a._wrap(reduce_mean(x._operand, axis, keepdims)), out, "mean")


@export
def var(
    a: vTensor,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: Out = None,
    ddof: float | None = None,
    keepdims: bool = False,
    *,
    where: Literal[True] = True,
    mean: None = None,
    correction: float = 0.0,
) -> vTensor:
    """Return the variance over some axes.

    Args:
        a: A tensor.
        axis: The axes to reduce: one, a tuple, or by default all.
        dtype: A float or complex dtype that the elements are converted to first.
        out: A tensor of the result's shape to write it into.
        ddof: The squared deviations' sum is divided by their count less this; by default 0.
        keepdims: Keep the reduced axes, with size 1.
        where: Must be True.
        mean: Must be None.
        correction: The standard's name for `ddof`.

    Returns:
        The variances, which are real, or `out`.

    Differences from NumPy:
        Bools and integers give float32. Where the count less `ddof` is not positive, the result is
        always NaN.

    Examples:
        >>> vkt.var(vkt.asarray([1, 2, 3]), ddof=1).item()
        1.0
    """
    a = reduced_tensor(a, "var", out, None, where)
    return stored(_spread("var", a, axis, dtype, ddof, keepdims, mean, correction), out, "var")


@export
def std(
    a: vTensor,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: Out = None,
    ddof: float | None = None,
    keepdims: bool = False,
    *,
    where: Literal[True] = True,
    mean: None = None,
    correction: float = 0.0,
) -> vTensor:
    """Return the standard deviation over some axes: the square root of `var`.

    Args:
        a: A tensor.
        axis: The axes to reduce: one, a tuple, or by default all.
        dtype: A float or complex dtype that the elements are converted to first.
        out: A tensor of the result's shape to write it into.
        ddof: The squared deviations' sum is divided by their count less this; by default 0.
        keepdims: Keep the reduced axes, with size 1.
        where: Must be True.
        mean: Must be None.
        correction: The standard's name for `ddof`.

    Returns:
        The deviations, which are real, or `out`.

    Differences from NumPy:
        Bools and integers give float32. Where the count less `ddof` is not positive, the result is
        always NaN.

    Examples:
        >>> vkt.std(vkt.asarray([2, 6])).item()
        2.0
    """
    a = reduced_tensor(a, "std", out, None, where)
    return stored(_spread("std", a, axis, dtype, ddof, keepdims, mean, correction), out, "std")


def _spread(
    name: str, a: vTensor, axis: Axes, dtype: Any, ddof: Any, keepdims: bool, mean: Any, less: Any
) -> vTensor:
    check_option(name, "mean", mean)
    if ddof is not None and ddof != 0:
        if less != 0:
            raise ValueError("ddof and correction can't be provided simultaneously")
        less = ddof
    if not isinstance(less, Real):
        raise TypeError(f"the correction must be a real number, not {less!r}")
    x = _averaged(name, a, dtype)._operand
    result = a._wrap(variance(x, axis, float(less), keepdims, root=name == "std"))
    return result if dtype is None else cast(result, dtype)


def _averaged(name: str, a: vTensor, dtype: Any) -> vTensor:
    if dtype is None:  # for float32, the primitives add integers up exactly
        return cast(a, float64) if a.dtype.kind in "biu" and default_float() == float64 else a
    if kind_of(as_dtype(dtype)) not in ("c" if a.dtype.kind == "c" else "fc"):
        raise unsupported(f"{name} of {a.dtype}", "dtype", dtype)
    return cast(a, dtype)
