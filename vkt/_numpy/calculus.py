"""Interpolation, derivatives and integrals of samples."""

from __future__ import annotations

from math import tau
from numbers import Integral
from typing import Any, SupportsIndex

from .._dtypes import DType, default_float, float32, int64, part_of, uint64
from .._layout.geometry import as_axes, as_axis
from .._promotion import check_same_kind
from .._tensor.tensor import vTensor
from .arguments import Axes, Value, as_tensor, cast
from .common_dtype import as_common, as_peers, difference, widened
from .creation import asarray, empty
from .data_types import result_type
from .joining import concatenate
from .logic import isnan
from .manipulation import moveaxis, ndim
from .registry import export
from .rounding import rint
from .searching import where
from .sorting import argsort, searchsorted
from .sums import diff
from .surrogates import differentiated_as


@export
def interp(
    x: Value,
    xp: Value,
    fp: Value,
    left: Value | None = None,
    right: Value | None = None,
    period: float | None = None,
) -> vTensor:
    """Interpolate linearly between samples of a function.

    Args:
        x: Where to evaluate it, in any shape.
        xp: Where it was sampled: a vector that increases, unless there is a `period`.
        fp: The samples, real or complex.
        left: The value before the first sample, by default that sample.
        right: The value after the last sample, by default that sample.
        period: The function's period. With it, `left` and `right` have no effect.

    Returns:
        Floats or complex numbers in the shape of `x`.

    Examples:
        >>> vkt.interp(vkt.asarray([-1, 0.5, 2]), [0, 1, 3], [10, 20, 0])
        vTensor([10., 15., 10.], dtype=float32)
    """
    x, xp, fp = as_peers([x, xp, fp])
    if "c" in (x.dtype.kind, xp.dtype.kind):
        raise TypeError("interp takes real numbers for x and xp")
    if xp.ndim != 1 or xp.shape != fp.shape or not xp.size:
        raise ValueError(
            f"xp and fp must be vectors of one length, not empty, and have shapes {xp.shape} and "
            f"{fp.shape}"
        )
    dtype = result_type(x.dtype, xp.dtype, fp.dtype, default_float())
    result, fp = empty(x.shape, dtype, device=x.device), cast(fp, dtype)
    # Integers, such as timestamps, may have more digits than a float. Their differences have fewer.
    whole = {x.dtype.kind, xp.dtype.kind} <= set("biu") and isinstance(period, Integral | None)
    if whole:
        x, xp = (each if each.dtype == uint64 else cast(each, int64) for each in (x, xp))
    else:
        x, xp = as_common([x, xp], least=part_of(dtype))
    if period is not None:
        x, xp, fp = _one_period(x, xp, fp, abs(period))
        left = right = None

    above = searchsorted(xp, x, "right")
    ends = (above - 1).clip(0), above.clip(None, xp.size - 1)
    x0, x1 = (xp[end] for end in ends)
    # Between two samples no distance is negative, so unsigned integers hold them all.
    low, at, high = (each.view(uint64) if whole else each for each in (x0, x, x1))
    distances = [cast(each, part_of(dtype)) for each in (at - low, high - at, high - low)]
    for part in ("real", "imag") if dtype.kind == "c" else ("real",):
        f0, f1 = (getattr(fp, part)[end] for end in ends)
        setattr(result, part, where((x == x0) | (f0 == f1), f0, _between(f0, f1, *distances)))
    result = differentiated_as(result, lambda: _line(fp[ends[0]], fp[ends[1]], *distances[::2]))
    if xp.size > 1 and not whole:
        result = where(isnan(x), x, result)
    for value, outside in (left, x < xp[0]), (right, x > xp[-1]):
        if value is not None:
            [value] = as_peers([value], result)
            check_same_kind("interp", value.dtype, dtype)
            result = where(outside, cast(value, dtype).reshape(()), result)
    return result


def _one_period(x: vTensor, xp: vTensor, fp: vTensor, period: float) -> tuple[vTensor, ...]:
    """Move all points into one period, and repeat a sample beyond each of its ends."""
    if not isinstance(period, vTensor) and period == 0:
        raise ValueError("interp's period cannot be zero")
    if x.dtype.kind in "iu":
        period = int(period)
        x, xp = cast(x % period, int64), cast(xp % period, int64)
    else:
        x, xp = x % period, xp % period
    order = argsort(xp)
    xp, fp = xp[order], fp[order]
    xp = concatenate([xp[-1:] - period, xp, xp[:1] + period])
    return x, xp, concatenate([fp[-1:], fp, fp[:1]])


def _between(f0: vTensor, f1: vTensor, since: vTensor, until: vTensor, width: vTensor) -> vTensor:
    slope = (f1 - f0) / width
    forward, backward = f0 + slope * since, f1 - slope * until
    # The nearer end is more accurate, but from an infinite end there is no way.
    use_backward = isnan(forward) | ((until < since) & ~isnan(backward))
    return where(use_backward, backward, forward)


def _line(f0: vTensor, f1: vTensor, since: vTensor, width: vTensor) -> vTensor:
    """The same with no special cases. Past the last sample, the width is 0 and the line is flat."""
    is_past = width == 0
    return f0 + (f1 - f0) * (where(is_past, 0, since) / where(is_past, 1, width))


@export
def gradient(f: Value, *varargs: Value, axis: Axes = None, edge_order: int = 1) -> Any:
    """Estimate derivatives by central differences, and by one-sided ones at the edges.

    Args:
        f: The samples of a function.
        *varargs: For each axis, the samples' spacing or a vector of their coordinates; or one
            spacing for all axes. The default is 1.
        axis: The axes to differentiate along: one, a tuple, or by default all.
        edge_order: The order of accuracy at the edges, 1 or 2. Elsewhere it is 2.

    Returns:
        The derivative in the shape of `f`; for several axes, a tuple of them.

    Examples:
        >>> vkt.gradient(vkt.asarray([0, 1, 4, 9]), 0.5)
        vTensor([ 2.,  4.,  8., 10.], dtype=float32)
    """
    f = as_tensor(f, "gradient", *varargs)
    axes = tuple(range(f.ndim)) if axis is None else as_axes(axis, f.ndim)
    spacings = varargs or (1.0,)
    if len(spacings) == 1 and not ndim(spacings[0]):
        spacings *= len(axes)
    if len(spacings) != len(axes):
        raise TypeError(f"gradient got {len(spacings)} spacings for {len(axes)} axes")
    if edge_order not in (1, 2):
        raise ValueError(f"edge_order must be 1 or 2, not {edge_order}")
    if f.dtype.kind == "b":
        raise TypeError("gradient cannot subtract bools; convert them with astype")
    dtype = default_float() if f.dtype.kind in "iu" else f.dtype
    results = tuple(
        cast(_derivative(f, spacing, along, edge_order, result_type(dtype, float32)), dtype)
        for along, spacing in zip(axes, spacings, strict=True)
    )
    return results[0] if len(results) == 1 else results


def _derivative(f: vTensor, spacing: Any, axis: int, edge_order: int, dtype: DType) -> vTensor:
    if f.shape[axis] <= edge_order:
        raise ValueError(
            f"a gradient with edge_order={edge_order} needs {edge_order + 1} elements along each "
            f"axis, and the shape is {f.shape}"
        )
    result = empty(f.shape, dtype, device=f.device)
    f, out = moveaxis(f, axis, -1), moveaxis(result, axis, -1)
    central = difference(f[..., 2:], f[..., :-2], dtype)
    if ndim(spacing):
        steps = _steps(spacing, out)
        before, after = steps[:-1], steps[1:]
        slopes = difference(f[..., 1:], f[..., :-1], dtype) / steps
        # Even steps give the sample in the middle no weight, so that a NaN there must not count.
        uneven = slopes[..., :-1] * after + slopes[..., 1:] * before
        change = differentiated_as(where((before == after).all(), central, uneven), lambda: uneven)
        out[..., 1:-1] = change / (before + after)
    else:
        step = _operand(spacing, out)
        out[..., 1:-1] = central / (2.0 * step)
    for edge, inner, innermost in (0, 1, 2), (-1, -2, -3):
        h0, h1 = (steps[edge], steps[inner * (edge_order - 1)]) if ndim(spacing) else (step, step)
        inwards = inner - edge
        slope = difference(f[..., inner], f[..., edge], dtype) / (inwards * 1.0 * h0)
        if edge_order == 2:
            following = difference(f[..., innermost], f[..., inner], dtype) / (inwards * 1.0 * h1)
            slope = slope + (slope - following) * (h0 / (1.0 * h0 + h1))
        out[..., edge] = slope
    return result


def _steps(coordinates: Value, f: vTensor) -> vTensor:
    [x] = as_peers([coordinates], f)
    if x.shape != f.shape[-1:]:
        raise ValueError(f"coordinates of shape {x.shape} do not fit {f.shape[-1]} samples")
    return cast(diff(cast(x, int64) if x.dtype.kind in "iu" else widened(x)), f.real.dtype)


@export
def ediff1d(ary: Value, to_end: Value | None = None, to_begin: Value | None = None) -> vTensor:
    """Return the differences between consecutive elements of a flattened tensor.

    Args:
        ary: A tensor.
        to_end: Values to put after the differences.
        to_begin: Values to put before them.

    Returns:
        A vector of the dtype of `ary`.

    Examples:
        >>> vkt.ediff1d(vkt.asarray([1, 4, 9]), to_begin=0)
        vTensor([0, 3, 5], dtype=int64)
    """
    x = as_tensor(ary, "ediff1d", to_end, to_begin).ravel()
    parts = [part for part in (to_begin, x[1:] - x[:-1], to_end) if part is not None]
    return concatenate(as_peers(parts), axis=None, dtype=x.dtype)


@export
def trapezoid(
    y: Value, x: Value | None = None, dx: Value = 1.0, axis: SupportsIndex = -1
) -> vTensor:
    """Integrate samples by the trapezoidal rule. `trapz` is NumPy's former name for it.

    Args:
        y: The samples of a function.
        x: Their coordinates: a vector, or a tensor that broadcasts with `y`.
        dx: Their spacing, if there are no coordinates.
        axis: The axis to integrate along.

    Returns:
        The integrals, without that axis.

    Examples:
        >>> vkt.trapezoid(vkt.asarray([1, 3, 3]), x=[0, 1, 3]).item()
        8.0
    """
    y = as_peers([y], x, dx)[0]
    along = as_axis(axis, y.ndim)
    steps = _operand(dx, y)
    if x is not None:
        [x] = as_peers([x], y)
        if x.ndim == 1:
            x = x.reshape([x.size if i == along else 1 for i in range(y.ndim)])
        steps = diff(x, axis=axis)
    samples = moveaxis(widened(y), along, 0)
    areas = steps * moveaxis(samples[1:] + samples[:-1], 0, along) / 2
    return cast(areas.sum(axis), result_type(y, steps, 1.0))


trapz = export(trapezoid, "trapz")


def _operand(value: Any, beside: vTensor) -> Any:
    """Return a value as a tensor, unless it is a Python number, which has no width of its own."""
    return value if isinstance(value, (int, float, complex)) else as_peers([value], beside)[0]


@export
def unwrap(
    p: Value, discont: float | None = None, axis: SupportsIndex = -1, *, period: float = tau
) -> vTensor:
    """Remove the jumps from a phase, by adding multiples of its period.

    Args:
        p: The phases.
        discont: The smallest jump to remove. It is at least half the period, which is the default.
        axis: The axis to follow.
        period: The range over which the phase wraps.

    Returns:
        A tensor in the shape of `p`. It holds integers if `p` and `period` do.

    Examples:
        >>> vkt.unwrap(vkt.asarray([340, 355, 10, 25]), period=360)
        vTensor([340, 355, 370, 385], dtype=int64)
    """
    p = as_tensor(p, "unwrap", period)
    size = _operand(period, p)
    dtype = result_type(p, size)
    whole = dtype.kind in "iu"
    phases = cast(p, int64) if whole else widened(cast(p, dtype))
    jumps, half = diff(phases, axis=axis), size // 2 if whole else size / 2
    wrapped = (jumps + half) % size - half
    # A jump of exactly half a period keeps its direction.
    wrapped = where((wrapped == -half) & (jumps > 0) & (2 * half == size), half, wrapped)
    corrections = where(abs(jumps) < (size / 2 if discont is None else discont), 0, wrapped - jumps)
    # Whole turns add up with no rounding error.
    total = corrections.cumsum(axis) if whole else rint(corrections / size).cumsum(axis) * size
    result = asarray(phases, copy=True, order="C")
    moveaxis(result, axis, 0)[1:] += moveaxis(total, axis, 0)
    return cast(result, dtype)
