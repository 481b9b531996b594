"""Functions that give complex results where real arguments are outside their domain.

The result's dtype depends on the values, so for real arguments each of these waits for the device.
"""

from __future__ import annotations

from ._dtypes import complex64, default_complex, float32
from ._interop.public_names import publish
from ._numpy import arithmetic, exponents, trigonometry
from ._numpy.arguments import Value, as_tensor, cast
from ._promotion import can_cast_safely, result_type
from ._tensor.tensor import vTensor

__all__ = ["arccos", "arcsin", "arctanh", "log", "log2", "log10", "logn", "power", "sqrt"]


def sqrt(x: Value) -> vTensor:
    """Return the square roots, complex if any real number is negative.

    Args:
        x: A tensor, an array, a number or nested lists.

    Returns:
        The principal values.

    Examples:
        >>> vkt.emath.sqrt(vkt.asarray([4.0, -4.0])).round(3)
        vTensor([2.+0.j, 0.+2.j], dtype=complex64)
    """
    return exponents.sqrt(_complex_if_negative(x, "sqrt"))


def log(x: Value) -> vTensor:
    """Return the natural logarithms, complex if any real number is negative.

    Args:
        x: A tensor, an array, a number or nested lists.

    Returns:
        The principal values.

    Examples:
        >>> vkt.emath.log(vkt.asarray([-1.0])).round(3)
        vTensor([0.+3.142j], dtype=complex64)
    """
    return exponents.log(_complex_if_negative(x, "log"))


def log2(x: Value) -> vTensor:
    """Return the logarithms to base 2, complex if any real number is negative.

    Args:
        x: A tensor, an array, a number or nested lists.

    Returns:
        The principal values.

    Examples:
        >>> vkt.emath.log2(vkt.asarray([-4.0])).round(3)
        vTensor([2.+4.532j], dtype=complex64)
    """
    return exponents.log2(_complex_if_negative(x, "log2"))


def log10(x: Value) -> vTensor:
    """Return the logarithms to base 10, complex if any real number is negative.

    Args:
        x: A tensor, an array, a number or nested lists.

    Returns:
        The principal values.

    Examples:
        >>> vkt.emath.log10(vkt.asarray([-100.0])).round(3)
        vTensor([2.+1.364j], dtype=complex64)
    """
    return exponents.log10(_complex_if_negative(x, "log10"))


def logn(n: Value, x: Value) -> vTensor:
    """Return the logarithms to base `n`, complex if any real number is negative.

    Args:
        n: The bases.
        x: A tensor, an array, a number or nested lists. The two broadcast together.

    Returns:
        The principal values.

    Examples:
        >>> vkt.emath.logn(3, vkt.asarray([9.0])).round(3)
        vTensor([2.], dtype=float32)
    """
    x = as_tensor(x, "logn", n)
    return log(x) / log(as_tensor(n, "logn", x))


def power(x: Value, p: Value) -> vTensor:
    """Return `x**p`, complex if any real base is negative, and float if any exponent is.

    Args:
        x: A tensor, an array, a number or nested lists.
        p: The exponents. The two broadcast together.

    Returns:
        The principal values.

    Examples:
        >>> vkt.emath.power(vkt.asarray([2, 4]), -1)
        vTensor([0.5 , 0.25], dtype=float32)
    """
    x = _complex_if_negative(as_tensor(x, "power", p), "power")
    p = as_tensor(p, "power", x)
    return arithmetic.pow(x, p * 1.0 if p.dtype.kind == "i" and (p < 0).any() else p)


def arccos(x: Value) -> vTensor:
    """Return the inverse cosines, complex if any real number is outside [-1, 1].

    Args:
        x: A tensor, an array, a number or nested lists.

    Returns:
        The principal values.

    Examples:
        >>> vkt.emath.arccos(vkt.asarray([2.0])).round(3)
        vTensor([0.-1.317j], dtype=complex64)
    """
    return trigonometry.acos(_complex_if_past_one(x, "arccos"))


def arcsin(x: Value) -> vTensor:
    """Return the inverse sines, complex if any real number is outside [-1, 1].

    Args:
        x: A tensor, an array, a number or nested lists.

    Returns:
        The principal values.

    Examples:
        >>> vkt.emath.arcsin(vkt.asarray([2.0])).round(3)
        vTensor([1.571+1.317j], dtype=complex64)
    """
    return trigonometry.asin(_complex_if_past_one(x, "arcsin"))


def arctanh(x: Value) -> vTensor:
    """Return the inverse hyperbolic tangents, complex if any real number is outside [-1, 1].

    Args:
        x: A tensor, an array, a number or nested lists.

    Returns:
        The principal values.

    Examples:
        >>> vkt.emath.arctanh(vkt.asarray([2.0])).round(3)
        vTensor([0.549+1.571j], dtype=complex64)
    """
    return trigonometry.atanh(_complex_if_past_one(x, "arctanh"))


def _complex_if_negative(x: Value, name: str) -> vTensor:
    x = as_tensor(x, name)
    return _as_complex(x) if x.dtype.kind != "c" and (x < 0).any() else x


def _complex_if_past_one(x: Value, name: str) -> vTensor:
    x = as_tensor(x, name)
    return _as_complex(x) if x.dtype.kind != "c" and (abs(x) > 1).any() else x


def _as_complex(x: vTensor) -> vTensor:
    is_single = can_cast_safely(x.dtype, float32)
    return cast(x, complex64 if is_single else result_type(x.dtype, default_complex()))


publish(globals(), __all__)
