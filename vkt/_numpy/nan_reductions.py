"""Reductions that skip NaNs."""

from __future__ import annotations

from collections.abc import Callable
from math import inf

from .._dtypes import DTypeLike, as_dtype, kind_of
from .._tensor.tensor import vTensor
from .arguments import Axes, Axis, Out, Value, as_tensor, raise_if, stored
from .logic import isnan
from .reducing import as_mask
from .registry import export
from .searching import argmax, argmin, without_nan
from .statistics import mean, spread
from .sums import cumprod, cumsum


@export
def nanmean(
    a: vTensor,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: Out = None,
    keepdims: bool = False,
    *,
    where: Value = True,
) -> vTensor:
    """Return the mean over some axes of the elements that are not NaN.

    Args:
        a: A tensor.
        axis: The axes to reduce: one, a tuple, or by default all.
        dtype: A float or complex dtype that the elements are converted to first.
        out: A tensor of the result's shape to write it into.
        keepdims: Keep the reduced axes, with size 1.
        where: Bools that broadcast to `a`, and choose the elements that count.

    Returns:
        The means, or `out`. Where all are NaN, so is the result, with no warning.

    Examples:
        >>> vkt.nanmean(vkt.asarray([1, vkt.nan, 2])).item()
        1.5
    """
    a = as_tensor(a, "nanmean", out, where)
    mask = _counted("nanmean", a, where, dtype, out)
    return mean(a, axis, dtype, out, keepdims, where=True if mask is None else mask)


@export
def nanvar(
    a: vTensor,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: Out = None,
    ddof: float = 0,
    keepdims: bool = False,
    *,
    where: Value = True,
    mean: Value | None = None,
    correction: float = 0.0,
) -> vTensor:
    """Return the variance over some axes of the elements that are not NaN.

    Args:
        a: A tensor.
        axis: The axes to reduce: one, a tuple, or by default all.
        dtype: A float or complex dtype that the elements are converted to first.
        out: A tensor of the result's shape to write it into.
        ddof: The squared deviations' sum is divided by their count less this.
        keepdims: Keep the reduced axes, with size 1.
        where: Bools that broadcast to `a`, and choose the elements that count.
        mean: The means, if they are known, in the shape that `keepdims` gives.
        correction: Another name for `ddof`.

    Returns:
        Real numbers, or `out`. They are NaN where there are no more numbers than `ddof`.

    Examples:
        >>> vkt.nanvar(vkt.asarray([2, vkt.nan, 6])).item()
        4.0
    """
    a = as_tensor(a, "nanvar", out, where, mean)
    mask, is_inexact = _counted("nanvar", a, where, dtype, out), kind_of(a.dtype) in "fc"
    result = spread(
        "nanvar", a, axis, dtype, ddof, keepdims, mask, mean, correction, nan_if_unfree=is_inexact
    )
    return stored(result, out, "nanvar", "unsafe")


@export
def nanstd(
    a: vTensor,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: Out = None,
    ddof: float = 0,
    keepdims: bool = False,
    *,
    where: Value = True,
    mean: Value | None = None,
    correction: float = 0.0,
) -> vTensor:
    """Return the standard deviation over some axes of the elements that are not NaN.

    Args:
        a: A tensor.
        axis: The axes to reduce: one, a tuple, or by default all.
        dtype: A float or complex dtype that the elements are converted to first.
        out: A tensor of the result's shape to write it into.
        ddof: The squared deviations' sum is divided by their count less this.
        keepdims: Keep the reduced axes, with size 1.
        where: Bools that broadcast to `a`, and choose the elements that count.
        mean: The means, if they are known, in the shape that `keepdims` gives.
        correction: Another name for `ddof`.

    Returns:
        Real numbers, or `out`. They are NaN where there are no more numbers than `ddof`.

    Examples:
        >>> vkt.nanstd(vkt.asarray([2, vkt.nan, 6])).item()
        2.0
    """
    a = as_tensor(a, "nanstd", out, where, mean)
    mask, is_inexact = _counted("nanstd", a, where, dtype, out), kind_of(a.dtype) in "fc"
    result = spread(
        "nanstd", a, axis, dtype, ddof, keepdims, mask, mean, correction, nan_if_unfree=is_inexact
    )
    return stored(result, out, "nanstd", "unsafe")


@export
def nanargmax(a: vTensor, axis: Axis = None, out: Out = None, *, keepdims: bool = False) -> vTensor:
    """Return the index of the first largest element that is not NaN.

    Args:
        a: A tensor.
        axis: The axis to search along. By default the index is into the flattened tensor.
        out: A tensor of the result's shape to write it into.
        keepdims: Keep the reduced axes, with size 1.

    Returns:
        The int64 indices, or `out`.

    Raises:
        ValueError: All of a slice is NaN. To find that out it waits for the device; under `jit`,
            the next wait raises it.

    Examples:
        >>> vkt.nanargmax(vkt.asarray([vkt.nan, 1, 2])).item()
        2
    """
    return _search("nanargmax", argmax, -inf, a, axis, out, keepdims)


@export
def nanargmin(a: vTensor, axis: Axis = None, out: Out = None, *, keepdims: bool = False) -> vTensor:
    """Return the index of the first smallest element that is not NaN.

    Args:
        a: A tensor.
        axis: The axis to search along. By default the index is into the flattened tensor.
        out: A tensor of the result's shape to write it into.
        keepdims: Keep the reduced axes, with size 1.

    Returns:
        The int64 indices, or `out`.

    Raises:
        ValueError: All of a slice is NaN. To find that out it waits for the device; under `jit`,
            the next wait raises it.

    Examples:
        >>> vkt.nanargmin(vkt.asarray([vkt.nan, 1, 2])).item()
        1
    """
    return _search("nanargmin", argmin, inf, a, axis, out, keepdims)


@export
def nancumsum(
    a: vTensor, axis: Axis = None, dtype: DTypeLike | None = None, out: Out = None
) -> vTensor:
    """Return the running sums along an axis, in which a NaN counts as 0.

    Args:
        a: A tensor.
        axis: The axis. By default the tensor is flattened.
        dtype: As for `cumsum`.
        out: A tensor of the result's shape to write it into.

    Returns:
        The sums, or `out`.

    Examples:
        >>> vkt.nancumsum(vkt.asarray([2, vkt.nan, 3]))
        vTensor([2., 2., 5.], dtype=float32)
    """
    return cumsum(without_nan(as_tensor(a, "nancumsum", out), 0), axis, dtype, out)


@export
def nancumprod(
    a: vTensor, axis: Axis = None, dtype: DTypeLike | None = None, out: Out = None
) -> vTensor:
    """Return the running products along an axis, in which a NaN counts as 1.

    Args:
        a: A tensor.
        axis: The axis. By default the tensor is flattened.
        dtype: As for `cumprod`.
        out: A tensor of the result's shape to write it into.

    Returns:
        The products, or `out`.

    Examples:
        >>> vkt.nancumprod(vkt.asarray([2, vkt.nan, 3]))
        vTensor([2., 2., 6.], dtype=float32)
    """
    return cumprod(without_nan(as_tensor(a, "nancumprod", out), 1), axis, dtype, out)


def _counted(
    name: str, a: vTensor, where: Value, dtype: DTypeLike | None, out: Out
) -> vTensor | None:
    """Return the mask of the elements that count, or None if all do."""
    mask = as_mask(name, a, where)
    if kind_of(a.dtype) not in "fc":
        return mask
    for wanted in dtype, getattr(out, "dtype", None):
        if wanted is not None and as_dtype(wanted).kind in "biu":
            raise TypeError(
                f"{name} of {a.dtype} needs a float or complex result, not {as_dtype(wanted)}"
            )
    return ~isnan(a) if mask is None else mask & ~isnan(a)


def _search(
    name: str,
    search: Callable[..., vTensor],
    worst: float,
    a: vTensor,
    axis: Axis,
    out: Out,
    keep: bool,
) -> vTensor:
    a = as_tensor(a, name, out)
    found = search(without_nan(a, worst), axis, keepdims=keep)
    if kind_of(a.dtype) in "fc":
        raise_if(isnan(a).all(axis), ValueError, f"All-NaN slice encountered in {name}")
    return stored(found, out, name)
