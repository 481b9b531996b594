"""PyTorch's other spelling of `inplace=True`."""

from __future__ import annotations

from ..._tensor.tensor import vTensor
from . import piecewise, smooth


def relu_(input: vTensor) -> vTensor:
    """Apply `relu` in place.

    Args:
        input: A tensor of floats.

    Returns:
        `input`.

    Examples:
        >>> vkt.nn.relu_(vkt.asarray([-1.0, 2.0]))
        vTensor([0., 2.], dtype=float32)
    """
    return piecewise.relu(input, inplace=True)


def leaky_relu_(input: vTensor, negative_slope: float = 0.01) -> vTensor:
    """Apply `leaky_relu` in place.

    Args:
        input: A tensor of floats.
        negative_slope: The slope up to 0, and at it.

    Returns:
        `input`.

    Examples:
        >>> vkt.nn.leaky_relu_(vkt.asarray([-1.0, 2.0]), 0.5)
        vTensor([-0.5,  2. ], dtype=float32)
    """
    return piecewise.leaky_relu(input, negative_slope, inplace=True)


def hardtanh_(input: vTensor, min_val: float = -1.0, max_val: float = 1.0) -> vTensor:
    """Apply `hardtanh` in place.

    Args:
        input: A tensor of floats.
        min_val: The lower bound.
        max_val: The upper bound.

    Returns:
        `input`.

    Examples:
        >>> vkt.nn.hardtanh_(vkt.asarray([-1.0, 2.0]))
        vTensor([-1.,  1.], dtype=float32)
    """
    return piecewise.hardtanh(input, min_val, max_val, inplace=True)


def threshold_(input: vTensor, threshold: float, value: float) -> vTensor:
    """Apply `threshold` in place.

    Args:
        input: A tensor of floats.
        threshold: The greatest number that is replaced.
        value: What replaces it.

    Returns:
        `input`.

    Examples:
        >>> vkt.nn.threshold_(vkt.asarray([-1.0, 2.0]), 1.0, 9.0)
        vTensor([9., 2.], dtype=float32)
    """
    return piecewise.threshold(input, threshold, value, inplace=True)


def elu_(input: vTensor, alpha: float = 1.0) -> vTensor:
    """Apply `elu` in place.

    Args:
        input: A tensor of floats.
        alpha: How far below 0 the result can go.

    Returns:
        `input`.

    Examples:
        >>> vkt.nn.elu_(vkt.asarray([-1.0, 2.0])).round(3)
        vTensor([-0.632,  2.   ], dtype=float32)
    """
    return smooth.elu(input, alpha, inplace=True)


def selu_(input: vTensor) -> vTensor:
    """Apply `selu` in place.

    Args:
        input: A tensor of floats.

    Returns:
        `input`.

    Examples:
        >>> vkt.nn.selu_(vkt.asarray([-1.0, 2.0])).round(3)
        vTensor([-1.111,  2.101], dtype=float32)
    """
    return smooth.selu(input, inplace=True)


def celu_(input: vTensor, alpha: float = 1.0) -> vTensor:
    """Apply `celu` in place.

    Args:
        input: A tensor of floats.
        alpha: How far below 0 the result can go.

    Returns:
        `input`.

    Examples:
        >>> vkt.nn.celu_(vkt.asarray([-1.0, 2.0])).round(3)
        vTensor([-0.632,  2.   ], dtype=float32)
    """
    return smooth.celu(input, alpha, inplace=True)
