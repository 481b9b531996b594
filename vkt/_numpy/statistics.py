"""Statistics."""

from __future__ import annotations

from math import inf, nan, prod
from numbers import Real
from typing import Any

from .._dtypes import DType, DTypeLike, as_dtype, default_float, float32, float64, kind_of, part_of
from .._primitives import ops
from .._primitives.reduction import axes_of, reduce_mean, variance
from .._promotion import accumulated, floating, result_type
from .._tensor.tensor import vTensor
from .._tracing.tape import differentiable
from . import searching
from .arguments import Axes, Out, Value, as_tensor, cast, stored, unsupported
from .exponents import sqrt
from .reducing import accumulator, as_mask, reduction
from .registry import export
from .sums import sum
from .ufuncs import call


@export
def max(
    a: vTensor,
    axis: Axes = None,
    out: Out = None,
    keepdims: bool = False,
    initial: Value | None = None,
    where: Value = True,
) -> vTensor:
    """Return the largest element over some axes, or NaN if there is one.

    Complex numbers are ordered by their real and then their imaginary parts.

    Args:
        a: A tensor.
        axis: The axes to reduce: one, a tuple, or by default all.
        out: A tensor of the result's shape to write it into.
        keepdims: Keep the reduced axes, with size 1.
        initial: A value that counts as one more element. `where` needs it.
        where: Bools that broadcast to `a`, and choose the elements that count.

    Returns:
        The maxima, or `out`.

    Raises:
        ValueError: The axes have no elements.

    Examples:
        >>> vkt.max(vkt.asarray([[1, 5], [3, 2]]), axis=1)
        vTensor([5, 3], dtype=int64)
    """
    return reduction("max", ops.maximum, a, axis, None, out, keepdims, initial, where)


@export
def min(
    a: vTensor,
    axis: Axes = None,
    out: Out = None,
    keepdims: bool = False,
    initial: Value | None = None,
    where: Value = True,
) -> vTensor:
    """Return the smallest element over some axes, or NaN if there is one.

    Complex numbers are ordered by their real and then their imaginary parts.

    Args:
        a: A tensor.
        axis: The axes to reduce: one, a tuple, or by default all.
        out: A tensor of the result's shape to write it into.
        keepdims: Keep the reduced axes, with size 1.
        initial: A value that counts as one more element. `where` needs it.
        where: Bools that broadcast to `a`, and choose the elements that count.

    Returns:
        The minima, or `out`.

    Raises:
        ValueError: The axes have no elements.

    Examples:
        >>> vkt.min(vkt.asarray([[1, 5], [3, 2]]), axis=0)
        vTensor([1, 2], dtype=int64)
    """
    return reduction("min", ops.minimum, a, axis, None, out, keepdims, initial, where)


amax = export(max, "amax")
amin = export(min, "amin")


@export
def nanmax(
    a: vTensor,
    axis: Axes = None,
    out: Out = None,
    keepdims: bool = False,
    initial: Value | None = None,
    where: Value = True,
) -> vTensor:
    """Return the largest element over some axes that is not NaN.

    Args:
        a: A tensor.
        axis: The axes to reduce: one, a tuple, or by default all.
        out: A tensor of the result's shape to write it into.
        keepdims: Keep the reduced axes, with size 1.
        initial: A value that counts as one more element. `where` needs it.
        where: Bools that broadcast to `a`, and choose the elements that count.

    Returns:
        The maxima, or `out`. Where all are NaN, so is the result.

    Differences from NumPy:
        There is no warning where all are NaN, since that would need a wait.

    Examples:
        >>> vkt.nanmax(vkt.asarray([1, vkt.nan, 2])).item()
        2.0
    """
    return reduction("nanmax", ops.fmax, a, axis, None, out, keepdims, initial, where)


@export
def nanmin(
    a: vTensor,
    axis: Axes = None,
    out: Out = None,
    keepdims: bool = False,
    initial: Value | None = None,
    where: Value = True,
) -> vTensor:
    """Return the smallest element over some axes that is not NaN.

    Args:
        a: A tensor.
        axis: The axes to reduce: one, a tuple, or by default all.
        out: A tensor of the result's shape to write it into.
        keepdims: Keep the reduced axes, with size 1.
        initial: A value that counts as one more element. `where` needs it.
        where: Bools that broadcast to `a`, and choose the elements that count.

    Returns:
        The minima, or `out`. Where all are NaN, so is the result.

    Differences from NumPy:
        There is no warning where all are NaN, since that would need a wait.

    Examples:
        >>> vkt.nanmin(vkt.asarray([1, vkt.nan, 2])).item()
        1.0
    """
    return reduction("nanmin", ops.fmin, a, axis, None, out, keepdims, initial, where)


@export
def ptp(a: vTensor, axis: Axes = None, out: Out = None, keepdims: bool = False) -> vTensor:
    """Return the range of the values over some axes: their maximum less their minimum.

    Args:
        a: A tensor.
        axis: The axes to reduce: one, a tuple, or by default all.
        out: A tensor of the result's shape to write it into.
        keepdims: Keep the reduced axes, with size 1.

    Returns:
        The ranges, in the dtype of `a`, or `out`.

    Examples:
        >>> vkt.ptp(vkt.asarray([[1, 5], [3, 2]]), axis=1)
        vTensor([4, 1], dtype=int64)
    """
    a = as_tensor(a, "ptp", out)
    return stored(max(a, axis, None, keepdims) - min(a, axis, None, keepdims), out, "ptp")


@export
def mean(
    a: vTensor,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: Out = None,
    keepdims: bool = False,
    *,
    where: Value = True,
) -> vTensor:
    """Return the mean over some axes.

    Args:
        a: A tensor.
        axis: The axes to reduce: one, a tuple, or by default all.
        dtype: The dtype that the elements are converted to first, and that of the result.
        out: A tensor of the result's shape to write it into.
        keepdims: Keep the reduced axes, with size 1.
        where: Bools that broadcast to `a`, and choose the elements that count.

    Returns:
        The means, or `out`. That of no elements is NaN.

    Differences from NumPy:
        Bools and integers add up exactly, and give float32.

    Examples:
        >>> vkt.mean(vkt.asarray([[1, 2], [3, 4]]), axis=0)
        vTensor([2., 3.], dtype=float32)
    """
    a = as_tensor(a, "mean", out, where)
    mask = as_mask("mean", a, where)
    if dtype is not None and as_dtype(dtype).kind in "iu":
        total = sum(a, axis, dtype, None, keepdims, None, where)
        count = cast(_count(a, mask, axis, keepdims), accumulated(total.dtype))
        result = cast((total - call(ops.fmod, (total, count), None, {})) // count, dtype)
    else:
        x = _averaged("mean", a, dtype if _is_integer(out) else accumulator(a, dtype, out))
        if mask is None:
            result = a._wrap(reduce_mean(x._operand, axis, keepdims))
        else:
            result = cast(_masked_mean(x, mask, axis, keepdims), floating(x.dtype))
    return stored(result, out, "mean", "unsafe")


@export
def var(
    a: vTensor,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: Out = None,
    ddof: float | None = None,
    keepdims: bool = False,
    *,
    where: Value = True,
    mean: Value | None = None,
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
        where: Bools that broadcast to `a`, and choose the elements that count.
        mean: The means, if they are known, in the shape that `keepdims` gives.
        correction: The standard's name for `ddof`.

    Returns:
        The variances, which are real, or `out`.

    Differences from NumPy:
        Bools and integers give float32. Where the count less `correction` is not positive, the
        result is NaN, as in the standard. With `ddof` it is NumPy's.

    Examples:
        >>> vkt.var(vkt.asarray([1, 2, 3]), ddof=1).item()
        1.0
    """
    a = as_tensor(a, "var", out, where, mean)
    mask = as_mask("var", a, where)
    result = spread("var", a, axis, dtype, ddof, keepdims, mask, mean, correction)
    return stored(result, out, "var", "unsafe")


@export
def std(
    a: vTensor,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: Out = None,
    ddof: float | None = None,
    keepdims: bool = False,
    *,
    where: Value = True,
    mean: Value | None = None,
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
        where: Bools that broadcast to `a`, and choose the elements that count.
        mean: The means, if they are known, in the shape that `keepdims` gives.
        correction: The standard's name for `ddof`.

    Returns:
        The deviations, which are real, or `out`.

    Differences from NumPy:
        Bools and integers give float32. Where the count less `correction` is not positive, the
        result is NaN, as in the standard. With `ddof` it is NumPy's.

    Examples:
        >>> vkt.std(vkt.asarray([2, 6])).item()
        2.0
    """
    a = as_tensor(a, "std", out, where, mean)
    mask = as_mask("std", a, where)
    result = spread("std", a, axis, dtype, ddof, keepdims, mask, mean, correction)
    return stored(result, out, "std", "unsafe")


def spread(
    name: str,
    a: vTensor,
    axis: Axes,
    dtype: Any,
    ddof: Any,
    keepdims: bool,
    mask: vTensor | None,
    mean: Any,
    correction: Any,
    *,
    nan_if_unfree: bool = False,
) -> vTensor:
    """Return a variance, or for a name that ends in "std" its root."""
    if ddof is not None and ddof != 0 and correction != 0:
        raise ValueError("ddof and correction can't be provided simultaneously")
    less, root = ddof or correction, name.endswith("std")
    if not isinstance(less, Real):
        raise TypeError(f"the correction must be a real number, not {less!r}")
    x, nan_if_unfree = _averaged(name, a, dtype), nan_if_unfree or correction != 0
    if mask is None and mean is None:
        count = prod([a.shape[each] for each in axes_of(a._operand, axis)])
        left = count and count - float(less)
        divisor = left if left > 0 else nan if nan_if_unfree else 0
        result = a._wrap(variance(x._operand, axis, divisor, keepdims, root=root))
    else:
        centre = _masked_mean(x, mask, axis, True) if mean is None else mean
        deviations = cast(x, _wide(x)) - centre
        if mask is not None:  # before the squares, whose derivative at a NaN would spread
            deviations = searching.where(mask, deviations, 0)
        squares = abs(deviations) ** 2 if deviations.dtype.kind == "c" else deviations**2
        total = sum(squares, axis, None, None, keepdims)
        freedom = cast(_count(a, mask, axis, keepdims), total.dtype) - float(less)
        result = total / searching.where(freedom > 0, freedom, nan if nan_if_unfree else 0)
        result = cast(_root(result) if root else result, part_of(floating(x.dtype)))
    return result if dtype is None else cast(result, dtype)


def _root_pullback(cotangent: vTensor, root: vTensor, *_: Any) -> tuple[vTensor]:
    return (cotangent / searching.where(root == 0, inf, 2 * root),)


@differentiable(_root_pullback)
def _root(variance: vTensor) -> vTensor:
    """Where all elements are equal, their deviation has the gradient 0, as with no mask."""
    return sqrt(variance)


def _masked_mean(x: vTensor, mask: vTensor | None, axis: Axes, keepdims: bool) -> vTensor:
    total = sum(x, axis, _wide(x), None, keepdims, None, True if mask is None else mask)
    return total / cast(_count(x, mask, axis, keepdims), part_of(total.dtype))


def _count(a: vTensor, mask: vTensor | None, axis: Axes, keepdims: bool) -> vTensor:
    if mask is not None:
        return searching.count_nonzero(mask, axis, keepdims=keepdims)
    return as_tensor(prod([a.shape[each] for each in axes_of(a._operand, axis)]), "a count", a)


def _is_integer(out: Out) -> bool:
    return isinstance(out, vTensor) and out.dtype.kind in "biu"


def _wide(x: vTensor) -> DType:
    """Return the dtype for the steps on the way, in which half floats would overflow."""
    return result_type(floating(x.dtype), float32)


def _averaged(name: str, a: vTensor, dtype: Any) -> vTensor:
    if dtype is None:  # for float32, the primitives add integers up exactly
        return cast(a, float64) if a.dtype.kind in "biu" and default_float() == float64 else a
    if kind_of(as_dtype(dtype)) not in ("c" if a.dtype.kind == "c" else "fc"):
        raise unsupported(f"{name} of {a.dtype}", "dtype", dtype)
    return cast(a, dtype)
