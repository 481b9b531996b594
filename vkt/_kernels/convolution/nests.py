"""A convolution and its two gradients, each as `out[row, column] = sum(a[row, k] * b[k, column])`.

The rows, the columns and k are nests of axes. An axis has a stride for each tensor, one for the
start of a slab of k, and three for the indices of `b` along its spatial axes, by which a shader
knows the padding. All of this is integer arithmetic that knows no device.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, product
from math import gcd, prod
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from ..._layout.geometry import Geometry, Sizes
from ..._layout.loops import Axis, Loop, split

# An axis's strides. A bias, which is read where `out` is written, comes after `b`.
OUT, A, B = range(3)
K_START, WINDOW = -4, -3
_WINDOW_REACH = 2**29

Axes: TypeAlias = "tuple[Axis, ...]"
Side: TypeAlias = Literal["inner", "columns", "rows"]
# Which of y = conv(x, w) is worked out, and from which as `a` and `b`: y from w and x, x from w
# and y, or w from y and x.
Kind: TypeAlias = Literal["output", "input", "weight"]


class Window(NamedTuple):
    """Element p of `y` takes tap t of `w` times element `p * stride + t * dilation - padding`."""

    stride: Sizes
    padding: Sizes  # before the first element; the sizes of `x` and `y` tell what comes after
    dilation: Sizes
    groups: int


class Nest(NamedTuple):
    """Each nest of axes has its innermost first."""

    inner: Axes
    columns: Axes  # along which `a` stays put
    rows: Axes  # along which `b` does, but in a depthwise convolution
    batch: Axes
    start: Sizes

    @property
    def loop(self) -> Loop:
        return Loop((*self.inner, *self.columns, *self.rows, *self.batch), self.start)

    @property
    def size(self) -> int:
        """Of the result."""
        return size_of((*self.columns, *self.rows, *self.batch))


def size_of(axes: Iterable[Axis]) -> int:
    return prod(axis.size for axis in axes)


def nests_of(kind: Kind, window: Window, views: Sequence[Geometry]) -> Iterator[Nest]:
    """Yield nests that together write each element of `out` once."""
    out, a, b = _steps(views)
    start = np.array([*(view.offset for view in views), 0, 0, 0, 0], object)
    y, w = (views[n].sizes for n in {"output": (OUT, A), "input": (B, A), "weight": (A, OUT)}[kind])
    groups, count, outputs, inputs = window.groups, y[0], w[0] // window.groups, w[1]
    spatial = list(enumerate(zip(y[2:], w[2:], *window[:3], strict=True), 2))
    before = start - sum(pad * b[i] for i, (_, _, _, pad, _) in spatial)
    if kind == "output":
        yield _nest(
            [(inputs, a[1] + b[1]), *((k, a[i] + d * b[i]) for i, (_, k, _, _, d) in spatial)],
            [(count, out[0] + b[0]), *((n, out[i] + s * b[i]) for i, (n, _, s, _, _) in spatial)],
            [(outputs, out[1] + a[0])],
            [(groups, outputs * (out[1] + a[0]) + inputs * b[1])],
            before,
        )
    elif kind == "weight":
        yield _nest(
            [(count, a[0] + b[0]), *((n, a[i] + s * b[i]) for i, (n, _, s, _, _) in spatial)],
            [(inputs, out[1] + b[1]), *((k, out[i] + d * b[i]) for i, (_, k, _, _, d) in spatial)],
            [(outputs, out[0] + a[1])],
            [(groups, outputs * (out[0] + a[1]) + inputs * b[1])],
            before,
        )
    else:
        x = views[OUT].sizes
        # Planning visits each phase. Only a lone window can have a stride far past the end.
        each_axis = [
            _phases(x[i], k, s if n > 1 else min(s, x[i] + pad), pad, d, out[i], a[i], b[i])
            for i, (n, k, s, pad, d) in spatial
        ]
        for phases in product(*each_axis):
            taps, places, neighbours, shifts = zip(*phases, strict=True)
            yield _nest(
                [(outputs, a[0] + b[1]), *taps],
                [(count, out[0] + b[0]), *places],
                [*neighbours, (inputs, out[1] + a[1])],
                [(groups, inputs * out[1] + outputs * (a[0] + b[1]))],
                start + sum(shifts),
            )


def by_groups(nest: Nest) -> Nest:
    """Make the groups the rows, for a convolution that has one channel of `out` in each."""
    return nest._replace(rows=nest.batch, batch=nest.rows)


def _steps(views: Sequence[Geometry]) -> list[Any]:
    """Return, for `out`, `a` and `b`, the strides of a step along each of its axes."""
    rank = len(views[OUT].sizes)
    steps = np.zeros((3, rank, len(views) + 4), object)
    for number, view in enumerate(views):
        steps[number if number <= B else OUT, :, number] = view.strides
    for axis in range(2, rank):
        steps[B, axis, WINDOW + axis - 2] = 1
    return list(steps)


def _phases(
    size: int, taps: int, stride: int, padding: int, dilation: int, out: Any, a: Any, b: Any
) -> Iterator[tuple[Any, ...]]:
    """Divide one axis of a transpose by its indices' remainders, so that it multiplies no gaps.

    The elements of a phase lie `stride` apart, and every `period`-th tap reaches them. Yield the
    axes of the taps, of the elements and of neighbouring phases that are alike, and their start.
    """
    common = gcd(stride, dilation)
    period = stride // common

    def shape(phase: tuple[int, int]) -> tuple[int, int, int, int]:
        gap, tap = phase
        first, remainder = divmod(tap * dilation + gap - padding, stride)
        reaching = 0 if gap else len(range(tap, taps, period))
        return gap, reaching, -first, len(range(remainder, size, stride))

    for (gap, reaching, first, count), run in groupby(product(range(common), range(period)), shape):
        alike = [tap for _, tap in run]
        index = first * stride + alike[0] * dilation + gap - padding
        weights = a * bool(reaching)
        if count:
            yield (
                (reaching, period * a - dilation // common * b),
                (count, stride * out + b),
                (len(alike), dilation * out + weights),
                index * out + alike[0] * weights + first * b,
            )


def _nest(*parts: Any) -> Nest:
    """Take lists of sizes and strides, outermost first, and then the start."""
    *lists, start = parts
    inner, columns, rows, batch = (
        tuple(Axis(size, tuple(strides)) for size, strides in reversed(axes) if size != 1)
        for axes in lists
    )
    return Nest(inner, columns, rows, batch, tuple(start))


def arranged(nest: Nest, extents: Sizes, channel_step: int | None) -> tuple[Nest, Sizes]:
    """Return the fewest axes, in the order of `b`'s memory, and the extents of the padded ones.

    Where `b` is a texture, the axis that has the stride `channel_step` runs along its texels.
    """
    loop, padded = nest.loop, []
    for axis, extent in enumerate(extents):
        low, high = loop.view(WINDOW + axis).bounds
        if size_of(nest.inner) and not 0 <= low <= high < extent:
            padded.append(axis)

    def kept(fields: Sizes) -> Sizes:
        return (*fields[:WINDOW], *(fields[WINDOW + i] for i in padded), *[0] * (3 - len(padded)))

    def order(axis: Axis) -> tuple[bool, int]:
        in_texel = axis.strides[B] == channel_step and not any(axis.strides[WINDOW:])
        return not in_texel, abs(axis.strides[B])

    def tidy(axes: Axes) -> Axes:
        axes = tuple(Axis(size, kept(strides)) for size, strides in sorted(axes, key=order))
        return _merged(axes) or (Axis(1, (0,) * len(nest.start)),)

    inner, columns, rows, batch = map(tidy, nest[:4])
    return Nest(inner, columns, rows, batch, kept(nest.start)), tuple(extents[i] for i in padded)


def _merged(axes: Axes) -> Axes:
    merged: list[Axis] = []
    for axis in axes:
        if merged and axis.strides == tuple(step * merged[-1].size for step in merged[-1].strides):
            merged[-1] = Axis(merged[-1].size * axis.size, merged[-1].strides)
        else:
            merged.append(axis)
    return tuple(merged)


def in_runs(nest: Nest, length: int) -> Nest | None:
    """Make k start with so many steps that leave the window where it is, if it can.

    They share one check for padding. The taps come next, while those channels are in the cache.
    """
    for number, (size, strides) in enumerate(nest.inner):
        if size and size % length == 0 and not any(strides[WINDOW:]):
            if number == 0 and abs(strides[A]) <= 1:
                return nest
            runs = Axis(size // length, tuple(step * length for step in strides))
            others = *nest.inner[:number], *nest.inner[number + 1 :]
            return nest._replace(inner=_merged((Axis(length, strides), *others, runs)))
    return None


def chunk_along(nest: Nest, side: Side, number: int, itemsize: int, most: int) -> int:
    """Return how many of a tensor's neighbours make an aligned access that crosses no edge."""
    own = (
        Axis(size, (strides[number], *(strides[WINDOW:] if number == B else ())))
        for size, strides in getattr(nest, side)
    )
    (size, (step, *moves)), *outer = _merged(tuple(own))
    if step != 1 or any(moves):
        return 1
    others = [axis.strides[0] for axis in outer if axis.size > 1]
    others += [each[number] for n, each in nest._replace(**{side: ()}).loop.axes if n > 1]
    chunk = gcd(most, 16 // itemsize, size, nest.start[number], *others)
    return chunk if chunk * itemsize >= 4 else 1


def inner_pieces(nest: Nest, reaches: Sequence[int]) -> list[Nest]:
    """Cut k until it can be counted, and each tensor's positions along it are close together."""
    if not size_of(nest.inner):
        return [nest._replace(inner=(Axis(0, (0,) * len(nest.start)),))]
    pieces = split(Loop(nest.inner, nest.start), 2**30, _with_window(reaches))
    return [nest._replace(inner=axes, start=start) for axes, start in pieces]


def outer_pieces(nest: Nest, most: int, reaches: Sequence[int]) -> Iterator[Nest]:
    """Cut the result likewise, into pieces of at most `most` elements."""
    columns, rows = len(nest.columns), len(nest.columns) + len(nest.rows)
    outer = Loop((*nest.columns, *nest.rows, *nest.batch), nest.start)
    for axes, start in split(outer, most, _with_window(reaches)):
        yield Nest(nest.inner, axes[:columns], axes[columns:rows], axes[rows:], start)


def _with_window(reaches: Sequence[int]) -> list[int]:
    return [*reaches, 2**32, *[_WINDOW_REACH] * 3]
