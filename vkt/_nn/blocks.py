"""Moves blocks of pixels into channels, and back."""

from __future__ import annotations

from math import gcd, prod
from typing import Any, NamedTuple

from .._layout.geometry import Sizes
from .._numpy.arguments import as_tensor, cast
from .._numpy.creation import zeros
from .._numpy.manipulation import moveaxis
from .._tensor.tensor import vTensor
from .._tracing.tape import differentiable
from .arguments import PerAxis, floats, per_axis, result_like, widened
from .padding import pad
from .windows import check_channels

__all__ = ["channel_shuffle", "fold", "pixel_shuffle", "pixel_unshuffle", "unfold"]


def pixel_shuffle(input: vTensor, upscale_factor: int) -> vTensor:
    """Spread each `r * r` channels over blocks of `r` by `r` pixels.

    Args:
        input: A tensor of shape `(..., C * r * r, H, W)`.
        upscale_factor: `r`.

    Returns:
        A new tensor of shape `(..., C, H * r, W * r)`.

    Examples:
        >>> vkt.nn.pixel_shuffle(vkt.arange(4).reshape(4, 1, 1), 2).tolist()
        [[[0, 1], [2, 3]]]
    """
    x = as_tensor(input, "pixel_shuffle")
    [r] = per_axis("pixel_shuffle", "upscale_factor", upscale_factor, 1, 1)
    if x.ndim < 3 or x.shape[-3] % r**2:
        raise ValueError(
            f"pixel_shuffle: for upscale_factor {r}, input must have shape "
            f"(..., C * {r * r}, H, W), not {x.shape}"
        )
    *batch, channels, height, width = x.shape
    blocks = moveaxis(x.reshape(*batch, channels // r**2, r, r, height, width), (-4, -3), (-3, -1))
    shape = *batch, channels // r**2, height * r, width * r
    return result_like(blocks.reshape(shape, copy=True), x)


def pixel_unshuffle(input: vTensor, downscale_factor: int) -> vTensor:
    """Turn each block of `r` by `r` pixels into `r * r` channels, which undoes `pixel_shuffle`.

    Args:
        input: A tensor of shape `(..., C, H * r, W * r)`.
        downscale_factor: `r`.

    Returns:
        A new tensor of shape `(..., C * r * r, H, W)`.

    Examples:
        >>> vkt.nn.pixel_unshuffle(vkt.zeros((3, 4, 6)), 2).shape
        (12, 2, 3)
    """
    x = as_tensor(input, "pixel_unshuffle")
    [r] = per_axis("pixel_unshuffle", "downscale_factor", downscale_factor, 1, 1)
    if x.ndim < 3 or x.shape[-2] % r or x.shape[-1] % r:
        raise ValueError(
            f"pixel_unshuffle: for downscale_factor {r}, input must have shape "
            f"(..., C, H * {r}, W * {r}), not {x.shape}"
        )
    *batch, channels, height, width = x.shape
    blocks = x.reshape(*batch, channels, height // r, r, width // r, r)
    shape = *batch, channels * r**2, height // r, width // r
    return result_like(moveaxis(blocks, (-3, -1), (-4, -3)).reshape(shape, copy=True), x)


def channel_shuffle(input: vTensor, groups: int) -> vTensor:
    """Cut the channels into groups, and take one from each group in turn.

    Args:
        input: A tensor of shape `(N, C, ...)`.
        groups: How many groups there are. It must divide `C`.

    Returns:
        A new tensor of the same shape.

    Examples:
        >>> vkt.nn.channel_shuffle(vkt.arange(4).reshape(1, 4, 1), 2).tolist()
        [[[0], [2], [1], [3]]]
    """
    x = as_tensor(input, "channel_shuffle")
    [groups] = per_axis("channel_shuffle", "groups", groups, 1, 1)
    if x.ndim < 2 or x.shape[1] % groups:
        raise ValueError(
            f"channel_shuffle: for {groups} groups, input must have shape (N, C * {groups}, ...), "
            f"not {x.shape}"
        )
    grouped = x.reshape(len(x), groups, x.shape[1] // groups, *x.shape[2:])
    return result_like(moveaxis(grouped, 1, 2).reshape(x.shape, copy=True), x)


def unfold(
    input: vTensor,
    kernel_size: PerAxis,
    dilation: PerAxis = 1,
    padding: PerAxis = 0,
    stride: PerAxis = 1,
) -> vTensor:
    """Copy each position of a sliding block into a column, which is known as im2col.

    Args:
        input: Floats of shape `(N, C, H, W)` or `(C, H, W)`.
        kernel_size: The block's size: one number, or one for each axis.
        dilation: The distance between a block's elements.
        padding: The zeros at each end.
        stride: The distance between blocks.

    Returns:
        A tensor of shape `(N, C * block, positions)`, without `N` if the input has none.

    Examples:
        >>> vkt.nn.unfold(vkt.asarray([[[1.0, 2, 3]]]), (1, 2)).tolist()
        [[1.0, 2.0], [2.0, 3.0]]
    """
    x = floats("unfold", "input", input)
    check_channels("unfold", x, 2)
    axes = _axes("unfold", x.shape[-2:], kernel_size, dilation, padding, stride)
    blocks = _unfolded(x, axes=axes)
    columns = blocks.reshape(*x.shape[:-3], prod(blocks.shape[-5:-2]), prod(blocks.shape[-2:]))
    return result_like(columns, x)


def fold(
    input: vTensor,
    output_size: PerAxis,
    kernel_size: PerAxis,
    dilation: PerAxis = 1,
    padding: PerAxis = 0,
    stride: PerAxis = 1,
) -> vTensor:
    """Add each column into the place that `unfold` takes it from, which is known as col2im.

    Args:
        input: Floats of shape `(N, C * block, positions)` or `(C * block, positions)`.
        output_size: The picture's size `(H, W)`.
        kernel_size: The block's size: one number, or one for each axis.
        dilation: The distance between a block's elements.
        padding: How far blocks reach past each end.
        stride: The distance between blocks.

    Returns:
        A tensor of shape `(N, C, H, W)`, without `N` if the input has none.

    Examples:
        >>> vkt.nn.fold(vkt.ones((2, 2)), (1, 3), (1, 2)).tolist()
        [[[1.0, 2.0, 1.0]]]
    """
    x, sizes = floats("fold", "input", input), per_axis("fold", "output_size", output_size, 2, 1)
    axes = _axes("fold", sizes, kernel_size, dilation, padding, stride)
    kernel, counts = [axis.taps for axis in axes], [axis.positions for axis in axes]
    if x.ndim not in (2, 3) or x.shape[-2] % prod(kernel) or x.shape[-1] != prod(counts):
        raise ValueError(
            f"fold: for output_size {sizes} and these blocks, input must have shape "
            f"([N,] C * {prod(kernel)}, {prod(counts)}), not {x.shape}"
        )
    blocks = x.reshape(*x.shape[:-2], x.shape[-2] // prod(kernel), *kernel, *counts)
    return result_like(_folded(blocks, axes=axes), x)


class _Axis(NamedTuple):
    size: int
    taps: int
    dilation: int
    padding: int
    stride: int

    @property
    def positions(self) -> int:
        room = self.size + 2 * self.padding - (self.taps - 1) * self.dilation
        return (room - 1) // self.stride + 1


def _axes(
    function: str, sizes: Sizes, kernel_size: Any, dilation: Any, padding: Any, stride: Any
) -> tuple[_Axis, ...]:
    kernel = per_axis(function, "kernel_size", kernel_size, 2, 1)
    dilations = per_axis(function, "dilation", dilation, 2, 1)
    pads = per_axis(function, "padding", padding, 2, 0)
    strides = per_axis(function, "stride", stride, 2, 1)
    axes = tuple(map(_Axis, sizes, kernel, dilations, pads, strides))
    if min(axis.positions for axis in axes) < 1:
        raise ValueError(
            f"{function}: kernel_size {kernel} with dilation {dilations} does not fit a picture of "
            f"size {sizes} with padding {pads}"
        )
    return axes


def _unfolded_pullback(g: vTensor, *_: Any, axes: tuple[_Axis, ...]) -> Any:
    return [_folded(g, axes=axes)]


def _folded_pullback(g: vTensor, *_: Any, axes: tuple[_Axis, ...]) -> Any:
    return [_unfolded(g, axes=axes)]


@differentiable(_unfolded_pullback, needs_result=False)
def _unfolded(x: vTensor, *, axes: tuple[_Axis, ...]) -> vTensor:
    """Return a row-major tensor whose last axes are a block's taps, and then its position."""
    rows, columns = axes
    if rows.padding or columns.padding:
        x = pad(x, [columns.padding] * 2 + [rows.padding] * 2)
    view = x._operand.geometry
    *batch, down, across = view.strides
    sizes = *x.shape[:-2], rows.taps, columns.taps, rows.positions, columns.positions
    taps = down * rows.dilation, across * columns.dilation
    strides = *batch, *taps, down * rows.stride, across * columns.stride
    return x._view(view._replace(sizes=sizes, strides=strides)).reshape(sizes, copy=True)


@differentiable(_folded_pullback, needs_result=False)
def _folded(blocks: vTensor, *, axes: tuple[_Axis, ...]) -> vTensor:
    rows, columns = axes
    lines = _overlap_add(moveaxis(widened(blocks), -3, -2), columns)
    picture = _overlap_add(moveaxis(lines, -1, -3), rows).mT
    return cast(picture.reshape(picture.shape, copy=True), blocks.dtype)


def _overlap_add(x: vTensor, axis: _Axis) -> vTensor:
    """Add the elements of the last two axes, taps and positions, into their places on one axis.

    Runs of taps that never collide are written to a layer each, and the layers are summed.
    """
    near, far = axis.dilation, axis.stride
    if axis.taps * near > axis.positions * far:  # the two axes can swap roles, for fewer layers
        x, near, far = x.mT, far, near
    *batch, taps, count = x.shape
    run = min(far // gcd(near, far), taps)
    depth = -(-taps // run)
    length = max(axis.size + axis.padding, (depth * run - 1) * near + (count - 1) * far + 1)
    layers = zeros((*batch, depth, length), x.dtype, device=x.device)
    if taps % run:
        x = pad(x, (0, 0, 0, -taps % run))
    strides = *layers.strides[:-2], length + run * near, near, far
    shape = *batch, depth, run, count
    layers.as_strided(shape, strides)[...] = x.reshape(shape)
    return layers[..., axis.padding : axis.padding + axis.size].sum(-2)
