"""Activations that are made of straight or parabolic pieces.

Each comparison decides which piece has the kink's gradient, and lets a NaN through.
"""

from __future__ import annotations

from typing import Any

from ..._numpy.arguments import Value
from ..._numpy.extrema import maximum
from ..._numpy.searching import where
from ..._tensor.tensor import vTensor
from ..._tracing.tape import differentiable
from ..arguments import delivered, floats, result_like, widened


def _rectified_pullback(cotangent: vTensor, result: vTensor, *_: Any) -> list[vTensor]:
    return [where(result <= 0, 0, cotangent)]


@differentiable(_rectified_pullback)
def rectified(x: vTensor) -> vTensor:
    """Its gradient needs only the result, which the next layer keeps anyway."""
    return maximum(x, 0)


def _clamped(x: vTensor, low: float, high: float) -> vTensor:
    """Unlike `clip`, it has no gradient at the bounds."""
    return where(x <= low, low, where(x >= high, high, x))


def _ramp(x: vTensor) -> vTensor:
    return (_clamped(x, -3, 3) + 3) / 6


def relu(input: Value, inplace: bool = False) -> vTensor:
    """Return `max(input, 0)`. Its gradient at 0 is 0.

    Args:
        input: Floats of any shape.
        inplace: Write the result over `input`, and return that.

    Returns:
        A tensor of the shape and dtype of `input`.

    Examples:
        >>> vkt.nn.relu([-1.0, 2.0])
        vTensor([0., 2.], dtype=float32)
    """
    x = floats("relu", "input", input)
    return delivered("relu", rectified(x), x, input, inplace)


def relu6(input: Value, inplace: bool = False) -> vTensor:
    """Return `min(max(input, 0), 6)`.

    Args:
        input: Floats of any shape.
        inplace: Write the result over `input`, and return that.

    Returns:
        A tensor of the shape and dtype of `input`.

    Examples:
        >>> vkt.nn.relu6([-1.0, 2.0, 7.0])
        vTensor([0., 2., 6.], dtype=float32)
    """
    x = floats("relu6", "input", input)
    return delivered("relu6", _clamped(x, 0, 6), x, input, inplace)


def leaky_relu(input: Value, negative_slope: float = 0.01, inplace: bool = False) -> vTensor:
    """Return the input where it is positive, and elsewhere `negative_slope * input`.

    Args:
        input: Floats of any shape.
        negative_slope: The slope up to 0, and at it.
        inplace: Write the result over `input`, and return that.

    Returns:
        A tensor of the shape and dtype of `input`.

    Examples:
        >>> vkt.nn.leaky_relu([-1.0, 2.0], 0.5)
        vTensor([-0.5,  2. ], dtype=float32)
    """
    x = floats("leaky_relu", "input", input)
    wide = widened(x)
    return delivered("leaky_relu", where(wide > 0, wide, wide * negative_slope), x, input, inplace)


def prelu(input: Value, weight: Value) -> vTensor:
    """Return `leaky_relu` with slopes that can be learnt.

    Args:
        input: Floats, whose channels are along axis 1.
        weight: One slope, or one for each channel.

    Returns:
        A tensor of the shape and dtype of `input`.

    Examples:
        >>> vkt.nn.prelu([[-1.0, -2.0]], [0.5, 0.25])
        vTensor([[-0.5, -0.5]], dtype=float32)
    """
    x = floats("prelu", "input", input, weight)
    slopes = floats("prelu", "weight", weight, x)
    channels = x.shape[1] if x.ndim > 1 else 1
    if slopes.shape not in ((), (1,), (channels,)):
        raise ValueError(
            f"prelu: weight has shape {slopes.shape}, but an input of shape {x.shape} needs one "
            f"slope or ({channels},)"
        )
    slopes = slopes.reshape((-1, *[1] * (x.ndim - 2)) if slopes.size != 1 else ())
    return result_like(widened(x) * where(x > 0, 1, widened(slopes)), x)


def hardtanh(
    input: Value, min_val: float = -1.0, max_val: float = 1.0, inplace: bool = False
) -> vTensor:
    """Return the input clipped to a range. Its gradient at the bounds is 0.

    Args:
        input: Floats of any shape.
        min_val: The lower bound.
        max_val: The upper bound.
        inplace: Write the result over `input`, and return that.

    Returns:
        A tensor of the shape and dtype of `input`.

    Examples:
        >>> vkt.nn.hardtanh([-2.0, 0.5, 2.0])
        vTensor([-1. ,  0.5,  1. ], dtype=float32)
    """
    x = floats("hardtanh", "input", input)
    if min_val > max_val:
        raise ValueError(f"hardtanh: min_val, {min_val}, is greater than max_val, {max_val}")
    return delivered("hardtanh", _clamped(x, min_val, max_val), x, input, inplace)


def hardsigmoid(input: Value, inplace: bool = False) -> vTensor:
    """Return `relu6(input + 3) / 6`.

    Args:
        input: Floats of any shape.
        inplace: Write the result over `input`, and return that.

    Returns:
        A tensor of the shape and dtype of `input`.

    Examples:
        >>> vkt.nn.hardsigmoid([-4.0, 0.0, 4.0])
        vTensor([0. , 0.5, 1. ], dtype=float32)
    """
    x = floats("hardsigmoid", "input", input)
    return delivered("hardsigmoid", _ramp(widened(x)), x, input, inplace)


def hardswish(input: Value, inplace: bool = False) -> vTensor:
    """Return `input * hardsigmoid(input)`.

    Args:
        input: Floats of any shape.
        inplace: Write the result over `input`, and return that.

    Returns:
        A tensor of the shape and dtype of `input`.

    Examples:
        >>> vkt.nn.hardswish([1.5, 4.0])
        vTensor([1.125, 4.   ], dtype=float32)
    """
    x = floats("hardswish", "input", input)
    wide = widened(x)
    return delivered("hardswish", wide * _ramp(wide), x, input, inplace)


def hardshrink(input: Value, lambd: float = 0.5) -> vTensor:
    """Return the input, with 0 wherever it is within `lambd` of that.

    Args:
        input: Floats of any shape.
        lambd: The greatest size that becomes 0.

    Returns:
        A tensor of the shape and dtype of `input`.

    Examples:
        >>> vkt.nn.hardshrink([0.5, 2.0])
        vTensor([0., 2.], dtype=float32)
    """
    x = floats("hardshrink", "input", input)
    return result_like(where(abs(x) <= lambd, 0, x), x)


def softshrink(input: Value, lambd: float = 0.5) -> vTensor:
    """Return the input moved towards 0 by `lambd`, and no further than 0.

    Args:
        input: Floats of any shape.
        lambd: The distance, which must not be negative.

    Returns:
        A tensor of the shape and dtype of `input`.

    Examples:
        >>> vkt.nn.softshrink([0.25, 2.0])
        vTensor([0. , 1.5], dtype=float32)
    """
    x = floats("softshrink", "input", input)
    if lambd < 0:
        raise ValueError(f"softshrink: lambd must not be negative, but is {lambd}")
    wide = widened(x)
    moved = where(wide > 0, wide - lambd, wide + lambd)
    return result_like(where(abs(wide) <= lambd, 0, moved), x)


def threshold(input: Value, threshold: float, value: float, inplace: bool = False) -> vTensor:
    """Return the input where it is above a threshold, and elsewhere a value.

    Args:
        input: Floats of any shape.
        threshold: The greatest number that is replaced.
        value: What replaces it.
        inplace: Write the result over `input`, and return that.

    Returns:
        A tensor of the shape and dtype of `input`.

    Examples:
        >>> vkt.nn.threshold([1.0, 2.0], 1.0, 9.0)
        vTensor([9., 2.], dtype=float32)
    """
    x = floats("threshold", "input", input)
    return delivered("threshold", where(x <= threshold, value, x), x, input, inplace)
