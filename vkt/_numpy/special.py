"""Special functions."""

from __future__ import annotations

from math import factorial, inf, pi, prod, sqrt
from typing import Any

from .._dtypes import float32, float64
from .._primitives import ops
from .._tensor.tensor import vTensor
from .._tracing.tape import differentiable
from . import exponents
from .arguments import Out, Value, as_floats, cast
from .registry import export
from .searching import where
from .trigonometry import cos, sin
from .ufuncs import call, ufunc

# Where `i0` goes over from its power series to its asymptotic one, and the terms of each.
_BESSEL_SERIES = {float32: (9, 17, 12), float64: (20, 36, 28)}


@export
@ufunc
def heaviside(x1: Value, x2: Value, /, out: Out = None, **kwargs: Any) -> vTensor:
    """Return the step function: 0 below zero, and 1 above.

    Args:
        x1: A tensor, an array, a number or nested lists.
        x2: The value at zero. The two broadcast together.
        out: A tensor to write the result into. It may overlap an input.
        **kwargs: NumPy's `where`, `dtype`, `casting`, `order` and `signature`.

    Returns:
        The steps, and NaN where `x1` is NaN.

    Examples:
        >>> vkt.heaviside(vkt.asarray([-2.0, 0.0, 3.0]), 0.5)
        vTensor([0. , 0.5, 1. ], dtype=float32)
    """
    return call(ops.heaviside, (x1, x2), out, kwargs)


@export
@ufunc
def erf(x: Value, /, out: Out = None, **kwargs: Any) -> vTensor:
    """Return the error function, as `scipy.special.erf` does for real numbers.

    Args:
        x: Real numbers: a tensor, an array, a number or nested lists.
        out: A tensor to write the result into. It may overlap the input.
        **kwargs: NumPy's `where`, `dtype`, `casting`, `order` and `signature`.

    Returns:
        The integral of `2 * exp(-t**2) / sqrt(pi)` from 0 to `x`, which is between -1 and 1.

    Examples:
        >>> vkt.erf(vkt.asarray([0.0, 1.0, -vkt.inf])).round(3)
        vTensor([ 0.   ,  0.843, -1.   ], dtype=float32)
    """
    return call(ops.erf, (x,), out, kwargs)


@export
def sinc(x: Value) -> vTensor:
    """Return `sin(pi * x) / (pi * x)`, which is 1 at zero.

    Args:
        x: A tensor, an array, a number or nested lists.

    Returns:
        The values, with an absolute error of a few ulps of 1.

    Examples:
        >>> vkt.sinc(vkt.asarray([0.0, 0.5])).round(3)
        vTensor([1.   , 0.637], dtype=float32)
    """
    [x] = as_floats([x])
    return cast(_sine_over(pi * _at_least_single(x)), x.dtype)


def _sine_over_pullback(g: vTensor, ratio: vTensor, _: Any, angle: vTensor) -> tuple[vTensor]:
    is_small = abs(angle) < 0.5  # where the quotient would cancel
    small, large = where(is_small, angle, 0), where(is_small, 1, angle)
    terms = [(-1) ** k * 2 * k / factorial(2 * k + 1) for k in range(1, 8)]
    series = small * _polynomial(small * small, terms)
    return (g * where(is_small, series, (cos(large) - ratio) / large),)


@differentiable(_sine_over_pullback)
def _sine_over(angle: vTensor) -> vTensor:
    return where(angle == 0, 1, sin(angle) / angle)


@export
def i0(x: Value) -> vTensor:
    """Return the modified Bessel function of the first kind and order 0.

    Args:
        x: Real numbers: a tensor, an array, a number or nested lists.

    Returns:
        The values, within 16 ulps.

    Differences from NumPy:
        It overflows only where the result does, and an infinity gives infinity.

    Examples:
        >>> vkt.i0(vkt.asarray([0.0, 2.0])).round(3)
        vTensor([1.  , 2.28], dtype=float32)
    """
    [x] = as_floats([x])
    if x.dtype.kind == "c":
        raise TypeError(f"i0 is not supported for {x.dtype}")
    wide = _at_least_single(x)
    seam, rising, falling = _BESSEL_SERIES[wide.dtype]
    # Each series gets only arguments at which its derivative is finite.
    small, size = wide.clip(-seam, seam), abs(wide)
    is_near, size = size < seam, size.clip(seam)
    near = _polynomial(small * small / 4, [1 / factorial(k) ** 2 for k in range(rising)])
    terms = [prod(range(1, 2 * k, 2)) ** 2 / (factorial(k) * 8**k) for k in range(falling)]
    far = _polynomial(1 / size, [term / sqrt(2 * pi) for term in terms]) / exponents.sqrt(size)
    root = exponents.exp(size / 2)
    return cast(where(is_near, near, where(size == inf, inf, far * root * root)), x.dtype)


def _at_least_single(x: vTensor) -> vTensor:
    return cast(x, float32) if x.dtype.itemsize < 4 else x


def _polynomial(x: vTensor, coefficients: list[float]) -> vTensor:
    """Evaluate it by Horner's rule. The constant term comes first."""
    total: Any = coefficients[-1]
    for coefficient in coefficients[-2::-1]:
        total = total * x + coefficient
    result: vTensor = total
    return result
