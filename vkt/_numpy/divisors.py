"""Divisors and multiples."""

from __future__ import annotations

from typing import Any

from .._primitives import ops
from .._tensor.tensor import vTensor
from .arguments import Out, Value
from .registry import export
from .ufuncs import call, ufunc


@export
@ufunc
def fmod(x1: Value, x2: Value, /, out: Out = None, **kwargs: Any) -> vTensor:
    """Return what a division that rounds towards zero leaves over, as in C.

    Args:
        x1: A tensor, an array, a number or nested lists.
        x2: Another. The two broadcast together.
        out: A tensor to write the result into. It may overlap an input.
        **kwargs: NumPy's `where`, `dtype`, `casting`, `order` and `signature`.

    Returns:
        The remainders, which have the sign of `x1`. An integer divided by zero leaves 0.

    Examples:
        >>> vkt.fmod(vkt.asarray([7, -7]), 3)
        vTensor([ 1, -1], dtype=int64)
    """
    return call(ops.fmod, (x1, x2), out, kwargs)


@export
@ufunc
def gcd(x1: Value, x2: Value, /, out: Out = None, **kwargs: Any) -> vTensor:
    """Return the greatest common divisors of the absolute values.

    Args:
        x1: Integers: a tensor, an array, a number or nested lists.
        x2: Another. The two broadcast together.
        out: A tensor to write the result into. It may overlap an input.
        **kwargs: NumPy's `where`, `dtype`, `casting`, `order` and `signature`.

    Returns:
        The divisors. That of two zeros is 0.

    Examples:
        >>> vkt.gcd(vkt.asarray([12, -7, 0]), 18)
        vTensor([ 6,  1, 18], dtype=int64)
    """
    return call(ops.gcd, (x1, x2), out, kwargs)


@export
@ufunc
def lcm(x1: Value, x2: Value, /, out: Out = None, **kwargs: Any) -> vTensor:
    """Return the least common multiples of the absolute values.

    Args:
        x1: Integers: a tensor, an array, a number or nested lists.
        x2: Another. The two broadcast together.
        out: A tensor to write the result into. It may overlap an input.
        **kwargs: NumPy's `where`, `dtype`, `casting`, `order` and `signature`.

    Returns:
        The multiples, which wrap round.

    Examples:
        >>> vkt.lcm(vkt.asarray([12, -7, 0]), 18)
        vTensor([ 36, 126,   0], dtype=int64)
    """
    return call(ops.lcm, (x1, x2), out, kwargs)
