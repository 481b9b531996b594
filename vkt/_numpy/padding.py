"""Padding.

The axes are padded in turn, so that a corner comes from the margins of the earlier ones. Each mode
fills only the margin before an axis. The other one is that margin of the reversed view.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from .._dtypes import default_float, float32, int64, uint64
from .._layout.geometry import as_axis
from .._primitives.host_values import tensors_in
from .._tensor.tensor import vTensor
from .._tracing.floats import TracedFloat
from .arguments import Value, as_tensor, cast
from .creation import empty, zeros
from .manipulation import broadcast_to, moveaxis
from .quantiles import median
from .ranges import linspace
from .registry import export
from .rounding import rint
from .sorting import sort
from .statistics import amax, amin, mean


@export
def pad(
    array: Value, pad_width: Any, mode: str | Callable[..., None] = "constant", **kwargs: Any
) -> vTensor:
    """Add margins around a tensor.

    | mode | `[1, 2, 4]` with two before it | option |
    |---|---|---|
    | "constant" | `0 0` | `constant_values`, by default 0 |
    | "edge" | `1 1` | |
    | "wrap" | `2 4` | |
    | "reflect" | `4 2` | `reflect_type="odd"` mirrors the values about the edge's too |
    | "symmetric" | `2 1` | the same |
    | "linear_ramp" | `0 0.5` | `end_values`, by default 0 |
    | "maximum", "minimum", "mean", "median" | that statistic | `stat_length`, by default all |
    | "empty" | not initialised | |

    Args:
        array: A tensor.
        pad_width: The margins: one width, a pair for before and after, or a pair for each axis. A
            dict gives a width or a pair for some axes. A tensor makes the call wait for it.
        mode: One of those above, or a function `(vector, widths, axis, kwargs)` that fills the
            margins of a vector in place. Python calls it for each line along each axis.
        **kwargs: The mode's option. Numbers are given for the margins as `pad_width` is.

    Returns:
        A new row-major buffer of the same dtype.

    Examples:
        >>> vkt.pad(vkt.asarray([1, 2, 4]), (2, 1), "reflect")
        vTensor([4, 2, 1, 2, 4, 2], dtype=int64)
    """
    a = as_tensor(array, "pad")
    widths = _widths(pad_width, a.ndim)
    shape = [before + size + after for size, (before, after) in zip(a.shape, widths, strict=True)]
    inside = [slice(start, start + size) for size, (start, _) in zip(a.shape, widths, strict=True)]
    result = (zeros if callable(mode) else empty)(shape, a.dtype, device=a.device)
    result[tuple(inside)] = a
    if callable(mode):
        for axis in range(a.ndim):
            lines = moveaxis(result, axis, -1)
            for where in np.ndindex(lines.shape[:-1]):
                mode(lines[where], tuple(widths[axis]), axis, kwargs)
        return result
    fill, options = _read_mode(mode, kwargs, a.ndim)
    for axis, size in enumerate(a.shape):
        if not size and any(widths[axis]) and mode not in ("constant", "empty"):
            raise ValueError(f"mode {mode!r} cannot extend axis {axis}, which is empty")
        lines = moveaxis(result[(..., *inside[axis + 1 :])], axis, 0)
        for side, view in enumerate((lines, lines[::-1])):
            if widths[axis][side] and view.size:
                fill(view, widths[axis][side], size, options[axis][side])
    return result


def _widths(pad_width: Any, rank: int) -> list[list[int]]:
    if isinstance(pad_width, dict):
        given = {as_axis(axis, rank): _pairs(width, 1)[0] for axis, width in pad_width.items()}
        pad_width = [given.get(axis, (0, 0)) for axis in range(rank)] or 0
    widths = np.asarray(pad_width)
    if widths.dtype.kind not in "iu":
        raise TypeError(f"pad_width must be integers, not {widths.dtype}")
    if (widths < 0).any():
        raise ValueError(f"pad_width cannot be negative: {widths.tolist()}")
    return [[int(before), int(after)] for before, after in _pairs(widths, rank)]


def _pairs(values: Any, rank: int) -> Any:
    """Return a value for each side of each axis."""
    if type(values) is TracedFloat:
        return [(values, values)] * rank
    try:
        if tensors_in(values):
            return broadcast_to(values, (rank, 2))
        return np.broadcast_to(values, (rank, 2))
    except ValueError:
        raise ValueError(
            f"pad takes one value, a pair, or a pair for each of {rank} axes, not {values!r}"
        ) from None


def _read_mode(mode: str, kwargs: dict[str, Any], rank: int) -> tuple[Callable[..., None], Any]:
    if mode not in _MODES:
        raise ValueError(f"pad has no mode {mode!r}; the modes are {', '.join(_MODES)}")
    fill, keyword, default = _MODES[mode]
    if others := set(kwargs) - {keyword}:
        raise ValueError(f"pad's mode {mode!r} does not take {', '.join(sorted(others))}")
    return fill, _pairs(kwargs.get(keyword, default), rank)


# Each of these fills `x[:width]`, from the `size` elements that follow.


def _constant(x: vTensor, width: int, size: int, value: Any) -> None:
    x[:width] = value


def _edge(x: vTensor, width: int, size: int, _: None) -> None:
    x[:width] = x[width]


def _ramp(x: vTensor, width: int, size: int, end: Any) -> None:
    x[:width] = linspace(end, x[width : width + 1], width, False, dtype=x.dtype)[:, 0]


def _statistic(
    function: Callable[..., vTensor], x: vTensor, width: int, size: int, length: Any
) -> None:
    length = size if length is None else min(round(float(length)), size)
    if length < 0:
        raise ValueError(f"stat_length cannot be negative: {length}")
    value = function(x[width : width + length])
    x[:width] = rint(value) if x.dtype.kind in "iu" and value.dtype.kind == "f" else value


def _mean(x: vTensor) -> vTensor:
    """Return the mean; of integers, whose digits float32 would lose, the nearest integer."""
    count = len(x)
    if x.dtype.kind not in "iu" or default_float() != float32 or not count:
        return mean(x, 0)
    x = x if x.dtype == uint64 else cast(x, int64)
    rest = (x % count).sum(0)
    floor = (x // count).sum(0) + rest // count
    result: vTensor = floor + (2 * (rest % count) + (floor & 1) > count)  # a tie goes to even
    return result


def _median(x: vTensor) -> vTensor:
    if x.dtype.kind not in "iu":
        return median(x, 0)
    return _mean(sort(x, 0)[(len(x) - 1) // 2 : len(x) // 2 + 1])


def _wrap(x: vTensor, width: int, size: int, _: None) -> None:
    while width:  # what is filled doubles each time
        count = min(width, size)
        x[width - count : width] = x[width + size - count : width + size]
        width, size = width - count, size + count


def _mirror(skipped: int, x: vTensor, width: int, size: int, reflect_type: str) -> None:
    if size == 1:
        x[:width] = x[width]
        return
    while width:
        count = min(width, size - skipped)
        image = x[width + skipped : width + skipped + count][::-1]
        x[width - count : width] = 2 * x[width] - image if reflect_type == "odd" else image
        width, size = width - count, size + count


class _Mode(NamedTuple):
    fill: Callable[..., None]
    keyword: str = ""
    default: Any = None


_MODES = {
    "constant": _Mode(_constant, "constant_values", 0),
    "edge": _Mode(_edge),
    "wrap": _Mode(_wrap),
    "reflect": _Mode(partial(_mirror, 1), "reflect_type", "even"),
    "symmetric": _Mode(partial(_mirror, 0), "reflect_type", "even"),
    "linear_ramp": _Mode(_ramp, "end_values", 0),
    "maximum": _Mode(partial(_statistic, partial(amax, axis=0)), "stat_length"),
    "minimum": _Mode(partial(_statistic, partial(amin, axis=0)), "stat_length"),
    "mean": _Mode(partial(_statistic, _mean), "stat_length"),
    "median": _Mode(partial(_statistic, _median), "stat_length"),
    "empty": _Mode(lambda *_: None),
}
