"""Medians and quantiles.

Each function moves the axes that it reduces into rows, sorts those, and reads a few elements.
"""

from __future__ import annotations

from math import nan, prod
from typing import Any

import numpy as np

from .._dtypes import DType, default_float, float64, int64, kind_of
from .._layout.geometry import Sizes, as_axes
from .._promotion import floating, result_type
from .._tensor.copies import joined
from .._tensor.tensor import vTensor
from .arguments import Axes, Out, Value, as_tensor, cast, raise_if, stored
from .averages import aligned_weights
from .common_dtype import widened
from .creation import asarray, full, zeros
from .indexing import take_along_axis
from .joining import concatenate
from .logic import isfinite, isnan
from .manipulation import broadcast_to, moveaxis
from .quantile_methods import METHODS, neighbours
from .registry import export
from .searching import count_nonzero, where
from .sorting import argsort, sort


@export
def median(
    a: Value,
    axis: Axes = None,
    out: Out = None,
    overwrite_input: bool = False,
    keepdims: bool = False,
) -> vTensor:
    """Return the middle element, or the mean of the middle two. It is NaN if any element is.

    Args:
        a: A tensor.
        axis: The axes to reduce: one, a tuple, or by default all.
        out: A tensor of the result's shape to write it into.
        overwrite_input: Has no effect: `a` is never changed.
        keepdims: Keep the reduced axes, with size 1.

    Returns:
        The medians, or `out`. Integers give floats.

    Examples:
        >>> vkt.median(vkt.asarray([[7, 1, 3, 4], [0, 9, 2, 2]]), axis=1)
        vTensor([3.5, 2. ], dtype=float32)
    """
    return _median("median", a, axis, out, keepdims)


@export
def nanmedian(
    a: Value,
    axis: Axes = None,
    out: Out = None,
    overwrite_input: bool = False,
    keepdims: bool = False,
) -> vTensor:
    """Return the median of the elements that are not NaN.

    Args:
        a: A tensor.
        axis: The axes to reduce: one, a tuple, or by default all.
        out: A tensor of the result's shape to write it into.
        overwrite_input: Has no effect: `a` is never changed.
        keepdims: Keep the reduced axes, with size 1.

    Returns:
        The medians, or `out`. Where all elements are NaN so is the median, with no warning.

    Examples:
        >>> vkt.nanmedian(vkt.asarray([7, vkt.nan, 1, 3])).item()
        3.0
    """
    return _median("nanmedian", a, axis, out, keepdims)


@export
def quantile(
    a: Value,
    q: Value,
    axis: Axes = None,
    out: Out = None,
    overwrite_input: bool = False,
    method: str = "linear",
    keepdims: bool = False,
    *,
    weights: Value | None = None,
    interpolation: str | None = None,
) -> vTensor:
    """Return the values below which given fractions of the elements lie, or NaN if any is NaN.

    This waits to check `weights`, and a `q` that is a tensor.

    Args:
        a: A tensor of real numbers.
        q: The fractions, from 0 to 1.
        axis: The axes to reduce: one, a tuple, or by default all.
        out: A tensor of the result's shape to write it into.
        overwrite_input: Has no effect: `a` is never changed.
        method: Hyndman and Fan's estimators 1 to 9 are `"inverted_cdf"`,
            `"averaged_inverted_cdf"`, `"closest_observation"`, `"interpolated_inverted_cdf"`,
            `"hazen"`, `"weibull"`, `"linear"`, `"median_unbiased"` and `"normal_unbiased"`.
            `"lower"`, `"higher"`, `"midpoint"` and `"nearest"` choose between the two elements
            that `"linear"` interpolates.
        keepdims: Keep the reduced axes, with size 1.
        weights: How much each element counts, in the shape of `a` or of the reduced axes. Only
            `"inverted_cdf"` takes them.
        interpolation: NumPy's former name for `method`.

    Returns:
        The quantiles, with the axes of `q` first, or `out`.

    Examples:
        >>> vkt.quantile(vkt.arange(5), [0.25, 0.625])
        vTensor([1. , 2.5], dtype=float32)
    """
    return _quantile("quantile", a, q, axis, out, method, keepdims, weights, interpolation)


@export
def nanquantile(
    a: Value,
    q: Value,
    axis: Axes = None,
    out: Out = None,
    overwrite_input: bool = False,
    method: str = "linear",
    keepdims: bool = False,
    *,
    weights: Value | None = None,
    interpolation: str | None = None,
) -> vTensor:
    """Return quantiles of the elements that are not NaN. This waits where `quantile` does.

    Args:
        a: A tensor of real numbers.
        q: The fractions, from 0 to 1.
        axis: The axes to reduce: one, a tuple, or by default all.
        out: A tensor of the result's shape to write it into.
        overwrite_input: Has no effect: `a` is never changed.
        method: One of `quantile`'s estimators.
        keepdims: Keep the reduced axes, with size 1.
        weights: How much each element counts, as for `quantile`.
        interpolation: NumPy's former name for `method`.

    Returns:
        The quantiles, with the axes of `q` first, or `out`. Where all elements are NaN so are
            they, with no warning.

    Examples:
        >>> vkt.nanquantile(vkt.asarray([4, vkt.nan, 0]), 0.25).item()
        1.0
    """
    return _quantile("nanquantile", a, q, axis, out, method, keepdims, weights, interpolation)


@export
def percentile(
    a: Value,
    q: Value,
    axis: Axes = None,
    out: Out = None,
    overwrite_input: bool = False,
    method: str = "linear",
    keepdims: bool = False,
    *,
    weights: Value | None = None,
    interpolation: str | None = None,
) -> vTensor:
    """Return quantiles that are given in per cent. This waits where `quantile` does.

    Args:
        a: A tensor of real numbers.
        q: The percentages, from 0 to 100.
        axis: The axes to reduce: one, a tuple, or by default all.
        out: A tensor of the result's shape to write it into.
        overwrite_input: Has no effect: `a` is never changed.
        method: One of `quantile`'s estimators.
        keepdims: Keep the reduced axes, with size 1.
        weights: How much each element counts, as for `quantile`.
        interpolation: NumPy's former name for `method`.

    Returns:
        The percentiles, with the axes of `q` first, or `out`.

    Examples:
        >>> vkt.percentile(vkt.arange(5), 75).item()
        3.0
    """
    return _quantile("percentile", a, q, axis, out, method, keepdims, weights, interpolation)


@export
def nanpercentile(
    a: Value,
    q: Value,
    axis: Axes = None,
    out: Out = None,
    overwrite_input: bool = False,
    method: str = "linear",
    keepdims: bool = False,
    *,
    weights: Value | None = None,
    interpolation: str | None = None,
) -> vTensor:
    """Return percentiles of the elements that are not NaN. This waits where `quantile` does.

    Args:
        a: A tensor of real numbers.
        q: The percentages, from 0 to 100.
        axis: The axes to reduce: one, a tuple, or by default all.
        out: A tensor of the result's shape to write it into.
        overwrite_input: Has no effect: `a` is never changed.
        method: One of `quantile`'s estimators.
        keepdims: Keep the reduced axes, with size 1.
        weights: How much each element counts, as for `quantile`.
        interpolation: NumPy's former name for `method`.

    Returns:
        The percentiles, with the axes of `q` first, or `out`. Where all elements are NaN so are
            they, with no warning.

    Examples:
        >>> vkt.nanpercentile(vkt.asarray([4, vkt.nan, 0]), 25).item()
        1.0
    """
    return _quantile("nanpercentile", a, q, axis, out, method, keepdims, weights, interpolation)


def _median(name: str, a: Any, axis: Axes, out: Out, keepdims: bool) -> vTensor:
    a = as_tensor(a, name, out)
    rows, shape = _as_rows(a, axis, keepdims)
    rows, count = sort(rows), _count(name, rows)
    if not rows.size:
        result = full(shape, nan, floating(a.dtype), device=a.device)
    elif isinstance(count, int):
        result = rows[:, (count - 1) // 2 : count // 2 + 1].mean(1, keepdims=True)
        result = _spoiled_by_nan(result, rows)
    else:
        pair = take_along_axis(rows, concatenate([(count - 1).clip(0), count], 1) >> 1)
        result = where(count & 1, pair[:, :1], pair.mean(1, keepdims=True))
    return stored(result.reshape(shape), out, name)


def _quantile(
    name: str,
    a: Any,
    q: Any,
    axis: Axes,
    out: Out,
    method: str,
    keepdims: bool,
    weights: Any,
    interpolation: str | None,
) -> vTensor:
    a = as_tensor(a, name, q, out, weights)
    if a.dtype.kind == "c":
        raise TypeError(f"{name} takes real numbers, not {a.dtype}")
    method = _chosen_method(method, interpolation, weighted=weights is not None)
    q, dtype = _read_fractions(name, q, a)
    if method == "linear" and q.dtype.kind in "biu":
        method = "lower"  # the minimum and the maximum, which keep their dtype
    rows, shape = _as_rows(a, axis, keepdims)
    fractions = q.reshape(1, q.size)
    if not a.size and name.startswith("nan"):
        result = full((len(rows), q.size), nan, dtype, device=a.device)
    elif not rows.shape[1]:
        raise IndexError(f"{name} has no elements to choose from, in shape {a.shape}")
    elif weights is None:
        result = _unweighted(name, rows, fractions, method, dtype)
    else:
        weights = aligned_weights(as_tensor(weights, name, a), a, axis)
        weights, _ = _as_rows(broadcast_to(weights, a.shape), axis, keepdims)
        result = _weighted(name, rows, fractions, weights)
    return stored(result.T.contiguous().reshape(q.shape + shape), out, name)


def _chosen_method(method: str, interpolation: str | None, *, weighted: bool) -> str:
    if interpolation is not None:
        if method != "linear":
            raise TypeError("interpolation is another name for method, so pass only one of them")
        method = interpolation
    if method not in METHODS:
        raise ValueError(f"{method!r} is not a valid method; use one of {', '.join(METHODS)}")
    if weighted and method != "inverted_cdf":
        raise ValueError(f"only the method 'inverted_cdf' takes weights, not {method!r}")
    return method


def _read_fractions(name: str, q: Any, a: vTensor) -> tuple[Any, DType]:
    """Return `q` as a tensor or an array of fractions, and the dtype of interpolated values."""
    [q] = joined([q])
    is_number = isinstance(q, (int, float)) and not isinstance(q, np.generic)
    on_host = not isinstance(q, vTensor)
    q = np.asarray(q) if on_host else q
    if q.dtype.kind in "cOSUMm":
        raise TypeError(f"{name} takes real numbers for q, not {q.dtype}")
    # The host's doubles give exact indices, but do not ask for a result in double precision.
    dtype = default_float() if on_host and q.dtype == float64 else q.dtype
    dtype = floating(a.dtype) if is_number else floating(a.dtype, floating(dtype))
    limit = 100 if name.endswith("percentile") else 1
    outside = ~((q >= 0) & (q <= limit))
    message = f"{name} needs q in the range [0, {limit}]"
    if not on_host:
        raise_if(outside, ValueError, message)
    elif outside.any():
        raise ValueError(message)
    return (q if limit == 1 else q / limit), dtype


def _as_rows(a: vTensor, axis: Axes, keepdims: bool) -> tuple[vTensor, Sizes]:
    """Return a matrix with a row for each result of a reduction, and the shape of the results."""
    axes = tuple(range(a.ndim)) if axis is None else as_axes(axis, a.ndim)
    shape = tuple(1 if i in axes else n for i, n in enumerate(a.shape) if keepdims or i not in axes)
    rows = moveaxis(a, axes, tuple(range(-len(axes), 0)))
    return rows.reshape(prod(shape), prod(a.shape[i] for i in axes)), shape


def _count(name: str, rows: vTensor) -> int | vTensor:
    """Return how many elements of each row take part. NaNs are sorted behind those."""
    if name.startswith("nan") and kind_of(rows.dtype) in "fc":
        return count_nonzero(~isnan(rows), 1, keepdims=True)
    return rows.shape[1]


def _spoiled_by_nan(result: vTensor, ordered: vTensor) -> vTensor:
    last = ordered[:, -1:]
    return where(isnan(last), last, result) if kind_of(last.dtype) in "fc" else result


def _unweighted(name: str, rows: vTensor, q: Any, method: str, dtype: DType) -> vTensor:
    rows, count = sort(rows), _count(name, rows)
    below, above, share = neighbours(METHODS[method], count, q, rows.device)
    if share is None:
        result = take_along_axis(rows, below)
    elif rows.dtype.kind == "b":
        raise TypeError(f"{name} cannot interpolate between bools; convert them with astype")
    else:
        low, high = (widened(cast(take_along_axis(rows, at), dtype)) for at in (below, above))
        share, step = asarray(share, low.dtype, device=rows.device), high - low
        # From the nearer end, so that both ends are exact.
        result = cast(where(share < 0.5, low + step * share, high - step * (1 - share)), dtype)
    return _spoiled_by_nan(result, rows) if isinstance(count, int) else result


def _weighted(name: str, rows: vTensor, q: Any, weights: vTensor) -> vTensor:
    """Return the first element of each row at which the cumulative weight reaches `q`."""
    raise_if(weights < 0, ValueError, f"{name} needs weights that are not negative")
    order, count = argsort(rows), _count(name, rows)
    rows, weights = take_along_axis(rows, order), take_along_axis(weights, order)
    if not isinstance(count, int):
        weights = where(isnan(rows), False, weights)
    dtype = result_type(weights.dtype, default_float())
    sums = cast(weights, dtype).cumsum(1)
    total = sums[:, -1:]
    unusable = ((total == 0) | ~isfinite(total)) & (count > 0)
    raise_if(unusable, ValueError, f"{name} needs weights whose sum is finite and not zero")
    cdf = where(sums == 0, -1, sums / total)  # even q = 0 passes the elements that have no weight
    q = asarray(q, dtype, device=rows.device)
    # A binary search in all rows at once.
    passed = zeros((len(rows), q.size), int64, device=rows.device)
    for bit in reversed(range(rows.shape[1].bit_length())):
        further = (passed + (1 << bit)).clip(None, count - 1).clip(0)
        passed = where(take_along_axis(cdf, further - 1) < q, further, passed)
    result = take_along_axis(rows, passed)
    return _spoiled_by_nan(result, rows) if isinstance(count, int) else result
