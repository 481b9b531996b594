"""Pooling by sums of powers."""

from __future__ import annotations

from .._tensor.tensor import vTensor
from .arguments import PerAxis
from .pools import lp_pool

__all__ = ["lp_pool1d", "lp_pool2d", "lp_pool3d"]


def lp_pool1d(
    input: vTensor,
    norm_type: float,
    kernel_size: PerAxis,
    stride: PerAxis | None = None,
    ceil_mode: bool = False,
) -> vTensor:
    """Return `sum(window ** p) ** (1 / p)` for each window of a sequence.

    Args:
        input: Floats of shape `(N, C, L)` or `(C, L)`.
        norm_type: `p`. With `inf`, the result is the greatest absolute value.
        kernel_size: The window's length.
        stride: The distance between windows; by default `kernel_size`.
        ceil_mode: Whether a last window may hang over the end. Its sum is scaled up to a whole one.

    Returns:
        The roots. Where a sum is 0, so is the gradient.

    Examples:
        >>> round(vkt.nn.lp_pool1d(vkt.asarray([[3.0, 4]]), 2, 2).item(), 3)
        5.0
    """
    return lp_pool("lp_pool1d", 1, input, norm_type, kernel_size, stride, ceil_mode)


def lp_pool2d(
    input: vTensor,
    norm_type: float,
    kernel_size: PerAxis,
    stride: PerAxis | None = None,
    ceil_mode: bool = False,
) -> vTensor:
    """Return `sum(window ** p) ** (1 / p)` for each window of a picture.

    Args:
        input: Floats of shape `(N, C, H, W)` or `(C, H, W)`.
        norm_type: `p`. With `inf`, the result is the greatest absolute value.
        kernel_size: The window's size: one number, or one for each axis.
        stride: The distance between windows; by default `kernel_size`.
        ceil_mode: Whether a last window may hang over the end. Its sum is scaled up to a whole one.

    Returns:
        The roots. Where a sum is 0, so is the gradient.

    Examples:
        >>> round(vkt.nn.lp_pool2d(vkt.asarray([[[3.0, 4]]]), 2, (1, 2)).item(), 3)
        5.0
    """
    return lp_pool("lp_pool2d", 2, input, norm_type, kernel_size, stride, ceil_mode)


def lp_pool3d(
    input: vTensor,
    norm_type: float,
    kernel_size: PerAxis,
    stride: PerAxis | None = None,
    ceil_mode: bool = False,
) -> vTensor:
    """Return `sum(window ** p) ** (1 / p)` for each window of a volume.

    Args:
        input: Floats of shape `(N, C, D, H, W)` or `(C, D, H, W)`.
        norm_type: `p`. With `inf`, the result is the greatest absolute value.
        kernel_size: The window's size: one number, or one for each axis.
        stride: The distance between windows; by default `kernel_size`.
        ceil_mode: Whether a last window may hang over the end. Its sum is scaled up to a whole one.

    Returns:
        The roots. Where a sum is 0, so is the gradient.

    Examples:
        >>> round(vkt.nn.lp_pool3d(vkt.asarray([[[[3.0, 4]]]]), 2, (1, 1, 2)).item(), 3)
        5.0
    """
    return lp_pool("lp_pool3d", 3, input, norm_type, kernel_size, stride, ceil_mode)
