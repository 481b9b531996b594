"""Roots, exponentials, logarithms and trigonometry. Integers give floats."""

from __future__ import annotations

from ..._kernels.elementwise import ops
from ..._tensor.tensor import vTensor
from .calling import Value, call


def sqrt(x: Value, /, *, out: vTensor | None = None) -> vTensor:
    """Return the square root; of a complex number, the one with no negative real part."""
    return call(ops.sqrt, (x,), out)


def exp(x: Value, /, *, out: vTensor | None = None) -> vTensor:
    """Return e to the power `x`."""
    return call(ops.exp, (x,), out)


def expm1(x: Value, /, *, out: vTensor | None = None) -> vTensor:
    """Return `exp(x) - 1`, accurately near zero."""
    return call(ops.expm1, (x,), out)


def log(x: Value, /, *, out: vTensor | None = None) -> vTensor:
    """Return the natural logarithm."""
    return call(ops.log, (x,), out)


def log1p(x: Value, /, *, out: vTensor | None = None) -> vTensor:
    """Return `log(1 + x)`, accurately near zero."""
    return call(ops.log1p, (x,), out)


def log2(x: Value, /, *, out: vTensor | None = None) -> vTensor:
    """Return the logarithm to base 2."""
    return call(ops.log2, (x,), out)


def log10(x: Value, /, *, out: vTensor | None = None) -> vTensor:
    """Return the logarithm to base 10."""
    return call(ops.log10, (x,), out)


def logaddexp(x1: Value, x2: Value, /, *, out: vTensor | None = None) -> vTensor:
    """Return `log(exp(x1) + exp(x2))`, without overflow on the way."""
    return call(ops.logaddexp, (x1, x2), out)


def hypot(x1: Value, x2: Value, /, *, out: vTensor | None = None) -> vTensor:
    """Return `sqrt(x1**2 + x2**2)`, without overflow on the way."""
    return call(ops.hypot, (x1, x2), out)


def sin(x: Value, /, *, out: vTensor | None = None) -> vTensor:
    """Return the sine of angles in radians."""
    return call(ops.sin, (x,), out)


def cos(x: Value, /, *, out: vTensor | None = None) -> vTensor:
    """Return the cosine of angles in radians."""
    return call(ops.cos, (x,), out)


def tan(x: Value, /, *, out: vTensor | None = None) -> vTensor:
    """Return the tangent of angles in radians."""
    return call(ops.tan, (x,), out)


def asin(x: Value, /, *, out: vTensor | None = None) -> vTensor:
    """Return the inverse sine, from -π/2 to π/2."""
    return call(ops.asin, (x,), out)


def acos(x: Value, /, *, out: vTensor | None = None) -> vTensor:
    """Return the inverse cosine, from 0 to π."""
    return call(ops.acos, (x,), out)


def atan(x: Value, /, *, out: vTensor | None = None) -> vTensor:
    """Return the inverse tangent, from -π/2 to π/2."""
    return call(ops.atan, (x,), out)


def atan2(x1: Value, x2: Value, /, *, out: vTensor | None = None) -> vTensor:
    """Return the angle of the point whose y is `x1` and whose x is `x2`, from -π to π."""
    return call(ops.atan2, (x1, x2), out)


def sinh(x: Value, /, *, out: vTensor | None = None) -> vTensor:
    """Return the hyperbolic sine."""
    return call(ops.sinh, (x,), out)


def cosh(x: Value, /, *, out: vTensor | None = None) -> vTensor:
    """Return the hyperbolic cosine."""
    return call(ops.cosh, (x,), out)


def tanh(x: Value, /, *, out: vTensor | None = None) -> vTensor:
    """Return the hyperbolic tangent."""
    return call(ops.tanh, (x,), out)


def asinh(x: Value, /, *, out: vTensor | None = None) -> vTensor:
    """Return the inverse hyperbolic sine."""
    return call(ops.asinh, (x,), out)


def acosh(x: Value, /, *, out: vTensor | None = None) -> vTensor:
    """Return the inverse hyperbolic cosine."""
    return call(ops.acosh, (x,), out)


def atanh(x: Value, /, *, out: vTensor | None = None) -> vTensor:
    """Return the inverse hyperbolic tangent."""
    return call(ops.atanh, (x,), out)
