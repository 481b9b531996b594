"""Floating-point routines."""

from __future__ import annotations

from math import inf
from typing import Any

from .._dtypes import kind_of
from .._primitives import ops
from .._tensor.tensor import vTensor
from .arguments import Out, Value, as_tensor
from .creation import array
from .data_types import finfo
from .logic import equal, isnan
from .registry import export
from .searching import where
from .ufuncs import Outs, call, call_both, ufunc


@export
@ufunc
def frexp(
    x: Value, /, out: Outs = None, out2: Out = None, **kwargs: Any
) -> tuple[vTensor, vTensor]:
    """Split floats into `mantissa * 2**exponent`.

    Args:
        x: A tensor, an array, a number or nested lists.
        out: A pair of tensors to write the results into, or the first of them.
        out2: The second, if `out` is the first.
        **kwargs: NumPy's `where`, `dtype`, `casting`, `order` and `signature`.

    Returns:
        The mantissas, of a size in [0.5, 1), and the int32 exponents. Zeros, infinities and NaNs
            are their own mantissas.

    Examples:
        >>> [t.tolist() for t in vkt.frexp(vkt.asarray([8.0, -3.0]))]
        [[0.5, -0.75], [4, 2]]
    """
    return call_both(ops.frexp, (x,), out, out2, kwargs)


@export
@ufunc
def modf(x: Value, /, out: Outs = None, out2: Out = None, **kwargs: Any) -> tuple[vTensor, vTensor]:
    """Split floats into their fractional and their whole parts.

    Args:
        x: A tensor, an array, a number or nested lists.
        out: A pair of tensors to write the results into, or the first of them.
        out2: The second, if `out` is the first.
        **kwargs: NumPy's `where`, `dtype`, `casting`, `order` and `signature`.

    Returns:
        The two parts, which are floats with the sign of `x`.

    Examples:
        >>> [t.tolist() for t in vkt.modf(vkt.asarray([2.5, -1.25]))]
        [[0.5, -0.25], [2.0, -1.0]]
    """
    return call_both(ops.modf, (x,), out, out2, kwargs)


@export
@ufunc
def ldexp(x1: Value, x2: Value, /, out: Out = None, **kwargs: Any) -> vTensor:
    """Return `x1 * 2**x2`, the inverse of `frexp`.

    Args:
        x1: A tensor, an array, a number or nested lists.
        x2: Integer exponents. The two broadcast together.
        out: A tensor to write the result into. It may overlap an input.
        **kwargs: NumPy's `where`, `dtype`, `casting`, `order` and `signature`.

    Returns:
        The products, in the float dtype of `x1`.

    Examples:
        >>> vkt.ldexp(vkt.asarray([0.5, -0.75]), [4, 2])
        vTensor([ 8., -3.], dtype=float32)
    """
    return call(ops.ldexp, (x1, x2), out, kwargs)


@export
@ufunc
def spacing(x: Value, /, out: Out = None, **kwargs: Any) -> vTensor:
    """Return the step from each float to the next one away from zero.

    Args:
        x: A tensor, an array, a number or nested lists.
        out: A tensor to write the result into. It may overlap an input.
        **kwargs: NumPy's `where`, `dtype`, `casting`, `order` and `signature`.

    Returns:
        The steps, with the sign of `x`; NaN for an infinity. As in NumPy, float16 steps upwards.

    Examples:
        >>> vkt.spacing(vkt.asarray(1.0)).item() == 2**-23
        True
    """
    return call(ops.spacing, (x,), out, kwargs)


@export
@ufunc
def fabs(x: Value, /, out: Out = None, **kwargs: Any) -> vTensor:
    """Return the absolute values of real numbers, as floats.

    Args:
        x: A tensor, an array, a number or nested lists.
        out: A tensor to write the result into. It may overlap an input.
        **kwargs: NumPy's `where`, `dtype`, `casting`, `order` and `signature`.

    Returns:
        The magnitudes.

    Examples:
        >>> vkt.fabs(vkt.asarray([1, -2]))
        vTensor([1., 2.], dtype=float32)
    """
    return call(ops.fabs, (x,), out, kwargs)


@export
@ufunc
def fmax(x1: Value, x2: Value, /, out: Out = None, **kwargs: Any) -> vTensor:
    """Return the larger of each pair, where a NaN loses to any number.

    Args:
        x1: A tensor, an array, a number or nested lists.
        x2: Another. The two broadcast together.
        out: A tensor to write the result into. It may overlap an input.
        **kwargs: NumPy's `where`, `dtype`, `casting`, `order` and `signature`.

    Returns:
        The maxima, and NaN where both are NaN.

    Examples:
        >>> vkt.fmax(vkt.asarray([vkt.nan, 2]), 0)
        vTensor([0., 2.], dtype=float32)
    """
    return call(ops.fmax, (x1, x2), out, kwargs)


@export
@ufunc
def fmin(x1: Value, x2: Value, /, out: Out = None, **kwargs: Any) -> vTensor:
    """Return the smaller of each pair, where a NaN loses to any number.

    Args:
        x1: A tensor, an array, a number or nested lists.
        x2: Another. The two broadcast together.
        out: A tensor to write the result into. It may overlap an input.
        **kwargs: NumPy's `where`, `dtype`, `casting`, `order` and `signature`.

    Returns:
        The minima, and NaN where both are NaN.

    Examples:
        >>> vkt.fmin(vkt.asarray([vkt.nan, 2]), 3)
        vTensor([3., 2.], dtype=float32)
    """
    return call(ops.fmin, (x1, x2), out, kwargs)


@export
def isposinf(x: Value, out: Out = None) -> vTensor:
    """Tell which real numbers are positive infinity.

    Args:
        x: A tensor, an array, a number or nested lists.
        out: A tensor to write the result into. It may overlap an input.

    Returns:
        Bools.

    Examples:
        >>> vkt.isposinf(vkt.asarray([vkt.inf, -vkt.inf, 1]))
        vTensor([ True, False, False], dtype=bool)
    """
    return _is_infinity("isposinf", x, inf, out)


@export
def isneginf(x: Value, out: Out = None) -> vTensor:
    """Tell which real numbers are negative infinity.

    Args:
        x: A tensor, an array, a number or nested lists.
        out: A tensor to write the result into. It may overlap an input.

    Returns:
        Bools.

    Examples:
        >>> vkt.isneginf(vkt.asarray([vkt.inf, -vkt.inf, 1]))
        vTensor([False,  True, False], dtype=bool)
    """
    return _is_infinity("isneginf", x, -inf, out)


def _is_infinity(name: str, x: Value, infinity: float, out: Out) -> vTensor:
    x = as_tensor(x, name, out)
    if x.dtype.kind == "c":
        raise TypeError(f"{name} is not supported for {x.dtype}, whose infinities have no one sign")
    return equal(x, infinity, out)


@export
def nan_to_num(
    x: Value,
    copy: bool | None = True,
    nan: Value = 0.0,
    posinf: Value | None = None,
    neginf: Value | None = None,
) -> vTensor:
    """Replace NaNs and infinities by finite numbers, in both parts of a complex number.

    Args:
        x: A tensor, an array, a number or nested lists.
        copy: If false, a tensor is changed in place.
        nan: What replaces a NaN. It broadcasts to `x`, as the next two do.
        posinf: What replaces infinity; by default the dtype's largest number.
        neginf: What replaces minus infinity; by default its lowest.

    Returns:
        The values, in the dtype of `x`.

    Examples:
        >>> vkt.nan_to_num(vkt.asarray([vkt.nan, vkt.inf, 1]), posinf=9)
        vTensor([0., 9., 1.], dtype=float32)
    """
    x = as_tensor(x, "nan_to_num", nan, posinf, neginf)
    result = array(x) if copy else x
    if kind_of(x.dtype) not in "fc":
        return result
    largest = float(finfo(x.dtype).max)
    for part in (result.real, result.imag) if x.dtype.kind == "c" else (result,):
        finite = where(part == inf, largest if posinf is None else posinf, part)
        finite = where(part == -inf, -largest if neginf is None else neginf, finite)
        part[...] = where(isnan(part), nan, finite)
    return result
