"""Max and average pooling, with windows of a given size or with a given number of them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from .._tensor.tensor import vTensor
from .arguments import PerAxis
from .pools import adaptive_avg_pool, adaptive_max_pool, avg_pool, max_pool

__all__ = [
    "adaptive_avg_pool1d",
    "adaptive_avg_pool2d",
    "adaptive_avg_pool3d",
    "adaptive_max_pool1d",
    "adaptive_max_pool2d",
    "adaptive_max_pool3d",
    "avg_pool1d",
    "avg_pool2d",
    "avg_pool3d",
    "max_pool1d",
    "max_pool2d",
    "max_pool3d",
]


def max_pool1d(
    input: vTensor,
    kernel_size: PerAxis,
    stride: PerAxis | None = None,
    padding: PerAxis = 0,
    dilation: PerAxis = 1,
    ceil_mode: bool = False,
    return_indices: bool = False,
) -> Any:
    """Return the maximum of each window of a sequence. A NaN wins, and in a tie the first does.

    Args:
        input: Floats of shape `(N, C, L)` or `(C, L)`.
        kernel_size: The window's length.
        stride: The distance between windows; by default `kernel_size`.
        padding: How far windows reach past each end: at most half of `kernel_size`.
        dilation: The distance between a window's elements.
        ceil_mode: Whether a last window may hang over the end.
        return_indices: Whether to tell where each maximum is, in its flattened channel.

    Returns:
        The maxima. With `return_indices`, a pair of those and their int64 indices.

    Examples:
        >>> vkt.nn.max_pool1d(vkt.asarray([[1.0, 5, 3, 7]]), 2).tolist()
        [[5.0, 7.0]]
    """
    options = kernel_size, stride, padding, dilation, ceil_mode
    return max_pool("max_pool1d", 1, input, *options, return_indices)


def max_pool2d(
    input: vTensor,
    kernel_size: PerAxis,
    stride: PerAxis | None = None,
    padding: PerAxis = 0,
    dilation: PerAxis = 1,
    ceil_mode: bool = False,
    return_indices: bool = False,
) -> Any:
    """Return the maximum of each window of a picture. A NaN wins, and in a tie the first does.

    Args:
        input: Floats of shape `(N, C, H, W)` or `(C, H, W)`.
        kernel_size: The window's size: one number, or one for each axis.
        stride: The distance between windows; by default `kernel_size`.
        padding: How far windows reach past each end: at most half of `kernel_size`.
        dilation: The distance between a window's elements.
        ceil_mode: Whether a last window may hang over the end.
        return_indices: Whether to tell where each maximum is, in its flattened channel.

    Returns:
        The maxima. With `return_indices`, a pair of those and their int64 indices.

    Examples:
        >>> vkt.nn.max_pool2d(vkt.asarray([[[1.0, 5], [3, 7]]]), 2).tolist()
        [[[7.0]]]
    """
    options = kernel_size, stride, padding, dilation, ceil_mode
    return max_pool("max_pool2d", 2, input, *options, return_indices)


def max_pool3d(
    input: vTensor,
    kernel_size: PerAxis,
    stride: PerAxis | None = None,
    padding: PerAxis = 0,
    dilation: PerAxis = 1,
    ceil_mode: bool = False,
    return_indices: bool = False,
) -> Any:
    """Return the maximum of each window of a volume. A NaN wins, and in a tie the first does.

    Args:
        input: Floats of shape `(N, C, D, H, W)` or `(C, D, H, W)`.
        kernel_size: The window's size: one number, or one for each axis.
        stride: The distance between windows; by default `kernel_size`.
        padding: How far windows reach past each end: at most half of `kernel_size`.
        dilation: The distance between a window's elements.
        ceil_mode: Whether a last window may hang over the end.
        return_indices: Whether to tell where each maximum is, in its flattened channel.

    Returns:
        The maxima. With `return_indices`, a pair of those and their int64 indices.

    Examples:
        >>> vkt.nn.max_pool3d(vkt.arange(8.0).reshape(1, 2, 2, 2), 2).tolist()
        [[[[7.0]]]]
    """
    options = kernel_size, stride, padding, dilation, ceil_mode
    return max_pool("max_pool3d", 3, input, *options, return_indices)


def avg_pool1d(
    input: vTensor,
    kernel_size: PerAxis,
    stride: PerAxis | None = None,
    padding: PerAxis = 0,
    ceil_mode: bool = False,
    count_include_pad: bool = True,
) -> vTensor:
    """Return the mean of each window of a sequence.

    Args:
        input: Floats of shape `(N, C, L)` or `(C, L)`.
        kernel_size: The window's length.
        stride: The distance between windows; by default `kernel_size`.
        padding: The zeros at each end: at most half of `kernel_size`.
        ceil_mode: Whether a last window may hang over the end.
        count_include_pad: Whether those zeros count in the divisor.

    Returns:
        The means.

    Examples:
        >>> vkt.nn.avg_pool1d(vkt.asarray([[1.0, 5, 3, 7]]), 2).tolist()
        [[3.0, 5.0]]
    """
    options = kernel_size, stride, padding, ceil_mode
    return avg_pool("avg_pool1d", 1, input, *options, count_include_pad, None)


def avg_pool2d(
    input: vTensor,
    kernel_size: PerAxis,
    stride: PerAxis | None = None,
    padding: PerAxis = 0,
    ceil_mode: bool = False,
    count_include_pad: bool = True,
    divisor_override: int | None = None,
) -> vTensor:
    """Return the mean of each window of a picture.

    Args:
        input: Floats of shape `(N, C, H, W)` or `(C, H, W)`.
        kernel_size: The window's size: one number, or one for each axis.
        stride: The distance between windows; by default `kernel_size`.
        padding: The zeros at each end: at most half of `kernel_size`.
        ceil_mode: Whether a last window may hang over the end.
        count_include_pad: Whether those zeros count in the divisor.
        divisor_override: What to divide each sum by, in place of its count.

    Returns:
        The means.

    Examples:
        >>> vkt.nn.avg_pool2d(vkt.asarray([[[1.0, 5], [3, 7]]]), 2).tolist()
        [[[4.0]]]
    """
    options = kernel_size, stride, padding, ceil_mode
    return avg_pool("avg_pool2d", 2, input, *options, count_include_pad, divisor_override)


def avg_pool3d(
    input: vTensor,
    kernel_size: PerAxis,
    stride: PerAxis | None = None,
    padding: PerAxis = 0,
    ceil_mode: bool = False,
    count_include_pad: bool = True,
    divisor_override: int | None = None,
) -> vTensor:
    """Return the mean of each window of a volume.

    Args:
        input: Floats of shape `(N, C, D, H, W)` or `(C, D, H, W)`.
        kernel_size: The window's size: one number, or one for each axis.
        stride: The distance between windows; by default `kernel_size`.
        padding: The zeros at each end: at most half of `kernel_size`.
        ceil_mode: Whether a last window may hang over the end.
        count_include_pad: Whether those zeros count in the divisor.
        divisor_override: What to divide each sum by, in place of its count.

    Returns:
        The means.

    Examples:
        >>> vkt.nn.avg_pool3d(vkt.arange(8.0).reshape(1, 2, 2, 2), 2).tolist()
        [[[[3.5]]]]
    """
    options = kernel_size, stride, padding, ceil_mode
    return avg_pool("avg_pool3d", 3, input, *options, count_include_pad, divisor_override)


def adaptive_max_pool1d(input: vTensor, output_size: PerAxis, return_indices: bool = False) -> Any:
    """Return the maxima of a given number of windows that cover a sequence.

    Args:
        input: Floats of shape `(N, C, L)` or `(C, L)`.
        output_size: The number of windows.
        return_indices: Whether to tell where each maximum is, in its flattened channel.

    Returns:
        The maxima. With `return_indices`, a pair of those and their int64 indices.

    Examples:
        >>> vkt.nn.adaptive_max_pool1d(vkt.asarray([[1.0, 5, 3, 7]]), 1).item()
        7.0
    """
    return adaptive_max_pool("adaptive_max_pool1d", 1, input, output_size, return_indices)


def adaptive_max_pool2d(
    input: vTensor, output_size: int | Sequence[int | None], return_indices: bool = False
) -> Any:
    """Return the maxima of a given number of windows that cover a picture.

    Args:
        input: Floats of shape `(N, C, H, W)` or `(C, H, W)`.
        output_size: The number of windows, or one for each axis, where None keeps its size.
        return_indices: Whether to tell where each maximum is, in its flattened channel.

    Returns:
        The maxima. With `return_indices`, a pair of those and their int64 indices.

    Examples:
        >>> vkt.nn.adaptive_max_pool2d(vkt.asarray([[[1.0, 5], [3, 7]]]), 1).item()
        7.0
    """
    return adaptive_max_pool("adaptive_max_pool2d", 2, input, output_size, return_indices)


def adaptive_max_pool3d(
    input: vTensor, output_size: int | Sequence[int | None], return_indices: bool = False
) -> Any:
    """Return the maxima of a given number of windows that cover a volume.

    Args:
        input: Floats of shape `(N, C, D, H, W)` or `(C, D, H, W)`.
        output_size: The number of windows, or one for each axis, where None keeps its size.
        return_indices: Whether to tell where each maximum is, in its flattened channel.

    Returns:
        The maxima. With `return_indices`, a pair of those and their int64 indices.

    Examples:
        >>> vkt.nn.adaptive_max_pool3d(vkt.arange(8.0).reshape(1, 2, 2, 2), 1).item()
        7.0
    """
    return adaptive_max_pool("adaptive_max_pool3d", 3, input, output_size, return_indices)


def adaptive_avg_pool1d(input: vTensor, output_size: PerAxis) -> vTensor:
    """Return the means of a given number of windows that cover a sequence.

    Args:
        input: Floats of shape `(N, C, L)` or `(C, L)`.
        output_size: The number of windows.

    Returns:
        The means.

    Examples:
        >>> vkt.nn.adaptive_avg_pool1d(vkt.asarray([[1.0, 5, 3, 7]]), 1).item()
        4.0
    """
    return adaptive_avg_pool("adaptive_avg_pool1d", 1, input, output_size)


def adaptive_avg_pool2d(input: vTensor, output_size: int | Sequence[int | None]) -> vTensor:
    """Return the means of a given number of windows that cover a picture.

    Args:
        input: Floats of shape `(N, C, H, W)` or `(C, H, W)`.
        output_size: The number of windows, or one for each axis, where None keeps its size.

    Returns:
        The means.

    Examples:
        >>> vkt.nn.adaptive_avg_pool2d(vkt.asarray([[[1.0, 5], [3, 7]]]), 1).item()
        4.0
    """
    return adaptive_avg_pool("adaptive_avg_pool2d", 2, input, output_size)


def adaptive_avg_pool3d(input: vTensor, output_size: int | Sequence[int | None]) -> vTensor:
    """Return the means of a given number of windows that cover a volume.

    Args:
        input: Floats of shape `(N, C, D, H, W)` or `(C, D, H, W)`.
        output_size: The number of windows, or one for each axis, where None keeps its size.

    Returns:
        The means.

    Examples:
        >>> vkt.nn.adaptive_avg_pool3d(vkt.arange(8.0).reshape(1, 2, 2, 2), 1).item()
        3.5
    """
    return adaptive_avg_pool("adaptive_avg_pool3d", 3, input, output_size)
