"""The partial inverse of max pooling."""

from __future__ import annotations

from collections.abc import Sequence

from .._tensor.tensor import vTensor
from .arguments import PerAxis
from .pools import max_unpool

__all__ = ["max_unpool1d", "max_unpool2d", "max_unpool3d"]


def max_unpool1d(
    input: vTensor,
    indices: vTensor,
    kernel_size: PerAxis,
    stride: PerAxis | None = None,
    padding: PerAxis = 0,
    output_size: Sequence[int] | None = None,
) -> vTensor:
    """Put the maxima of `max_pool1d` back where they were, in a sequence of zeros.

    Args:
        input: Floats of shape `(N, C, L)` or `(C, L)`.
        indices: Their indices, from `return_indices`. One out of range is an `IndexError`, which
            for a tensor is raised at the next wait.
        kernel_size: What the pooling was given.
        stride: The same.
        padding: The same.
        output_size: The size or whole shape before pooling; by default the least that fits.

    Returns:
        A tensor of that size.

    Examples:
        >>> vkt.nn.max_unpool1d(vkt.asarray([[7.0]]), [[1]], 2).tolist()
        [[0.0, 7.0]]
    """
    return max_unpool("max_unpool1d", 1, input, indices, kernel_size, stride, padding, output_size)


def max_unpool2d(
    input: vTensor,
    indices: vTensor,
    kernel_size: PerAxis,
    stride: PerAxis | None = None,
    padding: PerAxis = 0,
    output_size: Sequence[int] | None = None,
) -> vTensor:
    """Put the maxima of `max_pool2d` back where they were, in a picture of zeros.

    Args:
        input: Floats of shape `(N, C, H, W)` or `(C, H, W)`.
        indices: Their indices, from `return_indices`. One out of range is an `IndexError`, which
            for a tensor is raised at the next wait.
        kernel_size: What the pooling was given.
        stride: The same.
        padding: The same.
        output_size: The size or whole shape before pooling; by default the least that fits.

    Returns:
        A tensor of that size.

    Examples:
        >>> vkt.nn.max_unpool2d(vkt.asarray([[[7.0]]]), [[[1]]], (1, 2)).tolist()
        [[[0.0, 7.0]]]
    """
    return max_unpool("max_unpool2d", 2, input, indices, kernel_size, stride, padding, output_size)


def max_unpool3d(
    input: vTensor,
    indices: vTensor,
    kernel_size: PerAxis,
    stride: PerAxis | None = None,
    padding: PerAxis = 0,
    output_size: Sequence[int] | None = None,
) -> vTensor:
    """Put the maxima of `max_pool3d` back where they were, in a volume of zeros.

    Args:
        input: Floats of shape `(N, C, D, H, W)` or `(C, D, H, W)`.
        indices: Their indices, from `return_indices`. One out of range is an `IndexError`, which
            for a tensor is raised at the next wait.
        kernel_size: What the pooling was given.
        stride: The same.
        padding: The same.
        output_size: The size or whole shape before pooling; by default the least that fits.

    Returns:
        A tensor of that size.

    Examples:
        >>> vkt.nn.max_unpool3d(vkt.asarray([[[[7.0]]]]), [[[[1]]]], (1, 1, 2)).tolist()
        [[[[0.0, 7.0]]]]
    """
    return max_unpool("max_unpool3d", 3, input, indices, kernel_size, stride, padding, output_size)
