"""Sums and maxima over windows along the last axes of floats. Results are new row-major buffers.

A large window is taken an axis at a time, and a long one in pieces. That keeps the loads few, the
device full, and an invocation's loops short.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import lru_cache
from math import prod

from .._dtypes import DType, float32, int32
from .._kernels.windows.planner import join
from .._layout.windows import Windows, unchanged
from .._storage.operand import Operand, scratch

Axes = tuple[Windows, ...]

_ONE_PASS = 64  # taps of a window that spans several axes
# Taps of a piece. It grows where windows overlap so much that there would be too many pieces.
_SHORTEST_PIECE, _LONGEST_PIECE = 256, 8192


def window_sums(x: Operand, axes: Axes, dtype: DType) -> Operand:
    """Return the weighted sums. Half floats are added in float32, and rounded to `dtype` once."""
    shrinking_first = sorted(range(len(axes)), key=lambda k: len(axes[k]) > axes[k].source)
    *early, last = passes(axes, shrinking_first)
    for each in early:
        x = _joined("sum", x, each, float32 if x.dtype.itemsize < 4 else x.dtype)
    return _joined("sum", x, last, dtype)


def window_maxima(x: Operand, axes: Axes, *, indexed: bool) -> tuple[Operand, ...]:
    """Return the maxima, and if `indexed` their row-major places in a plane. This is one pass."""
    if not indexed:
        return (_joined("maximum", x, axes, x.dtype),)
    places = scratch(x, (*x.geometry.sizes[: -len(axes)], *map(len, axes)), int32)
    return _joined("maximum", x, axes, x.dtype, places), places


def routed_sums(x: Operand, places: Operand, axes: Axes) -> Operand:
    """Return for each place the sum of those in its window that name it. This is one pass."""
    return _joined("route", x, axes, x.dtype, places)


def passes(axes: Axes, order: Iterable[int]) -> Iterator[Axes]:
    """Yield windows that give these when they are applied in turn."""
    if prod(axis.longest for axis in axes) <= _ONE_PASS:
        yield axes
        return
    sizes = [axis.source for axis in axes]
    for number in order:
        for step in _shortened(axes[number]):
            yield tuple(step if k == number else unchanged(n) for k, n in enumerate(sizes))
            sizes[number] = len(step)


@lru_cache(16)
def _shortened(axis: Windows) -> Axes:
    """The device finds its tables by the identity of the windows, so these are remembered."""
    overlap = int(axis.counts.sum()) // (axis.source + len(axis))
    most = min(max(overlap, _SHORTEST_PIECE), _LONGEST_PIECE)
    if axis.longest <= most:
        return (axis,)
    pieces, joins = axis.in_pieces(most)
    return pieces, *_shortened(joins)


def _joined(
    mode: str, x: Operand, axes: Axes, dtype: DType, places: Operand | None = None
) -> Operand:
    out = scratch(x, (*x.geometry.sizes[: -len(axes)], *map(len, axes)), dtype)
    join(mode, out, x, axes, places)
    return out
