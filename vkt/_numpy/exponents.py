"""Roots, exponents and logarithms."""

from __future__ import annotations

from typing import Any

from .._primitives import ops
from .._tensor.tensor import vTensor
from .arguments import Out, Value
from .registry import export
from .ufuncs import call, ufunc


@export
@ufunc
def sqrt(x: Value, /, out: Out = None, **kwargs: Any) -> vTensor:
    """Return the square roots.

    Args:
        x: A tensor, an array, a number or nested lists.
        out: A tensor to write the result into. It may overlap an input.
        **kwargs: NumPy's `where`, `dtype`, `casting`, `order` and `signature`.

    Returns:
        The roots. A negative real number's is NaN; a complex number's has no negative real part.

    Differences from NumPy:
        Where NumPy would make float64 of integers, the result is float32.

    Examples:
        >>> vkt.sqrt(vkt.asarray([4.0, 2.0])).round(3)
        vTensor([2.   , 1.414], dtype=float32)
    """
    return call(ops.sqrt, (x,), out, kwargs)


@export
@ufunc
def exp(x: Value, /, out: Out = None, **kwargs: Any) -> vTensor:
    """Raise e to a power.

    Args:
        x: A tensor, an array, a number or nested lists.
        out: A tensor to write the result into. It may overlap an input.
        **kwargs: NumPy's `where`, `dtype`, `casting`, `order` and `signature`.

    Returns:
        The powers.

    Differences from NumPy:
        Where NumPy would make float64 of integers, the result is float32.

    Examples:
        >>> vkt.exp(vkt.asarray([0.0, 1.0])).round(3)
        vTensor([1.   , 2.718], dtype=float32)
    """
    return call(ops.exp, (x,), out, kwargs)


@export
@ufunc
def expm1(x: Value, /, out: Out = None, **kwargs: Any) -> vTensor:
    """Return `exp(x) - 1`, accurately near zero.

    Args:
        x: A tensor, an array, a number or nested lists.
        out: A tensor to write the result into. It may overlap an input.
        **kwargs: NumPy's `where`, `dtype`, `casting`, `order` and `signature`.

    Returns:
        The powers, less 1.

    Differences from NumPy:
        Where NumPy would make float64 of integers, the result is float32.
        Complex zeros, infinities and NaNs give the Array API standard's values.

    Examples:
        >>> (vkt.expm1(vkt.asarray([1e-10])) * 1e10).round(3)
        vTensor([1.], dtype=float32)
    """
    return call(ops.expm1, (x,), out, kwargs)


@export
@ufunc
def log(x: Value, /, out: Out = None, **kwargs: Any) -> vTensor:
    """Return the natural logarithms.

    Args:
        x: A tensor, an array, a number or nested lists.
        out: A tensor to write the result into. It may overlap an input.
        **kwargs: NumPy's `where`, `dtype`, `casting`, `order` and `signature`.

    Returns:
        The logarithms: -inf for 0, and NaN for a negative real number.

    Differences from NumPy:
        Where NumPy would make float64 of integers, the result is float32.

    Examples:
        >>> vkt.log(vkt.asarray([1.0, 10.0])).round(3)
        vTensor([0.   , 2.303], dtype=float32)
    """
    return call(ops.log, (x,), out, kwargs)


@export
@ufunc
def log1p(x: Value, /, out: Out = None, **kwargs: Any) -> vTensor:
    """Return `log(1 + x)`, accurately near zero.

    Args:
        x: A tensor, an array, a number or nested lists.
        out: A tensor to write the result into. It may overlap an input.
        **kwargs: NumPy's `where`, `dtype`, `casting`, `order` and `signature`.

    Returns:
        The logarithms.

    Differences from NumPy:
        Where NumPy would make float64 of integers, the result is float32.

    Examples:
        >>> (vkt.log1p(vkt.asarray([1e-10])) * 1e10).round(3)
        vTensor([1.], dtype=float32)
    """
    return call(ops.log1p, (x,), out, kwargs)


@export
@ufunc
def log2(x: Value, /, out: Out = None, **kwargs: Any) -> vTensor:
    """Return the logarithms to base 2.

    Args:
        x: A tensor, an array, a number or nested lists.
        out: A tensor to write the result into. It may overlap an input.
        **kwargs: NumPy's `where`, `dtype`, `casting`, `order` and `signature`.

    Returns:
        The logarithms.

    Differences from NumPy:
        Where NumPy would make float64 of integers, the result is float32.

    Examples:
        >>> vkt.log2(vkt.asarray([8.0, 10.0])).round(3)
        vTensor([3.   , 3.322], dtype=float32)
    """
    return call(ops.log2, (x,), out, kwargs)


@export
@ufunc
def log10(x: Value, /, out: Out = None, **kwargs: Any) -> vTensor:
    """Return the logarithms to base 10.

    Args:
        x: A tensor, an array, a number or nested lists.
        out: A tensor to write the result into. It may overlap an input.
        **kwargs: NumPy's `where`, `dtype`, `casting`, `order` and `signature`.

    Returns:
        The logarithms.

    Differences from NumPy:
        Where NumPy would make float64 of integers, the result is float32.

    Examples:
        >>> vkt.log10(vkt.asarray([100.0, 2.0])).round(3)
        vTensor([2.   , 0.301], dtype=float32)
    """
    return call(ops.log10, (x,), out, kwargs)


@export
@ufunc
def logaddexp(x1: Value, x2: Value, /, out: Out = None, **kwargs: Any) -> vTensor:
    """Return `log(exp(x1) + exp(x2))`, without overflow on the way.

    Args:
        x1: A tensor, an array, a number or nested lists.
        x2: Another. The two broadcast together.
        out: A tensor to write the result into. It may overlap an input.
        **kwargs: NumPy's `where`, `dtype`, `casting`, `order` and `signature`.

    Returns:
        The logarithms.

    Differences from NumPy:
        Where NumPy would make float64 of integers, the result is float32.

    Examples:
        >>> vkt.logaddexp(vkt.asarray([0.0, 500.0]), 500).round(2)
        vTensor([500.  , 500.69], dtype=float32)
    """
    return call(ops.logaddexp, (x1, x2), out, kwargs)


@export
@ufunc
def logaddexp2(x1: Value, x2: Value, /, out: Out = None, **kwargs: Any) -> vTensor:
    """Return `log2(2**x1 + 2**x2)`, without overflow on the way.

    Args:
        x1: A tensor, an array, a number or nested lists.
        x2: Another. The two broadcast together.
        out: A tensor to write the result into. It may overlap an input.
        **kwargs: NumPy's `where`, `dtype`, `casting`, `order` and `signature`.

    Returns:
        The logarithms.

    Examples:
        >>> vkt.logaddexp2(vkt.asarray([0.0, 500.0]), 500)
        vTensor([500., 501.], dtype=float32)
    """
    return call(ops.logaddexp2, (x1, x2), out, kwargs)


@export
@ufunc
def exp2(x: Value, /, out: Out = None, **kwargs: Any) -> vTensor:
    """Return `2**x`.

    Args:
        x: A tensor, an array, a number or nested lists.
        out: A tensor to write the result into. It may overlap an input.
        **kwargs: NumPy's `where`, `dtype`, `casting`, `order` and `signature`.

    Returns:
        The powers, which are floats.

    Examples:
        >>> vkt.exp2(vkt.asarray([3.0, -1.0]))
        vTensor([8. , 0.5], dtype=float32)
    """
    return call(ops.exp2, (x,), out, kwargs)


@export
@ufunc
def cbrt(x: Value, /, out: Out = None, **kwargs: Any) -> vTensor:
    """Return the cube roots of real numbers.

    Args:
        x: A tensor, an array, a number or nested lists.
        out: A tensor to write the result into. It may overlap an input.
        **kwargs: NumPy's `where`, `dtype`, `casting`, `order` and `signature`.

    Returns:
        The roots, which have the signs of `x`.

    Examples:
        >>> vkt.cbrt(vkt.asarray([27.0, -8.0]))
        vTensor([ 3., -2.], dtype=float32)
    """
    return call(ops.cbrt, (x,), out, kwargs)


@export
@ufunc
def float_power(x1: Value, x2: Value, /, out: Out = None, **kwargs: Any) -> vTensor:
    """Raise to a power in floating point, whatever the operands' dtypes.

    Args:
        x1: A tensor, an array, a number or nested lists.
        x2: The exponents. The two broadcast together.
        out: A tensor to write the result into. It may overlap an input.
        **kwargs: NumPy's `where`, `dtype`, `casting`, `order` and `signature`.

    Returns:
        The powers.

    Differences from NumPy:
        It computes in double precision only in `double` mode, or if an operand has that.

    Examples:
        >>> vkt.float_power(vkt.asarray([2, 4]), -1)
        vTensor([0.5 , 0.25], dtype=float32)
    """
    return call(ops.float_power, (x1, x2), out, kwargs)
