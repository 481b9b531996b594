"""Trigonometric and hyperbolic functions."""

from __future__ import annotations

from typing import Any

from .._primitives import ops
from .._tensor.tensor import vTensor
from .arguments import Out, Value
from .registry import export
from .ufuncs import call, ufunc


@export
@ufunc
def sin(x: Value, /, out: Out = None, **kwargs: Any) -> vTensor:
    """Return the sines.

    Args:
        x: Angles in radians: a tensor, an array, a number or nested lists.
        out: A tensor to write the result into. It may overlap an input.
        **kwargs: NumPy's `where`, `dtype`, `casting`, `order` and `signature`.

    Returns:
        The sines.

    Differences from NumPy:
        Where NumPy would make float64 of integers, the result is float32.

    Examples:
        >>> vkt.sin(vkt.asarray([0.0, 1.0])).round(3)
        vTensor([0.   , 0.841], dtype=float32)
    """
    return call(ops.sin, (x,), out, kwargs)


@export
@ufunc
def cos(x: Value, /, out: Out = None, **kwargs: Any) -> vTensor:
    """Return the cosines.

    Args:
        x: Angles in radians: a tensor, an array, a number or nested lists.
        out: A tensor to write the result into. It may overlap an input.
        **kwargs: NumPy's `where`, `dtype`, `casting`, `order` and `signature`.

    Returns:
        The cosines.

    Differences from NumPy:
        Where NumPy would make float64 of integers, the result is float32.

    Examples:
        >>> vkt.cos(vkt.asarray([0.0, 1.0])).round(3)
        vTensor([1.  , 0.54], dtype=float32)
    """
    return call(ops.cos, (x,), out, kwargs)


@export
@ufunc
def tan(x: Value, /, out: Out = None, **kwargs: Any) -> vTensor:
    """Return the tangents.

    Args:
        x: Angles in radians: a tensor, an array, a number or nested lists.
        out: A tensor to write the result into. It may overlap an input.
        **kwargs: NumPy's `where`, `dtype`, `casting`, `order` and `signature`.

    Returns:
        The tangents.

    Differences from NumPy:
        Where NumPy would make float64 of integers, the result is float32.
        Complex zeros, infinities and NaNs give the Array API standard's values.

    Examples:
        >>> vkt.tan(vkt.asarray([0.0, 1.0])).round(3)
        vTensor([0.   , 1.557], dtype=float32)
    """
    return call(ops.tan, (x,), out, kwargs)


@export
@ufunc
def asin(x: Value, /, out: Out = None, **kwargs: Any) -> vTensor:
    """Return the inverse sines.

    Args:
        x: A tensor, an array, a number or nested lists.
        out: A tensor to write the result into. It may overlap an input.
        **kwargs: NumPy's `where`, `dtype`, `casting`, `order` and `signature`.

    Returns:
        Angles from -π/2 to π/2, and NaN for a real number beyond ±1.

    Differences from NumPy:
        Where NumPy would make float64 of integers, the result is float32.

    Examples:
        >>> vkt.asin(vkt.asarray([0.0, 1.0])).round(3)
        vTensor([0.   , 1.571], dtype=float32)
    """
    return call(ops.asin, (x,), out, kwargs)


arcsin = export(asin, "arcsin")


@export
@ufunc
def acos(x: Value, /, out: Out = None, **kwargs: Any) -> vTensor:
    """Return the inverse cosines.

    Args:
        x: A tensor, an array, a number or nested lists.
        out: A tensor to write the result into. It may overlap an input.
        **kwargs: NumPy's `where`, `dtype`, `casting`, `order` and `signature`.

    Returns:
        Angles from 0 to π, and NaN for a real number beyond ±1.

    Differences from NumPy:
        Where NumPy would make float64 of integers, the result is float32.

    Examples:
        >>> vkt.acos(vkt.asarray([1.0, -1.0])).round(3)
        vTensor([0.   , 3.142], dtype=float32)
    """
    return call(ops.acos, (x,), out, kwargs)


arccos = export(acos, "arccos")


@export
@ufunc
def atan(x: Value, /, out: Out = None, **kwargs: Any) -> vTensor:
    """Return the inverse tangents.

    Args:
        x: A tensor, an array, a number or nested lists.
        out: A tensor to write the result into. It may overlap an input.
        **kwargs: NumPy's `where`, `dtype`, `casting`, `order` and `signature`.

    Returns:
        Angles from -π/2 to π/2.

    Differences from NumPy:
        Where NumPy would make float64 of integers, the result is float32.

    Examples:
        >>> vkt.atan(vkt.asarray([0.0, 1.0])).round(3)
        vTensor([0.   , 0.785], dtype=float32)
    """
    return call(ops.atan, (x,), out, kwargs)


arctan = export(atan, "arctan")


@export
@ufunc
def atan2(x1: Value, x2: Value, /, out: Out = None, **kwargs: Any) -> vTensor:
    """Return the angles of points in the plane.

    Args:
        x1: The points' y coordinates.
        x2: Their x coordinates. The two broadcast together.
        out: A tensor to write the result into. It may overlap an input.
        **kwargs: NumPy's `where`, `dtype`, `casting`, `order` and `signature`.

    Returns:
        Angles from -π to π.

    Differences from NumPy:
        Where NumPy would make float64 of integers, the result is float32.

    Examples:
        >>> vkt.atan2(vkt.asarray([1.0, -1.0]), -1).round(3)
        vTensor([ 2.356, -2.356], dtype=float32)
    """
    return call(ops.atan2, (x1, x2), out, kwargs)


arctan2 = export(atan2, "arctan2")


@export
@ufunc
def hypot(x1: Value, x2: Value, /, out: Out = None, **kwargs: Any) -> vTensor:
    """Return `sqrt(x1**2 + x2**2)`, without overflow on the way.

    Args:
        x1: A tensor, an array, a number or nested lists.
        x2: Another. The two broadcast together.
        out: A tensor to write the result into. It may overlap an input.
        **kwargs: NumPy's `where`, `dtype`, `casting`, `order` and `signature`.

    Returns:
        The lengths.

    Differences from NumPy:
        Where NumPy would make float64 of integers, the result is float32.

    Examples:
        >>> vkt.hypot(vkt.asarray([3.0, 1.0]), 4).round(3)
        vTensor([5.   , 4.123], dtype=float32)
    """
    return call(ops.hypot, (x1, x2), out, kwargs)


@export
@ufunc
def sinh(x: Value, /, out: Out = None, **kwargs: Any) -> vTensor:
    """Return the hyperbolic sines.

    Args:
        x: A tensor, an array, a number or nested lists.
        out: A tensor to write the result into. It may overlap an input.
        **kwargs: NumPy's `where`, `dtype`, `casting`, `order` and `signature`.

    Returns:
        `(exp(x) - exp(-x)) / 2`.

    Differences from NumPy:
        Where NumPy would make float64 of integers, the result is float32.

    Examples:
        >>> vkt.sinh(vkt.asarray([0.0, 1.0])).round(3)
        vTensor([0.   , 1.175], dtype=float32)
    """
    return call(ops.sinh, (x,), out, kwargs)


@export
@ufunc
def cosh(x: Value, /, out: Out = None, **kwargs: Any) -> vTensor:
    """Return the hyperbolic cosines.

    Args:
        x: A tensor, an array, a number or nested lists.
        out: A tensor to write the result into. It may overlap an input.
        **kwargs: NumPy's `where`, `dtype`, `casting`, `order` and `signature`.

    Returns:
        `(exp(x) + exp(-x)) / 2`.

    Differences from NumPy:
        Where NumPy would make float64 of integers, the result is float32.

    Examples:
        >>> vkt.cosh(vkt.asarray([0.0, 1.0])).round(3)
        vTensor([1.   , 1.543], dtype=float32)
    """
    return call(ops.cosh, (x,), out, kwargs)


@export
@ufunc
def tanh(x: Value, /, out: Out = None, **kwargs: Any) -> vTensor:
    """Return the hyperbolic tangents.

    Args:
        x: A tensor, an array, a number or nested lists.
        out: A tensor to write the result into. It may overlap an input.
        **kwargs: NumPy's `where`, `dtype`, `casting`, `order` and `signature`.

    Returns:
        `sinh(x) / cosh(x)`, from -1 to 1.

    Differences from NumPy:
        Where NumPy would make float64 of integers, the result is float32.
        Complex zeros, infinities and NaNs give the Array API standard's values.

    Examples:
        >>> vkt.tanh(vkt.asarray([0.0, 1.0])).round(3)
        vTensor([0.   , 0.762], dtype=float32)
    """
    return call(ops.tanh, (x,), out, kwargs)


@export
@ufunc
def asinh(x: Value, /, out: Out = None, **kwargs: Any) -> vTensor:
    """Return the inverse hyperbolic sines.

    Args:
        x: A tensor, an array, a number or nested lists.
        out: A tensor to write the result into. It may overlap an input.
        **kwargs: NumPy's `where`, `dtype`, `casting`, `order` and `signature`.

    Returns:
        The values whose `sinh` is `x`.

    Differences from NumPy:
        Where NumPy would make float64 of integers, the result is float32.

    Examples:
        >>> vkt.asinh(vkt.asarray([0.0, 1.0])).round(3)
        vTensor([0.   , 0.881], dtype=float32)
    """
    return call(ops.asinh, (x,), out, kwargs)


arcsinh = export(asinh, "arcsinh")


@export
@ufunc
def acosh(x: Value, /, out: Out = None, **kwargs: Any) -> vTensor:
    """Return the inverse hyperbolic cosines.

    Args:
        x: A tensor, an array, a number or nested lists.
        out: A tensor to write the result into. It may overlap an input.
        **kwargs: NumPy's `where`, `dtype`, `casting`, `order` and `signature`.

    Returns:
        The values whose `cosh` is `x`, and NaN for a real number below 1.

    Differences from NumPy:
        Where NumPy would make float64 of integers, the result is float32.

    Examples:
        >>> vkt.acosh(vkt.asarray([1.0, 2.0])).round(3)
        vTensor([0.   , 1.317], dtype=float32)
    """
    return call(ops.acosh, (x,), out, kwargs)


arccosh = export(acosh, "arccosh")


@export
@ufunc
def atanh(x: Value, /, out: Out = None, **kwargs: Any) -> vTensor:
    """Return the inverse hyperbolic tangents.

    Args:
        x: A tensor, an array, a number or nested lists.
        out: A tensor to write the result into. It may overlap an input.
        **kwargs: NumPy's `where`, `dtype`, `casting`, `order` and `signature`.

    Returns:
        The values whose `tanh` is `x`, and NaN for a real number beyond ±1.

    Differences from NumPy:
        Where NumPy would make float64 of integers, the result is float32.

    Examples:
        >>> vkt.atanh(vkt.asarray([0.0, 0.5])).round(3)
        vTensor([0.   , 0.549], dtype=float32)
    """
    return call(ops.atanh, (x,), out, kwargs)


arctanh = export(atanh, "arctanh")


@export
@ufunc
def deg2rad(x: Value, /, out: Out = None, **kwargs: Any) -> vTensor:
    """Convert angles from degrees to radians.

    Args:
        x: A tensor, an array, a number or nested lists.
        out: A tensor to write the result into. It may overlap an input.
        **kwargs: NumPy's `where`, `dtype`, `casting`, `order` and `signature`.

    Returns:
        The angles in radians.

    Examples:
        >>> vkt.deg2rad(vkt.asarray([180.0])).round(3)
        vTensor([3.142], dtype=float32)
    """
    return call(ops.deg2rad, (x,), out, kwargs)


radians = export(deg2rad, "radians")


@export
@ufunc
def rad2deg(x: Value, /, out: Out = None, **kwargs: Any) -> vTensor:
    """Convert angles from radians to degrees.

    Args:
        x: A tensor, an array, a number or nested lists.
        out: A tensor to write the result into. It may overlap an input.
        **kwargs: NumPy's `where`, `dtype`, `casting`, `order` and `signature`.

    Returns:
        The angles in degrees.

    Examples:
        >>> vkt.rad2deg(vkt.asarray([vkt.pi]))
        vTensor([180.], dtype=float32)
    """
    return call(ops.rad2deg, (x,), out, kwargs)


degrees = export(rad2deg, "degrees")
