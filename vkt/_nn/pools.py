"""Each kind of pooling, for any number of spatial axes. `pooling` has the public functions."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from math import inf, prod
from operator import index
from typing import Any

import numpy as np

from .._dtypes import Array, int64
from .._layout.windows import adaptive, sliding
from .._numpy.arguments import cast
from .._numpy.searching import where
from .._primitives.windows import Axes
from .._tensor.tensor import vTensor
from .arguments import floats, per_axis, result_like
from .windows import check_channels, maxima, sums, working_dtype


def max_pool(
    function: str,
    rank: int,
    input: Any,
    kernel_size: Any,
    stride: Any,
    padding: Any,
    dilation: Any,
    ceil_mode: bool,
    return_indices: bool,
) -> Any:
    x = _input(function, rank, input)
    rows = _slide(function, x.shape[-rank:], kernel_size, stride, padding, dilation, ceil_mode)
    return _maxima(x, tuple(sliding(*row) for row in rows), return_indices)


def avg_pool(
    function: str,
    rank: int,
    input: Any,
    kernel_size: Any,
    stride: Any,
    padding: Any,
    ceil_mode: bool,
    count_include_pad: bool,
    divisor_override: int | None,
) -> vTensor:
    x = _input(function, rank, input)
    rows = _slide(function, x.shape[-rank:], kernel_size, stride, padding, 1, ceil_mode)
    axes = counted = tuple(sliding(*row) for row in rows)
    if divisor_override is not None:
        if not index(divisor_override):
            raise ValueError(f"{function}: divisor_override cannot be 0")
        return _quotients(x, axes, index(divisor_override))
    if count_include_pad:  # but not what ceil_mode adds beyond the padding
        counted = tuple(
            sliding(size + 2 * pad, length, taps, step, 0, 1)
            for size, length, taps, step, pad, _ in rows
        )
    return _means(x, axes, counted)


def adaptive_max_pool(
    function: str, rank: int, input: Any, output_size: Any, return_indices: bool
) -> Any:
    x = _input(function, rank, input)
    return _maxima(x, _cover(function, x.shape[-rank:], output_size), return_indices)


def adaptive_avg_pool(function: str, rank: int, input: Any, output_size: Any) -> vTensor:
    x = _input(function, rank, input)
    axes = _cover(function, x.shape[-rank:], output_size)
    return _means(x, axes, axes)


def _input(function: str, rank: int, input: Any) -> vTensor:
    x = floats(function, "input", input)
    check_channels(function, x, rank)
    return x


def _slide(
    function: str,
    sizes: Sequence[int],
    kernel_size: Any,
    stride: Any,
    padding: Any,
    dilation: Any,
    ceil_mode: bool,
) -> list[tuple[int, int, int, int, int, int]]:
    """Return the arguments of `sliding` for each axis."""
    rank = len(sizes)
    kernel = per_axis(function, "kernel_size", kernel_size, rank, 1)
    unset = stride is None or (isinstance(stride, (list, tuple)) and not stride)
    strides = kernel if unset else per_axis(function, "stride", stride, rank, 1)
    pads = per_axis(function, "padding", padding, rank, 0)
    dilations = per_axis(function, "dilation", dilation, rank, 1)
    rows = []
    for size, taps, step, pad, gap in zip(sizes, kernel, strides, pads, dilations, strict=True):
        if pad > taps // 2:
            raise ValueError(f"{function}: padding {pads} is over half of kernel_size {kernel}")
        span = (taps - 1) * gap + 1
        last = (size + 2 * pad - span + (step - 1) * bool(ceil_mode)) // step
        if ceil_mode and last * step >= size + pad:  # no window starts past the input
            last -= 1
        if last < 0:
            raise ValueError(
                f"{function}: kernel_size {kernel} spans {span} elements, and input of size "
                f"{tuple(sizes)} has only {size + 2 * pad} along that axis with its padding"
            )
        rows.append((size, last + 1, taps, step, pad, gap))
    return rows


def _cover(function: str, sizes: Sequence[int], output_size: Any) -> Axes:
    if isinstance(output_size, (list, tuple)) and len(output_size) == len(sizes):
        output_size = [old if n is None else n for n, old in zip(output_size, sizes, strict=True)]
    lengths = per_axis(function, "output_size", output_size, len(sizes), 0)
    return tuple(map(adaptive, sizes, lengths))


def _maxima(x: vTensor, axes: Axes, return_indices: bool) -> Any:
    values, *places = maxima(x, axes, indexed=return_indices)
    if not all(axis.shortest for axis in axes):  # a dilated window can miss the input altogether
        values = where(_counts(axes) > 0, values, -inf)
    values = result_like(values, x)
    return (values, cast(places[0], int64)) if return_indices else values


def _means(x: vTensor, axes: Axes, counted: Axes) -> vTensor:
    """Divide the sum of each window by the number of taps in that of `counted`."""
    if any(axis.shortest < axis.longest for axis in counted):
        return _quotients(x, axes, _counts(counted).astype(working_dtype(x)))
    count = prod(axis.longest for axis in counted)
    if count != prod(axis.longest for axis in axes) or not all(axis.tiles for axis in axes):
        return _quotients(x, axes, count)
    # As a plain reduction it fuses with its neighbours, and so does its gradient.
    rank = len(axes)
    tiles = [size for axis in axes for size in (len(axis), axis.longest)]
    return result_like(x.reshape(*x.shape[:-rank], *tiles).mean(tuple(range(-1, -2 * rank, -2))), x)


def _quotients(x: vTensor, axes: Axes, divisor: int | Array) -> vTensor:
    return result_like(sums(x, axes=axes, dtype=working_dtype(x)) / divisor, x)


def _counts(axes: Axes) -> Array:
    return reduce(np.multiply.outer, (axis.counts for axis in axes))
