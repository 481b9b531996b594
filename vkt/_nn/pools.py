"""Each kind of pooling, for any number of spatial axes. The public functions call these."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from math import inf, prod
from operator import index
from typing import Any

import numpy as np

from .._dtypes import Array, int64
from .._layout.geometry import Sizes, as_integers
from .._layout.windows import adaptive, sliding
from .._numpy.arguments import cast
from .._numpy.searching import where
from .._primitives.windows import Axes
from .._tensor.tensor import vTensor
from .arguments import checked, floats, integers, per_axis, result_like, wide_dtype, widened
from .windows import check_channels, maxima, scattered, sums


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


def lp_pool(
    function: str, rank: int, input: Any, p: float, kernel_size: Any, stride: Any, ceil_mode: bool
) -> vTensor:
    x = _input(function, rank, input)
    if p == 0:
        raise ValueError(f"{function}: norm_type cannot be 0")
    if abs(p) == inf:
        sign = 1 if p > 0 else -1
        tops = max_pool(function, rank, sign * abs(x), kernel_size, stride, 0, 1, ceil_mode, False)
        return result_like(sign * tops, x)
    means = avg_pool(function, rank, widened(x) ** p, kernel_size, stride, 0, ceil_mode, True, None)
    taps = prod(per_axis(function, "kernel_size", kernel_size, rank, 1))
    is_zero = means == 0  # where the root is infinitely steep, and the gradient is to be 0
    return result_like(where(is_zero, 0, means * taps) ** (1 / p), x)


def max_unpool(
    function: str,
    rank: int,
    input: Any,
    indices: Any,
    kernel_size: Any,
    stride: Any,
    padding: Any,
    output_size: Any,
) -> vTensor:
    x = _input(function, rank, input)
    places = integers(function, "indices", indices, x)
    if places.shape != x.shape:
        raise ValueError(f"{function}: indices has shape {places.shape}, but input has {x.shape}")
    kernel, strides, pads = _window(function, rank, kernel_size, stride, padding)
    rows = zip(x.shape[-rank:], kernel, strides, pads, strict=True)
    sizes = usual = tuple((n - 1) * step + taps - 2 * pad for n, taps, step, pad in rows)
    if output_size is not None:
        given = as_integers(output_size, f"{function}'s output_size")
        spatial = given[-rank:] if len(given) in (x.ndim, rank + 2) else given
        sizes = per_axis(function, "output_size", spatial, rank, 1)
        if any(abs(a - b) >= step for a, b, step in zip(sizes, usual, strides, strict=True)):
            raise ValueError(
                f"{function}: output_size {sizes} must differ from {usual} by less than the "
                f"stride {strides}"
            )
    if min(sizes) < 1:
        raise ValueError(f"{function}: padding {pads} leaves a result of size {sizes}")
    places = checked(function, "indices", places, indices, prod(sizes))
    return result_like(scattered(x, places, sizes=sizes), x)


def _window(
    function: str, rank: int, kernel_size: Any, stride: Any, padding: Any
) -> tuple[Sizes, Sizes, Sizes]:
    kernel = per_axis(function, "kernel_size", kernel_size, rank, 1)
    unset = stride is None or (isinstance(stride, (list, tuple)) and not stride)
    strides = kernel if unset else per_axis(function, "stride", stride, rank, 1)
    return kernel, strides, per_axis(function, "padding", padding, rank, 0)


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
    kernel, strides, pads = _window(function, rank, kernel_size, stride, padding)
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
        return _quotients(x, axes, _counts(counted).astype(wide_dtype(x)))
    count = prod(axis.longest for axis in counted)
    if count != prod(axis.longest for axis in axes) or not all(axis.tiles for axis in axes):
        return _quotients(x, axes, count)
    # As a plain reduction it fuses with its neighbours, and so does its gradient.
    rank = len(axes)
    tiles = [size for axis in axes for size in (len(axis), axis.longest)]
    return result_like(x.reshape(*x.shape[:-rank], *tiles).mean(tuple(range(-1, -2 * rank, -2))), x)


def _quotients(x: vTensor, axes: Axes, divisor: int | Array) -> vTensor:
    return result_like(sums(x, axes=axes, dtype=wide_dtype(x)) / divisor, x)


def _counts(axes: Axes) -> Array:
    return reduce(np.multiply.outer, (axis.counts for axis in axes))
